//! Calls the machine back end.

use std::sync::Arc;

use warpc_ir::{Diagnostic, Module};
use warpc_sass::{Spill, Usage};
use warpc_sass_isa::Arch;
use warpc_sass_isa::cubin::Cubin;

use super::{Session, Staged, fail};
use crate::schedule::ListScheduler;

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
    pub cubin: Cubin,
    /// The registers, spills and shared memory of each kernel, as `-v` prints them.
    pub resource_usage: String,
}

/// Whether there is a back end for `sm_NN`.
pub fn supports(arch: u32) -> bool {
    Arch::from_number(arch).is_some()
}

/// Compiles for `session.options.arch`, which is set and supported.
pub fn compile(session: &mut Session, mut module: Module, form: Form) -> Staged<Compiled> {
    let options = &session.options;
    let mut options = warpc_sass::Options {
        arch: Arch::from_number(options.arch_number()).unwrap_or_default(),
        optimize: options.opt_level > 0,
        max_registers: options.max_registers,
        safe: options.debug.safe_schedule,
        verify: options.debug.verify_each,
        line_info: options.line_info,
        keep_mir: form == Form::Mir,
        ..warpc_sass::Options::default()
    };
    options.tuning.registers = session.options.tuning.and_then(|settings| settings.registers);
    warpc_ptx::expand_for_target(&mut module, options.arch.number() as u16);
    warpc_sass::legalize(&mut module);
    super::optimize::clean_up(session, &mut module)?;
    let scheduler = session.options.extensions.heuristic.clone().map(ListScheduler::new).map(Arc::new);
    options.orderer = scheduler.clone().map(|scheduler| scheduler as _);
    let output = warpc_sass::compile(&module, &options)?;
    if let Some(mistake) = scheduler.as_ref().and_then(|scheduler| scheduler.mistake.get()) {
        return fail(format!("the scheduling heuristic failed: {mistake}"));
    }
    if session.options.spills_are_errors {
        session.report(output.usage.iter().filter_map(|usage| refuse_spills(&module, usage)).collect())?;
    }
    let bytes = match form {
        Form::Cubin => output.cubin.write().map_err(Diagnostic::error)?,
        Form::Mir => output.mir.into_bytes(),
        Form::Sass => warpc_sass_isa::text::disassemble(&output.cubin).into_bytes(),
    };
    let resource_usage = output.usage.iter().map(|usage| describe(&module, usage)).collect();
    Ok(Compiled { bytes, cubin: output.cubin, resource_usage })
}

fn refuse_spills(module: &Module, usage: &Usage) -> Option<Diagnostic> {
    let Usage { kernel, register_limit, spills, .. } = usage;
    let message =
        format!("`{kernel}` does not fit in {register_limit} registers, and spills {} value(s)", spills.len());
    let first = spills.iter().min_by_key(|spill| spill.loc.is_none())?;
    Some(module.error_at(first.loc, message).with_note("`-v` without `--Werror spills` lists them"))
}

fn describe(module: &Module, usage: &Usage) -> String {
    let Usage { kernel, registers, barriers, shared_bytes, constant_bytes, stack_bytes, .. } = usage;
    let mut text = format!(
        "{kernel}: {registers} registers, {barriers} barriers, {shared_bytes} bytes shared memory, \
         {constant_bytes} bytes constant memory, {stack_bytes} bytes stack, {} bytes spill stores, {} bytes spill loads\n",
        usage.spill_store_bytes, usage.spill_load_bytes,
    );
    let line_and_cause = |spill: &Spill| (spill.loc.file, spill.loc.line, spill.crosses_call);
    let mut spills = usage.spills.clone();
    spills.sort_by_key(line_and_cause);
    for alike in spills.chunk_by(|a, b| line_and_cause(a) == line_and_cause(b)) {
        let Spill { loc, crosses_call, .. } = alike[0];
        let file = module.files.get(usize::from(loc.file)).filter(|_| !loc.is_none());
        let place = file.map_or(String::new(), |file| format!(" computed at {file}:{}", loc.line));
        let cause = if crosses_call { "live across a call, and " } else { "" };
        let (count, bytes) = (alike.len(), alike.iter().map(|spill| spill.bytes).sum::<u32>());
        let limit = usage.register_limit;
        text += &format!(
            "  spilled {bytes} bytes in {count} value(s){place}: they {cause}do not fit in {limit} registers\n"
        );
    }
    text
}
