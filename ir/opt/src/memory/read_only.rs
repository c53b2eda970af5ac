//! Marks the loads through a `__restrict__` pointer that the kernel never writes through.
//!
//! They may use the non-coherent cache, and no barrier or store invalidates them.

use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Aliases, Cfg, Root};
use warpc_ir::*;

use crate::Context;

pub fn run(function: &mut Function, context: Context) -> bool {
    if !function.is_kernel || !function.params.iter().any(|param| param.kind == ParamKind::Pointer { restrict: true }) {
        return false;
    }
    let aliases = Aliases::new(context.module, function, &Cfg::new(function));
    let accesses: Vec<(Inst, Root)> = function
        .all_insts()
        .filter_map(|inst| Some((inst, aliases.location(function, &function[inst])?.root)))
        .collect();
    let written: FxHashSet<Root> = accesses
        .iter()
        .filter(|(inst, _)| function[*inst].op.effect() != Effect::Reads)
        .map(|&(_, root)| root)
        .collect();
    let mut changed = false;
    for (inst, root) in accesses {
        if let Op::Load(access) = &mut function[inst].op
            && (access.space, access.cache) == (Space::Global, Cache::Default)
            && aliases.is_restrict(root)
            && !aliases.escapes(root)
            && !written.contains(&root)
        {
            access.cache = Cache::ReadOnly;
            changed = true;
        }
    }
    changed
}
