//! Floating-point arithmetic.

use warpc_ir::*;

use super::Result;
use super::lifter::Lifter;
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::exactly;
use crate::syntax::Operand;

fn float_type(m: &mut Modifiers) -> Result<PtxType> {
    m.ty(|ty| ty.kind == Kind::Float)
}

fn wide_float_type(m: &mut Modifiers) -> Result<PtxType> {
    m.ty(|ty| matches!(ty.ty, Type::F32 | Type::F64))
}

impl Lifter<'_, '_> {
    /// Negative values become zero, and NaN stays NaN.
    pub fn rectify(&mut self, value: Value) -> Value {
        let zero = self.b.float(self.b.ty(value), 0.0);
        self.b.binary(Op::FMax(MinMaxMode { ftz: false, propagate_nan: true }), value, zero)
    }

    pub fn float_arithmetic(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let divides = matches!(m.opcode, "div" | "rcp" | "sqrt");
        let ty = if divides { wide_float_type(m)? } else { float_type(m)? };
        let rounding = m.rounding();
        let mode =
            FloatMode { rounding: rounding.unwrap_or_default(), ftz: m.has("ftz"), saturate: !divides && m.has("sat") };
        let (op, count) = match m.opcode {
            "add" => (Op::FAdd(mode), 2),
            "sub" => (Op::FSub(mode), 2),
            "mul" => (Op::FMul(mode), 2),
            _ if rounding.is_none() => return Err(format!("`{}` needs a rounding mode", m.opcode)),
            "div" => (Op::FDiv(mode), 2),
            "rcp" => (Op::FDiv(mode), 1),
            "sqrt" => (Op::FSqrt(mode), 1),
            _ => (Op::Fma(mode), 3),
        };
        if operands.len() != count + 1 {
            return Err(format!("expected {} operands, not {}", count + 1, operands.len()));
        }
        let mut args = operands[1..].iter().map(|operand| self.get(operand, ty)).collect::<Result<Values>>()?;
        if m.opcode == "rcp" {
            args.insert(0, self.b.float(ty.ty, 1.0));
        }
        // Without a rounding mode, PTX allows fusing.
        let flags = if rounding.is_none() { Flags::CONTRACT } else { Flags::NONE };
        let mut result = self.b.op_with(op, flags, ty.ty, &args);
        if ty.ty.element().bits() == 16 && m.has("relu") {
            result = self.rectify(result);
        }
        self.set(&operands[0], ty, result)
    }

    pub fn float_extreme(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b]) = (float_type(m)?, exactly(operands)?);
        let mode = MinMaxMode { ftz: m.has("ftz"), propagate_nan: m.has("NaN") };
        let [a, b] = self.get_all([a, b], ty)?;
        let result = self.b.binary(if m.opcode == "min" { Op::FMin(mode) } else { Op::FMax(mode) }, a, b);
        self.set(d, ty, result)
    }

    pub fn float_sign(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a]) = (float_type(m)?, exactly(operands)?);
        let a = self.get(a, ty)?;
        let mut result = self.b.unary(if m.opcode == "abs" { Op::FAbs } else { Op::FNeg }, a);
        if m.has("ftz") {
            // Adding negative zero changes nothing else.
            let zero = self.b.float(ty.ty, -0.0);
            result = self.b.binary(Op::FAdd(FloatMode { ftz: true, ..FloatMode::IEEE }), result, zero);
        }
        self.set(d, ty, result)
    }

    pub fn copysign(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, sign, magnitude]) = (wide_float_type(m)?, exactly(operands)?);
        let [sign, magnitude] = self.get_all([sign, magnitude], ty)?.map(|value| self.b.bitcast(ty.ty.as_int(), value));
        let sign = self.b.binary_imm(Op::And, sign, ty.ty.sign_bit() as i64);
        let magnitude = self.b.binary_imm(Op::And, magnitude, !ty.ty.sign_bit() as i64);
        let result = self.b.or(sign, magnitude);
        self.set(d, ty, result)
    }

    pub fn classify(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let class = m.require(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])?;
        let (ty, [d, a]) = (wide_float_type(m)?, exactly(operands)?);
        let a = self.get(a, ty)?;
        let magnitude = self.b.unary(Op::FAbs, a);
        let mut is = |cond: FloatCond, bound: f64| {
            let bound = self.b.float(ty.ty, bound);
            self.b.fcmp(cond, magnitude, bound)
        };
        let result = match class {
            "finite" => is(FloatCond::Lt, f64::INFINITY),
            "infinite" => is(FloatCond::Eq, f64::INFINITY),
            "number" => is(FloatCond::Num, 0.0),
            "notanumber" => is(FloatCond::Nan, 0.0),
            _ => {
                let least_normal = if ty.ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
                let (small, nonzero) = (is(FloatCond::Lt, least_normal), is(FloatCond::Gt, 0.0));
                let finite = is(FloatCond::Lt, f64::INFINITY);
                let subnormal = self.b.and(small, nonzero);
                // PTX counts zeros as normal.
                if class == "subnormal" { subnormal } else { self.b.xor(finite, subnormal) }
            }
        };
        self.set(d, PtxType::PRED, result)
    }

    /// `ex2` and `tanh` on halves, which go through single precision and so stay well within their bounds.
    pub fn approximate_half(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["approx"])?;
        let intrinsic = match (m.opcode, m.has("ftz")) {
            ("tanh", _) => Intrinsic::Tanh,
            (_, true) => Intrinsic::Exp2Ftz,
            _ => Intrinsic::Exp2,
        };
        let (ty, [d, a]) = (float_type(m)?, exactly(operands)?);
        let a = self.get(a, ty)?;
        let result = crate::expand::elementwise(self.b, &[a], |b, halves| {
            let wide = b.op(Op::FConvert(FloatMode::IEEE), Type::F32, halves);
            let result = b.unary(intrinsic, wide);
            b.op(Op::FConvert(FloatMode::IEEE), ty.ty.element(), &[result])
        });
        self.set(d, ty, result)
    }
}
