//! NVIDIA machine instructions and cubin files for warpc. Internal: depend on warpc instead.
