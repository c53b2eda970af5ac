//! Scheduling heuristics of your own, for machine code.
//!
//! warpc keeps the dependencies of a block, and asks a [`Heuristic`] which of the instructions that may come next
//! should. So every choice gives correct code, and only speed is at stake. Registers are allocated afterwards.
//!
//! ```
//! use warpc::schedule::{Heuristic, State};
//!
//! /// Starts on the longest chain of dependencies.
//! struct CriticalPath;
//!
//! impl Heuristic for CriticalPath {
//!     fn choose(&self, state: &State) -> usize {
//!         (0..state.ready.len()).max_by_key(|&index| state.ready[index].height).unwrap_or(0)
//!     }
//! }
//!
//! let mut options = warpc::Options::default();
//! options.extensions.set_heuristic(CriticalPath);
//! ```

mod list;

pub(crate) use list::ListScheduler;

/// Decides the order of machine instructions. It is not asked at `-O0`.
pub trait Heuristic: Send + Sync {
    /// The index in [`State::ready`] of the instruction to issue next.
    fn choose(&self, state: &State) -> usize;
}

/// A moment in the scheduling of one block. To test a heuristic on its own, fill in [`State::default`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct State {
    /// The instructions whose predecessors have all been issued, by [`Candidate::position`]. There is at least one.
    pub ready: Vec<Candidate>,
    /// The cycles since the block began, for a warp that runs alone.
    pub cycle: u32,
    /// How many general registers hold a value that is still needed.
    pub live_registers: u32,
    /// With more live registers than this, fewer warps fit a multiprocessor than warpc planned, or values spill.
    pub register_budget: u32,
}

/// An instruction that may be issued next.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Candidate {
    /// Its place in the block before scheduling.
    pub position: usize,
    /// With its modifiers, as in `LDG.E.64`. It is empty for a call, and for a function's entry and return.
    pub mnemonic: String,
    /// The cycles that it would wait for its operands.
    pub stall: u32,
    /// The cycles from its issue to the end of the block, along the longest chain of dependencies.
    pub height: u32,
    /// What issuing it adds to [`State::live_registers`]. It is negative if more values die than it makes.
    pub register_growth: i32,
    /// Whether it loads from memory outside the multiprocessor, which takes hundreds of cycles.
    pub is_far_load: bool,
}
