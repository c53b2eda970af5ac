//! The operations of [`FastOp`], written as loops over the lanes for the compiler to vectorise.
//!
//! They compute in every lane, active or not, so none may panic on any operand.

use half::f16;
use warpc_ir::FloatCond;

use super::registers::{Lane, View, each_lane};
use crate::code::{Fast, FastOp};

#[inline(always)]
fn unary<A: Lane, R: Lane>(view: &mut View, step: &Fast, compute: impl Fn(A) -> R) {
    let a = A::row(view, step.args[0]);
    R::write(view, step.result, each_lane(|lane| compute(a[lane])));
}

#[inline(always)]
fn binary<A: Lane, B: Lane, R: Lane>(view: &mut View, step: &Fast, compute: impl Fn(A, B) -> R) {
    let (a, b) = (A::row(view, step.args[0]), B::row(view, step.args[1]));
    R::write(view, step.result, each_lane(|lane| compute(a[lane], b[lane])));
}

#[inline(always)]
fn ternary<A: Lane, B: Lane>(view: &mut View, step: &Fast, compute: impl Fn(A, B, B) -> B) {
    let (a, b, c) = (A::row(view, step.args[0]), B::row(view, step.args[1]), B::row(view, step.args[2]));
    B::write(view, step.result, each_lane(|lane| compute(a[lane], b[lane], c[lane])));
}

const SIGN: u32 = 1 << 31;

#[inline(always)]
fn flush(bits: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 { bits & SIGN } else { bits }
}

/// A GPU makes just one single-precision NaN.
#[inline(always)]
fn single(value: f32) -> u32 {
    if value.is_nan() { !SIGN } else { value.to_bits() }
}

/// Applies `compute` to the first `N` operands, as floats.
#[inline(always)]
fn floats<const N: usize>(view: &mut View, step: &Fast, makes_float: bool, compute: impl Fn(f32, f32, f32) -> u32) {
    let operand = |position: usize| u32::row(view, step.args[position.min(N - 1)]);
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let results = if step.flushes {
        let read = |bits: u32| f32::from_bits(flush(bits));
        let results = each_lane(|lane| compute(read(a[lane]), read(b[lane]), read(c[lane])));
        if makes_float { each_lane(|lane| flush(results[lane])) } else { results }
    } else {
        each_lane(|lane| compute(f32::from_bits(a[lane]), f32::from_bits(b[lane]), f32::from_bits(c[lane])))
    };
    u32::write(view, step.result, results);
}

/// For a result that doubles with the first and third operand. A GPU flushes it if it is subnormal when rounded to full
/// precision, as the doubled result is.
#[inline(always)]
fn products<const N: usize>(view: &mut View, step: &Fast, compute: impl Fn(f32, f32, f32) -> f32) {
    if !step.flushes {
        return floats::<N>(view, step, true, |a, b, c| single(compute(a, b, c)));
    }
    floats::<N>(view, step, true, |a, b, c| {
        let is_tiny = compute(2.0 * a, b, 2.0 * c).abs() < 2.0 * f32::MIN_POSITIVE;
        single(compute(a, b, c)) & if is_tiny { SIGN } else { u32::MAX }
    });
}

#[inline(always)]
fn doubles(view: &mut View, step: &Fast, compute: impl Fn(f64, f64) -> f64) {
    binary(view, step, |a: u64, b: u64| compute(f64::from_bits(a), f64::from_bits(b)).to_bits());
}

#[inline(always)]
fn compare<T: PartialOrd>(a: T, b: T, outcomes: u32) -> u32 {
    let when = |holds: bool, outcome: u8| if holds { u32::from(outcome) } else { 0 };
    let ordered = when(a < b, FloatCond::LESS) | when(a == b, FloatCond::EQUAL) | when(a > b, FloatCond::GREATER);
    u32::from((ordered | when(ordered == 0, FloatCond::UNORDERED)) & outcomes != 0)
}

/// The lesser, or the greater; a NaN gives way to the other operand, and -0 is less than +0.
#[inline(always)]
fn extreme(a: f32, b: f32, wants_lesser: bool) -> u32 {
    let rank = |value: f32| value.to_bits() as i32 ^ (value.to_bits() as i32 >> 31 & i32::MAX);
    let takes_first = b.is_nan() | (!a.is_nan() & ((rank(a) < rank(b)) == wants_lesser));
    single(if takes_first { a } else { b })
}

