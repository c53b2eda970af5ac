//! Arithmetic on 16-bit floats through single precision, and the NaN-propagating minimum and maximum.
//!
//! Rounding twice could be wrong, so an inexact single result is rounded to odd first: Boldo and Melquiond,
//! "Emulation of FMA and Correctly Rounded Sums" (2008).

use warpc_ir::*;

use super::Expander;

impl Expander<'_, '_> {
    pub(super) fn scalar_float(&mut self, op: Op, result: Type, args: &[Value]) -> Value {
        match op {
            Op::FNeg | Op::FAbs => {
                let bits = self.b.bitcast(Type::I16, args[0]);
                let (op, mask) = if op == Op::FNeg { (Op::Xor, 0x8000) } else { (Op::And, 0x7fff) };
                let changed = self.b.binary_imm(op, bits, mask);
                self.b.bitcast(result, changed)
            }
            Op::FMin(mode) => self.extreme(Op::FMin, mode, result, args),
            Op::FMax(mode) => self.extreme(Op::FMax, mode, result, args),
            Op::FConvert(mode) if mode.saturate || mode.ftz => {
                let mut single = self.single_for(args[0]);
                single = self.b.unary(Op::FConvert(FloatMode { rounding: Rounding::Nearest, ..mode }), single);
                self.narrow(result, mode.rounding, single)
            }
            Op::FConvert(mode) => {
                let single = self.single_for(args[0]);
                self.narrow(result, mode.rounding, single)
            }
            Op::IntToFloat(sign, rounding) => {
                let single = self.round_to_odd(args, |rounding| Op::IntToFloat(sign, rounding));
                self.narrow(result, rounding, single)
            }
            _ => self.through_single(op, result, args),
        }
    }

    /// A minimum or maximum, through the plain one of single precision.
    fn extreme(&mut self, op: fn(MinMaxMode) -> Op, mode: MinMaxMode, result: Type, args: &[Value]) -> Value {
        let flushes_halves = mode.ftz && self.b.ty(args[0]) == Type::F16;
        let [a, b] = [args[0], args[1]].map(|arg| {
            let single = self.widen(arg);
            if flushes_halves { self.flush_half(single) } else { single }
        });
        let mut chosen = self.b.binary(op(MinMaxMode { propagate_nan: false, ..mode }), a, b);
        if mode.propagate_nan {
            let unordered = self.b.fcmp(FloatCond::Nan, a, b);
            let nan = self.b.int(Type::F32, 0x7fff_ffff);
            chosen = self.b.select(unordered, nan, chosen);
        }
        self.narrow(result, Rounding::Nearest, chosen)
    }

    fn through_single(&mut self, op: Op, result: Type, args: &[Value]) -> Value {
        let wide: Values = args.iter().map(|&arg| self.widen(arg)).collect();
        let single = match op {
            Op::FCmp { cond, .. } => return self.b.fcmp(cond, wide[0], wide[1]),
            Op::FloatToInt(sign, mode) => {
                return self.b.op(Op::FloatToInt(sign, FloatMode::rounded(mode.rounding)), result, &wide);
            }
            Op::Fma(_) => self.round_to_odd(&wide, |rounding| Op::Fma(FloatMode::rounded(rounding))),
            Op::FRound(mode) => self.b.op(Op::FRound(FloatMode::rounded(mode.rounding)), Type::F32, &wide),
            // Single precision has more than twice the digits, so these round twice without harm.
            Op::FAdd(_) => self.b.fadd(wide[0], wide[1]),
            Op::FSub(_) => self.b.fsub(wide[0], wide[1]),
            _ => self.b.fmul(wide[0], wide[1]),
        };
        self.narrow(self.b.ty(args[0]), Rounding::Nearest, single)
    }

    /// Exact, from a type of at most 32 bits.
    fn widen(&mut self, value: Value) -> Value {
        match self.b.ty(value) {
            Type::F32 => value,
            Type::BF16 => {
                let zero = self.b.int(Type::I16, 0);
                self.b.concatenate(Type::F32, &[zero, value])
            }
            _ => self.b.op(Op::FConvert(FloatMode::IEEE), Type::F32, &[value]),
        }
    }

    /// Turns a widened `f16` into a zero of the same sign if it was subnormal.
    fn flush_half(&mut self, single: Value) -> Value {
        let [least_normal, zero] = [2f64.powi(-14), 0.0].map(|number| self.b.float(Type::F32, number));
        let magnitude = self.b.unary(Op::FAbs, single);
        let (is_subnormal, flushed) = (self.b.fcmp(FloatCond::Lt, magnitude, least_normal), self.b.fmul(single, zero));
        self.b.select(is_subnormal, flushed, single)
    }

    /// A single that rounds to 16 bits as `value` would.
    fn single_for(&mut self, value: Value) -> Value {
        match self.b.ty(value) {
            Type::F64 => self.round_to_odd(&[value], |rounding| Op::FConvert(FloatMode::rounded(rounding))),
            _ => self.widen(value),
        }
    }

    fn round_to_odd(&mut self, args: &[Value], op: impl Fn(Rounding) -> Op) -> Value {
        let modes = [Rounding::Zero, Rounding::Down, Rounding::Up];
        let [truncated, down, up] = modes.map(|rounding| self.b.op(op(rounding), Type::F32, args));
        let inexact = self.b.fcmp(FloatCond::Ne, down, up);
        let (bits, sticky) = (self.b.bitcast(Type::I32, truncated), self.b.resize(Sign::Unsigned, Type::I32, inexact));
        let odd = self.b.or(bits, sticky);
        self.b.bitcast(Type::F32, odd)
    }

    fn narrow(&mut self, to: Type, rounding: Rounding, single: Value) -> Value {
        let convert = Op::FConvert(FloatMode::rounded(rounding));
        if to == Type::F32 {
            return single;
        }
        if super::least_target(convert, Type::F32, to) <= self.target {
            return self.b.op(convert, to, &[single]);
        }
        // A `bf16` is the high half of a single, so rounding is adding a bias to the low half.
        let b = &mut *self.b;
        let bits = b.bitcast(Type::I32, single);
        let bias = match rounding {
            Rounding::Zero => b.i32(0),
            Rounding::Nearest => {
                let high = b.binary_imm(Op::Shr(Sign::Unsigned), bits, 16);
                let odd = b.binary_imm(Op::And, high, 1);
                b.binary_imm(Op::Add, odd, 0x7fff)
            }
            Rounding::Down | Rounding::Up => {
                let away = b.icmp_imm(if rounding == Rounding::Down { IntCond::Slt } else { IntCond::Sge }, bits, 0);
                let (all, none) = (b.i32(0xffff), b.i32(0));
                b.select(away, all, none)
            }
        };
        let (rounded, is_nan, nan) = (b.add(bits, bias), b.fcmp(FloatCond::Nan, single, single), b.i32(i32::MAX));
        let chosen = b.select(is_nan, nan, rounded);
        b.extract(Type::BF16, chosen, 16)
    }
}
