//! The back end's tests that need no front end.

mod compile;
mod expansions;
