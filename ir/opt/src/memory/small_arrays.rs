//! Turns a variable index into a very small local array into selects, so that the array can live in registers.

use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::{Aliases, Cfg, KnownBits, Root, split_offset};
use warpc_ir::*;

use super::moved_values;
use crate::Context;

/// The most places that a load may choose among. Each costs a comparison and a select.
const MAX_LOADED: usize = 6;
const MAX_STORED: usize = 4;
/// A larger slot would take too many registers.
const MAX_SLOT_BYTES: u64 = 64;

/// An access at `start + index`, where `start` is a constant offset from `base`.
struct Choice {
    slot: Slot,
    base: Value,
    start: i64,
    index: Value,
    /// The values of the index that stay within the slot.
    indices: Vec<i64>,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let is_small =
        |inst: Inst| matches!(function[inst].op, Op::SlotAddr(slot) if function[slot].size <= MAX_SLOT_BYTES);
    if function.slots.is_empty() || !function.all_insts().any(is_small) {
        return false;
    }
    let cfg = Cfg::new(function);
    let (aliases, known) =
        (Aliases::new(context.module, function, &cfg), KnownBits::new(context.module, function, &cfg));
    let mut choices = FxHashMap::default();
    let mut stays_in_memory = FxHashSet::default();
    for inst in function.all_insts().filter(|&inst| function[inst].op.access().is_some()) {
        for &address in &function[inst].args {
            if let Root::Slot(slot) = aliases.root(address)
                && slot_at(function, split_offset(function, address).0).is_none()
            {
                match Choice::of(function, &known, &function[inst]) {
                    Some(choice) if !aliases.escapes(Root::Slot(slot)) => _ = choices.insert(inst, choice),
                    _ => _ = stays_in_memory.insert(slot),
                }
            }
        }
    }
    choices.retain(|_, choice| !stays_in_memory.contains(&choice.slot));
    if choices.is_empty() {
        return false;
    }
    Builder::rewrite(function, |b, inst| Some(choices.get(&inst)?.expand(b, b.function[inst].clone())));
    true
}

fn slot_at(function: &Function, address: Value) -> Option<Slot> {
    match function.producer(address)?.op {
        Op::SlotAddr(slot) => Some(slot),
        _ => None,
    }
}

impl Choice {
    fn of(function: &Function, known: &KnownBits, inst: &InstData) -> Option<Choice> {
        let (access, limit) = match inst.op {
            Op::Load(access) => (access, MAX_LOADED),
            Op::Store(access) => (access, MAX_STORED),
            _ => return None,
        };
        let &[value] = moved_values(inst) else { return None };
        let (indexed, after) = split_offset(function, inst.args[0]);
        let sum = function.producer(indexed).filter(|sum| sum.op == Op::PtrAdd)?;
        let ((base, before), index) = (split_offset(function, sum.args[0]), sum.args[1]);
        let slot = slot_at(function, base).filter(|&slot| function[slot].size <= MAX_SLOT_BYTES)?;

        let (size, start) = (function.ty(value).bytes(), before.wrapping_add(after));
        let (bits, mask) = (known.get(function, index), function.ty(index).mask());
        let is_possible = |&index: &i64| index as u64 & mask & bits.zeros == 0 && !index as u64 & bits.ones == 0;
        let offsets = (0..=function[slot].size as i64 - i64::from(size)).step_by(size as usize);
        let indices: Vec<i64> = offsets.map(|offset| offset.wrapping_sub(start)).filter(is_possible).collect();
        let is_aligned = u32::from(access.align) >= size && function[slot].align >= size.into();
        let is_fit = access.is_simple() && is_aligned && (1..=limit).contains(&indices.len());
        is_fit.then_some(Choice { slot, base, start, index, indices })
    }

    fn expand(&self, b: &mut Builder, inst: InstData) -> Values {
        let ty = b.ty(moved_values(&inst)[0]);
        let access = Access::plain(Space::Local, ty.bytes().into());
        let mut loaded = None;
        for &index in &self.indices {
            let address = b.offset(self.base, self.start.wrapping_add(index));
            let is_chosen = b.icmp_imm(IntCond::Eq, b.function.resolve(self.index), index);
            let old = b.load(access, ty, address);
            if let [_, stored] = inst.args[..] {
                let new = b.select(is_chosen, stored, old);
                b.store(access, address, new);
            } else {
                loaded = Some(loaded.map_or(old, |other| b.select(is_chosen, old, other)));
            }
        }
        loaded.into_iter().collect()
    }
}
