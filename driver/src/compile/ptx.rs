//! Calls the PTX reader and writer.

use warpc_ir::Module;

use super::{Session, Staged, fail};

pub struct Written {
    pub text: String,
    /// The target that the text declares: 90 for `sm_90`.
    pub target: u32,
}

pub fn read(_session: &mut Session, _name: &str, _text: &str) -> Staged<Module> {
    fail("the PTX reader is not available")
}

pub fn expand_inline_asm(_session: &mut Session, module: &mut Module) -> Staged<()> {
    if module.functions.values().all(|function| function.asms.is_empty()) {
        return Ok(());
    }
    fail("the PTX reader is not available")
}

pub fn write(_session: &mut Session, _optimized: Module) -> Staged<Written> {
    fail("the PTX writer is not available")
}
