//! Moves a load up across branches, to stand beside an earlier load from the same base.
//!
//! The two then wait for memory together, and may be joined. The copies of an unrolled loop whose body branches are
//! the usual case. A load moves only to a block from which every path leads to it, so none is made in vain.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpc_ir::analysis::{Aliases, Cfg, DomTree, Location};
use warpc_ir::*;

use super::{Writes, blocks_between};
use crate::Context;

/// A block takes in no more loads once its results fill this many registers.
const MAX_WORDS: u64 = 8;

/// A block that later loads may move to.
struct Head {
    block: Block,
    /// Those of its own loads.
    bases: SmallVec<[Value; 4]>,
    words: u64,
    /// What may be written between its end and the place that has been reached.
    writes: Writes,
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
            head_of[block] = Some(index);
            if head.take_loads(function, &aliases, block) {
                changed = true;
                continue;
            }
        }
        if let Some(head) = Head::of(function, &aliases, block) {
            head_of[block] = Some(heads.len());
            heads.push(head);
        }
    }
    changed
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
        let mut head = Head { block, bases: SmallVec::new(), words: 0, writes: Writes::default() };
        for location in function[block].insts.iter().filter_map(|&inst| slow_load(function, aliases, inst)) {
            head.words += location.size.div_ceil(4);
            if head.words < MAX_WORDS {
                head.bases.push(location.base);
            }
        }
        (head.words > 0).then_some(head)
    }

    /// Takes all the loads of `block` that can move, or none: half of them would not spare it the wait.
    fn take_loads(&mut self, function: &mut Function, aliases: &Aliases, block: Block) -> bool {
        let mut loads = Vec::new();
        for &inst in &function[block].insts {
            match slow_load(function, aliases, inst) {
                Some(location) if self.can_take(aliases, function[inst].op, location) => loads.push((inst, location)),
                _ => self.writes.add(function, aliases, &function[inst]),
            }
        }
        let words = self.words + loads.iter().map(|(_, location)| location.size.div_ceil(4)).sum::<u64>();
        if loads.is_empty() || words > MAX_WORDS {
            return false;
        }
        self.words = words;
        function[block].insts.retain(|inst| loads.iter().all(|(load, _)| load != inst));
        let mut b = Builder::at_end(function, self.block);
        for (inst, location) in loads {
            b.loc = b.function[inst].loc;
            b.function[inst].args[0] = b.offset(location.base, location.offset);
            b.append(inst);
        }
        true
    }

    fn can_take(&self, aliases: &Aliases, load: Op, location: Location) -> bool {
        let is_constant = load.access().is_some_and(|access| access.cache == Cache::ReadOnly);
        // A call might never return, and a barrier might be what makes the load valid.
        self.bases.contains(&location.base)
            && !self.writes.clobbers
            && (is_constant || !self.writes.may_change(aliases, location))
    }
}