/// Runs the leading steps that have a fast form, and returns how many there were.
#[inline(always)]
pub fn run(view: &mut View, steps: &[Fast]) -> usize {
    use FastOp::*;
    for (count, step) in steps.iter().enumerate() {
        let immediate = step.immediate;
        let flip = u64::from(immediate) << 32;
        match step.op {
            None => return count,
            Copy => unary(view, step, |a: u32| a),
            Add => binary(view, step, u32::wrapping_add),
            Sub => binary(view, step, u32::wrapping_sub),
            Mul => binary(view, step, u32::wrapping_mul),
            MulHighSigned => {
                binary(view, step, |a: u32, b: u32| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32)
            }
            MulHighUnsigned => binary(view, step, |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
            DivSigned => {
                binary(view, step, |a: u32, b: u32| if b == 0 { !0 } else { (a as i32).wrapping_div(b as i32) as u32 })
            }
            RemSigned => {
                binary(view, step, |a: u32, b: u32| if b == 0 { !0 } else { (a as i32).wrapping_rem(b as i32) as u32 })
            }
            DivUnsigned => binary(view, step, |a: u32, b: u32| a.checked_div(b).unwrap_or(!0)),
            RemUnsigned => binary(view, step, |a: u32, b: u32| a.checked_rem(b).unwrap_or(!0)),
            MinSigned => binary(view, step, |a: u32, b: u32| (a as i32).min(b as i32) as u32),
            MaxSigned => binary(view, step, |a: u32, b: u32| (a as i32).max(b as i32) as u32),
            MinUnsigned => binary(view, step, u32::min),
            MaxUnsigned => binary(view, step, u32::max),
            Abs => unary(view, step, |a: u32| (a as i32).unsigned_abs()),
            And => binary(view, step, |a: u32, b: u32| a & b),
            Or => binary(view, step, |a: u32, b: u32| a | b),
            Xor => binary(view, step, |a: u32, b: u32| a ^ b),
            ShiftLeft => binary(view, step, u32::unbounded_shl),
            ShiftRightUnsigned => binary(view, step, u32::unbounded_shr),
            ShiftRightSigned => binary(view, step, |a: u32, by: u32| (a as i32 >> by.min(31)) as u32),
            FunnelLeft => ternary(view, step, |low: u32, high: u32, by| high << (by % 32) | low >> 1 >> (!by % 32)),
            FunnelRight => ternary(view, step, |low: u32, high: u32, by| low >> (by % 32) | high << 1 << (!by % 32)),
            Select => ternary(view, step, |condition: u32, a: u32, b| if condition != 0 { a } else { b }),
            Equal => binary(view, step, |a: u32, b: u32| u32::from(a == b)),
            NotEqual => binary(view, step, |a: u32, b: u32| u32::from(a != b)),
            Less => binary(view, step, |a: u32, b: u32| u32::from(a ^ immediate < b ^ immediate)),
            LessOrEqual => binary(view, step, |a: u32, b: u32| u32::from(a ^ immediate <= b ^ immediate)),
            Truncate => unary(view, step, |a: u32| a & immediate),
            SignExtend => unary(view, step, |a: u32| (a.wrapping_shl(immediate) as i32).wrapping_shr(immediate) as u32),

            Copy64 => unary(view, step, |a: u64| a),
            Add64 => binary(view, step, u64::wrapping_add),
            Sub64 => binary(view, step, u64::wrapping_sub),
            Mul64 => binary(view, step, u64::wrapping_mul),
            And64 => binary(view, step, |a: u64, b: u64| a & b),
            Or64 => binary(view, step, |a: u64, b: u64| a | b),
            Xor64 => binary(view, step, |a: u64, b: u64| a ^ b),
            ShiftLeft64 => binary(view, step, u64::unbounded_shl),
            ShiftRightUnsigned64 => binary(view, step, u64::unbounded_shr),
            ShiftRightSigned64 => binary(view, step, |a: u64, by: u32| (a as i64 >> by.min(63)) as u64),
            Select64 => ternary(view, step, |condition: u32, a: u64, b| if condition != 0 { a } else { b }),
            Equal64 => binary(view, step, |a: u64, b: u64| u32::from(a == b)),
            NotEqual64 => binary(view, step, |a: u64, b: u64| u32::from(a != b)),
            Less64 => binary(view, step, |a: u64, b: u64| u32::from(a ^ flip < b ^ flip)),
            LessOrEqual64 => binary(view, step, |a: u64, b: u64| u32::from(a ^ flip <= b ^ flip)),
            Truncate64 => unary(view, step, |a: u64| a as u32 & immediate),
            SignExtend64 => {
                unary(view, step, |a: u32| (a.wrapping_shl(immediate) as i32).wrapping_shr(immediate) as u64)
            }
            ZeroExtend64 => unary(view, step, |a: u32| u64::from(a) | flip),
            Pack64 => binary(view, step, |low: u32, high: u32| u64::from(high) << 32 | u64::from(low)),

            FloatAdd => floats::<2>(view, step, true, |a, b, _| single(a + b)),
            FloatSub => floats::<2>(view, step, true, |a, b, _| single(a - b)),
            FloatMul => products::<2>(view, step, |a, b, _| a * b),
            FloatDiv => products::<2>(view, step, |a, b, _| a / b),
            FloatFma => products::<3>(view, step, |a, b, c| a.mul_add(b, c)),
            FloatSqrt => floats::<1>(view, step, true, |a, _, _| single(a.sqrt())),
            FloatMin => floats::<2>(view, step, false, |a, b, _| extreme(a, b, true)),
            FloatMax => floats::<2>(view, step, false, |a, b, _| extreme(a, b, false)),
            FloatNeg => unary(view, step, |a: u32| a ^ SIGN),
            FloatAbs => unary(view, step, |a: u32| a & !SIGN),
            FloatCompare => floats::<2>(view, step, false, |a, b, _| compare(a, b, immediate)),
            FloatRoundEven => floats::<1>(view, step, false, |a, _, _| single(a.round_ties_even())),
            FloatFloor => floats::<1>(view, step, false, |a, _, _| single(a.floor())),
            FloatFromSigned => unary(view, step, |a: u32| (a as i32 as f32).to_bits()),
            FloatFromUnsigned => unary(view, step, |a: u32| (a as f32).to_bits()),
            FloatToSigned => unary(view, step, |a: u32| f32::from_bits(a) as i32 as u32),
            FloatToUnsigned => unary(view, step, |a: u32| f32::from_bits(a) as u32),
            FloatFromHalf => unary(view, step, |a: u32| single(f16::from_bits(a as u16).to_f32())),
            FloatToHalf => unary(view, step, |a: u32| match f32::from_bits(a) {
                value if value.is_nan() => 0x7fff,
                value => u32::from(f16::from_f32(value).to_bits()),
            }),
            FloatFromDouble => unary(view, step, |a: u64| single(f64::from_bits(a) as f32)),
            FloatToDouble => unary(view, step, |a: u32| f64::from(f32::from_bits(a)).to_bits()),

            DoubleAdd => doubles(view, step, |a, b| a + b),
            DoubleSub => doubles(view, step, |a, b| a - b),
            DoubleMul => doubles(view, step, |a, b| a * b),
            DoubleDiv => doubles(view, step, |a, b| a / b),
            DoubleFma => ternary(view, step, |a: u64, b: u64, c| {
                f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c)).to_bits()
            }),
            DoubleSqrt => unary(view, step, |a: u64| f64::from_bits(a).sqrt().to_bits()),
            DoubleCompare => {
                binary(view, step, |a: u64, b: u64| compare(f64::from_bits(a), f64::from_bits(b), immediate))
            }
            DoubleFromSigned => unary(view, step, |a: u32| f64::from(a as i32).to_bits()),
        }
    }
    steps.len()
}

