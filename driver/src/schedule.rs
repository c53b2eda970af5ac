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

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use warpc_ir::Bug;
use warpc_sass::{Orderer, Step};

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

/// The list scheduler that puts a heuristic's choices to the back end.
pub(crate) struct ListScheduler {
    heuristic: Arc<dyn Heuristic>,
    /// The heuristic's first mistake, after which it is asked no more.
    pub mistake: OnceLock<String>,
}

impl std::fmt::Debug for ListScheduler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ListScheduler")
    }
}

impl ListScheduler {
    pub fn new(heuristic: Arc<dyn Heuristic>) -> ListScheduler {
        ListScheduler { heuristic, mistake: OnceLock::new() }
    }

    fn choose(&self, state: &State) -> usize {
        if self.mistake.get().is_none() {
            let _ = self.mistake.set(match Bug::catch(|| self.heuristic.choose(state)) {
                Ok(choice) if choice < state.ready.len() => return choice,
                Ok(choice) => format!("it chose index {choice} among {} candidate(s)", state.ready.len()),
                Err(bug) => format!("it panicked: {}", bug.message),
            });
        }
        0
    }
}

impl Orderer for ListScheduler {
    fn order(&self, steps: &[Step], live_at_entry: u32, register_budget: u32) -> Vec<u32> {
        let (mut waiting, mut ready_at) = (vec![0; steps.len()], vec![0; steps.len()]);
        let mut users = FxHashMap::<u32, u32>::default();
        for step in steps {
            step.successors.iter().for_each(|&(next, _)| waiting[next as usize] += 1);
            step.uses.iter().for_each(|&value| *users.entry(value).or_default() += 1);
        }
        let candidate = |position: usize| {
            let Step { op, height, is_far_load, .. } = steps[position];
            let mnemonic = op.map_or(String::new(), |op| op.to_string());
            Candidate { position, mnemonic, stall: 0, height, register_growth: 0, is_far_load }
        };
        let ready = (0..steps.len()).filter(|&position| waiting[position] == 0).map(candidate).collect();
        let mut state = State { ready, cycle: 0, live_registers: live_at_entry, register_budget };

        let mut order = Vec::new();
        while !state.ready.is_empty() {
            for Candidate { position, stall, register_growth, .. } in &mut state.ready {
                let step = &steps[*position];
                let dying = step.uses.iter().filter(|value| users[value] == 1).count();
                *stall = u32::saturating_sub(ready_at[*position], state.cycle);
                *register_growth = step.defines as i32 - dying as i32;
            }
            let chosen = state.ready.remove(self.choose(&state));
            let (step, issued_at) = (&steps[chosen.position], state.cycle + chosen.stall);
            order.push(chosen.position as u32);
            state.cycle = issued_at + 1;
            state.live_registers = state.live_registers.saturating_add_signed(chosen.register_growth);
            step.uses.iter().for_each(|&value| *users.entry(value).or_default() -= 1);
            for &(next, cycles) in &step.successors {
                let next = next as usize;
                (waiting[next], ready_at[next]) = (waiting[next] - 1, ready_at[next].max(issued_at + cycles));
                if waiting[next] == 0 {
                    state.ready.insert(state.ready.partition_point(|other| other.position < next), candidate(next));
                }
            }
        }
        order
    }
}
