//! Takes out of the two sides of a branch what both do: equal computations and loads go before it, and stores to one
//! address go after it. A warp whose lanes disagree runs both sides, and so would do such work twice.

use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::Cfg;
use warpc_ir::*;

use crate::{Context, twins};

pub fn run(function: &mut Function, _: Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let cfg = Cfg::new(function);
    let mut changed = false;
    // Inner branches go first, so that what they give up can rise further.
    for &block in cfg.order().iter().rev() {
        let &[first, second] = cfg.successors(block) else { continue };
        if [first, second].iter().any(|&side| cfg.predecessors(side).len() > 1) {
            continue;
        }
        changed |= hoist_twins(function, block, [first, second]);
        if let (&[join], &[other]) = (cfg.successors(first), cfg.successors(second))
            && join == other
            && cfg.predecessors(join).len() == 2
        {
            while sink_last_stores(function, [first, second], join) {
                changed = true;
            }
        }
    }
    function.resolve_aliases();
    changed
}

/// The instructions of a side that could as well be its first, if their operands allow.
fn movable(function: &Function, side: Block) -> Vec<Inst> {
    let mut has_written = false;
    let can_lead = |&inst: &Inst| {
        let op = function[inst].op;
        has_written |= op.effect() >= Effect::Writes;
        let is_plain_load = matches!(op, Op::Load(access) if access.is_simple()) && !has_written;
        function[inst].results.len() == 1 && (op.is_speculatable() || is_plain_load)
    };
    function[side].insts.iter().copied().filter(can_lead).collect()
}

fn hoist_twins(function: &mut Function, block: Block, [first, second]: [Block; 2]) -> bool {
    let key = |function: &mut Function, inst: Inst| {
        function.resolve_args(inst);
        twins::key(function, inst)
    };
    let mut candidates: FxHashMap<_, Inst> =
        movable(function, first).into_iter().map(|inst| (key(function, inst), inst)).collect();
    let mut moved = FxHashSet::default();
    // An operand of both twins is from above the branch, or has been moved there.
    for twin in movable(function, second) {
        let Some(inst) = candidates.remove(&key(function, twin)) else { continue };
        twins::merge(function, inst, twin);
        function[block].insts.push(inst);
        moved.extend([inst, twin]);
    }
    for side in [first, second] {
        function[side].insts.retain(|inst| !moved.contains(inst));
    }
    !moved.is_empty()
}

fn sink_last_stores(function: &mut Function, sides: [Block; 2], join: Block) -> bool {
    let last_effect = |side: Block| {
        let position = function[side].insts.iter().rposition(|&inst| !function[inst].op.is_speculatable())?;
        let InstData { op: Op::Store(access), ref args, .. } = function[function[side].insts[position]] else {
            return None;
        };
        let &[address, value] = &args[..] else { return None };
        let is_final = access.is_simple() && matches!(function[side].terminator, Terminator::Jump(_));
        is_final.then(|| (position, (access, function.resolve(address), function.ty(value))))
    };
    let [Some((first, store)), Some((second, twin))] = sides.map(last_effect) else { return false };
    if store != twin {
        return false;
    }
    let stores = [(sides[0], first), (sides[1], second)].map(|(side, position)| {
        let inst = function[side].insts.remove(position);
        let value = function[inst].args[1];
        function[side].terminator.edges_mut()[0].args.push(value);
        inst
    });
    let value = function.add_block_param(join, store.2);
    function[stores[0]].args[1] = value;
    function[join].insts.insert(0, stores[0]);
    true
}
