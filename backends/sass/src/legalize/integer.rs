//! Integer division, and 64-bit operations built from 32-bit ones.
//!
//! Division follows Rodeheffer, "Software Integer Division": estimate the reciprocal from below in floating point,
//! improve it by Newton's method in integers, and correct the quotient twice.

use smallvec::smallvec;
use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::{F32, I32, I64};
use warpc_ir::{Builder, FloatMode, IntCond, Intrinsic, Op, Rounding, Sign, Value};

/// The quotient and the remainder.
pub fn divide(builder: &mut Builder, sign: Sign, a: Value, b: Value) -> (Value, Value) {
    let ty = builder.ty(a);
    if ty.bits() < 32 {
        let [a, b] = [a, b].map(|value| builder.resize(sign, I32, value));
        let (quotient, remainder) = divide(builder, sign, a, b);
        return (builder.resize(sign, ty, quotient), builder.resize(sign, ty, remainder));
    }
    if ty == I32 {
        return divide_whole(builder, sign, a, b);
    }
    // Most 64-bit operands are small.
    let either = builder.or(a, b);
    let high = builder.extract(I32, either, 32);
    let is_small = builder.icmp_imm(IntCond::Eq, high, 0);
    let results = builder.if_else(
        is_small,
        |builder| {
            let [a, b] = [a, b].map(|value| builder.resize(Unsigned, I32, value));
            let (quotient, remainder) = divide_unsigned(builder, a, b);
            smallvec![builder.resize(Unsigned, I64, quotient), builder.resize(Unsigned, I64, remainder)]
        },
        |builder| {
            let (quotient, remainder) = divide_whole(builder, sign, a, b);
            smallvec![quotient, remainder]
        },
    );
    (results[0], results[1])
}

fn divide_whole(builder: &mut Builder, sign: Sign, a: Value, b: Value) -> (Value, Value) {
    if sign == Unsigned {
        return divide_unsigned(builder, a, b);
    }
    let [dividend, divisor] = [a, b].map(|value| builder.unary(Op::Abs, value));
    let (quotient, remainder) = divide_unsigned(builder, dividend, divisor);
    let signs = builder.xor(a, b);
    (with_sign_of(builder, quotient, signs), with_sign_of(builder, remainder, a))
}

fn with_sign_of(builder: &mut Builder, magnitude: Value, signed: Value) -> Value {
    let is_negative = builder.icmp_imm(IntCond::Slt, signed, 0);
    let negated = builder.neg(magnitude);
    builder.select(is_negative, negated, magnitude)
}

fn divide_unsigned(builder: &mut Builder, a: Value, b: Value) -> (Value, Value) {
    let ty = builder.ty(a);
    let rounded = builder.op(Op::IntToFloat(Unsigned, Rounding::Up), F32, &[b]);
    let reciprocal = builder.unary(Intrinsic::RcpFtz, rounded);
    // Scales by two to the width, and takes off two units so that the estimate is never too large.
    let bits = builder.bitcast(I32, reciprocal);
    let scaled = builder.binary_imm(Op::Add, bits, (i64::from(ty.bits()) << 23) - 2);
    let scaled = builder.bitcast(F32, scaled);
    let mut inverse = builder.op(Op::FloatToInt(Unsigned, FloatMode::rounded(Rounding::Zero)), ty, &[scaled]);
    let minus_b = builder.neg(b);
    for _ in 0..ty.bits() / 32 {
        let error = builder.mul(minus_b, inverse);
        let correction = multiply_high(builder, Unsigned, inverse, error);
        inverse = builder.add(inverse, correction);
    }
    let mut quotient = multiply_high(builder, Unsigned, a, inverse);
    let product = builder.mul(quotient, minus_b);
    let mut remainder = builder.add(product, a);
    for _ in 0..2 {
        let is_short = builder.icmp(IntCond::Uge, remainder, b);
        let (more, less) = (builder.binary_imm(Op::Add, quotient, 1), builder.sub(remainder, b));
        quotient = builder.select(is_short, more, quotient);
        remainder = builder.select(is_short, less, remainder);
    }
    (quotient, remainder)
}

pub fn multiply_high(builder: &mut Builder, sign: Sign, a: Value, b: Value) -> Value {
    let ty = builder.ty(a);
    if ty == I32 {
        return builder.binary(Op::MulHi(sign), a, b);
    }
    if ty != I64 {
        let [a, b] = [a, b].map(|value| builder.resize(sign, I32, value));
        let product = builder.mul(a, b);
        return builder.extract(ty, product, ty.bits());
    }
    let mut high = builder.binary(Op::MulHi(Unsigned), a, b);
    if sign == Signed {
        for (factor, other) in [(a, b), (b, a)] {
            let top = builder.i32(63);
            let mask = builder.binary(Op::Shr(Signed), factor, top);
            let excess = builder.and(mask, other);
            high = builder.sub(high, excess);
        }
    }
    high
}

/// Counts or reverses the bits of a 64-bit value.
pub fn wide_bits(builder: &mut Builder, op: Op, value: Value) -> Value {
    let [low, high] = [0, 32].map(|offset| builder.extract(I32, value, offset));
    let [of_low, of_high] = [low, high].map(|word| builder.unary(op, word));
    match op {
        Op::Popc => builder.add(of_low, of_high),
        Op::Brev => builder.concatenate(I64, &[of_high, of_low]),
        _ => {
            let is_short = builder.icmp_imm(IntCond::Eq, high, 0);
            let beyond = builder.binary_imm(Op::Add, of_low, 32);
            builder.select(is_short, beyond, of_high)
        }
    }
}
