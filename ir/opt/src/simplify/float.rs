//! Rules for floating-point operations. Each keeps every result but the bits of a NaN.

use warpc_ir::*;

use super::{Simplifier, View};

impl Simplifier<'_> {
    /// The value of a constant of a scalar float type.
    fn number(&self, value: Value) -> Option<f64> {
        let ty = self.ty(value);
        let bits = self.constant(value).filter(|_| ty.is_float() && !ty.is_packed())?;
        Some(f64::from_bits(eval::convert_float(ty, Type::F64, FloatMode::IEEE, bits)))
    }

    pub(super) fn float(&mut self, it: View) -> Option<Value> {
        let View { a, b, ty, flags, .. } = it;
        let negation = |value| self.view_of(value, Op::FNeg).map(|view| view.a);
        match it.op {
            Op::FNeg => negation(a),
            Op::FAbs => {
                let inner = self.view(a).filter(|inner| matches!(inner.op, Op::FNeg | Op::FAbs))?;
                Some(self.make(Op::FAbs, ty, &[inner.a]))
            }
            Op::FMul(FloatMode::IEEE) if self.number(b) == Some(1.0) => Some(a),
            Op::FMul(FloatMode::IEEE) if self.number(b) == Some(-1.0) => Some(self.make(Op::FNeg, ty, &[a])),
            Op::FAdd(FloatMode::IEEE) if !ty.is_packed() && self.constant(b) == Some(ty.sign_bit()) => Some(a),
            Op::FSub(FloatMode::IEEE) if self.constant(b) == Some(0) => Some(a),
            Op::FSub(mode) => negation(b).map(|b| self.make_with(Op::FAdd(mode), flags, ty, &[a, b])),
            Op::FMul(_) => negation(a).zip(negation(b)).map(|(a, b)| self.make_with(it.op, flags, ty, &[a, b])),
            Op::Fma(mode) if self.number(b) == Some(1.0) => Some(self.make(Op::FAdd(mode), ty, &[a, it.c])),
            // The reciprocal of a power of two is exact.
            Op::FDiv(mode) => {
                let divisor = self.number(b).filter(|divisor| divisor.to_bits() << 12 == 0)?;
                (1e-30..1e30).contains(&divisor.abs()).then(|| {
                    let factor =
                        self.int(ty, eval::convert_float(Type::F64, ty, FloatMode::IEEE, divisor.recip().to_bits()));
                    self.binary(Op::FMul(mode), a, factor)
                })
            }
            // A conversion can do the rounding itself.
            Op::FloatToInt(sign, _) => {
                let View { op: Op::FRound(mode), a, .. } = self.view(a)? else { return None };
                (!mode.saturate).then(|| self.make(Op::FloatToInt(sign, mode), ty, &[a]))
            }
            Op::FConvert(FloatMode::IEEE) if (self.ty(a), ty) == (Type::F64, Type::F32) => self.round_to_single(a),
            Op::FCmp { cond, .. } if self.ty(a) == Type::F64 => self.compare_singles(cond, a, b),
            Op::FConvert(mode) if !mode.ftz && !mode.saturate => {
                let widened = self
                    .view_of(a, Op::FConvert(FloatMode::IEEE))
                    .filter(|inner| self.ty(inner.a).bits() < inner.ty.bits())?;
                (self.ty(widened.a) == ty).then_some(widened.a)
            }
            _ => None,
        }
    }
}
