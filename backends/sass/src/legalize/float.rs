//! Correctly rounded division and square root, by Markstein's iterations ("IA-64 and Elementary Functions").
//!
//! Each has a short path for operands far from the ends of the range, and a long one for everything else. The long
//! path of single precision computes in double precision, where nothing overflows or is subnormal.

use std::ops::Range;

use smallvec::smallvec;
use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::{F32, F64, I32, I64};
use warpc_ir::{Builder, FloatCond, FloatMode, IntCond, Intrinsic, Op, Rounding, Value};

const FRACTION_BITS: i32 = 52;
const FRACTION: i64 = (1 << FRACTION_BITS) - 1;
const ONE: i64 = 0x3ff << FRACTION_BITS;
const INFINITY: i64 = 0x7ff << FRACTION_BITS;
/// A little above 2^-100. Below it, a single's remainder might not be exact, and likewise that of a double whose high
/// word has these bits.
const LEAST_MODERATE: f32 = f32::from_bits(0x0d80_0001);
/// The bits of the singles, and the high words of the doubles, whose roots take the short path.
const ROOT_RANGES: [Range<i64>; 2] = [0x0d00_0000..0x7f80_0000, 0x0350_0000..0x7ff0_0000];

fn like(builder: &mut Builder, value: Value, number: f64) -> Value {
    builder.float(builder.ty(value), number)
}

fn scale(builder: &mut Builder, value: Value, factor: f64) -> Value {
    let factor = like(builder, value, factor);
    builder.fmul(value, factor)
}

/// Compares the absolute value with a number.
pub fn magnitude_is(builder: &mut Builder, cond: FloatCond, value: Value, number: f64) -> Value {
    let (magnitude, number) = (builder.unary(Op::FAbs, value), like(builder, value, number));
    builder.fcmp(cond, magnitude, number)
}

/// `c - a * b`, rounded once.
fn residual(builder: &mut Builder, a: Value, b: Value, c: Value) -> Value {
    let minus_a = builder.unary(Op::FNeg, a);
    builder.fma(minus_a, b, c)
}

fn unless(builder: &mut Builder, is_good: Value, short: Value, long: impl FnOnce(&mut Builder) -> Value) -> Value {
    let is_bad = builder.not(is_good);
    let is_bad = builder.unary(Intrinsic::Unlikely, is_bad);
    builder.if_else(is_bad, |builder| smallvec![long(builder)], |_| smallvec![short])[0]
}

fn widen(builder: &mut Builder, mode: FloatMode, value: Value) -> Value {
    builder.op(Op::FConvert(FloatMode { ftz: mode.ftz, ..FloatMode::IEEE }), F64, &[value])
}

/// Converts a double to a single. The hardware's own flushing would keep a value that is subnormal at full precision
/// but rounds up to the least normal single.
pub fn narrow(builder: &mut Builder, mode: FloatMode, value: Value) -> Value {
    let single = builder.op(Op::FConvert(FloatMode { ftz: false, ..mode }), F32, &[value]);
    if !mode.ftz {
        return single;
    }
    let least_normal = f64::from(f32::MIN_POSITIVE);
    let step = least_normal / f64::from(1 << f32::MANTISSA_DIGITS);
    let (inwards, outwards) = (least_normal, (least_normal - step).next_up());
    // The least magnitudes that stay, for positive and for negative values.
    let (positive, negative) = match mode.rounding {
        Rounding::Nearest => (least_normal - step / 2.0, least_normal - step / 2.0),
        Rounding::Zero => (inwards, inwards),
        Rounding::Up => (outwards, inwards),
        Rounding::Down => (inwards, outwards),
    };
    let is_tiny = if positive == negative {
        magnitude_is(builder, FloatCond::Lt, value, positive)
    } else {
        let [upper, lower] = [positive, -negative].map(|bound| like(builder, value, bound));
        let (is_below, is_above) =
            (builder.fcmp(FloatCond::Lt, value, upper), builder.fcmp(FloatCond::Gt, value, lower));
        builder.and(is_below, is_above)
    };
    let zero = scale(builder, single, 0.0);
    builder.select(is_tiny, zero, single)
}

pub fn saturate(builder: &mut Builder, value: Value) -> Value {
    let [zero, one] = [0.0, 1.0].map(|number| like(builder, value, number));
    let (is_positive, is_large) = (builder.fcmp(FloatCond::Gt, value, zero), builder.fcmp(FloatCond::Gt, value, one));
    let capped = builder.select(is_large, one, value);
    builder.select(is_positive, capped, zero)
}

