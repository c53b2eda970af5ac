//! Differential fuzzing: a generator of kernels whose results are defined, and several ways to run them.

mod expression;
mod generate;
mod random;
pub mod routes;
mod statement;

pub use generate::{Kernel, PRELUDE, whole_program};
pub use random::Random;
