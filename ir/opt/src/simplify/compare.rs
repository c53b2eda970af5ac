//! Rules for comparisons and selects.

use warpc_ir::*;

use super::{Simplifier, View};

impl Simplifier<'_> {
    /// The least and greatest numbers that a value's known bits allow, or its being a signed minimum.
    fn range(&self, value: Value, sign: Sign) -> (i128, i128) {
        let (ty, least, greatest) = (self.ty(value), self.bits(value).ones, self.max(value));
        if sign == Sign::Unsigned {
            return (least.into(), greatest.into());
        }
        let unknown_sign = (least ^ greatest) & ty.sign_bit();
        let (least, greatest) = (ty.signed(least | unknown_sign), ty.signed(greatest & !unknown_sign));
        let cap = self.with_constant_operand(value, Op::Min(sign)).map_or(greatest, |(_, cap)| ty.signed(cap));
        (least.into(), greatest.min(cap).into())
    }

    /// Whether a value is the generic address of a variable, and so not null.
    fn is_object(&self, value: Value) -> bool {
        let Some(View { op: Op::ToGeneric(_), a, .. }) = self.view(value) else { return false };
        self.function.producer(a).is_some_and(|inst| matches!(inst.op, Op::SlotAddr(_) | Op::GlobalAddr(_)))
    }

    /// The outcome of a comparison, if it is always the same.
    pub(super) fn decide(&self, cond: IntCond, a: Value, b: Value) -> Option<bool> {
        use IntCond::*;
        let ((a_base, a_offset), (b_base, b_offset)) = (self.split_constant(a), self.split_constant(b));
        if a == b || (a_base == b_base && cond.sign().is_none()) {
            return Some(eval::compare_ints(cond, self.ty(a), a_offset, b_offset));
        }
        let Some(sign) = cond.sign() else {
            let differ = self.bits(a).ones & !self.max(b) != 0
                || self.bits(b).ones & !self.max(a) != 0
                || (self.constant(b) == Some(0) && a_offset >> 32 == 0 && self.is_object(a_base));
            return differ.then_some(cond == Ne);
        };
        let (low, high) = if matches!(cond, Slt | Sle | Ult | Ule) { (a, b) } else { (b, a) };
        let (low, high) = (self.range(low, sign), self.range(high, sign));
        let margin = i128::from(matches!(cond, Slt | Sgt | Ult | Ugt));
        if low.1 + margin <= high.0 { Some(true) } else { (low.0 + margin > high.1).then_some(false) }
    }

    pub(super) fn compare(&mut self, cond: IntCond, it: View) -> Option<Value> {
        if let Some(outcome) = self.decide(cond, it.a, it.b) {
            return Some(self.int(Type::I1, outcome.into()));
        }
        let (inner, ty) = (self.view(it.a)?, self.ty(it.a));
        let Some(bound) = self.constant(it.b) else {
            // Both are widened alike, so the narrow values can be compared.
            let (Op::Extend(sign), other) = (inner.op, self.view_of(it.b, inner.op)?) else { return None };
            let cond = if sign == Sign::Unsigned { cond.with_sign(sign) } else { cond };
            if self.ty(inner.a) == Type::I1 && self.ty(other.a) == Type::I1 && cond.sign().is_none() {
                let differ = self.binary(Op::Xor, inner.a, other.a);
                return Some(if cond == IntCond::Ne { differ } else { self.not(differ) });
            }
            let words = self.ty(inner.a) == Type::I32 && self.ty(other.a) == Type::I32;
            return words.then(|| self.make(Op::ICmp(cond), Type::I1, &[inner.a, other.a]));
        };
        let outcome = |bits: u64| u64::from(eval::compare_ints(cond, ty, bits & ty.mask(), bound));
        match (inner.op, self.constant(inner.b), self.constant(inner.c)) {
            (Op::Extend(sign), ..) if self.ty(inner.a) == Type::I1 => {
                let set = if sign == Sign::Signed { u64::MAX } else { 1 };
                Some(self.choose_outcome(inner.a, outcome(set), outcome(0)))
            }
            (Op::Select, Some(yes), Some(no)) => Some(self.choose_outcome(inner.a, outcome(yes), outcome(no))),
            (Op::Extend(sign), ..) => {
                let narrow = self.ty(inner.a);
                let widened =
                    if sign == Sign::Signed { narrow.signed(bound) as u64 & ty.mask() } else { bound & narrow.mask() };
                let cond = if sign == Sign::Unsigned { cond.with_sign(sign) } else { cond };
                let is_flag = self.view(inner.a).is_some_and(|flag| matches!(flag.op, Op::Select | Op::Extend(_)));
                (widened == bound && (narrow == Type::I32 || is_flag))
                    .then(|| self.with_constant(Op::ICmp(cond), inner.a, bound))
            }
            (Op::Sub | Op::Xor, ..) if bound == 0 && cond.sign().is_none() && self.is_used_once(it.a) => {
                Some(self.make(it.op, Type::I1, &[inner.a, inner.b]))
            }
            (Op::And | Op::Rem(_), Some(constant), _) if bound == 0 && cond.sign().is_none() => {
                let (whole, mask) = self.tested_bits(inner, constant).filter(|_| self.is_used_once(it.a))?;
                let masked = self.with_constant(Op::And, whole, mask);
                Some(self.with_constant(it.op, masked, 0))
            }
            _ => None,
        }
    }

    /// A value and a mask that are zero together just when `x % 8` or `x >> 3 & 1` is.
    fn tested_bits(&self, inner: View, constant: u64) -> Option<(Value, u64)> {
        if inner.op != Op::And {
            return constant.is_power_of_two().then(|| (inner.a, constant - 1));
        }
        let shift = self.view(inner.a).filter(|shift| matches!(shift.op, Op::Shr(_)) && inner.ty == Type::I32)?;
        let mask = constant << self.constant(shift.b).filter(|&amount| amount < 32)?;
        (mask <= inner.ty.mask() && self.is_used_once(inner.a)).then_some((shift.a, mask))
    }

    fn choose_outcome(&mut self, condition: Value, if_true: u64, if_false: u64) -> Value {
        let [yes, no] = [if_true, if_false].map(|bit| self.int(Type::I1, bit));
        self.make(Op::Select, Type::I1, &[condition, yes, no])
    }

    pub(super) fn invert_comparison(&mut self, condition: Value) -> Option<Value> {
        let inner = self.view(condition).filter(|_| self.is_used_once(condition))?;
        let inverse = match inner.op {
            Op::ICmp(cond) => Op::ICmp(cond.inverse()),
            Op::FCmp { cond, ftz } => Op::FCmp { cond: cond.inverse(), ftz },
            _ => return None,
        };
        Some(self.make(inverse, Type::I1, &[inner.a, inner.b]))
    }

    pub(super) fn select(&mut self, it: View) -> Option<Value> {
        let View { a: condition, b: yes, c: no, ty, .. } = it;
        if yes == no || self.constant(condition) == Some(1) || self.is_undef(no) {
            return Some(yes);
        }
        if self.function.is_literal(condition) || self.is_undef(yes) {
            return Some(no);
        }
        if let Some(positive) = self.negated(condition) {
            return Some(self.make(Op::Select, ty, &[positive, no, yes]));
        }
        let same_choice = |value| self.view_of(value, Op::Select).filter(|inner| inner.a == condition);
        if same_choice(yes).is_some() || same_choice(no).is_some() {
            let (yes, no) =
                (same_choice(yes).map_or(yes, |inner| inner.b), same_choice(no).map_or(no, |inner| inner.c));
            return Some(self.make(Op::Select, ty, &[condition, yes, no]));
        }
        // `c ? (d ? a : b) : b` chooses once, on `c & d`.
        let nested = |value| self.view_of(value, Op::Select).filter(|_| self.is_used_once(value));
        if let Some(inner) = nested(yes).filter(|inner| inner.c == no) {
            let both = self.binary(Op::And, condition, inner.a);
            return Some(self.make(Op::Select, ty, &[both, inner.b, no]));
        }
        if let Some(inner) = nested(no).filter(|inner| inner.b == yes) {
            let either = self.binary(Op::Or, condition, inner.a);
            return Some(self.make(Op::Select, ty, &[either, yes, inner.c]));
        }
        // Likewise on `c & !d` and `!c & d`, where the inner choice is the other way round.
        if let Some(inner) = nested(yes).filter(|inner| inner.b == no) {
            let opposite = self.not(inner.a);
            let both = self.binary(Op::And, condition, opposite);
            return Some(self.make(Op::Select, ty, &[both, inner.c, no]));
        }
        if let Some(inner) = nested(no).filter(|inner| inner.c == yes) {
            let opposite = self.not(condition);
            let both = self.binary(Op::And, opposite, inner.a);
            return Some(self.make(Op::Select, ty, &[both, inner.b, yes]));
        }
        match (ty, self.constant(yes), self.constant(no)) {
            (Type::I1, Some(1), _) => Some(self.binary(Op::Or, condition, no)),
            (Type::I1, _, Some(0)) => Some(self.binary(Op::And, condition, yes)),
            (Type::I1, Some(_), _) | (Type::I1, _, Some(_)) => {
                let opposite = self.not(condition);
                Some(if self.constant(yes) == Some(0) {
                    self.binary(Op::And, opposite, no)
                } else {
                    self.binary(Op::Or, opposite, yes)
                })
            }
            (_, Some(1), Some(0)) if ty.is_int() => Some(self.resize(Sign::Unsigned, ty, condition)),
            _ => self.select_extreme(it).or_else(|| self.select_clamp(it)),
        }
    }

    /// The same comparison in the type of a select, if its operands are that type's values, extended alike.
    fn narrowed(&self, cond: IntCond, a: Value, b: Value, select: View) -> Option<(IntCond, Value, Value)> {
        let View { op: Op::Extend(sign), a: narrow, .. } = self.view(a)? else { return None };
        let other = self.view_of(b, Op::Extend(sign))?.a;
        let cond = if sign == Sign::Unsigned { cond.with_sign(sign) } else { cond };
        (select.ty != Type::I1 && [narrow, other].map(|value| self.ty(value)) == [select.ty; 2])
            .then_some((cond, narrow, other))
    }

    /// `a < b ? a : b` is a minimum, and `a < 0 ? -a : a` an absolute value.
    fn select_extreme(&mut self, it: View) -> Option<Value> {
        let View { op: Op::ICmp(cond), a, b, .. } = self.view(it.a)? else { return None };
        let (negative, positive) =
            if matches!(cond, IntCond::Slt | IntCond::Sle) { (it.b, it.c) } else { (it.c, it.b) };
        let negation = self.view_of(negative, Op::Sub).filter(|negation| self.constant(negation.a) == Some(0));
        // The test may look at the value before it was extended.
        let tests_sign =
            a == positive || self.view_of(positive, Op::Extend(Sign::Signed)).is_some_and(|wide| wide.a == a);
        if cond.sign() == Some(Sign::Signed)
            && self.constant(b) == Some(0)
            && tests_sign
            && negation.is_some_and(|negation| negation.b == positive)
        {
            return Some(self.make(Op::Abs, it.ty, &[positive]));
        }
        // C compares narrow values as `int`s. Known bits let a chain of unsigned ones stay that wide throughout.
        if it.ty.bits() < 32 && self.ty(a) == Type::I32 && self.max(a) | self.max(b) <= it.ty.mask() {
            let stands_for = |wide: Value, narrow: Value| {
                self.view_of(wide, Op::Extend(Sign::Unsigned)).is_some_and(|extension| extension.a == narrow)
                    || self.view_of(narrow, Op::Trunc).is_some_and(|truncation| truncation.a == wide)
                    || self.constant(wide).is_some_and(|bits| self.constant(narrow) == Some(bits))
            };
            let arms = [[a, b], [b, a]].into_iter().find(|&[yes, no]| stands_for(yes, it.b) && stands_for(no, it.c))?;
            let wide = self.make(Op::Select, Type::I32, &[it.a, arms[0], arms[1]]);
            return Some(self.resize(Sign::Unsigned, it.ty, wide));
        }
        let (cond, a, b) = self.narrowed(cond, a, b, it).unwrap_or((cond, a, b));
        let cond = match (it.b, it.c) {
            arms if arms == (a, b) => cond,
            arms if arms == (b, a) => cond.swapped(),
            _ => return None,
        };
        let sign = cond.sign()?;
        let picks_less = matches!(cond.with_sign(Sign::Signed), IntCond::Slt | IntCond::Sle);
        Some(self.binary(if picks_less { Op::Min(sign) } else { Op::Max(sign) }, a, b))
    }
}
