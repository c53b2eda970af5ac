//! The evaluators that rows of the table refer to.

use half::f16;

use crate::eval::{convert_float, flush};
use crate::{FloatMode, Type};

fn read_single(bits: u64) -> f64 {
    f64::from(f32::from_bits(bits as u32))
}

fn write_single(value: f64) -> u64 {
    if value.is_nan() { 0x7fff_ffff } else { u64::from((value as f32).to_bits()) }
}

pub fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

pub fn single(x: &[u64], function: fn(f64) -> f64) -> u64 {
    write_single(function(read_single(x[0])))
}

pub fn single_ftz(x: &[u64], function: fn(f64) -> f64) -> u64 {
    flush(Type::F32, single(&[flush(Type::F32, x[0])], function))
}

pub fn double(x: &[u64], function: fn(f64) -> f64) -> u64 {
    function(f64::from_bits(x[0])).to_bits()
}

pub fn high_word(x: &[u64], function: fn(f64) -> f64) -> u64 {
    let keep = |bits: u64| match f64::from_bits(bits) {
        value if value.is_nan() => 0x7fff_ffff_0000_0000,
        value if value.is_subnormal() => bits & Type::F64.sign_bit(),
        _ => bits & 0xffff_ffff_0000_0000,
    };
    keep(double(&[keep(x[0])], function))
}

pub fn div_full(x: &[u64], ftz: bool) -> u64 {
    let flushed = |bits| if ftz { flush(Type::F32, bits) } else { bits };
    flushed(write_single(read_single(flushed(x[0])) / read_single(flushed(x[1]))))
}

/// Hardware multiplies by a reciprocal, which is flushed to zero when the divisor exceeds 2^126.
pub fn div_approx(x: &[u64], ftz: bool) -> u64 {
    let divisor = read_single(x[1]);
    if divisor.abs() > 2f64.powi(126) {
        return write_single(read_single(x[0]) * 0f64.copysign(divisor));
    }
    div_full(x, ftz)
}

/// One of the equal parts of a word.
fn lane(word: u64, ty: Type, index: u32, is_signed: bool) -> i64 {
    let bits = word >> (ty.bits() * index) & ty.mask();
    if is_signed { ty.signed(bits) } else { bits as i64 }
}

fn accumulate(start: u64, terms: impl Iterator<Item = i64>) -> u64 {
    start.wrapping_add(terms.sum::<i64>() as u64) & Type::I32.mask()
}

pub fn dp4a(x: &[u64], a_signed: bool, b_signed: bool) -> u64 {
    let product = |index| lane(x[0], Type::I8, index, a_signed) * lane(x[1], Type::I8, index, b_signed);
    accumulate(x[2], (0..4).map(product))
}

pub fn dp2a(x: &[u64], first_byte: u32, is_signed: bool) -> u64 {
    let product = |index| lane(x[0], Type::I16, index, is_signed) * lane(x[1], Type::I8, first_byte + index, is_signed);
    accumulate(x[2], (0..2).map(product))
}

fn difference(x: &[u64], ty: Type, index: u32, is_signed: bool) -> i64 {
    (lane(x[0], ty, index, is_signed) - lane(x[1], ty, index, is_signed)).abs()
}

pub fn sad(x: &[u64], ty: Type, is_signed: bool) -> u64 {
    accumulate(x[2], (0..32 / ty.bits()).map(|index| difference(x, ty, index, is_signed)))
}

pub fn byte_differences(x: &[u64]) -> u64 {
    accumulate(0, (0..4).map(|index| difference(x, Type::I8, index, false) << (8 * index)))
}

pub fn pack_halves(x: &[u64], ty: Type) -> u64 {
    let half = |bits| convert_float(Type::F32, ty, FloatMode::IEEE, bits);
    half(x[0]) << 16 | half(x[1])
}

/// An 8-bit float format.
pub struct Minifloat {
    mantissa_bits: i32,
    bias: i32,
    largest: u8,
    has_infinity: bool,
}

pub const E4M3: Minifloat = Minifloat { mantissa_bits: 3, bias: 7, largest: 0x7e, has_infinity: false };
pub const E5M2: Minifloat = Minifloat { mantissa_bits: 2, bias: 15, largest: 0x7b, has_infinity: true };

impl Minifloat {
    fn decode(&self, code: u8) -> f64 {
        let magnitude = code & 0x7f;
        let exponent = i32::from(magnitude >> self.mantissa_bits);
        let mantissa = i32::from(magnitude) & ((1 << self.mantissa_bits) - 1);
        let value = if magnitude <= self.largest {
            let significand = mantissa | i32::from(exponent > 0) << self.mantissa_bits;
            f64::from(significand) * 2f64.powi(exponent.max(1) - self.bias - self.mantissa_bits)
        } else if self.has_infinity && mantissa == 0 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if code == magnitude { value } else { -value }
    }

    /// Rounds to nearest even, and saturates to the largest finite value.
    fn encode(&self, value: f64) -> u64 {
        if value.is_nan() {
            return 0x7f;
        }
        let magnitude = value.abs().min(self.decode(self.largest));
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        let significand = (magnitude * 2f64.powi(self.mantissa_bits - exponent)).round_ties_even() as i32;
        let code = ((exponent + self.bias - 1) << self.mantissa_bits) + significand;
        code as u64 | u64::from(value.is_sign_negative()) << 7
    }

    pub fn pack(&self, x: &[u64]) -> u64 {
        self.encode(read_single(x[0])) << 8 | self.encode(read_single(x[1]))
    }

    pub fn unpack(&self, x: &[u64]) -> u64 {
        let half = |code: u64| match self.decode(code as u8) {
            value if value.is_nan() => 0x7fff,
            value => u64::from(f16::from_f64(value).to_bits()),
        };
        half(x[0] >> 8) << 16 | half(x[0])
    }
}
