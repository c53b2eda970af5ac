//! The CUDA C++ front end of warpc. Internal: depend on warpc instead.
