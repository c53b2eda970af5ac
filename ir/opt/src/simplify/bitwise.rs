//! Rules for logic and shifts.

use warpc_ir::*;

use super::{Simplifier, View};

const SHR: Op = Op::Shr(Sign::Unsigned);

impl Simplifier<'_> {
    pub(super) fn bitwise(&mut self, it: View) -> Option<Value> {
        let View { a, b, ty, .. } = it;
        match (it.op, self.constant(b)) {
            (Op::Permute, _) => self.gather_bytes(it),
            (Op::And | Op::Shl | Op::Shr(_), _) if self.is_undef(a) || self.is_undef(b) => Some(self.int(ty, 0)),
            (Op::Or, _) if self.is_undef(b) => Some(a),
            (Op::Shl | Op::Shr(_), Some(amount)) => self.shift(it, amount),
            (Op::Shr(Sign::Signed), None) => self.is_non_negative(a).then(|| self.binary(SHR, a, b)),
            (Op::Shl | Op::Shr(_), None) => None,
            _ => self.logic(it),
        }
    }

    fn logic(&mut self, it: View) -> Option<Value> {
        let View { op, a, b, ty, .. } = it;
        for (x, y) in [(a, b), (b, a)] {
            let y_changes_nothing = match op {
                Op::And => self.max(x) & !self.bits(y).ones == 0 || x == y,
                Op::Or => self.max(y) & !self.bits(x).ones == 0 || x == y,
                _ => self.max(y) == 0,
            };
            if y_changes_nothing {
                return Some(x);
            }
            if self.negated(x) == Some(y) {
                return Some(self.int(ty, if op == Op::And { 0 } else { u64::MAX }));
            }
        }
        match (op, self.constant(b)) {
            (Op::Xor, None) if a == b => Some(self.int(ty, 0)),
            (_, Some(_)) if let Some(inner) = self.view_of(a, op).filter(|inner| self.constant(inner.b).is_some()) => {
                let both = self.binary(op, inner.b, b);
                Some(self.binary(op, inner.a, both))
            }
            (Op::Xor, Some(1)) if ty == Type::I1 => self.invert_comparison(a),
            (Op::And, Some(mask)) => {
                // An operand that has none of the mask's bits does not matter.
                let inner = self.view(a).filter(|inner| matches!(inner.op, Op::Or | Op::Xor))?;
                let (kept, _) = [(inner.a, inner.b), (inner.b, inner.a)]
                    .into_iter()
                    .find(|&(_, other)| self.max(other) & mask == 0)?;
                Some(self.binary(Op::And, kept, b))
            }
            (Op::And | Op::Or, None) if ty == Type::I1 => self.join_bounds(it),
            (_, None) => self
                .logic_of_flags(it)
                .or_else(|| self.join_parts(it, a, b))
                .or_else(|| self.join_parts(it, b, a))
                .or_else(|| self.gather_bytes(it)),
            _ => None,
        }
    }

    /// Logic on widened predicates is logic on the predicates.
    fn logic_of_flags(&mut self, it: View) -> Option<Value> {
        let flag = |value| {
            self.view_of(value, Op::Extend(Sign::Unsigned)).map(|wide| wide.a).filter(|&flag| self.ty(flag) == Type::I1)
        };
        let (a, b) = (flag(it.a)?, flag(it.b)?);
        let combined = self.binary(it.op, a, b);
        Some(self.resize(Sign::Unsigned, it.ty, combined))
    }

    /// A value shifted left, joined with one that fills the gap, is a pack or a funnel shift.
    fn join_parts(&mut self, it: View, high: Value, low: Value) -> Option<Value> {
        let shifted = self.view_of(high, Op::Shl).filter(|_| it.op != Op::And)?;
        let half = Type::int_with_bits(it.ty.bits() / 2).filter(|half| half.bits() >= 16)?;
        let amount = self.constant(shifted.b);
        if let Some(lowered) = self.view_of(low, SHR).filter(|_| it.ty == Type::I64)
            && let Some((up @ 1..64, down)) = amount.zip(self.constant(lowered.b))
            && up + down == 64
        {
            return Some(self.funnel_words(lowered.a, shifted.a, up));
        }
        if let Some(lowered) = self.view_of(low, SHR).filter(|_| it.ty == Type::I32)
            && let Some(funnel) = self.funnel(it.op, lowered, shifted)
        {
            return Some(funnel);
        }
        (amount == Some(half.bits().into()) && self.max(low) <= half.mask()).then(|| {
            let parts = [low, shifted.a].map(|part| self.resize(Sign::Unsigned, half, part));
            self.make(Op::Pack, it.ty, &parts)
        })
    }

    /// Joins two shifted words whose amounts add up to 32.
    fn funnel(&mut self, join: Op, lowered: View, shifted: View) -> Option<Value> {
        let is_rotation = lowered.a == shifted.a;
        for (op, amount, rest) in [(Op::FunnelLeft, shifted.b, lowered.b), (Op::FunnelRight, lowered.b, shifted.b)] {
            let is_small = self.max(amount) < 32;
            let fills = match self.constant(amount).zip(self.constant(rest)) {
                Some((amount, rest)) => amount + rest == 32,
                None => self.view_of(rest, Op::Sub).is_some_and(|it| self.constant(it.a) == Some(32) && it.b == amount),
            };
            // At zero both parts of a masked rotation are the whole, so it needs `|`.
            let is_masked_rotation = is_rotation && join == Op::Or && is_small && self.is_opposite(rest, amount);
            if is_masked_rotation || (fills && (is_small || is_rotation)) {
                let funnel = self.make(op, Type::I32, &[lowered.a, shifted.a, amount]);
                // A larger amount shifts everything out of both parts.
                let is_within = self.with_constant(Op::ICmp(IntCond::Ule), amount, 32);
                let zero = self.int(Type::I32, 0);
                return Some(self.make(Op::Select, Type::I32, &[is_within, funnel, zero]));
            }
        }
        None
    }

    /// Whether `rest` is `-amount & 31`.
    fn is_opposite(&self, rest: Value, amount: Value) -> bool {
        let unmasked = |value| self.with_constant_operand(value, Op::And).filter(|&(_, mask)| mask == 31);
        let Some(negation) = unmasked(rest).and_then(|(inner, _)| self.view_of(inner, Op::Sub)) else { return false };
        self.constant(negation.a).is_some_and(|whole| whole % 32 == 0)
            && (negation.b == amount || unmasked(amount).is_some_and(|(inner, _)| inner == negation.b))
    }

    /// The upper half of two 64-bit values, shifted left together, as one funnel shift for each word.
    fn funnel_words(&mut self, low: Value, high: Value, amount: u64) -> Value {
        let first = usize::from(amount < 32);
        let words = [(low, 0), (low, 32), (high, 0), (high, 32)];
        let [a, b, c] = [0, 1, 2].map(|index| {
            let (value, offset) = words[first + index];
            let lowered = self.with_constant(SHR, value, offset);
            self.resize(Sign::Unsigned, Type::I32, lowered)
        });
        let by = self.int(Type::I32, amount % 32);
        let halves = [[a, b], [b, c]].map(|[below, above]| match amount % 32 {
            0 => above,
            _ => self.make(Op::FunnelLeft, Type::I32, &[below, above, by]),
        });
        self.make(Op::Pack, Type::I64, &halves)
    }

    fn shift(&mut self, it: View, amount: u64) -> Option<Value> {
        let View { op, a, ty, .. } = it;
        let width = u64::from(ty.bits());
        if amount == 0 {
            return Some(a);
        }
        if op == Op::Shr(Sign::Signed) && self.is_non_negative(a) {
            return Some(self.with_constant(SHR, a, amount));
        }
        if amount >= width {
            return Some(if op == Op::Shr(Sign::Signed) {
                self.with_constant(op, a, width - 1)
            } else {
                self.int(ty, 0)
            });
        }
        let inner = self.view(a)?;
        match (op, inner.op, self.constant(inner.b)) {
            (_, _, Some(first)) if inner.op == op => {
                Some(self.with_constant_and_flags(op, it.flags & inner.flags, inner.a, (first + amount).min(width)))
            }
            (SHR, Op::Shl, Some(first)) if first == amount => {
                Some(self.with_constant(Op::And, inner.a, ty.mask() >> amount))
            }
            (Op::Shl, Op::Shr(_), Some(first)) if first == amount => {
                Some(self.with_constant(Op::And, inner.a, u64::MAX << amount))
            }
            (Op::Shr(Sign::Signed), Op::Shl, Some(first)) if first == amount && inner.flags.contains(Flags::NSW) => {
                Some(inner.a)
            }
            (Op::Shr(sign), Op::Pack, _) if amount >= width / 2 => {
                let high = self.with_constant(op, inner.b, amount - width / 2);
                Some(self.resize(sign, ty, high))
            }
            (SHR, Op::Extend(Sign::Unsigned), _) if self.ty(inner.a) == Type::I32 => {
                let narrow = self.with_constant(SHR, inner.a, amount);
                Some(self.resize(Sign::Unsigned, ty, narrow))
            }
            _ => self.gather_bytes(it),
        }
    }
}
