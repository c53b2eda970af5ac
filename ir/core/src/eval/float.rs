//! Floating-point arithmetic as the GPU does it: IEEE 754 in four rounding modes, with flushing and saturation.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{FloatCond, FloatMode, MinMaxMode, Op, Rounding, Sign, Type};

/// Evaluates `$body` with `$format` standing for the software float of a type.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        match $ty {
            Type::F16 => with_format!(@ Half, $format, $body),
            Type::BF16 => with_format!(@ BFloat, $format, $body),
            Type::F32 => with_format!(@ Single, $format, $body),
            _ => with_format!(@ Double, $format, $body),
        }
    };
    (@ $chosen:ty, $format:ident, $body:expr) => {{
        type $format = $chosen;
        $body
    }};
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Zero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
    }
}

/// Every value of every type is exactly some `f64`.
fn widen(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
        Type::BF16 => f32::from_bits((bits as u32) << 16).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn narrow(ty: Type, rounding: Rounding, value: f64) -> u64 {
    match ty {
        Type::F64 => value.to_bits(),
        _ if value.is_nan() => canonical_nan(ty),
        Type::F32 if rounding == Rounding::Nearest => (value as f32).to_bits().into(),
        _ => with_format!(ty, F => {
            let narrowed: F = Double::from_bits(value.to_bits().into()).convert_r(round(rounding), &mut false).value;
            narrowed.to_bits() as u64
        }),
    }
}

fn canonical_nan(ty: Type) -> u64 {
    if ty == Type::F64 { 0xfff8_0000_0000_0000 } else { ty.mask() >> 1 }
}

/// Turns a subnormal `f32` or `f16` into a zero of the same sign.
pub fn flush(ty: Type, bits: u64) -> u64 {
    let exponent = match ty {
        Type::F32 => 0x7f80_0000,
        Type::F16 => 0x7c00,
        _ => return bits,
    };
    if bits & exponent == 0 { bits & ty.sign_bit() } else { bits }
}

fn flush_if(ftz: bool, ty: Type, bits: u64) -> u64 {
    if ftz { flush(ty, bits) } else { bits }
}

/// The GPU flushes a result that is subnormal when rounded to full precision, although the coarser rounding of
/// subnormal numbers may have lifted it to the least normal one. Twice the result, rounded, tells which it is.
fn flush_result(ty: Type, bits: u64, doubled: impl FnOnce() -> u64) -> u64 {
    let magnitude = |bits: u64| bits & !ty.sign_bit();
    let is_least_normal = magnitude(bits) > 1 && flush(ty, magnitude(bits) - 1) == 0 && flush(ty, magnitude(bits)) != 0;
    if is_least_normal && magnitude(doubled()) < 2 * magnitude(bits) { bits & ty.sign_bit() } else { flush(ty, bits) }
}

fn saturate(ty: Type, bits: u64) -> u64 {
    match widen(ty, bits) {
        value if value > 1.0 => narrow(ty, Rounding::Nearest, 1.0),
        value if value > 0.0 => bits,
        _ => 0,
    }
}

pub fn convert_float(from: Type, to: Type, mode: FloatMode, bits: u64) -> u64 {
    let value = widen(from, flush_if(mode.ftz && from == Type::F32, from, bits));
    let mut bits = narrow(to, mode.rounding, value);
    if mode.ftz && to == Type::F32 {
        bits = flush_result(to, bits, || narrow(to, mode.rounding, 2.0 * value));
    }
    if mode.saturate { saturate(to, bits) } else { bits }
}

pub fn evaluate(op: Op, ty: Type, result: Type, args: &[u64]) -> Option<u64> {
    if ty.is_packed() {
        let half = |shift: u32| {
            let halves = [0, 1, 2].map(|index| args.get(index).map_or(0, |bits| bits >> shift & 0xffff));
            evaluate(op, ty.element(), ty.element(), &halves[..args.len().min(3)]).map(|bits| bits << shift)
        };
        return Some(half(0)? | half(16)?);
    }
    Some(match op {
        Op::FAdd(mode) | Op::FSub(mode) | Op::FMul(mode) | Op::Fma(mode) => arithmetic(op, ty, mode, args),
        Op::FDiv(mode) | Op::FSqrt(mode) | Op::FRound(mode) => arithmetic(op, ty, mode, args),
        Op::FNeg => args[0] ^ ty.sign_bit(),
        Op::FAbs => args[0] & !ty.sign_bit(),
        Op::FMin(mode) => extreme(Ordering::Less, ty, mode, args),
        Op::FMax(mode) => extreme(Ordering::Greater, ty, mode, args),
        Op::FCmp { cond, ftz } => {
            let [a, b] = [args[0], args[1]].map(|bits| widen(ty, flush_if(ftz, ty, bits)));
            let outcome = match a.partial_cmp(&b) {
                Some(Ordering::Less) => FloatCond::LESS,
                Some(Ordering::Equal) => FloatCond::EQUAL,
                Some(Ordering::Greater) => FloatCond::GREATER,
                None => FloatCond::UNORDERED,
            };
            u64::from(cond.outcomes() & outcome != 0)
        }
        Op::FConvert(mode) => convert_float(ty, result, mode, args[0]),
        Op::IntToFloat(sign, rounding) => {
            let value: i128 = if sign == Sign::Signed { ty.signed(args[0]).into() } else { args[0].into() };
            with_format!(result, F => F::from_i128_r(value, round(rounding)).value.to_bits() as u64)
        }
        Op::FloatToInt(sign, mode) => float_to_int(ty, result, sign, mode, args[0]),
        _ => return None,
    })
}

fn arithmetic(op: Op, ty: Type, mode: FloatMode, args: &[u64]) -> u64 {
    let operands = [0, 1, 2].map(|index| args.get(index).map_or(0, |&bits| flush_if(mode.ftz, ty, bits)));
    let mut bits = match op {
        Op::FRound(_) => narrow(ty, Rounding::Nearest, to_integral(mode.rounding, widen(ty, operands[0]))),
        Op::FSqrt(_) => square_root(ty, mode.rounding, widen(ty, operands[0])),
        _ => with_format!(ty, F => {
            let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
            let round = round(mode.rounding);
            let result = match op {
                Op::FAdd(_) => a.add_r(b, round),
                Op::FSub(_) => a.sub_r(b, round),
                Op::FMul(_) => a.mul_r(b, round),
                Op::FDiv(_) => a.div_r(b, round),
                _ => a.mul_add_r(b, c, round),
            };
            result.value.to_bits() as u64
        }),
    };
    if widen(ty, bits).is_nan() {
        // Only double precision keeps the payload of a NaN operand.
        let operand = operands.into_iter().find(|&bits| ty == Type::F64 && f64::from_bits(bits).is_nan());
        bits = operand.map_or(canonical_nan(ty), |nan| nan | 1 << 51);
    }
    if mode.ftz && matches!(op, Op::FMul(_) | Op::FDiv(_) | Op::Fma(_)) {
        let twice = |bits: u64| narrow(ty, Rounding::Nearest, 2.0 * widen(ty, bits));
        let doubled = [twice(operands[0]), operands[1], twice(operands[2])];
        let unflushed = FloatMode { rounding: mode.rounding, ..FloatMode::IEEE };
        bits = flush_result(ty, bits, || arithmetic(op, ty, unflushed, &doubled));
    }
    bits = flush_if(mode.ftz, ty, bits);
    if mode.saturate { saturate(ty, bits) } else { bits }
}

fn to_integral(rounding: Rounding, value: f64) -> f64 {
    match rounding {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::Zero => value.trunc(),
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
    }
}

/// Corrects the nearest root by its square, which is exact in quadruple precision.
fn square_root(ty: Type, rounding: Rounding, value: f64) -> u64 {
    let nearest = narrow(ty, Rounding::Nearest, value.sqrt());
    if rounding == Rounding::Nearest || !value.is_finite() || value <= 0.0 {
        return nearest;
    }
    let quad = |value: f64| -> Quad { Double::from_bits(value.to_bits().into()).convert(&mut false).value };
    let root = quad(widen(ty, nearest));
    match ((root * root).value.partial_cmp(&quad(value)), rounding) {
        (Some(Ordering::Less), Rounding::Up) => nearest + 1,
        (Some(Ordering::Greater), Rounding::Down | Rounding::Zero) => nearest - 1,
        _ => nearest,
    }
}

fn extreme(wanted: Ordering, ty: Type, mode: MinMaxMode, args: &[u64]) -> u64 {
    let [a, b] = [args[0], args[1]].map(|bits| flush_if(mode.ftz, ty, bits));
    let (x, y) = (widen(ty, a), widen(ty, b));
    match (x.is_nan(), y.is_nan()) {
        (false, false) if x.total_cmp(&y) == wanted => a,
        (false, false) => b,
        (false, true) if !mode.propagate_nan => a,
        (true, false) if !mode.propagate_nan => b,
        _ => canonical_nan(ty),
    }
}

fn float_to_int(from: Type, to: Type, sign: Sign, mode: FloatMode, bits: u64) -> u64 {
    let value = widen(from, flush_if(mode.ftz && from == Type::F32, from, bits));
    if value.is_nan() {
        return if from == Type::F64 || to == Type::I64 { to.sign_bit() } else { 0 };
    }
    let (least, greatest) = match sign {
        Sign::Signed => (-i128::from(to.sign_bit()), i128::from(to.sign_bit()) - 1),
        Sign::Unsigned => (0, i128::from(to.mask())),
    };
    (to_integral(mode.rounding, value) as i128).clamp(least, greatest) as u64
}
