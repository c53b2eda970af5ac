//! Lifts PTX to SSA, checking it on the way.
//!
//! Registers become variables of the SSA builder. `.local` variables and the `.param` variables of calls become stack
//! slots, which the optimiser promotes. No instruction stays opaque: the rarer ones are expanded into core operations.

mod bits;
mod compare;
mod control;
mod convert;
mod declare;
mod dispatch;
mod float;
mod inline;
mod integer;
mod intrinsic;
mod lifter;
mod memory;
mod modifiers;
mod module;
mod operands;
mod wmma;

pub use inline::expand_inline_asm;
pub use module::read;

/// An error is a message about the item being read.
type Result<T = (), E = String> = std::result::Result<T, E>;
