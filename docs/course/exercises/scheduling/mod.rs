//! Lesson 10: the choice at the heart of a list scheduler.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::schedule::{Candidate, Heuristic, State};
use warpc::{Options, Source};

use crate::grading::*;

const KERNEL: &str = "
__global__ void k(int *data) {
    int sum = 0;
    for (int i = 0; i < 8; i++) sum = sum * 3 + data[(threadIdx.x + i) % 32];
    __syncthreads();
    data[threadIdx.x] = sum;
}";

/// A candidate's mnemonic, stall, height and register growth.
type Facts = (&'static str, u32, u32, i32);

/// Each has its live registers, out of 30, and its candidates.
const SITUATIONS: [(u32, &[Facts]); 5] = [
    (10, &[("IADD3", 0, 12, 0), ("LDG.E", 0, 420, 1)]),
    (10, &[("FFMA", 380, 40, -1), ("IMAD", 0, 9, 1)]),
    (30, &[("LDG.E", 0, 420, 1), ("FADD", 3, 20, -1), ("MOV", 0, 30, 0)]),
    (30, &[("FMUL", 2, 50, -1), ("FADD", 0, 20, -1)]),
    (29, &[("STG.E", 4, 1, -1), ("FMUL", 0, 8, 1), ("FADD", 0, 8, 1)]),
];

struct Student(fn(&State) -> usize);

impl Heuristic for Student {
    fn choose(&self, state: &State) -> usize {
        self.0(state)
    }
}

graded!(choose);

fn grade(choose: fn(&State) -> usize) {
    let mut options = Options::default();
    options.extensions.set_heuristic(Student(choose));
    let program = warpc::compile(&Source::cuda("k.cu", KERNEL), &options).unwrap();
    let wanted = std::array::from_fn(|lane| (0..8).fold(0, |sum, i| sum * 3 + INPUT[(lane + i) % 32]));
    assert_eq!(run(&program, Level::MachineCode), wanted);

    let decide = |(live, candidates): (u32, &[Facts])| {
        let chosen = candidates[choose(&state(live, candidates))].0;
        format!("{live} live, {candidates:?}: {chosen}\n")
    };
    assert_snapshot("scheduling", &SITUATIONS.map(decide).concat());
}

fn state(live: u32, candidates: &[Facts]) -> State {
    let mut state = State::default();
    (state.live_registers, state.register_budget) = (live, 30);
    for (position, &(mnemonic, stall, height, growth)) in candidates.iter().enumerate() {
        let mut candidate = Candidate::default();
        (candidate.position, candidate.mnemonic) = (position, mnemonic.to_owned());
        (candidate.stall, candidate.height, candidate.register_growth) = (stall, height, growth);
        candidate.is_far_load = mnemonic.starts_with("LDG");
        state.ready.push(candidate);
    }
    state
}
