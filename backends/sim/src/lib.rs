//! The GPU simulator and checker of warpc. Internal: depend on warpc instead.

/// The functions that the device itself provides.
pub const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];
