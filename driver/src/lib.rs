//! An open CUDA toolchain: compiles device code to PTX or machine code, and runs it with or without a GPU.
//!
//! ```
//! use warpc::{Argument, Device, Launch, Options, Source};
//!
//! let source = Source::cuda("scale.cu", "__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }");
//! let program = warpc::compile(&source, &Options::default())?;
//! assert!(program.ptx()?.contains(".entry"));
//!
//! let mut x = [1.0f32, 2.0, 3.0];
//! let module = Device::auto()?.load(&program)?;
//! module.launch("scale", Launch::new(1, 3), &mut [Argument::in_out(&mut x), Argument::value(2.0f32)])?;
//! assert_eq!(x, [2.0, 4.0, 6.0]);
//! # Ok::<(), warpc::Error>(())
//! ```

#![warn(missing_docs)]

mod cli;
mod compile;
mod device;
mod diagnostics;
mod explain;
mod files;
mod host;
mod options;
mod program;
mod symbols;
mod tune;

pub use device::{Argument, Device, Launch, Module, Report, SimulatorOptions};
pub use diagnostics::{Diagnostic, Error, Label, Severity};
pub use options::{Arch, Options};
pub use program::{Program, Source, compile};

/// The `warpc` command. It is no part of the library's API.
#[doc(hidden)]
pub use cli::main as command_main;
