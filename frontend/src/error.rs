//! Errors of the parser, the checker and lowering.

use crate::text::token::Pos;

pub type Result<T> = std::result::Result<T, Error>;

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

    /// Whether something else may be tried instead.
    pub fn is_recoverable(&self) -> bool {
        matches!(self.kind(), ErrorKind::Ordinary | ErrorKind::Reported)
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
        Err(error) if error.is_recoverable() => Ok(None),
        Err(error) => Err(error),
    }
}
