//! Errors of the parser and the checker, and the limits that keep both finite.

use bumpalo::Bump;

use crate::text::token::Pos;

pub type Result<T> = std::result::Result<T, Error>;

/// Brackets, statements and declarations inside one another.
pub const MAX_NESTING: usize = 1024;
pub const MAX_TEMPLATE_DEPTH: usize = 1024;
pub const MAX_INSTANTIATIONS: usize = 200_000;
pub const MAX_PACK_LENGTH: usize = 1 << 16;
pub const MAX_BASES: usize = 1 << 12;
pub const MAX_TYPE_PARTS: usize = 1 << 14;
const MAX_TREE_BYTES: usize = 512 << 20;
pub const MAX_CONSTANT_STEPS: u64 = 50_000_000;
pub const MAX_CONSTANT_CALL_DEPTH: usize = 1024;
pub const MAX_OBJECT_BYTES: u64 = 1 << 40;
/// For objects whose bytes the compiler has to hold: those with initialisers.
pub const MAX_CONSTANT_BYTES: u64 = 256 << 20;
pub const MAX_ERRORS: usize = 50;
/// The front end runs on a stack of this size, of which it touches only what it needs.
pub const STACK_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Ordinary,
    /// Follows from an error that the user has been told of.
    Reported,
    /// The answer needs template arguments that are not known yet.
    Dependent,
    /// A pack expansion met a pack without elements.
    EmptyPack,
    /// A limit was passed. Nothing recovers from this, substitution included.
    Limit,
}

#[derive(Clone, Debug)]
pub struct ErrorData {
    pub kind: ErrorKind,
    pub pos: Pos,
    pub message: String,
    pub notes: Vec<(Pos, String)>,
}

#[derive(Clone, Debug)]
pub struct Error(pub Box<ErrorData>);

impl Error {
    pub fn new(pos: Pos, message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Ordinary, pos, message)
    }

    pub fn of_kind(kind: ErrorKind, pos: Pos, message: impl Into<String>) -> Error {
        Error(Box::new(ErrorData { kind, pos, message: message.into(), notes: Vec::new() }))
    }

    pub fn reported() -> Error {
        Error::of_kind(ErrorKind::Reported, Pos::default(), "")
    }

    pub fn dependent(pos: Pos) -> Error {
        Error::of_kind(ErrorKind::Dependent, pos, "this depends on a template parameter")
    }

    pub fn limit(pos: Pos, what: &str, limit: impl std::fmt::Display) -> Error {
        Error::of_kind(ErrorKind::Limit, pos, format!("{what} exceeds the limit of {limit}"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn note(mut self, pos: Pos, text: impl Into<String>) -> Error {
        self.0.notes.push((pos, text.into()));
        self
    }
}

/// Returns an ordinary error at a position, with a formatted message.
macro_rules! fail {
    ($pos:expr, $($message:tt)*) => {
        return Err($crate::error::Error::new($pos, format!($($message)*)))
    };
}
pub(crate) use fail;

/// Turns the failure of something that was only being tried into `None`.
pub fn attempt<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::Ordinary | ErrorKind::Reported) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The last defence against what no other limit catches, such as a sum of a million terms, or structs that double
/// forty times. Whatever recurses asks it first.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    stack_base: usize,
    arena: &'a Bump,
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl<'a> Guard<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Guard { stack_base: stack_position(), arena }
    }

    pub fn check(self, pos: Pos) -> Result<()> {
        // Half is kept back for the small helpers that recurse without asking.
        if self.stack_base.abs_diff(stack_position()) > STACK_BYTES / 2 {
            return Err(Error::limit(pos, "nesting", format!("{} MiB of compiler stack", STACK_BYTES >> 21)));
        } else if self.arena.allocated_bytes() > MAX_TREE_BYTES {
            return Err(Error::limit(pos, "the checked program", format!("{} MiB", MAX_TREE_BYTES >> 20)));
        }
        Ok(())
    }
}
