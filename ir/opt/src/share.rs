//! Does once, before a branch, cheap work that one of its sides and later code would each do.
//!
//! Value numbering cannot, since the first of the two does not always run. The copies of an unrolled `if` are the
//! usual case: each computes the same base address. A load moves only if every way onwards would make it anyway.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Cfg, DomTree, Loops, cold_blocks};
use warpc_ir::*;

use crate::{Context, clone, twins};

/// How far into a block to look for loads.
const MAX_LEAD: usize = 48;

pub fn run(function: &mut Function, _: Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let is_cold = cold_blocks(function, &cfg, &dominators);
    let mut homes = function.def_blocks();
    let mut seen = FxHashMap::<twins::Key, Inst>::default();
    let mut moves = Vec::new();
    // The entry dominates everything, so value numbering has dealt with it.
    for &block in cfg.order()[1..].iter().filter(|&&block| !is_cold[block]) {
        let mut kept = std::mem::take(&mut function[block].insts);
        kept.retain(|&inst| {
            function.resolve_args(inst);
            let data = &function[inst];
            let [result] = data.results[..] else { return true };
            if !data.op.is_speculatable() || function.ty(result) == Type::I1 || clone::cost_of(function, inst) > 1 {
                return true;
            }
            let earlier = seen.entry(twins::key(function, inst)).or_insert(inst);
            let value = function[*earlier].results[0];
            let Some(home) = homes[value].filter(|_| *earlier != inst) else { return true };
            if !dominators.dominates(home, block) {
                let has_operands =
                    |above| data.args.iter().all(|&arg| homes[arg].is_none_or(|at| dominators.dominates(at, above)));
                let serves = |&above: &Block| {
                    dominators.dominates(above, block)
                        && [home, block].iter().all(|&user| loops.innermost(user) == loops.innermost(above))
                        && has_operands(above)
                };
                let Some(above) = dominators.parent(home).filter(serves) else {
                    *earlier = inst;
                    return true;
                };
                homes[value] = Some(above);
                moves.push((*earlier, above));
            }
            twins::merge(function, *earlier, inst);
            false
        });
        function[block].insts = kept;
    }
    // An instruction moves after its operands have, so this order keeps definitions first.
    moves.iter().for_each(|&(inst, home)| function[home].insts.push(inst));
    for &block in cfg.order().iter().filter(|_| !moves.is_empty()) {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&inst| function[inst].results.first().is_none_or(|&result| homes[result] == Some(block)));
        function[block].insts = insts;
    }
    function.resolve_aliases();
    let mut changed = !moves.is_empty();
    for &block in cfg.order() {
        changed |= anticipate_loads(function, &cfg, &homes, block);
    }
    changed
}

/// Moves to the end of `block` the loads of one side of its branch that the other way onwards also begins with. Load
/// elimination then removes the second.
fn anticipate_loads(
    function: &mut Function,
    cfg: &Cfg,
    homes: &SecondaryMap<Value, Option<Block>>,
    block: Block,
) -> bool {
    let &[first, second] = cfg.successors(block) else { return false };
    let mut changed = false;
    for (side, other) in [(first, second), (second, first)] {
        // Round a loop, the same value names another address.
        if cfg.predecessors(side).len() > 1 || cfg.position(other) <= cfg.position(block) {
            continue;
        }
        let is_same = |a: &InstData, b: &InstData| {
            let types = |inst: &InstData| inst.results.iter().map(|&result| function.ty(result)).collect::<Vec<_>>();
            a.op == b.op && a.args == b.args && types(a) == types(b)
        };
        let is_anticipated = |&load: &Inst| {
            let is_available = |&arg: &Value| homes[arg] != Some(side);
            function[load].args.iter().all(is_available)
                && leading_loads(function, other).any(|twin| is_same(&function[load], &function[twin]))
        };
        let loads: Vec<Inst> = leading_loads(function, side).filter(is_anticipated).collect();
        function[side].insts.retain(|inst| !loads.contains(inst));
        function[block].insts.extend(&loads);
        changed |= !loads.is_empty();
    }
    changed
}

/// The plain loads near the start of a block, before anything that writes.
fn leading_loads(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    let insts = function[block].insts.iter().copied().take(MAX_LEAD);
    insts
        .take_while(|&inst| function[inst].op.effect() < Effect::Writes)
        .filter(|&inst| matches!(function[inst].op, Op::Load(access) if access.is_simple()))
}
