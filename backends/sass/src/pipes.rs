//! Balances the integer pipe, which runs at half rate, against the multiplier, which can do some of its work.

use cranelift_entity::SecondaryMap;
use warpc_sass_isa::{Opcode, Unit};

use crate::mir::{Action, BlockId, Function, Inst, Operand, Reg, Tuple};

/// A block of this many instructions keeps a pipe busy for long enough that its balance matters.
const LONG_BLOCK: usize = 64;
/// A guard takes longer to arrive than the condition of a `SEL`, which only a block this long can make up for.
const MEDIUM_BLOCK: usize = 24;

/// The same operation as a multiply-add, if there is one.
pub fn on_multiplier(inst: &Inst) -> Option<Inst> {
    let Action::Machine(op) = inst.action else { return None };
    let (one, zero) = (Operand::immediate(1), Operand::ZERO);
    let power = |amount: Operand| {
        amount.as_number().filter(|&amount| amount < 32).map(|amount| Operand::immediate(1 << amount))
    };
    let (opcode, sources) = match (op.opcode, &inst.sources[..]) {
        _ if inst.results.iter().skip(1).any(|&result| result != Operand::TRUE) => return None,
        (Opcode::Mov, &[source]) => (Opcode::Imad, [zero, zero, source, zero]),
        (Opcode::Iadd3, &[a, b]) if !a.negate && !b.is_register() => (Opcode::Viadd, [a, b, zero, zero]),
        (Opcode::Iadd3, &[a, b]) if !a.negate => (Opcode::Imad, [a, one, b, zero]),
        (Opcode::Iadd3, &[a, b]) if !b.negate && b.is_register() => (Opcode::Imad, [b, one, a, zero]),
        (Opcode::Iadd3X, &[a, b, Operand::ZERO, carry]) if !a.negate && b.is_register() => {
            (Opcode::ImadX, [a, one, b, carry])
        }
        (Opcode::Lea, &[a, b, amount]) if !a.negate && b.is_register() => (Opcode::Imad, [a, power(amount)?, b, zero]),
        (Opcode::Shf, &[a, amount, Operand::ZERO]) if op == Opcode::Shf.with("L") => {
            (Opcode::Imad, [a, power(amount)?, zero, zero])
        }
        _ => return None,
    };
    let (action, sources) = (Action::Machine(opcode.into()), sources[..opcode.row().sources.len()].into());
    Some(Inst { action, results: inst.results[..1].into(), sources, ..inst.clone() })
}

/// A sum of three as two additions on the multiplier.
fn as_two_additions(inst: &Inst, mut new_reg: impl FnMut(Reg) -> Reg) -> Option<Vec<Inst>> {
    let result = inst.defs().next().filter(|_| inst.defs().count() == 1 && !inst.is_guarded())?;
    let (true, &[a, b, c]) = (inst.is(Opcode::Iadd3), &inst.sources[..]) else { return None };
    if c == Operand::ZERO || inst.results[0] != result.into() {
        return None;
    }
    let partial = Operand::from(new_reg(result));
    let halves = [(partial, [a, b]), (result.into(), [partial, c])];
    halves.iter().map(|(result, sources)| on_multiplier(&Inst::machine(Opcode::Iadd3, &[*result], sources))).collect()
}

/// The cycles for which a block needs the integer pipe, the multiplier, and the issue port.
fn loads(insts: &[Inst]) -> [usize; 3] {
    let (mut integer, mut multiplier) = (0, 0);
    for op in insts.iter().filter_map(Inst::op) {
        match op.unit() {
            Unit::Alu => integer += 2,
            Unit::Float => multiplier += 1,
            Unit::Multiply | Unit::Half => multiplier += 2,
            Unit::WideMultiply => multiplier += 4,
            _ => {}
        }
    }
    [integer, multiplier, insts.len()]
}

/// Replaces `wanted` of the instructions that `replace` accepts. An even spread keeps both pipes busy throughout.
fn replace_evenly(insts: &mut Vec<Inst>, wanted: usize, replace: impl FnMut(&Inst) -> Option<Vec<Inst>>) {
    if wanted == 0 {
        return;
    }
    let replacements: Vec<Option<Vec<Inst>>> = insts.iter().map(replace).collect();
    let (total, mut seen) = (replacements.iter().flatten().count(), 0);
    let fresh = Vec::with_capacity(insts.len() + wanted);
    for (inst, replacement) in std::mem::replace(insts, fresh).into_iter().zip(replacements) {
        seen += usize::from(replacement.is_some());
        match replacement {
            Some(replacement) if seen * wanted / total > (seen - 1) * wanted / total => {
                insts.extend(replacement.into_iter().map(|new| Inst { loc: inst.loc, ..new }));
            }
            _ => insts.push(inst),
        }
    }
}

/// A `SEL` as a guarded move on the multiplier, over one of its sources that `may_overwrite` allows.
fn as_guarded_move(inst: &Inst, may_overwrite: impl Fn(Reg) -> bool) -> Option<Vec<Inst>> {
    let (true, &[a, b, condition]) = (inst.is(Opcode::Sel) && !inst.is_guarded(), &inst.sources[..]) else {
        return None;
    };
    [(a, b, condition), (b, a, condition.negated())].into_iter().find_map(|(new, old, guard)| {
        let otherwise = Tuple::from_iter([old.reg().filter(|&old| may_overwrite(old))?]);
        let moved = on_multiplier(&Inst::machine(Opcode::Mov, &inst.results, &[new]))?;
        Some(vec![Inst { guard, otherwise: Some(otherwise), ..moved }])
    })
}

pub fn balance(function: &mut Function) {
    let mut unseen_uses = function.use_counts();
    let mut homes = SecondaryMap::<Reg, Option<BlockId>>::new();
    homes.resize(function.regs.len());
    let Function { blocks, regs, .. } = function;
    for (id, block) in blocks.iter_mut() {
        let [integer, multiplier, _] = loads(&block.insts);
        replace_evenly(&mut block.insts, integer.saturating_sub(multiplier) / 4, |inst| {
            on_multiplier(inst).filter(|_| inst.literal().is_none()).map(|moved| vec![moved])
        });

        let [integer, multiplier, issue] = loads(&block.insts);
        let wanted = (integer.saturating_sub(multiplier) / 4).min(integer.saturating_sub(issue) / 2);
        let wanted = if issue >= MEDIUM_BLOCK { wanted } else { 0 };
        block.params.iter().for_each(|&param| homes[param] = Some(id));
        replace_evenly(&mut block.insts, wanted, |inst| {
            inst.uses().filter(|&reg| homes[reg] == Some(id)).for_each(|reg| unseen_uses[reg] -= 1);
            inst.defs().for_each(|reg| homes[reg] = Some(id));
            as_guarded_move(inst, |old| homes[old] == Some(id) && unseen_uses[old] == 0)
        });

        // Longer code pays only where the integer pipe is plainly the limit.
        let [integer, multiplier, issue] = loads(&block.insts);
        let is_limited = issue >= LONG_BLOCK && 2 * integer >= 3 * issue;
        let wanted = if is_limited { (integer.saturating_sub(multiplier) / 6).min((integer - issue) / 3) } else { 0 };
        replace_evenly(&mut block.insts, wanted, |inst| {
            as_two_additions(inst, |like| regs.push(regs[like])).or_else(|| as_guarded_move(inst, |_| true))
        });
    }
}
