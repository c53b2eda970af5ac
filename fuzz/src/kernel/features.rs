//! Each kernel uses only some features, so that those get used a lot and meet each other.
//!
//! Follows Groce and others, "Swarm Testing" (2012).

use crate::random::Random;

#[derive(Clone, Copy)]
pub enum Feature {
    Floats,
    Doubles,
    Wide,
    Narrow,
    /// Division by variables, and square roots, each of which becomes many instructions.
    Division,
    Records,
    Unions,
    LocalRow,
    SharedRow,
    /// A pointer that moves between the rows.
    Pointers,
    /// A pointer to constant words, which moves between all address spaces.
    Views,
    /// Indices that wrap around, or that hold offsets too wide for an instruction.
    OddIndices,
    Table,
    ExtraArguments,
    Calls,
    Recursion,
    FunctionPointers,
    Loops,
    /// Longer loops that walk through memory.
    Streams,
    Switches,
    Gotos,
    /// Threads may return early, or come near a trap.
    Exits,
    /// Most values are the same in all threads.
    Uniform,
    /// There are more values than registers.
    Pressure,
    // The system compiler cannot run the rest.
    Collectives,
    Atomics,
    Intrinsics,
    Halves,
    Printing,
}

use Feature::*;

/// Of a hundred kernels, how many have each feature.
const SCALAR: [(Feature, usize); 24] = [
    (Floats, 35),
    (Doubles, 15),
    (Wide, 40),
    (Narrow, 40),
    (Division, 8),
    (Records, 15),
    (Unions, 12),
    (LocalRow, 20),
    (SharedRow, 30),
    (Pointers, 20),
    (Views, 12),
    (OddIndices, 20),
    (Table, 20),
    (ExtraArguments, 20),
    (Calls, 20),
    (Recursion, 20),
    (FunctionPointers, 10),
    (Loops, 55),
    (Streams, 25),
    (Switches, 15),
    (Gotos, 15),
    (Exits, 20),
    (Uniform, 30),
    (Pressure, 6),
];
const CUDA_ONLY: [(Feature, usize); 5] =
    [(Collectives, 60), (Atomics, 25), (Intrinsics, 35), (Halves, 12), (Printing, 3)];

#[derive(Clone, Copy)]
pub struct Features(u32);

impl Features {
    pub fn choose(random: &mut Random, is_scalar: bool) -> Features {
        let allowed = SCALAR.iter().chain(CUDA_ONLY.iter().filter(|_| !is_scalar));
        Features(allowed.map(|&(feature, share)| u32::from(random.below(100) < share) << feature as u32).sum())
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }
}
