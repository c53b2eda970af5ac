//! The optimiser: passes over the IR, and the pipeline that runs them.
//!
//! This crate is internal and may change in any release: depend on `warpc` instead.
//!
//! Every pass respects convergence: lanes that meet at a barrier or a warp operation still do afterwards.
//! Passes move only [speculatable](warpc_ir::Op::is_speculatable) operations and loads, and copy blocks only through
//! [`clone`], which says when that is allowed.

mod cfg;
mod clone;
mod contract;
mod dce;
mod divide;
mod if_convert;
mod inline;
mod loops;
mod memory;
mod pipeline;
mod share;
mod sides;
mod simplify;
mod sink;
mod tail_calls;
mod twins;

pub use pipeline::{Goal, Observer, Optimizer, Options, PASSES, Pass, Point};

use warpc_ir::Module;

/// What a pass may look at besides its function, which is out of the module's table meanwhile.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub options: Options,
}
