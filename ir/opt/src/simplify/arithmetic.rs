//! Rules for integer arithmetic.

use warpc_ir::*;

use super::{Node, Simplifier, View};

impl Simplifier<'_> {
    /// The no-wrap flags that follow from the operands' known bits.
    pub(super) fn proven_flags(&self, it: View) -> Flags {
        let greatest = |value| u128::from(self.max(value));
        let bound = match it.op {
            Op::Add => greatest(it.a) + greatest(it.b),
            Op::Mul => greatest(it.a) * greatest(it.b),
            Op::Shl if greatest(it.b) < 64 => greatest(it.a) << greatest(it.b),
            Op::Sub if self.is_non_negative(it.a) && self.is_non_negative(it.b) => return Flags::NSW,
            _ => return Flags::NONE,
        };
        let non_negative = self.is_non_negative(it.a) && self.is_non_negative(it.b);
        if bound < it.ty.sign_bit().into() || (non_negative && it.flags.contains(Flags::NSW)) {
            Flags::NSW | Flags::NUW
        } else if bound <= it.ty.mask().into() {
            Flags::NUW
        } else {
            Flags::NONE
        }
    }

    pub(super) fn arithmetic(&mut self, it: View) -> Option<Value> {
        let View { a, b, ty, .. } = it;
        match (it.op, self.constant(b)) {
            (Op::Add | Op::Sub | Op::PtrAdd, Some(0)) | (Op::Mul | Op::Div(_), Some(1)) => Some(a),
            (Op::Add | Op::PtrAdd, Some(step)) => self.add_constant(it, step),
            (Op::Add, None) => self.add(a, b).or_else(|| self.add(b, a)),
            (Op::PtrAdd, None) => {
                // Constant offsets go last, where an access can absorb them.
                let (base, offset) = self.with_constant_operand(a, Op::PtrAdd)?;
                let moved = self.binary(Op::PtrAdd, base, b);
                Some(self.with_constant(Op::PtrAdd, moved, offset))
            }
            (Op::Sub, Some(step)) => {
                let flags = if step == ty.sign_bit() { Flags::NONE } else { it.flags & Flags::NSW };
                Some(self.with_constant_and_flags(Op::Add, flags, a, step.wrapping_neg()))
            }
            (Op::Sub, None) => self.subtract(a, b),
            (Op::Mul, Some(factor)) => self.multiply_by_constant(it, factor),
            (Op::Div(sign) | Op::Rem(sign), _) => self.divide(it, sign),
            (Op::Min(sign) | Op::Max(sign), _) => {
                let order = |cond: IntCond| self.decide(cond.with_sign(sign), a, b);
                let Some(a_is_less) = order(IntCond::Sle).or_else(|| order(IntCond::Slt)) else {
                    let reused = self.reuse_clamp(it, a, b).or_else(|| self.reuse_clamp(it, b, a));
                    return reused.or_else(|| self.order_clamp(it));
                };
                Some(if a_is_less == (it.op == Op::Min(sign)) { a } else { b })
            }
            (Op::Abs, _) => self.is_non_negative(a).then_some(a),
            _ => None,
        }
    }

    /// Beside a number that is not negative, `max(x, 0)` does as well as `x`, which may then be needed only there.
    fn reuse_clamp(&mut self, it: View, floor: Value, x: Value) -> Option<Value> {
        if it.op != Op::Max(Sign::Signed) || self.function.is_literal(floor) || !self.is_non_negative(floor) {
            return None;
        }
        let zero = self.int(it.ty, 0);
        let clamped = self.available(Node::new(it.op, it.ty, &[x, zero]))?;
        Some(self.binary(it.op, floor, self.function[clamped].results[0]))
    }

    fn add_constant(&mut self, it: View, step: u64) -> Option<Value> {
        let is_address =
            |op| matches!(op, Op::SlotAddr(_) | Op::GlobalAddr(_) | Op::ToGeneric(_) | Op::FromGeneric(_) | Op::PtrAdd);
        let inner = self.function.producer(it.a)?;
        if it.op == Op::Add && is_address(inner.op) {
            return Some(self.with_constant(Op::PtrAdd, it.a, step));
        }
        if let (Op::Add, Op::Sub) = (it.op, inner.op)
            && let Some(start) = self.constant(inner.args[0]).filter(|_| self.is_used_once(it.a))
        {
            let subtracted = inner.args[1];
            let start = self.int(it.ty, start.wrapping_add(step));
            return Some(self.binary(Op::Sub, start, subtracted));
        }
        let (flags, (base, first)) = (it.flags & inner.flags, self.with_constant_operand(it.a, it.op)?);
        // Addresses such as `a[i - 1]` and `a[i + 1]` can share a base only while their sums promise not to wrap.
        if it.op == Op::Add && it.flags.contains(Flags::NSW) && !flags.contains(Flags::NSW) && !self.is_used_once(it.a)
        {
            return None;
        }
        let total = first.wrapping_add(step) & it.ty.mask();
        let exact = i128::from(it.ty.signed(first)) + i128::from(it.ty.signed(step)) == it.ty.signed(total).into();
        Some(self.with_constant_and_flags(it.op, if exact { flags } else { flags & Flags::NUW }, base, total))
    }

    fn add(&mut self, a: Value, b: Value) -> Option<Value> {
        let difference = self.view_of(b, Op::Sub)?;
        match self.constant(difference.a) {
            _ if difference.b == a => Some(difference.a),
            Some(0) => Some(self.binary(Op::Sub, a, difference.b)),
            _ => None,
        }
    }

    fn subtract(&mut self, a: Value, b: Value) -> Option<Value> {
        let ((a_base, a_offset), (b_base, b_offset)) = (self.split_constant(a), self.split_constant(b));
        if a_base == b_base {
            return Some(self.int(self.ty(a), a_offset.wrapping_sub(b_offset)));
        }
        if let Some(difference) = self.view_of(b, Op::Sub).filter(|difference| difference.a == a) {
            return Some(difference.b);
        }
        let sum = self.view(a).filter(|sum| matches!(sum.op, Op::Add | Op::PtrAdd))?;
        // `p + x - p` is no address any more, but `x + p - x` would be one again, so it must not skip a `ptradd`.
        if sum.a == b { Some(sum.b) } else { (sum.b == b && sum.op == Op::Add).then_some(sum.a) }
    }

    /// A value as a base plus a constant.
    pub(super) fn split_constant(&self, value: Value) -> (Value, u64) {
        let parts =
            self.with_constant_operand(value, Op::Add).or_else(|| self.with_constant_operand(value, Op::PtrAdd));
        parts.unwrap_or((value, 0))
    }

    fn multiply_by_constant(&mut self, it: View, factor: u64) -> Option<Value> {
        if factor == it.ty.mask() {
            let zero = self.int(it.ty, 0);
            return Some(self.binary(Op::Sub, zero, it.a));
        }
        if factor.is_power_of_two() && factor != it.ty.sign_bit() {
            return Some(self.with_constant_and_flags(Op::Shl, it.flags, it.a, factor.trailing_zeros().into()));
        }
        let inner = self.view_of(it.a, Op::Mul)?;
        let product = self.constant(inner.b)?.checked_mul(factor).filter(|&product| product < it.ty.sign_bit())?;
        Some(self.with_constant_and_flags(Op::Mul, it.flags & inner.flags, inner.a, product))
    }

    /// Other constant divisors are left to the `divide` pass, since a remainder has better known bits as it is.
    fn divide(&mut self, it: View, sign: Sign) -> Option<Value> {
        let View { a, b, ty, .. } = it;
        let is_quotient = it.op == Op::Div(sign);
        let unsigned = if is_quotient { Op::Div(Sign::Unsigned) } else { Op::Rem(Sign::Unsigned) };
        if sign == Sign::Signed {
            return (self.is_non_negative(a) && self.is_non_negative(b)).then(|| self.binary(unsigned, a, b));
        }
        match self.constant(b) {
            Some(divisor) if self.max(a) < divisor => Some(if is_quotient { self.int(ty, 0) } else { a }),
            Some(divisor) if divisor.is_power_of_two() => Some(match is_quotient {
                true => self.with_constant(Op::Shr(Sign::Unsigned), a, divisor.trailing_zeros().into()),
                false => self.with_constant(Op::And, a, divisor - 1),
            }),
            _ if ty == Type::I64 && (self.max(a) | self.max(b)) >> 32 == 0 => {
                let [a, b] = [a, b].map(|value| self.resize(Sign::Unsigned, Type::I32, value));
                let narrow = self.binary(unsigned, a, b);
                Some(self.resize(Sign::Unsigned, ty, narrow))
            }
            _ => None,
        }
    }
}