pub fn divide(builder: &mut Builder, mode: FloatMode, a: Value, b: Value) -> Value {
    let is_single = builder.ty(a) == F32;
    let long = |builder: &mut Builder| match is_single {
        true => divide_any_singles(builder, mode, a, b),
        false => divide_any_doubles(builder, mode.rounding, a, b),
    };
    if mode.rounding != Rounding::Nearest {
        return long(builder);
    }
    let inverse = reciprocal(builder, b);
    let quotient = quotient(builder, a, b, inverse);
    // An overflow or a special operand has made a NaN, which fails these tests too.
    let [first, second, third] = [inverse, a, quotient].map(|value| is_large_enough(builder, value));
    let is_good = builder.and(first, second);
    let is_good = builder.and(is_good, third);
    unless(builder, is_good, quotient, long)
}

/// The high word of a double serves as a single here, which spares the double-precision pipe.
fn is_large_enough(builder: &mut Builder, value: Value) -> Value {
    let top = if builder.ty(value) == F32 { value } else { builder.extract(F32, value, 32) };
    magnitude_is(builder, FloatCond::Gt, top, LEAST_MODERATE.into())
}

fn reciprocal(builder: &mut Builder, b: Value) -> Value {
    let one = like(builder, b, 1.0);
    let ty = builder.ty(b);
    let known = builder.function.as_const(b).map(|bits| match ty {
        F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    });
    let estimate = match ty {
        _ if known.is_some_and(|number| (1e-30..1e30).contains(&number.abs())) => {
            return builder.binary(Op::FDiv(FloatMode::IEEE), one, b);
        }
        F32 => builder.unary(Intrinsic::RcpFtz, b),
        _ => {
            // The lowest bit keeps a divisor whose fraction is all ones from settling on a power of two.
            let rough = builder.unary(Intrinsic::RcpHigh, b);
            let (high, low) = (builder.extract(I32, rough, 32), builder.i32(1));
            let rough = builder.concatenate(F64, &[low, high]);
            cubic_step(builder, b, rough)
        }
    };
    let error = residual(builder, b, estimate, one);
    builder.fma(estimate, error, estimate)
}

/// Triples the correct bits of an estimate of `1 / b`.
fn cubic_step(builder: &mut Builder, b: Value, estimate: Value) -> Value {
    let one = like(builder, b, 1.0);
    let error = residual(builder, b, estimate, one);
    let series = builder.fma(error, error, error);
    builder.fma(estimate, series, estimate)
}

fn quotient(builder: &mut Builder, a: Value, b: Value, inverse: Value) -> Value {
    let rough = builder.fmul(a, inverse);
    let remainder = residual(builder, b, rough, a);
    builder.fma(remainder, inverse, rough)
}

/// A quotient of singles is exact or far from every rounding boundary, so rounding it twice does no harm.
fn divide_any_singles(builder: &mut Builder, mode: FloatMode, a: Value, b: Value) -> Value {
    let [a, b] = [a, b].map(|value| widen(builder, mode, value));
    let rough = builder.unary(Intrinsic::RcpHigh, b);
    let inverse = cubic_step(builder, b, rough);
    let quotient = quotient(builder, a, b, inverse);
    let is_ordinary = magnitude_is(builder, FloatCond::Gt, quotient, 0.0);
    let special = builder.fmul(a, rough);
    let result = builder.select(is_ordinary, quotient, special);
    narrow(builder, mode, result)
}

/// Splits a finite double other than zero into a magnitude from one to two and a biased exponent.
fn split(builder: &mut Builder, value: Value) -> (Value, Value) {
    let is_subnormal = magnitude_is(builder, FloatCond::Lt, value, f64::MIN_POSITIVE);
    let scaled = scale(builder, value, 2f64.powi(64));
    let normal = builder.select(is_subnormal, scaled, value);
    let (excess, none) = (builder.i32(64), builder.i32(0));
    let (exponent, excess) = (exponent(builder, normal), builder.select(is_subnormal, excess, none));
    let magnitude = with_top_bits(builder, normal, ONE);
    (builder.bitcast(F64, magnitude), builder.sub(exponent, excess))
}

