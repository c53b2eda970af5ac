//! Rules for changes of width, type and address space.

use warpc_ir::*;

use super::{Simplifier, View};

impl Simplifier<'_> {
    pub(super) fn convert(&mut self, it: View) -> Option<Value> {
        let View { a, ty, .. } = it;
        if self.is_undef(a) && (matches!(it.op, Op::Bitcast | Op::Trunc) || it.op == Op::Pack && self.is_undef(it.b)) {
            return Some(self.function.undef(ty));
        }
        if it.op == Op::Bitcast && self.ty(a) == ty {
            return Some(a);
        }
        if it.op == Op::Pack {
            return self.pack(it);
        }
        let inner = self.view(a)?;
        match (it.op, inner.op) {
            (Op::Bitcast, Op::Bitcast) => Some(self.make(Op::Bitcast, ty, &[inner.a])),
            (Op::Extend(outer), Op::Extend(sign)) if outer == sign || sign == Sign::Unsigned => {
                Some(self.resize(sign, ty, inner.a))
            }
            (Op::Extend(sign), Op::Trunc) => {
                let kept = self.ty(a).mask();
                if self.max(inner.a) <= kept >> u32::from(sign == Sign::Signed) {
                    return Some(self.resize(Sign::Unsigned, ty, inner.a));
                }
                let masks = sign == Sign::Unsigned && self.ty(inner.a) == ty && ty == Type::I32;
                masks.then(|| self.with_constant(Op::And, inner.a, kept))
            }
            (Op::Trunc, _) => self.truncate(ty, a, inner),
            (Op::FromGeneric(to), Op::ToGeneric(from)) if to == from => Some(inner.a),
            (Op::ToGeneric(to), Op::FromGeneric(from)) if to == from && to == Space::Global => {
                Some(self.make(it.op, ty, &[inner.a]))
            }
            (Op::InSpace(asked), Op::ToGeneric(space)) if space != Space::Const => {
                Some(self.int(ty, (asked == space).into()))
            }
            _ => None,
        }
    }

    fn truncate(&mut self, ty: Type, wide: Value, inner: View) -> Option<Value> {
        let constant = self.constant(inner.b);
        match inner.op {
            Op::Extend(sign) => Some(self.resize(sign, ty, inner.a)),
            Op::Trunc => Some(self.resize(Sign::Unsigned, ty, inner.a)),
            Op::Pack => Some(self.resize(Sign::Unsigned, ty, inner.a)),
            Op::And if constant.is_some_and(|mask| mask & ty.mask() == ty.mask()) => {
                Some(self.resize(Sign::Unsigned, ty, inner.a))
            }
            Op::Or | Op::Xor | Op::Add if self.max(inner.b) & ty.mask() == 0 => {
                Some(self.resize(Sign::Unsigned, ty, inner.a))
            }
            Op::Or | Op::Xor | Op::Add if self.max(inner.a) & ty.mask() == 0 => {
                Some(self.resize(Sign::Unsigned, ty, inner.b))
            }
            // The low word of these needs only the operands' low words. A long product may be needed whole as well.
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::PtrAdd if ty == Type::I32 => {
                let is_cheap = inner.op != Op::Mul || constant.is_some_and(|factor| factor < 1 << 16);
                ((is_cheap && !self.holds_product(inner, 2)) || self.is_used_once(wide)).then(|| {
                    let [a, b] = [inner.a, inner.b].map(|value| self.resize(Sign::Unsigned, ty, value));
                    self.binary(inner.op, a, b)
                })
            }
            _ => None,
        }
    }

    /// Whether a sum has, within `depth` additions, a product of words whose upper half is a carry to someone.
    fn holds_product(&self, sum: View, depth: u32) -> bool {
        let is_word = |value| self.max(value) >> 32 == 0;
        let mut terms = [sum.a, sum.b].into_iter().filter_map(|term| self.view(term));
        sum.op == Op::Add
            && terms.any(|term| match term.op {
                Op::Mul => is_word(term.a) && is_word(term.b) && self.constant(term.b).is_none_or(|by| by >= 1 << 16),
                _ => depth > 1 && self.holds_product(term, depth - 1),
            })
    }

    /// The halves of one value, put together again, are that value.
    fn pack(&mut self, it: View) -> Option<Value> {
        if self.constant(it.b) == Some(0) {
            return Some(self.resize(Sign::Unsigned, it.ty, it.a));
        }
        let [low, high] = [self.view_of(it.a, Op::Trunc)?.a, self.view_of(it.b, Op::Trunc)?.a];
        let shifted = self.view(high).filter(|shift| matches!(shift.op, Op::Shr(_)))?;
        let is_whole = shifted.a == low && self.constant(shifted.b) == Some(self.ty(it.a).bits().into());
        is_whole.then(|| self.resize(Sign::Unsigned, it.ty, low))
    }
}
