//! Calls the PTX reader and writer.

use warpc_ir::{Diagnostic, Module};
use warpc_ptx::Version;

use super::{Failure, Session, Staged};

pub struct Written {
    pub text: String,
    /// The target that the text declares: 90 for `sm_90`.
    pub target: u32,
}

pub fn read(name: &str, text: &str) -> Staged<Module> {
    warpc_ptx::read(name, text).map_err(Failure)
}

pub fn expand_inline_asm(module: &mut Module) -> Staged<()> {
    warpc_ptx::expand_inline_asm(module).map_err(Failure)
}

pub fn write(session: &mut Session, mut optimized: Module) -> Staged<Written> {
    let pinned = session.options.ptx_version.map(|(major, minor)| format!("{major}.{minor}").parse::<Version>());
    let options = warpc_ptx::Options {
        target: session.options.arch.map(|arch| arch.number() as u16),
        version: pinned.transpose().map_err(Diagnostic::error)?,
        line_info: session.options.line_info,
        max_registers: session.options.max_registers,
        relocatable: session.options.relocatable,
    };
    super::optimize::prepare_for_ptxas(session, &mut optimized)?;
    let ptx = warpc_ptx::write(optimized, &options)?;
    Ok(Written { text: ptx.text, target: ptx.target.into() })
}
