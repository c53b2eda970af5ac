//! Loop-invariant code motion.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::{Aliases, Loop, Root, cold_blocks};
use warpc_ir::*;

use super::Nest;
use crate::memory::{Writes, is_constant_operand};
use crate::{Context, clone, twins};

/// Each hoisted load holds registers for the whole loop, so only this many words are.
const MAX_HOISTED_WORDS: u32 = 32;
/// A loop that holds this many invariant values computes further cheap ones again in each iteration.
const MAX_HELD_VALUES: usize = 40;
/// Likewise for a loop around others, where hoisting saves less and costs the inner loops registers.
const MAX_HELD_BY_OUTER_LOOP: usize = 16;

pub fn run(function: &mut Function, context: Context) -> bool {
    let Some(mut nest) = Nest::new(function) else { return false };
    let aliases = Aliases::new(context.module, function, &nest.cfg);
    let is_cold = cold_blocks(function, &nest.cfg, &nest.dominators);
    let mut changed = false;
    for id in nest.loops.inner_first() {
        changed |= hoist(function, &mut nest, &aliases, id, &is_cold);
    }
    function.resolve_aliases();
    changed
}

/// The values from outside that a loop keeps in registers.
struct Inputs {
    /// How often the loop uses each value.
    uses: FxHashMap<Value, u32>,
    held: FxHashSet<Value>,
    limit: usize,
}

impl Inputs {
    fn of(function: &Function, nest: &Nest, id: Loop) -> Inputs {
        let mut uses = FxHashMap::default();
        for &block in &nest.loops[id].blocks {
            let operands = function[block].insts.iter().flat_map(|&inst| &function[inst].args).copied();
            let values = operands.chain(function[block].terminator.uses()).map(|value| function.resolve(value));
            let variables = values.filter(|&value| !function.is_literal(value));
            variables.for_each(|value| *uses.entry(value).or_default() += 1);
        }
        // A kernel reads its parameters from a constant bank.
        let is_held =
            |value: &Value| nest.is_invariant(id, *value) && function.def(*value) != ValueDef::Param(function.entry());
        let limit = if nest.loops[id].is_innermost { MAX_HELD_VALUES } else { MAX_HELD_BY_OUTER_LOOP };
        Inputs { held: uses.keys().copied().filter(is_held).collect(), uses, limit }
    }

    /// Whether hoisting a cheap instruction is better than repeating it. It always is if that frees an operand.
    fn have_room_for(&self, function: &Function, inst: &InstData) -> bool {
        let frees = |arg: &Value| self.held.contains(arg) && self.uses[arg] == 1;
        let is_offset = inst.op == Op::PtrAdd && function.is_literal(inst.args[1]);
        self.held.len() < self.limit || inst.args.is_empty() || is_offset || inst.args.iter().any(frees)
    }

    fn merge(&mut self, twin: Value, value: Value) {
        let count = self.uses.remove(&twin).unwrap_or(0);
        *self.uses.entry(value).or_default() += count;
    }

    fn add(&mut self, hoisted: &InstData) {
        for arg in &hoisted.args {
            if let Some(count) = self.uses.get_mut(arg) {
                *count -= 1;
                if *count == 0 {
                    self.held.remove(arg);
                }
            }
        }
        self.held.extend(hoisted.results.iter().filter(|result| self.uses.contains_key(result)));
    }
}

fn hoist(
    function: &mut Function,
    nest: &mut Nest,
    aliases: &Aliases,
    id: Loop,
    is_cold: &SecondaryMap<Block, bool>,
) -> bool {
    let blocks = nest.loops[id].blocks.clone();
    let (preheader, latch) = (nest.preheader(id), nest.latch(id));
    let writes = Writes::of(function, aliases, &blocks);
    let exiting: FxHashSet<Block> = nest.loops.exits(id, &nest.cfg).map(|(from, _)| from).collect();
    let last_sure = exiting.iter().try_fold(latch, |sure, &block| nest.dominators.common_ancestor(sure, block));
    let before = function[preheader].insts.len();
    let mut words = 0;
    let mut inputs = Inputs::of(function, nest, id);
    let mut hoisted = FxHashMap::<twins::Key, Inst>::default();

    // What could leave an inner loop is in its preheader by now.
    let is_source = |&block: &Block| nest.loops.innermost(block) == Some(id) && is_cold[block] == is_cold[preheader];
    for block in blocks.into_iter().filter(is_source).collect::<Vec<_>>() {
        let always_runs = last_sure.is_some_and(|last| nest.dominators.dominates(block, last));
        let runs_often = nest.dominators.dominates(block, latch);
        for inst in std::mem::take(&mut function[block].insts) {
            function.resolve_args(inst);
            let is_invariant = function[inst].args.iter().all(|&arg| nest.is_invariant(id, arg));
            // Separate branches of a loop often compute the same thing, which is needed only once before it.
            if is_invariant && let Some(&earlier) = key(function, inst).and_then(|key| hoisted.get(&key)) {
                inputs.merge(function[inst].results[0], function[earlier].results[0]);
                twins::merge(function, earlier, inst);
                continue;
            }
            let data = &function[inst];
            let movable = is_invariant
                && match (data.op, aliases.location(function, data)) {
                    // An integer may be a bound or a stride, which other passes must see to be invariant.
                    (Op::Load(access), Some(location)) if is_constant_operand(function, location) => {
                        access.is_simple() && always_runs && function.ty(data.results[0]).is_int()
                    }
                    (Op::Load(access), Some(location)) if access.is_simple() => {
                        // A call in the loop might never return, and a barrier might be what makes the load valid.
                        let unchanged = access.cache == Cache::ReadOnly || !writes.may_change(aliases, location);
                        let is_valid = always_runs && (!writes.clobbers || location.root != Root::Unknown);
                        words += if unchanged && is_valid { location.size.div_ceil(4) as u32 } else { 0 };
                        unchanged && is_valid && words <= MAX_HOISTED_WORDS
                    }
                    (op, _) if clone::cost_of(function, inst) > 1 => op.is_speculatable() && runs_often,
                    (op, _) => op.is_speculatable() && inputs.have_room_for(function, data),
                };
            if movable {
                inputs.add(data);
                hoisted.extend(key(function, inst).map(|key| (key, inst)));
            }
            let home = if movable { preheader } else { block };
            data.results.iter().for_each(|&result| nest.def_blocks[result] = Some(home));
            function[home].insts.push(inst);
        }
    }
    function[preheader].insts.len() > before
}

fn key(function: &Function, inst: Inst) -> Option<twins::Key> {
    (function[inst].op.is_speculatable() && function[inst].results.len() == 1).then(|| twins::key(function, inst))
}
