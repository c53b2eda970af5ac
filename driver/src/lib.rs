//! An open CUDA toolchain: compiles device code to PTX or machine code, and runs it with or without a GPU.

#![warn(missing_docs)]

mod cli;
mod compile;
mod diagnostics;
mod files;
mod host;
mod options;
mod program;
mod symbols;

pub use diagnostics::{Diagnostic, Error, Label, Severity};
pub use options::{Arch, Options};
pub use program::{Program, Source, compile};

/// The `warpc` command. It is no part of the library's API.
#[doc(hidden)]
pub use cli::main as command_main;
