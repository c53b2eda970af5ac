//! Inlining. A call on a GPU costs registers and hides address spaces, so nearly every one is inlined.

use cranelift_entity::SecondaryMap;
use warpc_ir::*;

use crate::clone::{Copy, Region};
use crate::{Context, Goal};

/// A callee this small is inlined into a caller of any reasonable size.
const SMALL_CALLEE: usize = 100;
/// Larger callees are inlined until the caller has this many instructions.
const LARGE_CALLER: usize = 40_000;
/// Nothing is inlined beyond this, however deep the calls nest.
const HUGE_CALLER: usize = 1_000_000;

pub fn run(function: &mut Function, context: Context) -> bool {
    let wanted = |op: Op, size: usize| {
        let Op::Call(id) = op else { return None };
        let callee = &context.module.functions[id];
        if !callee.is_defined() || callee.inline == Inline::Never {
            return None;
        }
        let shares_carry = callee.slots.values().any(|slot| slot.is_carry);
        let limit = match callee.inline {
            _ if context.options.level == 0 && context.options.goal != Goal::Checker && !shares_carry => 0,
            Inline::Auto if callee.inst_count() > SMALL_CALLEE && !shares_carry => LARGE_CALLER,
            _ => HUGE_CALLER,
        };
        (size + callee.inst_count() <= limit).then_some(callee)
    };
    let mut size = function.inst_count();
    if !function.all_insts().any(|inst| wanted(function[inst].op, size).is_some()) {
        return false;
    }
    Builder::rewrite(function, |b, inst| {
        let callee = wanted(b.function[inst].op, size)?;
        size += callee.inst_count();
        let args = b.function[inst].args.clone();
        Some(inline(b, callee, &args))
    });
    true
}

fn inline(b: &mut Builder, callee: &Function, args: &[Value]) -> Values {
    // The call's block must precede the copy in the layout.
    b.current_block();
    let copy = Copy::make(b.function, &Region { source: Some(callee), entry: callee.entry(), inside: &|_| true }, args);
    b.jump(Edge::new(copy.entry(), args));
    let after = b.new_block();
    let results = callee.returns.iter().map(|&ty| b.function.add_block_param(after, ty)).collect();

    let (function, call) = (&mut *b.function, b.loc);
    let mut slots = SecondaryMap::<Slot, Option<Slot>>::new();
    for &(_, block) in &copy.blocks {
        for index in 0..function[block].insts.len() {
            let inst = function[block].insts[index];
            function[inst].loc = function[inst].loc.or(call);
            if let Op::SlotAddr(slot) = function[inst].op {
                function[inst].op = Op::SlotAddr(*slots[slot].get_or_insert_with(|| adopt(function, &callee[slot])));
            }
        }
        let data = &mut function[block];
        data.loc = data.loc.or(call);
        if let Terminator::Return(values) = &data.terminator {
            data.terminator = Terminator::Jump(Edge::new(after, values));
        }
    }
    b.switch_to(after);
    results
}

/// The caller's slot for one of the callee's. All share one carry flag.
fn adopt(function: &mut Function, slot: &SlotData) -> Slot {
    let shared = slot.is_carry.then(|| function.slots.iter().find(|(_, own)| own.is_carry)).flatten();
    shared.map(|(own, _)| own).unwrap_or_else(|| function.slots.push(slot.clone()))
}
