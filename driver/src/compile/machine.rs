//! Calls the machine back end.

use warpc_ir::Module;

use super::{Session, Staged, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Cubin,
    /// Text, before registers are allocated.
    Mir,
    /// Text.
    Sass,
}

pub struct Compiled {
    pub bytes: Vec<u8>,
    /// The registers, spills and shared memory of each kernel, as `-v` prints them.
    pub resource_usage: String,
}

/// Whether there is a back end for `sm_NN`.
pub fn supports(arch: u32) -> bool {
    arch == 90
}

/// Compiles for `session.options.arch`, which is set and supported.
pub fn compile(_session: &mut Session, _optimized: Module, _form: Form) -> Staged<Compiled> {
    fail("the machine back end is not available")
}
