//! Warp-aggregated atomics: where all lanes name one place, the first of them does the work of all.

use warpc_ir::{self as ir, Access, AtomicOp, InstData, IntCond, Ordering, Space, Type, Value};
use warpc_sass_isa::{File, Op, Opcode};

use super::operands::split;
use super::{Selector, Words, one};
use crate::mir::{Effect, Operand};

/// How far to follow the operands of an address.
const MAX_DEPTH: u32 = 8;

/// The warp's reduction that matches an atomic, and the value that changes nothing.
fn reduction(op: AtomicOp) -> Option<(Op, u32)> {
    let (name, sign, neutral) = match op {
        AtomicOp::Add => ("SUM", "", 0),
        AtomicOp::And => ("", "", u32::MAX),
        AtomicOp::Or => ("OR", "", 0),
        AtomicOp::Xor => ("XOR", "", 0),
        AtomicOp::SMin => ("MIN", "S32", i32::MAX as u32),
        AtomicOp::SMax => ("MAX", "S32", i32::MIN as u32),
        AtomicOp::UMin => ("MIN", "", u32::MAX),
        AtomicOp::UMax => ("MAX", "", 0),
        _ => return None,
    };
    Some((Opcode::Redux.with(name).with(sign), neutral))
}

impl Selector<'_> {
    /// Whether a value is the same in whichever lanes the hardware runs together here. Being uniform is not enough,
    /// since they could come from different iterations, unless the whole warp has computed it at once.
    fn is_agreed(&self, value: Value, depth: u32) -> bool {
        let Some(home) = self.def_blocks[value] else { return true };
        if !self.prepared.divergence.is_uniform_at(value, self.block) {
            return false;
        }
        let follows_operands = |inst: &InstData| match inst.op {
            ir::Op::Load(access) => access.space.is_read_only(),
            op => op.is_speculatable(),
        };
        let Some(inst) = self.ir.def_inst(value).map(|inst| &self.ir[inst]) else {
            return home == self.ir.entry() || self.prepared.convergence.is_together(home);
        };
        self.prepared.convergence.is_together(home)
            || (follows_operands(inst)
                && depth < MAX_DEPTH
                && inst.args.iter().all(|&arg| self.is_agreed(arg, depth + 1)))
    }

    /// Says whether it could.
    pub(super) fn aggregate(&mut self, op: AtomicOp, access: Access, inst: &InstData) -> bool {
        let (ty, is_used) = (self.result_type(inst), self.use_counts[inst.results[0]] > 0);
        let counts = op == AtomicOp::Add
            && match ty {
                Type::I32 => self.is_agreed(inst.args[1], 0),
                Type::I64 => self.ir.as_const(inst.args[1]).is_some_and(|amount| amount <= u32::MAX.into()),
                _ => false,
            };
        let reduces = reduction(op).filter(|_| ty == Type::I32 && !is_used && Opcode::Redux.exists_on(self.arch));
        if !(counts || reduces.is_some())
            || access.ordering != Ordering::Relaxed
            || !matches!(access.space, Space::Global | Space::Shared)
            || !self.is_agreed(inst.args[0], 0)
        {
            return false;
        }

        let (guard, lanes) = (std::mem::replace(&mut self.guard, Operand::TRUE), self.fresh(File::General));
        self.emit_effect(Opcode::Vote.with("ANY"), &[lanes], &[guard], Effect::Observable);
        let lower_lanes = self.special("SR_LTMASK");
        let (before, amount) = (self.and(lanes, lower_lanes), self.word(inst.args[1]));
        let total = match reduces.filter(|_| !counts) {
            Some((redux, neutral)) => {
                let (own, total) =
                    (self.choose_word(guard, amount, Operand::number(neutral)), self.fresh(File::General));
                self.emit_effect(redux, &[total], &[own], Effect::Observable);
                one(total)
            }
            None => self.add_for_each(ty, lanes, amount, [Operand::ZERO; 2]),
        };
        self.guard = self.compare_words(IntCond::Eq, before, Operand::ZERO, "AND", guard);
        let words = ty.bytes() as usize / 4;
        let total = self.tuple(&total[..words]);
        let old = self.emit_atomic(op, access, inst, &[total]);
        self.guard = Operand::TRUE;
        if is_used {
            let reversed = self.compute(Opcode::Brev, &[lanes]);
            let first = self.compute(Opcode::Flo.with("U32").with("SH"), &[reversed]);
            let mut start = [Operand::ZERO; 2];
            for (word, old) in start.iter_mut().zip(split(old)).take(words) {
                *word = self.fresh(File::General);
                let sources = [old, first, Operand::immediate(0x1f)];
                self.emit_effect(Opcode::ShflBounds, &[Operand::TRUE, *word], &sources, Effect::Observable);
            }
            let result = self.add_for_each(ty, before, amount, start);
            self.define(inst.results[0], result);
        }
        true
    }

    /// `start`, plus `amount` for each of `lanes`.
    fn add_for_each(&mut self, ty: Type, lanes: Operand, amount: Operand, start: Words) -> Words {
        let count = self.compute(Opcode::Popc, &[lanes]);
        match ty {
            Type::I64 => self.multiply_wide(ir::Sign::Unsigned, [count, amount], start),
            _ => one(self.compute(Opcode::Imad, &[count, amount, start[0]])),
        }
    }
}
