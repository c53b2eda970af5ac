//! `cvt`, `cvta` and `isspacep`.

use warpc_ir::*;

use super::Result;
use super::lifter::Lifter;
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::{Fit, exactly};
use crate::syntax::Operand;

impl Lifter<'_, '_> {
    pub fn convert(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        if m.has("tf32") {
            return self.convert_to_tf32(m, operands);
        }
        if m.words.iter().any(|word| word.ends_with("x2")) {
            return self.convert_pair(m, operands);
        }
        let convertible = |ty: PtxType| ty.kind != Kind::Bits;
        let (to, from, [d, a]) = (m.ty(convertible)?, m.ty(convertible)?, exactly(operands)?);
        let value = self.get_fitting(a, from, Fit::Wider)?;
        let (rounding, integral) = (m.rounding(), m.take(|word| Rounding::from_name(word.strip_suffix('i')?)));
        let (ftz, saturate) = (m.has("ftz"), m.has("sat"));
        let mode = |rounding: Rounding| FloatMode { rounding, ftz, saturate: false };
        let mut result = match (from.ty.is_float(), to.ty.is_float(), rounding, integral) {
            (false, false, None, None) if saturate => self.saturate_integer(value, from, to),
            (false, false, None, None) => self.b.resize(from.sign(), to.ty, value),
            (false, true, Some(rounding), None) => self.b.op(Op::IntToFloat(from.sign(), rounding), to.ty, &[value]),
            (true, false, None, Some(rounding)) => {
                self.b.op(Op::FloatToInt(to.sign(), mode(rounding)), to.ty, &[value])
            }
            (true, true, None, Some(rounding)) if from == to => self.b.unary(Op::FRound(mode(rounding)), value),
            (true, true, None, None) if from == to && !ftz => value,
            (true, true, _, None) if rounding.is_some() || to.ty.bits() >= from.ty.bits() => {
                self.b.op(Op::FConvert(mode(rounding.unwrap_or_default())), to.ty, &[value])
            }
            _ => return Err(format!("this rounding does not suit a conversion from {from} to {to}")),
        };
        if saturate && to.ty.is_float() {
            result = self.b.unary(Op::FConvert(FloatMode { saturate, ..FloatMode::IEEE }), result);
        }
        if matches!(to.ty, Type::F16 | Type::BF16) && m.has("relu") {
            result = self.rectify(result);
        }
        self.set_fitting(d, to, Fit::Wider, result)
    }

    fn saturate_integer(&mut self, mut value: Value, from: PtxType, to: PtxType) -> Value {
        if from.least() < to.least() {
            value = self.b.binary_imm(Op::Max(Sign::Signed), value, to.least());
        }
        if to.greatest() < from.greatest() {
            value = self.b.binary_imm(Op::Min(from.sign()), value, to.greatest() as i64);
        }
        self.b.resize(from.sign(), to.ty, value)
    }

    /// Rounds to ten bits of mantissa, with ties away from zero. Infinities and NaNs only lose their low bits.
    fn convert_to_tf32(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["rna"])?;
        let (ty, [d, a]) = (m.ty(|ty| ty.ty == Type::F32)?, exactly(operands)?);
        let a = self.get(a, ty)?;
        let b = &mut *self.b;
        let (bits, magnitude, infinity) =
            (b.bitcast(Type::I32, a), b.unary(Op::FAbs, a), b.float(Type::F32, f64::INFINITY));
        let (finite, rounded) = (b.fcmp(FloatCond::Lt, magnitude, infinity), b.binary_imm(Op::Add, bits, 0x1000));
        let chosen = b.select(finite, rounded, bits);
        let result = b.binary_imm(Op::And, chosen, !0x1fff);
        self.set(d, PtxType::B32, result)
    }

    fn convert_pair(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let narrow = m.words.iter().any(|word| matches!(*word, "e4m3x2" | "e5m2x2"));
        if narrow && m.contains("f16x2") && m.has("satfinite") {
            return self.convert_halves_to_bytes(m, operands);
        }
        if narrow || !(m.contains("rz") || m.contains("relu")) {
            return self.intrinsic(m, operands);
        }
        let mode = FloatMode::rounded(m.rounding().ok_or("`cvt` needs a rounding mode")?);
        let (to, from) = (m.ty(|ty| ty.ty.is_packed())?, m.ty(|ty| ty.ty == Type::F32)?);
        let [d, high, low] = exactly(operands)?;
        let halves =
            self.get_all([low, high], from)?.map(|single| self.b.op(Op::FConvert(mode), to.ty.element(), &[single]));
        let pair = self.b.concatenate(to.ty, &halves);
        let result = if m.has("relu") { self.rectify(pair) } else { pair };
        self.set(d, to, result)
    }

    /// Converts a pair of `f16` to a pair of 8-bit floats, by way of single precision.
    fn convert_halves_to_bytes(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["rn"])?;
        let pack = match m.require(&["e4m3x2", "e5m2x2"])? {
            "e4m3x2" => Intrinsic::PackE4M3,
            _ => Intrinsic::PackE5M2,
        };
        let (ty, [d, a]) = (m.ty(|_| true)?, exactly(operands)?);
        let pair = self.get(a, ty)?;
        let singles = [16, 0].map(|offset| {
            let half = self.b.extract(Type::F16, pair, offset);
            self.b.op(Op::FConvert(FloatMode::IEEE), Type::F32, &[half])
        });
        let result = self.b.op(pack, Type::I16, &singles);
        self.set(d, PtxType::bits(Type::I16), result)
    }

    pub fn convert_address(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (space, [d, a]) = (m.space(), exactly(operands)?);
        if matches!(space, Space::Generic | Space::Param) {
            return Err(format!("`{}` is implemented for .global, .shared, .local and .const", m.opcode));
        }
        if m.opcode == "isspacep" {
            let address = self.get(a, PtxType::bits(Type::I64))?;
            let result = self.b.op(Op::InSpace(space), Type::I1, &[address]);
            return self.set(d, PtxType::PRED, result);
        }
        let ty = m.ty(|ty| ty.ty == Type::I64)?;
        let address = self.get(a, ty)?;
        let result = if m.has("to") {
            let narrow = self.b.op(Op::FromGeneric(space), space.address_type(), &[address]);
            self.b.resize(Sign::Unsigned, Type::I64, narrow)
        } else {
            let narrow = self.b.resize(Sign::Unsigned, space.address_type(), address);
            self.b.to_generic(space, narrow)
        };
        self.set(d, ty, result)
    }
}
