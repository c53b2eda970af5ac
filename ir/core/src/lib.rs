//! The SSA IR of warpc: its types, operations and their meaning, builder, verifier, text form and analyses.
//!
//! This crate is internal and may change in any release: depend on `warpc` instead. It has never heard of CUDA
//! syntax or of machine instructions, and it opens no files.
//!
//! A [`Module`] holds [`Function`]s and variables. A function is a graph of [`Block`]s with parameters; a block is a
//! list of instructions, each an [`Op`] with operands and results, closed by a [`Terminator`].

#[macro_use]
mod spelled;

pub mod analysis;
mod bug;
mod builder;
mod compact;
pub mod eval;
mod flow;
mod function;
mod intrinsic;
mod link;
mod module;
mod op;
mod signature;
mod source;
mod ssa;
mod terminator;
pub mod text;
mod types;
mod verify;

pub use bug::Bug;
pub use builder::Builder;
pub use function::*;
pub use intrinsic::*;
pub use link::link;
pub use module::*;
pub use op::*;
pub use signature::*;
pub use source::*;
pub use ssa::{SsaBuilder, Variable};
pub use terminator::*;
pub use types::*;
pub use verify::{verify, verify_function};
