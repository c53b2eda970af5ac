//! Moves a load up across branches, to stand beside an earlier load.
//!
//! The two then wait for memory together, and may be joined. The copies of an unrolled loop whose body branches are
//! the usual case, and the slow path of a division another. A load moves only to a block from which every path leads to
//! it, so none is made in vain. The arithmetic of its address moves with it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpc_ir::analysis::{Aliases, Cfg, DomTree, Location, unlikely_successor};
use warpc_ir::*;

use super::{Writes, blocks_between};
use crate::{Context, clone};

/// A block takes in no more loads once its results fill this many registers.
const MAX_WORDS: u64 = 8;
/// The most instructions that move for one address.
const MAX_STEPS: usize = 12;
/// A branch around no more work than this is likely to become guarded instructions.
const SHORT_DETOUR: usize = 24;

/// A block that later loads may move to.
struct Head {
    block: Block,
    /// Those of its own loads.
    bases: SmallVec<[Value; 4]>,
    words: u64,
    /// What may be written between its end and the place that has been reached.
    writes: Writes,
    /// An unlikely or long branch lies between the two. It will stay a branch, which the scheduler cannot look past, so
    /// loads from any base are worth moving.
    spans_branch: bool,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let is_join_with_load = |&block: &Block| {
        cfg.predecessors(block).len() > 1
            && !cfg.is_cycle_entry(block)
            && function[block].insts.iter().any(|&inst| is_slow_load(function[inst].op))
    };
    if !cfg.order().iter().any(is_join_with_load) {
        return false;
    }
    let dominators = DomTree::new(&cfg);
    let aliases = Aliases::new(context.module, function, &cfg);
    let mut places = Places { dominators: &dominators, def_blocks: function.def_blocks() };
    let mut heads: Vec<Head> = Vec::new();
    let mut head_of = SecondaryMap::<Block, Option<usize>>::new();
    let mut changed = false;
    for &block in cfg.order() {
        if let Some(parent) = dominators.parent(block)
            && let Some(index) = head_of[parent]
            && let Some(between) = detours(&cfg, parent, block)
        {
            let head = &mut heads[index];
            for &inst in between.iter().flat_map(|&detour| &function[detour].insts) {
                head.writes.add(function, &aliases, &function[inst]);
            }
            head.spans_branch |=
                unlikely_successor(function, parent).is_some() || clone::cost(function, &between) > SHORT_DETOUR;
            head_of[block] = Some(index);
            if head.take_loads(function, &aliases, &mut places, block) {
                changed = true;
                continue;
            }
        }
        if let Some(head) = Head::of(function, &aliases, block) {
            head_of[block] = Some(heads.len());
            heads.push(head);
        }
    }
    // What has moved is still listed where it was.
    for &block in function.layout.iter().filter(|_| changed) {
        let is_here = |result: &Value| places.def_blocks[*result].is_none_or(|home| home == block);
        function.blocks[block].insts.retain(|&inst| function.insts[inst].results.iter().all(is_here));
    }
    changed
}

/// Where each value is defined by now.
struct Places<'a> {
    dominators: &'a DomTree,
    def_blocks: SecondaryMap<Value, Option<Block>>,
}

impl Places<'_> {
    /// Lists, in order, what must move to `head` for `value` to be known there. Says whether that is possible.
    fn find_steps(&self, function: &Function, head: Block, value: Value, steps: &mut Vec<Inst>, depth: usize) -> bool {
        if self.def_blocks[value].is_none_or(|block| self.dominators.dominates(block, head)) {
            return true;
        }
        let Some(inst) = function.def_inst(value) else { return false };
        if steps.contains(&inst) {
            return true;
        }
        let can_move = steps.len() + depth < MAX_STEPS
            && function[inst].op.is_speculatable()
            && clone::cost_of(function, inst) < MAX_STEPS
            && function[inst].args.iter().all(|&arg| self.find_steps(function, head, arg, steps, depth + 1));
        steps.push(inst);
        can_move
    }

    fn append(&mut self, b: &mut Builder, inst: Inst) {
        let block = b.current_block();
        b.function[inst].results.iter().for_each(|&result| self.def_blocks[result] = Some(block));
        b.append(inst);
    }
}

/// The blocks between a dominator and `join`, if every path from the one comes to the other without a cycle.
fn detours(cfg: &Cfg, dominator: Block, join: Block) -> Option<Vec<Block>> {
    if cfg.predecessors(join).len() < 2 || cfg.is_cycle_entry(join) {
        return None;
    }
    let between = blocks_between(cfg, dominator, join)?;
    let is_closed = |&block: &Block| cfg.successors(block).iter().all(|next| *next == join || between.contains(next));
    let has_cycle = between.iter().any(|&block| cfg.is_cycle_entry(block));
    (!has_cycle && is_closed(&dominator) && between.iter().all(is_closed)).then_some(between)
}

/// Whether this is a plain load that is slow enough to be worth starting early.
fn is_slow_load(op: Op) -> bool {
    matches!(op, Op::Load(access) if access.is_simple() && access.space < Space::Local)
}

/// What a slow load reads.
fn slow_load(function: &Function, aliases: &Aliases, inst: Inst) -> Option<Location> {
    is_slow_load(function[inst].op).then(|| aliases.location(function, &function[inst]))?
}

impl Head {
    fn of(function: &Function, aliases: &Aliases, block: Block) -> Option<Head> {
        let mut head = Head { block, bases: SmallVec::new(), words: 0, writes: Writes::default(), spans_branch: false };
        for location in function[block].insts.iter().filter_map(|&inst| slow_load(function, aliases, inst)) {
            head.words += location.size.div_ceil(4);
            if head.words < MAX_WORDS {
                head.bases.push(location.base);
            }
        }
        (head.words > 0).then_some(head)
    }

    /// Takes all the loads of `block` that can move, or none: half of them would not spare it the wait.
    fn take_loads(&mut self, function: &mut Function, aliases: &Aliases, places: &mut Places, block: Block) -> bool {
        let mut loads = Vec::new();
        for &inst in &function[block].insts {
            let mut steps = Vec::new();
            match slow_load(function, aliases, inst) {
                Some(location)
                    if self.can_take(aliases, function[inst].op, location)
                        && places.find_steps(function, self.block, location.base, &mut steps, 0) =>
                {
                    loads.push((inst, location, steps));
                }
                _ => self.writes.add(function, aliases, &function[inst]),
            }
        }
        let words = self.words + loads.iter().map(|(_, location, _)| location.size.div_ceil(4)).sum::<u64>();
        if loads.is_empty() || words > MAX_WORDS {
            return false;
        }
        self.words = words;
        let mut b = Builder::at_end(function, self.block);
        for (inst, location, steps) in loads {
            for step in steps {
                if places.def_blocks[b.function[step].results[0]] != Some(self.block) {
                    places.append(&mut b, step);
                }
            }
            b.loc = b.function[inst].loc;
            b.function[inst].args[0] = b.offset(location.base, location.offset);
            places.append(&mut b, inst);
        }
        true
    }

    fn can_take(&self, aliases: &Aliases, load: Op, location: Location) -> bool {
        let is_constant = load.access().is_some_and(|access| access.cache == Cache::ReadOnly);
        // A call might never return, and a barrier might be what makes the load valid.
        (self.spans_branch || self.bases.contains(&location.base))
            && !self.writes.clobbers
            && (is_constant || !self.writes.may_change(aliases, location))
    }
}
