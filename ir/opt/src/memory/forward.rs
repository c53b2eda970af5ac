//! Load elimination: a load takes its value from an earlier load or store of the same bytes. A store that the same
//! block overwrites unread goes too.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Aliases, Cfg, DomTree, Location};
use warpc_ir::*;

use super::{Writes, assemble, blocks_between, is_constant_operand, lay_out, moved_values};
use crate::Context;

/// The most accesses to remember; the oldest are forgotten first.
const MAX_REMEMBERED: usize = 192;

/// Memory whose contents are known.
#[derive(Clone, Copy)]
struct Known {
    location: Location,
    /// The access that moved them.
    inst: Inst,
    /// Nothing writes it while the kernel runs.
    is_constant: bool,
    /// It is a store in the current block that nothing has read.
    is_unread: bool,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);
    let aliases = Aliases::new(context.module, function, &cfg);
    let mut at_end = SecondaryMap::<Block, Vec<Known>>::new();
    let mut changed = false;
    for &block in cfg.order() {
        let mut known = Vec::new();
        if let Some(parent) = dominators.parent(block) {
            let is_last_child = dominators.children(parent).last() == Some(&block);
            known = if is_last_child { std::mem::take(&mut at_end[parent]) } else { at_end[parent].clone() };
            let writes = blocks_between(&cfg, parent, block).map(|blocks| Writes::of(function, &aliases, &blocks));
            known.retain(|entry| {
                entry.is_constant || writes.as_ref().is_some_and(|writes| !writes.may_change(&aliases, entry.location))
            });
        }
        changed |= forward(function, &aliases, block, &mut known);
        if !dominators.children(block).is_empty() {
            known.retain(|entry| !is_constant_operand(function, entry.location));
            known.iter_mut().for_each(|entry| entry.is_unread = false);
            at_end[block] = known;
        }
    }
    function.resolve_aliases();
    changed
}

fn contains(outer: Location, inner: Location) -> bool {
    let start = inner.offset.wrapping_sub(outer.offset) as u64;
    outer.base == inner.base && outer.space == inner.space && start.saturating_add(inner.size) <= outer.size
}

fn forward(function: &mut Function, aliases: &Aliases, block: Block, known: &mut Vec<Known>) -> bool {
    let mut overwritten = FxHashSet::default();
    let mut changed = false;
    let insts = std::mem::take(&mut function[block].insts);
    let mut b = Builder::at_end(function, block);
    for inst in insts {
        b.function.resolve_args(inst);
        let (op, location) = (b.function[inst].op, aliases.location(b.function, &b.function[inst]));
        match (op, location) {
            (Op::Load(access), Some(location)) if access.is_simple() => {
                if let Some(source) = known.iter().rev().find(|entry| contains(entry.location, location)) {
                    let start = source.location.offset.wrapping_sub(location.offset);
                    let parts: Vec<(i64, Value)> =
                        lay_out(b.function, start, moved_values(&b.function[source.inst])).collect();
                    b.loc = b.function[inst].loc;
                    for (offset, result) in lay_out(b.function, 0, &b.function[inst].results.clone()) {
                        let ty = b.ty(result);
                        let value = assemble(&mut b, &parts, offset, ty);
                        b.function.replace(result, value);
                    }
                    changed = true;
                    continue;
                }
                known.iter_mut().for_each(|entry| {
                    entry.is_unread = entry.is_unread && !aliases.may_alias(entry.location, location)
                });
                let is_constant = access.cache == Cache::ReadOnly || access.space.is_read_only();
                known.push(Known { location, inst, is_constant, is_unread: false });
            }
            (Op::Store(access), Some(location)) if access.is_simple() => {
                let dead = known.iter().filter(|entry| entry.is_unread && contains(location, entry.location));
                overwritten.extend(dead.map(|entry| entry.inst));
                known.retain(|entry| entry.is_constant || !aliases.may_alias(entry.location, location));
                known.push(Known { location, inst, is_constant: false, is_unread: true });
            }
            _ if op.effect() > Effect::Pure => {
                let mut writes = Writes::default();
                writes.add(b.function, aliases, &b.function[inst]);
                known.retain(|entry| entry.is_constant || !writes.may_change(aliases, entry.location));
                known.iter_mut().for_each(|entry| entry.is_unread = false);
            }
            _ => {}
        }
        if known.len() > MAX_REMEMBERED {
            known.drain(..MAX_REMEMBERED / 4);
        }
        b.append(inst);
    }
    function[block].insts.retain(|inst| !overwritten.contains(inst));
    changed || !overwritten.is_empty()
}
