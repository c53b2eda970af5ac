//! PTX reading and writing for warpc. Internal: depend on warpc instead.