fn exponent(builder: &mut Builder, value: Value) -> Value {
    let high = builder.extract(I32, value, 32);
    let shifted = builder.binary_imm(Op::Shr(Unsigned), high, (FRACTION_BITS - 32).into());
    builder.binary_imm(Op::And, shifted, 0x7ff)
}

fn with_top_bits(builder: &mut Builder, value: Value, top: i64) -> Value {
    let bits = builder.bitcast(I64, value);
    let fraction = builder.binary_imm(Op::And, bits, FRACTION);
    builder.binary_imm(Op::Or, fraction, top)
}

fn divide_any_doubles(builder: &mut Builder, rounding: Rounding, a: Value, b: Value) -> Value {
    // With a zero, an infinity or a NaN, any number of the right sign and class serves as the reciprocal.
    let is_tiny = magnitude_is(builder, FloatCond::Lt, b, 1.0);
    let [up, down] = [64, -64].map(|power| like(builder, b, 2f64.powi(power)));
    let factor = builder.select(is_tiny, up, down);
    let moderate = builder.fmul(b, factor);
    let rough = builder.unary(Intrinsic::RcpHigh, moderate);
    let special = builder.fmul(a, rough);
    let mut is_special = builder.bool(false);
    for value in [a, b] {
        for (cond, number) in [(FloatCond::Eq, 0.0), (FloatCond::Geu, f64::INFINITY)] {
            let is_this = magnitude_is(builder, cond, value, number);
            is_special = builder.or(is_special, is_this);
        }
    }
    unless(builder, is_special, special, |builder| divide_finite_doubles(builder, rounding, a, b))
}

/// Divides the significands, and rounds in integers to wherever the result's last place falls.
fn divide_finite_doubles(builder: &mut Builder, rounding: Rounding, a: Value, b: Value) -> Value {
    let [a_high, b_high] = [a, b].map(|value| builder.extract(I32, value, 32));
    let signs = builder.xor(a_high, b_high);
    let is_negative = builder.icmp_imm(IntCond::Slt, signs, 0);
    let ((a, a_exponent), (b, b_exponent)) = (split(builder, a), split(builder, b));
    let inverse = reciprocal(builder, b);
    let nearest = quotient(builder, a, b, inverse);
    let remainder = residual(builder, b, nearest, a);

    // Two more bits say on which side of `nearest` the true quotient lies.
    let significand = with_top_bits(builder, nearest, 1 << FRACTION_BITS);
    let two = builder.i32(2);
    let extended = builder.shl(significand, two);
    let zero = like(builder, a, 0.0);
    let [above, below] = [FloatCond::Gt, FloatCond::Lt].map(|cond| {
        let holds = builder.fcmp(cond, remainder, zero);
        builder.resize(Unsigned, I32, holds)
    });
    let side = builder.sub(above, below);
    let side = builder.resize(Signed, I64, side);
    let extended = builder.add(extended, side);

    let (own, difference) = (exponent(builder, nearest), builder.sub(a_exponent, b_exponent));
    let exponent = builder.add(own, difference);
    let three = builder.i32(3);
    let dropped = builder.sub(three, exponent);
    let dropped = clamp(builder, dropped, 2, 60);
    let is_away = match rounding {
        Rounding::Nearest | Rounding::Zero => builder.bool(rounding == Rounding::Nearest),
        Rounding::Down => is_negative,
        Rounding::Up => builder.not(is_negative),
    };
    let rounded = shift_rounding(builder, extended, dropped, rounding == Rounding::Nearest, is_away);

    // The significand's leading one adds itself to the exponent.
    let field = builder.binary_imm(Op::Add, exponent, -1);
    let field = clamp(builder, field, 0, 0x7ff);
    let (field, place) = (builder.resize(Unsigned, I64, field), builder.i32(FRACTION_BITS));
    let field = builder.shl(field, place);
    let bits = builder.add(field, rounded);
    let [infinity, largest] = [INFINITY, INFINITY - 1].map(|bits| builder.int(I64, bits));
    let limit = builder.select(is_away, infinity, largest);
    let magnitude = builder.binary(Op::Min(Unsigned), bits, limit);
    let negative = builder.binary_imm(Op::Or, magnitude, i64::MIN);
    let result = builder.select(is_negative, negative, magnitude);
    builder.bitcast(F64, result)
}

