//! The CUDA C++ front end of warpc: source text in, IR out.
//!
//! This crate is internal and may change in any release: depend on `warpc` instead. It opens no
//! files; the caller supplies them through [`Files`].
//!
//! | Module | Job |
//! |---|---|
//! | `text` | lexes, preprocesses, and outlines declarations without parsing them |
//! | `builtins` | finds declarations of the built-in headers by name |
//! | `syntax` | parses one declaration or body at a time |
//! | `sema` | checks what device code reaches, and makes the `tree` |
//! | `constant` | evaluates that tree while compiling |
//! | `lower`, `mangle` | turn it into IR |
//! | `session` | runs the stages; `listing` and `report` put their results into words |

mod builtins;
mod constant;
mod error;
mod limits;
mod listing;
mod lower;
mod mangle;
mod report;
mod sema;
mod session;
mod stack;
mod syntax;
mod text;
mod tree;
mod types;

use std::io;
use std::path::{Path, PathBuf};

use warpc_ir::{Diagnostic, Module};

pub use builtins::shared_headers;
pub use session::predefined_macros;
pub use stack::on_deep_stack;
pub use text::encoding::{decode, explain_lookalike};

/// Where source files come from.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

#[derive(Clone, Debug)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// Each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    pub forced_includes: Vec<PathBuf>,
    /// The last two digits of the C++ standard's year.
    pub standard: u32,
    /// A tenth of `__CUDA_ARCH__`.
    pub arch: u32,
    pub fast_math: bool,
    pub ftz: bool,
    pub prec_div: bool,
    pub prec_sqrt: bool,
    pub fmad: bool,
    /// Whether other files may define and use device functions and variables.
    pub rdc: bool,
    /// Whether functions and variables that name no space are `__device__`, as under NVRTC's `-default-device`.
    pub default_device: bool,
    /// Kernels and variables whose symbols are wanted, templates being instantiated for the purpose. Each is as a
    /// demangler writes it, `void scale<float>(float*)`, or just a name, `&scale<float>`.
    pub instantiations: Vec<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            include_dirs: Vec::new(),
            defines: Vec::new(),
            undefines: Vec::new(),
            forced_includes: Vec::new(),
            standard: 17,
            arch: 90,
            fast_math: false,
            ftz: false,
            prec_div: true,
            prec_sqrt: true,
            fmad: true,
            rdc: false,
            default_device: false,
            instantiations: Vec::new(),
        }
    }
}

pub struct Output<T> {
    /// Missing if any diagnostic is an error.
    pub result: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    pub files_read: Vec<PathBuf>,
}

pub struct Compiled {
    pub module: Module,
    /// The symbol for each of [`Options::instantiations`].
    pub instantiated: Vec<String>,
    /// Whether host code names a kernel template, so that the host compiler must say which instances it launches.
    pub may_launch_templates: bool,
    /// One entry for each lambda with `__device__` after its captures; empty unless a host function defines it.
    pub host_lambdas: Vec<Option<HostLambda>>,
}

/// The names that a `__device__` lambda takes from the host function around it.
#[derive(Clone, Debug, Default)]
pub struct HostLambda {
    pub types: Vec<String>,
    /// Value parameters of the function's template.
    pub constants: Vec<String>,
    pub captures: Vec<String>,
}

/// A stage that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Preprocessed,
    Tokens,
    /// The syntax of the declarations that hold device code.
    Ast,
}

/// Compiles the device code of a file.
pub fn compile(path: &Path, files: &dyn Files, options: &Options) -> Output<Compiled> {
    session::run(path, files, options, session::compile)
}

pub fn show(path: &Path, files: &dyn Files, options: &Options, view: View) -> Output<String> {
    session::run(path, files, options, |source, report| session::show(source, report, view))
}