#[cfg(test)]
mod tests {
    use warpc_ir::{Op, Type, eval};

    use super::*;
    use crate::code::Operand;
    use crate::random::Random;
    use crate::run::registers::{Bank, Frame, Mask};

    fn awkward(ty: Type, random: &mut Random) -> u64 {
        let exponent = match ty {
            Type::F16 => 0x7c00,
            Type::F32 => 0x7f80_0000,
            Type::F64 => 0x7ff << 52,
            _ => ty.mask(),
        };
        let bits = random.below(u64::MAX);
        let magnitude = [0, 1, exponent, exponent - 1, exponent | 1, bits & !exponent, bits % 70, bits, bits];
        (magnitude[random.index(magnitude.len())] ^ (ty.sign_bit() * random.below(2))) & ty.mask()
    }

    /// Every signature that the verifier accepts for the operations that may have a fast form.
    fn signatures() -> Vec<(String, Vec<Type>, Type)> {
        use Type::*;
        let mut all = Vec::new();
        let mut add = |names: &str, args: &[Type], result| {
            all.extend(names.split_whitespace().map(|name| (name.to_owned(), args.to_vec(), result)));
        };
        for ty in [I8, I16, I32, I64] {
            add(
                "add sub mul mulhi.s mulhi.u div.s div.u rem.s rem.u min.s min.u max.s max.u and or xor",
                &[ty, ty],
                ty,
            );
            add("shl shr.s shr.u", &[ty, I32], ty);
            add("abs", &[ty], ty);
            add("select", &[I1, ty, ty], ty);
            add(
                "icmp.eq icmp.ne icmp.slt icmp.sle icmp.sgt icmp.sge icmp.ult icmp.ule icmp.ugt icmp.uge",
                &[ty, ty],
                I1,
            );
            for narrow in [I1, I8, I16, I32].into_iter().filter(|narrow| narrow.bits() < ty.bits()) {
                add("sext zext", &[narrow], ty);
                add("trunc", &[ty], narrow);
            }
        }
        add("funnel.l funnel.r", &[I32; 3], I32);
        add("pack", &[I32; 2], I64);
        for ty in [F32, F64] {
            add("fadd fsub fmul fdiv fmin fmax fadd.ftz fmul.ftz fdiv.ftz fmin.ftz fmax.ftz", &[ty, ty], ty);
            add("fma fma.ftz", &[ty; 3], ty);
            add("fsqrt fsqrt.ftz fneg fabs fround fround.rm fround.rm.ftz", &[ty], ty);
            add("fcmp.lt fcmp.eq fcmp.ge fcmp.neu fcmp.nan fcmp.num fcmp.gt.ftz", &[ty, ty], I1);
            add("itof.s itof.u", &[I32], ty);
            add("ftoi.s.rz ftoi.u.rz", &[ty], I32);
        }
        [(F16, F32), (F32, F16), (F32, F64), (F64, F32)].into_iter().for_each(|(from, to)| add("fcvt", &[from], to));
        all
    }

