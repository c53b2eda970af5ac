//! The files of one compilation, laid end to end so that a single offset names a place in any of them.

use std::cell::OnceCell;
use std::path::PathBuf;

pub struct SourceFile<'a> {
    pub path: PathBuf,
    pub text: &'a str,
    /// The offset of the file's first byte. Offset zero belongs to no file.
    pub base: u32,
    line_starts: OnceCell<Vec<u32>>,
}

impl SourceFile<'_> {
    /// The line and the column in bytes, both counted from one.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let after_newlines = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        });
        let within = offset - self.base;
        let line = starts.partition_point(|&start| start <= within);
        (line as u32, within - starts[line - 1] + 1)
    }
}

#[derive(Default)]
pub struct SourceMap<'a> {
    pub files: Vec<SourceFile<'a>>,
}

impl<'a> SourceMap<'a> {
    /// The offset that the next file will start at.
    pub fn end(&self) -> u32 {
        self.files.last().map_or(1, |last| last.base + last.text.len() as u32 + 1)
    }

    pub fn add(&mut self, path: PathBuf, text: &'a str) -> usize {
        self.files.push(SourceFile { path, text, base: self.end(), line_starts: OnceCell::new() });
        self.files.len() - 1
    }

    pub fn file_at(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.base <= offset).checked_sub(1)
    }
}
