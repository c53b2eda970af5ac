//! The approximate functions. The hardware flushes subnormals, so the others scale their operands around it.

use warpc_ir::Intrinsic::{self, *};
use warpc_ir::{Builder, FloatCond, FloatMode, Op, Value};

use super::float::{inverse_root, magnitude_is};

const FLUSHING: FloatMode = FloatMode { ftz: true, ..FloatMode::IEEE };
/// Takes every subnormal single into the normal range.
const LIFT: f64 = (1 << LIFT_BITS) as f64;
const LIFT_BITS: u32 = 24;

fn apply_if(builder: &mut Builder, condition: Value, op: Op, value: Value, number: f64) -> Value {
    let number = builder.float(builder.ty(value), number);
    let changed = builder.binary(op, value, number);
    builder.select(condition, changed, value)
}

fn is_subnormal(builder: &mut Builder, value: Value) -> Value {
    magnitude_is(builder, FloatCond::Lt, value, f32::MIN_POSITIVE.into())
}

/// Lifts a subnormal operand of `function`, and makes up for that in the result.
fn lifted(builder: &mut Builder, function: Intrinsic, value: Value, amends: Op, number: f64) -> Value {
    let is_subnormal = is_subnormal(builder, value);
    let normal = apply_if(builder, is_subnormal, Op::FMul(FloatMode::IEEE), value, LIFT);
    let result = builder.unary(function, normal);
    apply_if(builder, is_subnormal, amends, result, number)
}

fn divide(builder: &mut Builder, mode: FloatMode, whole_range: bool, mut operands: [Value; 2]) -> Value {
    let divisor = operands[1];
    if whole_range {
        let is_huge = magnitude_is(builder, FloatCond::Gt, divisor, 2f64.powi(126));
        operands = operands.map(|value| apply_if(builder, is_huge, Op::FMul(mode), value, 0.25));
    }
    if !mode.ftz {
        let is_subnormal = is_subnormal(builder, divisor);
        operands = operands.map(|value| apply_if(builder, is_subnormal, Op::FMul(mode), value, LIFT));
    }
    let inverse = builder.unary(RcpFtz, operands[1]);
    builder.binary(Op::FMul(mode), operands[0], inverse)
}

pub fn expand(builder: &mut Builder, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
    let multiply = Op::FMul(FloatMode::IEEE);
    Some(match (intrinsic, args) {
        (Sqrt, &[a]) => lifted(builder, SqrtFtz, a, multiply, LIFT.sqrt().recip()),
        (Rsqrt, &[a]) => lifted(builder, RsqrtFtz, a, multiply, LIFT.sqrt()),
        (Log2, &[a]) => lifted(builder, Log2Ftz, a, Op::FAdd(FloatMode::IEEE), -f64::from(LIFT_BITS)),
        (Exp2, &[a]) => {
            let least = builder.float(builder.ty(a), -126.0);
            let underflows = builder.fcmp(FloatCond::Lt, a, least);
            let halved = apply_if(builder, underflows, multiply, a, 0.5);
            let power = builder.unary(Exp2Ftz, halved);
            let square = builder.fmul(power, power);
            builder.select(underflows, square, power)
        }
        (Rcp, &[a]) => {
            let one = builder.float(builder.ty(a), 1.0);
            divide(builder, FloatMode::IEEE, true, [one, a])
        }
        (DivApprox, &[a, b]) => divide(builder, FloatMode::IEEE, false, [a, b]),
        (DivApproxFtz, &[a, b]) => divide(builder, FLUSHING, false, [a, b]),
        (DivFull, &[a, b]) => divide(builder, FloatMode::IEEE, true, [a, b]),
        (DivFullFtz, &[a, b]) => divide(builder, FLUSHING, true, [a, b]),
        (RsqrtF64, &[a]) => {
            let is_tiny = magnitude_is(builder, FloatCond::Lt, a, 2f64.powi(-900));
            let normal = apply_if(builder, is_tiny, multiply, a, 2f64.powi(128));
            let (rough, refined) = (builder.unary(RsqrtHigh, normal), inverse_root(builder, normal));
            // Refining a zero or an infinity makes a NaN.
            let is_special = builder.fcmp(FloatCond::Nan, refined, refined);
            let result = builder.select(is_special, rough, refined);
            apply_if(builder, is_tiny, multiply, result, 2f64.powi(64))
        }
        _ => return None,
    })
}
