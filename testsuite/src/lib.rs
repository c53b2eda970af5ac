//! Snapshots, conformance programs, fuzzing and benchmarks of warpc.
