//! Calls the optimiser and the analyses.

use warpc_ir::Module;

use super::{Session, Staged, fail};

/// What the optimised module is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Ptx,
    Machine,
    Simulator,
    /// Only inlining and promotion of scalars, whatever the level, so that no bug is hidden or invented.
    Checker,
}

pub fn run(_session: &mut Session, _module: &mut Module, _goal: Goal) -> Staged<()> {
    Ok(())
}

/// Runs the named passes, in order, for `warpc opt`.
pub fn run_passes(_session: &mut Session, _module: &mut Module, _passes: &[String]) -> Staged<()> {
    fail("the optimiser is not available")
}

/// The IR, with what is divergent and why.
pub fn show_divergence(_module: &Module) -> Staged<String> {
    fail("divergence analysis is not available")
}
