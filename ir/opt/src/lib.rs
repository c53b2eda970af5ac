//! The optimiser of warpc. Internal: depend on warpc instead.
