use std::cmp::Reverse;

use warpc::schedule::State;

pub fn choose(state: &State) -> usize {
    let is_crowded = state.live_registers >= state.register_budget;
    let rank = |&index: &usize| {
        let candidate = &state.ready[index];
        let growth = if is_crowded { candidate.register_growth } else { 0 };
        (growth, candidate.stall, Reverse(candidate.height), candidate.position)
    };
    (0..state.ready.len()).min_by_key(rank).unwrap()
}
