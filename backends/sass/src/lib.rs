//! The machine back end of warpc. Internal: depend on warpc instead.
