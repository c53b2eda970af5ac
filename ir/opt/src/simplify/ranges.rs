//! Rules for code that tests whether a number lies in a range, or forces it into one.

use warpc_ir::*;

use super::{Simplifier, View};

/// The most conditions of one chain to search.
const MAX_CONDITIONS: usize = 8;

impl Simplifier<'_> {
    /// `0 <= x && x < n` is one unsigned comparison, wherever the two stand in a chain. So is its opposite.
    pub(super) fn join_bounds(&mut self, it: View) -> Option<Value> {
        let mut conditions = Values::from_slice(&[it.a, it.b]);
        let is_link = |&value: &Value| self.is_used_once(value) && self.view_of(value, it.op).is_some();
        while conditions.len() < MAX_CONDITIONS
            && let Some(index) = conditions.iter().position(is_link)
        {
            let link = self.view(conditions.remove(index))?;
            conditions.insert_from_slice(index, &[link.a, link.b]);
        }

        // Each test as a chain of `and` would have it.
        let read = |condition: Value| match self.view(condition)? {
            View { op: Op::ICmp(cond), a, b, .. } => Some((if it.op == Op::And { cond } else { cond.inverse() }, a, b)),
            _ => None,
        };
        let lower_bound = |condition: Value| {
            let (cond, x, bound) = read(condition)?;
            matches!((cond, self.function.as_signed(bound)?), (IntCond::Sge, 0) | (IntCond::Sgt, -1)).then_some(x)
        };
        let upper_bound = |condition: Value, x: Value| match read(condition)? {
            (IntCond::Slt, a, n) | (IntCond::Sgt, n, a) if a == x && self.is_cheap_to_clamp(n) => {
                Some((IntCond::Ult, n))
            }
            (IntCond::Sle, a, n) | (IntCond::Sge, n, a) if a == x && self.is_non_negative(n) => Some((IntCond::Ule, n)),
            _ => None,
        };
        let (lower, upper, x, (cond, limit)) = conditions.iter().find_map(|&lower| {
            let x = lower_bound(lower)?;
            conditions.iter().find_map(|&upper| Some((lower, upper, x, upper_bound(upper, x)?)))
        })?;

        let limit = self.with_constant(Op::Max(Sign::Signed), limit, 0);
        let both = self.make(Op::ICmp(if it.op == Op::And { cond } else { cond.inverse() }), Type::I1, &[x, limit]);
        let kept = conditions.into_iter().filter(|&condition| condition != lower);
        kept.map(|condition| if condition == upper { both } else { condition }).reduce(|a, b| self.binary(it.op, a, b))
    }

    /// A parameter is clamped once, however many tests use it.
    fn is_cheap_to_clamp(&self, limit: Value) -> bool {
        let is_parameter = self.function.def(limit) == ValueDef::Param(self.function.entry());
        self.is_non_negative(limit) || (is_parameter && self.ty(limit) == Type::I32)
    }

    /// `x < low ? low : min(x, high)` is `max(min(x, high), low)`, and likewise the other way up.
    pub(super) fn select_clamp(&mut self, it: View) -> Option<Value> {
        let View { op: Op::ICmp(cond), a: x, b: bound, .. } = self.view(it.a)? else { return None };
        let (cond, rest) = match (it.b, it.c) {
            (yes, no) if yes == bound => (cond, no),
            (yes, no) if no == bound => (cond.inverse(), yes),
            _ => return None,
        };
        let sign = cond.sign()?;
        let (inner, outer, order) = match cond.with_sign(Sign::Signed) {
            IntCond::Slt | IntCond::Sle => (Op::Min(sign), Op::Max(sign), IntCond::Sle),
            _ => (Op::Max(sign), Op::Min(sign), IntCond::Sge),
        };
        let other_bound = self.view_of(rest, inner).filter(|clamped| clamped.a == x)?.b;
        self.decide(order.with_sign(sign), bound, other_bound)?.then(|| self.binary(outer, rest, bound))
    }

    /// A clamp between constants takes the upper one first, since Hopper then gets a lower one of zero for free.
    pub(super) fn order_clamp(&mut self, it: View) -> Option<Value> {
        let (x, low) = self.with_constant_operand(it.a, Op::Max(Sign::Signed))?;
        let is_range = it.op == Op::Min(Sign::Signed) && low == 0 && self.function.as_signed(it.b)? >= 0;
        (is_range && self.is_used_once(it.a)).then(|| {
            let below = self.binary(it.op, x, it.b);
            self.with_constant(Op::Max(Sign::Signed), below, 0)
        })
    }
}
