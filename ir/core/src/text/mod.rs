//! The text form of the IR, which parses back to the same module. `docs/ir.md` describes it.

mod lexer;
mod printer;
mod reader;
mod syntax;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/text/grammar.rs"
);

pub(crate) use printer::Annotator;
pub use printer::{Names, Printer};
pub use reader::parse;

/// The number on the first line. A later release reads every earlier version.
pub const VERSION: u64 = 1;
