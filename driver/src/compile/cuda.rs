//! Calls the CUDA front end.

use std::io;
use std::path::Path;

pub use warpc_frontend::View;

use super::{Failure, Lowered, Session, Staged};
use crate::files::Files;

impl warpc_frontend::Files for Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Files::read(self, path)
    }
}

fn options(session: &Session) -> warpc_frontend::Options {
    let options = &session.options;
    warpc_frontend::Options {
        include_dirs: options.include_dirs.clone(),
        defines: options.defines.clone(),
        undefines: options.undefines.clone(),
        forced_includes: options.forced_includes.clone(),
        standard: options.standard,
        arch: options.arch_number(),
        fast_math: options.fast_math,
        ftz: options.ftz,
        prec_div: options.prec_div,
        prec_sqrt: options.prec_sqrt,
        fmad: options.fmad,
        rdc: options.relocatable,
        default_device: options.default_device,
        instantiations: options.instantiations.clone(),
    }
}

pub fn lower(session: &mut Session, path: &Path) -> Staged<Lowered> {
    let output = warpc_frontend::compile(path, &session.files, &options(session));
    session.report(output.diagnostics)?;
    let warpc_frontend::Compiled { module, instantiated, may_launch_templates, host_lambdas } =
        output.result.ok_or(Failure(Vec::new()))?;
    session.host_lambdas = host_lambdas;
    Ok(Lowered { module, instantiated, may_launch_templates, dependencies: output.files_read })
}

pub fn show(session: &mut Session, path: &Path, view: View) -> Staged<String> {
    let output = warpc_frontend::show(path, &session.files, &options(session), view);
    session.report(output.diagnostics)?;
    output.result.ok_or(Failure(Vec::new()))
}

/// The names and texts of the built-in headers that the host compiler needs too.
pub fn host_headers() -> Vec<(&'static str, &'static str)> {
    warpc_frontend::shared_headers().collect()
}

/// The macros that nvcc defines for host code, each as `NAME=VALUE`.
pub fn host_macros(session: &Session) -> Vec<String> {
    warpc_frontend::predefined_macros(&options(session))
}
