//! Reads a kernel's aggregate parameter where it lies, if its copy on the stack is never written.
//!
//! Scalar replacement removes most such copies. This is for those that are indexed by a variable.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use warpc_ir::analysis::{Aliases, Cfg, Root};
use warpc_ir::*;

use crate::Context;

pub fn run(function: &mut Function, context: Context) -> bool {
    let whole_copy = |inst: Inst| {
        let InstData { op: Op::MemCopy { from, .. }, args, .. } = &function[inst] else { return None };
        let Op::SlotAddr(slot) = function.producer(args[0])?.op else { return None };
        let is_param = from.space == Space::Param && function.def(args[1]) == ValueDef::Param(function.entry());
        (is_param && function.as_const(args[2]) == Some(function[slot].size))
            .then_some((Root::Slot(slot), (inst, args[1], from.align)))
    };
    let mut copies: FxHashMap<Root, (Inst, Value, u8)> = function.all_insts().filter_map(whole_copy).collect();
    if copies.is_empty() {
        return false;
    }
    let aliases = Aliases::new(context.module, function, &Cfg::new(function));
    copies.retain(|&root, _| !aliases.escapes(root));
    for inst in function.all_insts() {
        let data = &function[inst];
        for (index, root) in data.args.iter().map(|&arg| aliases.root(arg)).enumerate() {
            let Some(&(copy, _, align)) = copies.get(&root) else { continue };
            let only_reads = match data.op {
                Op::Load(access) => access.is_simple() && access.align <= align,
                Op::MemCopy { from, .. } => inst == copy || (index == 1 && from.align <= align),
                Op::ICmp(_) => data.args.iter().all(|&arg| aliases.root(arg) == root),
                op => matches!(op, Op::PtrAdd | Op::Select),
            };
            if !only_reads {
                copies.remove(&root);
            }
        }
    }

    let roots: FxHashMap<Inst, Root> = function
        .all_insts()
        .filter_map(|inst| {
            let index = usize::from(matches!(function[inst].op, Op::MemCopy { .. }));
            Some((inst, aliases.root(*function[inst].args.get(index)?)))
        })
        .collect();
    Builder::rewrite(function, |b, inst| {
        match &mut b.function[inst].op {
            Op::SlotAddr(slot) => return copies.get(&Root::Slot(*slot)).map(|&(_, param, _)| smallvec![param]),
            Op::MemCopy { .. } if copies.values().any(|&(copy, ..)| copy == inst) => return Some(Values::new()),
            Op::Load(from) | Op::MemCopy { from, .. } if copies.contains_key(&roots[&inst]) => {
                from.space = Space::Param
            }
            _ => {}
        }
        None
    });
    !copies.is_empty()
}
