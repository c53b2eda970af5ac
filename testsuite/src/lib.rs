//! What warpc's tests and fuzzer share. This crate is internal, and is not published.

pub mod fuzz;
