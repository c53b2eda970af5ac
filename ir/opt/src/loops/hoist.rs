//! Loop-invariant code motion.

use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Aliases, Loop, Root};
use warpc_ir::*;

use super::Nest;
use crate::memory::{Writes, is_constant_operand};
use crate::{Context, clone};

/// Each hoisted load holds registers for the whole loop, so only this many words are.
const MAX_HOISTED_WORDS: u32 = 32;

pub fn run(function: &mut Function, context: Context) -> bool {
    let Some(mut nest) = Nest::new(function) else { return false };
    let aliases = Aliases::new(context.module, function, &nest.cfg);
    let mut changed = false;
    for id in nest.loops.inner_first() {
        changed |= hoist(function, &mut nest, &aliases, id);
    }
    changed
}

fn hoist(function: &mut Function, nest: &mut Nest, aliases: &Aliases, id: Loop) -> bool {
    let blocks = nest.loops[id].blocks.clone();
    let (preheader, latch) = (nest.preheader(id), nest.latch(id));
    let writes = Writes::of(function, aliases, &blocks);
    let exiting: FxHashSet<Block> = nest.loops.exits(id, &nest.cfg).map(|(from, _)| from).collect();
    let last_sure = exiting.iter().try_fold(latch, |sure, &block| nest.dominators.common_ancestor(sure, block));
    let before = function[preheader].insts.len();
    let mut words = 0;

    // What could leave an inner loop is in its preheader by now.
    for block in blocks.into_iter().filter(|&block| nest.loops.innermost(block) == Some(id)).collect::<Vec<_>>() {
        let always_runs = last_sure.is_some_and(|last| nest.dominators.dominates(block, last));
        let runs_often = nest.dominators.dominates(block, latch);
        for inst in std::mem::take(&mut function[block].insts) {
            let data = &function[inst];
            let movable = data.args.iter().all(|&arg| nest.is_invariant(id, arg))
                && match (data.op, aliases.location(function, data)) {
                    (Op::Load(access), Some(location))
                        if access.is_simple() && !is_constant_operand(function, location) =>
                    {
                        // A call in the loop might never return, and a barrier might be what makes the load valid.
                        let unchanged = access.cache == Cache::ReadOnly || !writes.may_change(aliases, location);
                        let is_valid = always_runs && (!writes.clobbers || location.root != Root::Unknown);
                        words += if unchanged && is_valid { location.size.div_ceil(4) as u32 } else { 0 };
                        unchanged && is_valid && words <= MAX_HOISTED_WORDS
                    }
                    (op, _) => op.is_speculatable() && (runs_often || clone::cost_of(function, inst) <= 1),
                };
            let home = if movable { preheader } else { block };
            data.results.iter().for_each(|&result| nest.def_blocks[result] = Some(home));
            function[home].insts.push(inst);
        }
    }
    function[preheader].insts.len() > before
}
