//! From the front end's errors to diagnostics.

use warpc_ir::{Diagnostic, Label, Severity};

use crate::error::{Error, ErrorKind};
use crate::limits::MAX_ERRORS;
use crate::text::Problem;
use crate::text::source::SourceMap;

/// A chain of instantiations is cut to its two ends, of this length.
const SHOWN_NOTES: usize = 3;

pub struct Report<'a> {
    sources: &'a SourceMap<'a>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Report<'a> {
    pub fn new(sources: &'a SourceMap<'a>) -> Self {
        Report { sources, diagnostics: Vec::new() }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Points at the word or the character at an offset.
    fn label(&self, offset: u32, message: &str) -> Option<Label> {
        let file = &self.sources.files[self.sources.file_at(offset)?];
        let (line, column) = file.line_and_column(offset);
        let rest = file.text.get((offset - file.base) as usize..).unwrap_or("");
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = word.max(rest.chars().next().map_or(1, char::len_utf8)) as u32;
        Some(Label { file: file.path.to_string_lossy().into_owned(), line, column, length, message: message.into() })
    }

    /// Every instance of a template repeats its errors; once is enough.
    fn add(&mut self, diagnostic: Diagnostic) {
        let repeats = |known: &Diagnostic| {
            known.message == diagnostic.message && known.labels.first() == diagnostic.labels.first()
        };
        let alike = self.diagnostics.iter().filter(|known| known.severity == diagnostic.severity);
        if alike.count() <= MAX_ERRORS && !self.diagnostics.iter().any(repeats) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn problems(&mut self, problems: Vec<Problem>) {
        for Problem { offset, message, is_warning } in problems {
            let mut diagnostic = if is_warning { Diagnostic::warning(message) } else { Diagnostic::error(message) };
            diagnostic.labels.extend(self.label(offset, ""));
            self.add(diagnostic);
        }
    }

    pub fn error(&mut self, error: Error) {
        if error.kind() == ErrorKind::Reported {
            return;
        }
        let mut diagnostic = Diagnostic::error(error.0.message);
        diagnostic.labels.extend(self.label(error.0.pos.offset, ""));
        let mut notes = error.0.notes;
        if notes.len() > 2 * SHOWN_NOTES {
            notes.drain(SHOWN_NOTES..notes.len() - SHOWN_NOTES);
        }
        // An error inside a built-in header has no position, so the first that a note has stands in.
        for (pos, text) in notes {
            match self.label(pos.offset, &text) {
                Some(label) => diagnostic.labels.push(label),
                None => diagnostic.notes.push(text),
            }
        }
        self.add(diagnostic);
    }

    /// The diagnostics in the order of the source.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics
            .sort_by_key(|diagnostic| diagnostic.labels.first().map(|label| (label.file.clone(), label.line)));
        self.diagnostics
    }
}
