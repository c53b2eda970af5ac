//! Does in single precision what C does in double only because a literal or a function is one, as in `x * 0.5`.
//!
//! No result changes. Rounding one sum, product, quotient or root of floats first to double and then to float is the
//! same as rounding it once: Figueroa, "When is double rounding innocuous?" (1995).

use warpc_ir::*;

use super::{Simplifier, View};

/// How many exact operations to look through.
const MAX_DEPTH: u32 = 3;

impl Simplifier<'_> {
    /// The float that a double rounds to, if float operations can compute it.
    pub(super) fn round_to_single(&mut self, wide: Value) -> Option<Value> {
        if self.is_single(wide, MAX_DEPTH) {
            return self.as_single(wide);
        }
        let View { op, a, b, .. } = self.view(wide)?;
        let operands: &[Value] = match op {
            Op::FAdd(FloatMode::IEEE) | Op::FSub(FloatMode::IEEE) | Op::FMul(FloatMode::IEEE) => &[a, b],
            Op::FDiv(FloatMode::IEEE) if self.is_used_once(wide) => &[a, b],
            Op::FSqrt(FloatMode::IEEE) if self.is_used_once(wide) => &[a],
            _ => return None,
        };
        operands.iter().all(|&operand| self.is_single(operand, MAX_DEPTH)).then(|| self.in_single(op, operands))?
    }

    /// Compares floats in place of doubles. A bound that is no float moves to the one that gives the same answers.
    pub(super) fn compare_singles(&mut self, cond: FloatCond, a: Value, b: Value) -> Option<Value> {
        if !self.is_single(a, MAX_DEPTH) {
            return None;
        }
        let b = if self.is_single(b, MAX_DEPTH) {
            self.as_single(b)?
        } else {
            use FloatCond::*;
            let rounding = match cond {
                Le | Leu | Gt | Gtu => Rounding::Down,
                Lt | Ltu | Ge | Geu => Rounding::Up,
                _ => return None,
            };
            let bound = eval::convert_float(Type::F64, Type::F32, FloatMode::rounded(rounding), self.constant(b)?);
            self.int(Type::F32, bound)
        };
        let a = self.as_single(a)?;
        Some(self.make(Op::FCmp { cond, ftz: false }, Type::I1, &[a, b]))
    }

    /// Whether a double is known to equal some float.
    fn is_single(&self, wide: Value, depth: u32) -> bool {
        if let Some(bits) = self.constant(wide) {
            let narrow = eval::convert_float(Type::F64, Type::F32, FloatMode::IEEE, bits);
            return eval::convert_float(Type::F32, Type::F64, FloatMode::IEEE, narrow) == bits;
        }
        let Some(View { op, a, b, c, .. }) = self.view(wide) else { return false };
        let are_single = |values: &[Value]| depth > 0 && values.iter().all(|&value| self.is_single(value, depth - 1));
        match op {
            Op::FConvert(FloatMode::IEEE) => self.ty(a) == Type::F32,
            Op::IntToFloat(..) => self.max(a) <= 1 << 24,
            Op::FNeg | Op::FAbs => are_single(&[a]),
            Op::FRound(mode) => !mode.ftz && !mode.saturate && are_single(&[a]),
            Op::FMin(mode) | Op::FMax(mode) => !mode.ftz && are_single(&[a, b]),
            Op::Select => are_single(&[b, c]),
            _ => false,
        }
    }

    /// The float that [`is_single`](Simplifier::is_single) found.
    fn as_single(&mut self, wide: Value) -> Option<Value> {
        if let Some(bits) = self.constant(wide) {
            return Some(self.int(Type::F32, eval::convert_float(Type::F64, Type::F32, FloatMode::IEEE, bits)));
        }
        let View { op, a, b, c, .. } = self.view(wide)?;
        match op {
            Op::FConvert(_) => Some(a),
            Op::IntToFloat(..) => Some(self.make(op, Type::F32, &[a])),
            Op::Select => {
                let operands = [a, self.as_single(b)?, self.as_single(c)?];
                Some(self.make(op, Type::F32, &operands))
            }
            Op::FMin(_) | Op::FMax(_) => self.in_single(op, &[a, b]),
            _ => self.in_single(op, &[a]),
        }
    }

    /// The operation is left unfit for contraction, which would skip a rounding that the program made.
    fn in_single(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let singles: Values = operands.iter().map(|&operand| self.as_single(operand)).collect::<Option<_>>()?;
        Some(self.make(op, Type::F32, &singles))
    }
}
