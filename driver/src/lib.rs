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
//!
//! [`ir`] builds kernels without source text and holds what passes are written with. [`schedule`] is for scheduling
//! heuristics. [`Extensions`] puts both into the pipeline.

#![warn(missing_docs)]

mod arch;
mod cli;
mod compile;
mod device;
mod diagnostics;
mod element;
mod explain;
mod extensions;
mod files;
mod host;
pub mod ir;
mod options;
mod program;
pub mod schedule;
mod scratch;
mod symbols;
mod tune;

pub use arch::Arch;
pub use cli::run_command;
pub use device::{Argument, Device, Launch, Module, Report, SimulatorOptions};
pub use diagnostics::{Diagnostic, Error, Label, Severity};
pub use extensions::Extensions;
pub use options::Options;
pub use program::{Program, Source, compile};

/// The `warpc` command. It is no part of the library's API.
#[doc(hidden)]
pub fn command_main() -> std::process::ExitCode {
    run_command(Extensions::default())
}
