//! Source positions, and the diagnostics that every stage reports.

use std::fmt;

/// A position in one of [`Module::files`](crate::Module::files). Lines and columns (in bytes) count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub file: u16,
    pub line: u32,
    pub column: u16,
}

impl Loc {
    /// No position. Built-in code has none, and takes that of its caller when it is inlined.
    pub const NONE: Loc = Loc { file: 0, line: 0, column: 0 };

    pub fn is_none(self) -> bool {
        self.line == 0
    }

    pub fn or(self, other: Loc) -> Loc {
        if self.is_none() { other } else { self }
    }
}

/// Where each line of a text starts, for readers that give every instruction a position.
pub struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn of(text: &str) -> LineStarts {
        LineStarts(std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    /// The position of a byte, with the text as file 0.
    pub fn locate(&self, offset: usize) -> Loc {
        let line = self.0.partition_point(|&start| start <= offset);
        Loc { file: 0, line: line as u32, column: (offset - self.0[line - 1] + 1) as u16 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A stretch of source text that a diagnostic points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// In bytes.
    pub length: u32,
    pub message: String,
}

impl Label {
    /// The label of a byte range of `text`.
    pub fn of_span(file: &str, text: &str, span: std::ops::Range<usize>) -> Label {
        let before = &text.as_bytes()[..span.start.min(text.len())];
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        Label {
            file: file.to_owned(),
            line: before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1,
            column: (before.len() - line_start) as u32 + 1,
            length: span.len().max(1) as u32,
            message: String::new(),
        }
    }
}

/// A message for the user. The first label is the primary one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message: message.into(), labels: Vec::new(), notes: Vec::new() }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    pub fn with_label(mut self, label: Label) -> Diagnostic {
        self.labels.push(label);
        self
    }

    /// Points at `loc`, if it is a position in one of `files`.
    pub fn at(self, files: &[String], loc: Loc) -> Diagnostic {
        match files.get(usize::from(loc.file)) {
            Some(file) if !loc.is_none() => self.with_label(Label {
                file: file.clone(),
                line: loc.line,
                column: u32::from(loc.column.max(1)),
                length: 1,
                message: String::new(),
            }),
            _ => self,
        }
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }
}

/// One line, for tests and logs. The driver renders diagnostics with their source text.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(label) = self.labels.first() {
            write!(f, "{}:{}:{}: ", label.file, label.line, label.column)?;
        }
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        write!(f, "{severity}: {}", self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, " ({note})"))
    }
}

impl std::error::Error for Diagnostic {}
