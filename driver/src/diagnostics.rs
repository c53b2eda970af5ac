//! Diagnostics as users see them: as data, as JSON, or drawn with their source text.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{Files as _, SimpleFiles};
use codespan_reporting::term::{self, termcolor};
use serde::Serialize;

use crate::files::Files;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The work failed.
    Error,
    /// The work went on, but something looks wrong.
    Warning,
    /// Further information.
    Note,
}

/// A stretch of source text that a [`Diagnostic`] points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// The file's name, as it was given or included.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// In bytes.
    pub length: u32,
    /// What is said of this place. It may be empty.
    pub message: String,
}

impl Label {
    /// Its bytes in `text`, kept to whole characters and to the visible part of its line.
    fn span(&self, text: &str, line: Range<usize>) -> Range<usize> {
        let line_end = line.start + text[line.clone()].trim_end().len();
        let boundary = |at: usize| text.floor_char_boundary(at.min(line_end));
        let start = boundary(line.start + self.column.saturating_sub(1) as usize);
        start..boundary(start + self.length as usize)
    }
}

/// A message from the compiler or the checker. It displays as the command prints it, source lines included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether this is an error.
    pub severity: Severity,
    /// The kind of a checker's finding, such as `race`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// One line that says what is wrong.
    pub message: String,
    /// The places concerned, the main one first.
    pub labels: Vec<Label>,
    /// Details and advice.
    pub notes: Vec<String>,
    /// The text of each label's file, where it could be read.
    #[serde(skip)]
    sources: Vec<Option<String>>,
}

impl Diagnostic {
    pub(crate) fn new(found: warpc_ir::Diagnostic, files: &Files) -> Diagnostic {
        let severity = match found.severity {
            warpc_ir::Severity::Error => Severity::Error,
            warpc_ir::Severity::Warning => Severity::Warning,
            warpc_ir::Severity::Note => Severity::Note,
        };
        let sources = found.labels.iter().map(|label| files.read_text(Path::new(&label.file)).ok()).collect();
        let label =
            |warpc_ir::Label { file, line, column, length, message }| Label { file, line, column, length, message };
        let labels = found.labels.into_iter().map(label).collect();
        Diagnostic { severity, kind: None, message: found.message, labels, notes: found.notes, sources }
    }

    pub(crate) fn of_finding(finding: warpc_sim::Finding, files: &Files) -> Diagnostic {
        Diagnostic { kind: Some(finding.kind.name().to_owned()), ..Diagnostic::new(finding.diagnostic, files) }
    }

    pub(crate) fn render(&self, color: bool) -> String {
        let severity = match self.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Note => codespan::Severity::Note,
        };
        let mut drawn = codespan::Diagnostic::new(severity).with_message(&self.message);
        drawn.code.clone_from(&self.kind);
        let mut files = SimpleFiles::new();
        let mut names = Vec::new();
        for (index, label) in self.labels.iter().enumerate() {
            let text = self.sources.get(index).and_then(Option::as_deref).unwrap_or_default();
            let file = names.iter().position(|name| *name == &label.file).unwrap_or_else(|| {
                names.push(&label.file);
                files.add(&label.file, text)
            });
            let line = files.line_range(file, label.line.saturating_sub(1) as usize).ok().filter(|_| !text.is_empty());
            let Some(line) = line else {
                drawn.notes.push(format!("{}:{}:{}: {}", label.file, label.line, label.column, label.message));
                continue;
            };
            let style = if index == 0 { codespan::LabelStyle::Primary } else { codespan::LabelStyle::Secondary };
            drawn.labels.push(codespan::Label::new(style, file, label.span(text, line)).with_message(&label.message));
        }
        drawn.notes.extend(self.notes.iter().cloned());

        let mut buffer = if color { termcolor::Buffer::ansi() } else { termcolor::Buffer::no_color() };
        match term::emit_to_write_style(&mut buffer, &term::Config::default(), &files, &drawn) {
            Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into_owned(),
            Err(_) => format!("{}\n", self.message),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Why compiling, loading or launching failed.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// At least one error, with any warnings that came before it.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn plain(message: impl Into<String>) -> Error {
        Error { diagnostics: vec![Diagnostic::new(warpc_ir::Diagnostic::error(message), &Files::default())] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| diagnostic.fmt(f))
    }
}

/// The same as `Display`, so that `unwrap` and `main` show a readable message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
