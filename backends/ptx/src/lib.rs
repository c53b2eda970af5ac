//! PTX, the virtual ISA, in both directions.
//!
//! This crate is internal and may change in any release: depend on `warpc` instead.
//!
//! - [`read`] lifts a PTX module to IR, and [`expand_inline_asm`] does the same for `asm` statements.
//! - [`write`] prints IR as PTX, after [`expand_for_target`] has rewritten what the target lacks.
//! - Both ask one table, [`forms`], which version and target an instruction needs.

mod expand;
mod forms;
mod read;
mod reference;
mod syntax;
mod version;
mod write;

pub use expand::expand_for_target;
pub use forms::{Form, forms};
pub use read::{expand_inline_asm, read};
pub use reference::reference;
pub use version::{Requirement, TARGETS, Version};
pub use write::{Options, Ptx, write};
