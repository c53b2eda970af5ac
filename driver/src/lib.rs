//! An open CUDA toolchain: compiles, runs and checks CUDA programs, with or without a GPU.