    #[test]
    fn fast_forms_mean_what_the_ir_says() {
        let mut random = Random::new(1);
        let mut compared = 0;
        for (name, types, ty) in signatures() {
            let op: Op = name.parse().unwrap();
            let args: Vec<Operand> = (0..).zip(&types).map(|(index, &ty)| Operand { index, ty }).collect();
            let result = Operand { index: 3, ty };
            let Some(step) = Fast::select(op, &args, &[result]) else { continue };
            compared += 1;
            let (mut bank, pool, mask) = (Bank::default(), Bank::default(), Mask::new(!0, !0));
            bank.grow(4, 4);
            let mut view = bank.view(Frame::default(), &pool, &mask);
            for _ in 0..40 {
                args.iter().for_each(|&arg| view.put(arg, &std::array::from_fn(|_| awkward(arg.ty, &mut random))));
                run(&mut view, &[step]);
                for (lane, got) in view.get(result).into_iter().enumerate() {
                    let bits: Vec<u64> = args.iter().map(|&arg| view.get(arg)[lane]).collect();
                    let [want, _] = eval::evaluate(op, types[0], ty, &bits).unwrap();
                    let both_nan = ty == Type::F64 && f64::from_bits(got).is_nan() && f64::from_bits(want).is_nan();
                    assert!(got == want || both_nan, "{name} {types:?} of {bits:x?} gave {got:x}, not {want:x}");
                }
            }
        }
        assert!(compared > 150);
    }
}
