//! The list scheduler that puts a heuristic's choices to the back end.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use warpc_ir::Bug;
use warpc_sass::{Orderer, Step};

use super::{Candidate, Heuristic, State};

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
        if self.mistake.get().is_some() {
            return 0;
        }
        let mistake = match Bug::catch(|| self.heuristic.choose(state)) {
            Ok(choice) if choice < state.ready.len() => return choice,
            Ok(choice) => format!("it chose index {choice} among {} candidate(s)", state.ready.len()),
            Err(bug) => format!("it panicked: {}", bug.message),
        };
        let _ = self.mistake.set(mistake);
        0
    }
}

impl Orderer for ListScheduler {
    fn order(&self, steps: &[Step], live_at_entry: u32, register_budget: u32) -> Vec<u32> {
        // For each step, its predecessors that are not yet issued, and the cycle at which its operands arrive.
        let mut waiting = vec![0; steps.len()];
        let mut ready_at = vec![0; steps.len()];
        // For each value, the steps that have yet to read it.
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
                waiting[next] -= 1;
                ready_at[next] = ready_at[next].max(issued_at + cycles);
                if waiting[next] == 0 {
                    let place = state.ready.partition_point(|other| other.position < next);
                    state.ready.insert(place, candidate(next));
                }
            }
        }
        order
    }
}
