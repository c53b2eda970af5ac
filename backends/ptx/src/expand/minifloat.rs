//! Conversions of 8-bit floats, for targets before sm_89.

use warpc_ir::*;

/// A format of 8-bit floats.
pub struct Minifloat {
    mantissa_bits: i64,
    bias: i64,
    largest: f64,
}

pub const E4M3: Minifloat = Minifloat { mantissa_bits: 3, bias: 7, largest: 448.0 };
pub const E5M2: Minifloat = Minifloat { mantissa_bits: 2, bias: 15, largest: 57344.0 };

const SHR: Op = Op::Shr(Sign::Unsigned);

impl Minifloat {
    /// Takes the high element first.
    pub fn pack(&self, b: &mut Builder, singles: &[Value]) -> Value {
        let codes = [singles[1], singles[0]].map(|single| self.encode(b, single));
        b.concatenate(Type::I16, &codes)
    }

    /// Adding a power of two whose last place is the format's own makes the float adder round for us.
    fn encode(&self, b: &mut Builder, single: Value) -> Value {
        let (magnitude, largest) = (b.unary(Op::FAbs, single), b.float(Type::F32, self.largest));
        let clamped = b.binary(Op::FMin(MinMaxMode::default()), magnitude, largest);
        let bits = b.bitcast(Type::I32, clamped);
        let exponent = b.binary_imm(SHR, bits, 23);
        let least = 128 - self.bias;
        let exponent = b.binary_imm(Op::Max(Sign::Unsigned), exponent, least);
        let raised = b.binary_imm(Op::Add, exponent, 23 - self.mantissa_bits);
        let magic = b.binary_imm(Op::Shl, raised, 23);
        let magic = b.bitcast(Type::F32, magic);
        let sum = b.fadd(clamped, magic);
        let significand = b.bitcast(Type::I32, sum);
        let steps = b.binary_imm(Op::Sub, exponent, least);
        let base = b.binary_imm(Op::Shl, steps, self.mantissa_bits);
        let code = b.add(base, significand);

        let top = b.extract(Type::I8, single, 24);
        let (sign, code) = (b.binary_imm(Op::And, top, 0x80), b.extract(Type::I8, code, 0));
        let (signed, is_nan, nan) = (b.or(code, sign), b.fcmp(FloatCond::Nan, single, single), b.int(Type::I8, 0x7f));
        b.select(is_nan, nan, signed)
    }

    pub fn unpack(&self, b: &mut Builder, pair: Value) -> Value {
        let halves = [0, 8].map(|offset| {
            let code = b.extract(Type::I8, pair, offset);
            self.decode(b, code)
        });
        b.concatenate(Type::F16x2, &halves)
    }

    /// Lines the fields up with those of an `f16`, and scales by the difference in bias.
    fn decode(&self, b: &mut Builder, code: Value) -> Value {
        let code = b.resize(Sign::Unsigned, Type::I16, code);
        let (sign, magnitude) = (b.binary_imm(Op::And, code, 0x80), b.binary_imm(Op::And, code, 0x7f));
        let (sign, fields) =
            (b.binary_imm(Op::Shl, sign, 8), b.binary_imm(Op::Shl, magnitude, 10 - self.mantissa_bits));
        let bits = b.or(sign, fields);
        let (half, scale) = (b.bitcast(Type::F16, bits), b.float(Type::F16, f64::from(1 << (15 - self.bias))));
        let (scaled, is_nan, nan) =
            (b.fmul(half, scale), b.icmp_imm(IntCond::Eq, magnitude, 0x7f), b.int(Type::F16, 0x7fff));
        b.select(is_nan, nan, scaled)
    }
}