fn clamp(builder: &mut Builder, value: Value, least: i64, most: i64) -> Value {
    let raised = builder.binary_imm(Op::Max(Signed), value, least);
    builder.binary_imm(Op::Min(Signed), raised, most)
}

/// Shifts right, rounding to nearest even, or else up if `is_away` and down if not.
fn shift_rounding(builder: &mut Builder, value: Value, amount: Value, to_nearest: bool, is_away: Value) -> Value {
    let one = builder.int(I64, 1);
    let unit = builder.shl(one, amount);
    let all = builder.sub(unit, one);
    let bias = if to_nearest {
        let (kept, by_one) = (builder.binary(Op::Shr(Unsigned), value, amount), builder.i32(1));
        let (parity, almost_half) = (builder.and(kept, one), builder.binary(Op::Shr(Unsigned), all, by_one));
        builder.add(almost_half, parity)
    } else {
        let none = builder.int(I64, 0);
        builder.select(is_away, all, none)
    };
    let biased = builder.add(value, bias);
    builder.binary(Op::Shr(Unsigned), biased, amount)
}

pub fn square_root(builder: &mut Builder, mode: FloatMode, a: Value) -> Value {
    if builder.ty(a) == F64 {
        let high = builder.extract(I32, a, 32);
        let is_good = lies_within(builder, high, &ROOT_RANGES[1]);
        let short = double_root(builder, mode.rounding, a);
        return unless(builder, is_good, short, |builder| {
            let scaled = scale(builder, a, 2f64.powi(128));
            let root = any_double_root(builder, mode.rounding, scaled);
            scale(builder, root, 2f64.powi(-64))
        });
    }
    let long = |builder: &mut Builder| {
        let wide = widen(builder, mode, a);
        let root = any_double_root(builder, Rounding::Nearest, wide);
        builder.op(Op::FConvert(mode), F32, &[root])
    };
    if mode.rounding != Rounding::Nearest {
        return long(builder);
    }
    let bits = builder.bitcast(I32, a);
    let is_good = lies_within(builder, bits, &ROOT_RANGES[0]);
    let inverse = builder.unary(Intrinsic::RsqrtFtz, a);
    let (rough, half) = (builder.fmul(a, inverse), scale(builder, inverse, 0.5));
    let remainder = residual(builder, rough, rough, a);
    let short = builder.fma(remainder, half, rough);
    unless(builder, is_good, short, long)
}

fn lies_within(builder: &mut Builder, word: Value, range: &Range<i64>) -> Value {
    let offset = builder.binary_imm(Op::Add, word, -range.start);
    builder.icmp_imm(IntCond::Ult, offset, range.end - range.start)
}

/// `1 / sqrt(a)` to about the last place, for a normal `a`.
pub fn inverse_root(builder: &mut Builder, a: Value) -> Value {
    let rough = builder.unary(Intrinsic::RsqrtHigh, a);
    let [one, half, three_eighths] = [1.0, 0.5, 0.375].map(|number| like(builder, a, number));
    let square = builder.fmul(rough, rough);
    let error = residual(builder, square, a, one);
    let (series, step) = (builder.fma(error, three_eighths, half), builder.fmul(rough, error));
    builder.fma(series, step, rough)
}

fn double_root(builder: &mut Builder, rounding: Rounding, a: Value) -> Value {
    let inverse = inverse_root(builder, a);
    let (rough, half) = (builder.fmul(a, inverse), scale(builder, inverse, 0.5));
    let remainder = residual(builder, rough, rough, a);
    let nearest = builder.fma(remainder, half, rough);
    if rounding == Rounding::Nearest {
        return nearest;
    }
    let remainder = residual(builder, nearest, nearest, a);
    builder.op(Op::Fma(FloatMode::rounded(rounding)), F64, &[remainder, half, nearest])
}

/// The root of a double that is not subnormal.
fn any_double_root(builder: &mut Builder, rounding: Rounding, a: Value) -> Value {
    let root = double_root(builder, rounding, a);
    // Zeros and positive infinity are their own roots.
    let [zero, infinity] = [0.0, f64::INFINITY].map(|number| like(builder, a, number));
    let (is_zero, is_infinite) = (builder.fcmp(FloatCond::Eq, a, zero), builder.fcmp(FloatCond::Eq, a, infinity));
    let is_own_root = builder.or(is_zero, is_infinite);
    builder.select(is_own_root, a, root)
}
