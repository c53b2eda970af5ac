//! The GPU simulator and checker of warpc. Internal: depend on warpc instead.
