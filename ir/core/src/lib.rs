//! The SSA IR of warpc. Internal: depend on warpc instead.
