//! Assembly text. Instructions are spelled as nvdisasm spells them, with control codes in braces:
//!
//! ```text
//! @P0 LDG.E R0, desc[UR4][R2.64+0x4] {stall=1 write=0 wait=1,2} ;
//! ```

mod assemble;
mod operands;
mod print;
mod syntax;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/text/grammar.rs"
);

pub use assemble::{Assembled, Message, assemble, parse_instruction};
pub use print::{disassemble, listing};

/// The version of the text format, which every file states on its first line.
pub const VERSION: u32 = 1;
