//! Finds declarations and macros of the built-in headers, in the index that `build.rs` makes.

use crate::text::name_hash;

/// A range of [`TEXT`]. Tables of integers, unlike tables of strings, need no relocation at start-up.
type Span = [u32; 2];

struct Row {
    name: Span,
    scope: Span,
    text: Span,
    header: usize,
}

struct Header {
    name: Span,
    host_text: Span,
    includes: &'static [usize],
}

static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/builtins.txt"));
include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

fn text([start, end]: Span) -> &'static str {
    &TEXT[start as usize..end as usize]
}

fn header_index(name: &str) -> Option<usize> {
    HEADERS.iter().position(|header| text(header.name) == name)
}

pub fn is_header(name: &str) -> bool {
    header_index(name).is_some()
}

/// The names and texts of the headers that the host compiler must see too.
pub fn shared_headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    HEADERS.iter().map(|header| (text(header.name), text(header.host_text))).filter(|(_, text)| !text.is_empty())
}

fn rows(name: &str) -> impl Iterator<Item = &'static Row> {
    let bucket = name_hash(name) % (BUCKETS.len() - 1);
    ROWS[BUCKETS[bucket] as usize..BUCKETS[bucket + 1] as usize].iter().filter(move |row| text(row.name) == name)
}

/// The built-in headers that a program has included.
pub struct Included {
    headers: Vec<bool>,
    /// The system headers that were left to the host compiler, as `<name>`.
    pub skipped: Vec<String>,
}

impl Included {
    /// What every CUDA file sees.
    pub fn prelude() -> Included {
        let mut included = Included { headers: vec![false; HEADERS.len()], skipped: Vec::new() };
        included.add("warpc/prelude.h");
        included
    }

    pub fn add(&mut self, name: &str) {
        let mut pending = Vec::from_iter(header_index(name));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut self.headers[index], true) {
                pending.extend(HEADERS[index].includes);
            }
        }
    }

    /// Most system headers bring in the small ones, and programs come to rely on that.
    pub fn skip(&mut self, name: &str) {
        self.add("warpc/standard.h");
        let name = format!("<{name}>");
        if !self.skipped.contains(&name) {
            self.skipped.push(name);
        }
    }

    /// The declarations of `name` in the namespace written `a::b`. An empty one stands for a namespace.
    pub fn declarations(&self, scope: &str, name: &str) -> impl Iterator<Item = &'static str> {
        rows(name).filter(move |row| self.headers[row.header] && text(row.scope) == scope).map(|row| text(row.text))
    }

    /// What follows `#define` for a macro.
    pub fn definition(&self, name: &str) -> Option<&'static str> {
        self.declarations("#", name).next()
    }

    /// A header that would declare `name` if it were included.
    pub fn missing_header(&self, name: &str) -> Option<&'static str> {
        rows(name).find(|row| !self.headers[row.header]).map(|row| text(HEADERS[row.header].name))
    }
}
