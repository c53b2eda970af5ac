//! Expands the operations that the hardware lacks into ones that it has.
//!
//! The expansions are IR, so that the optimiser can hoist their invariant parts and the evaluator can test them.

mod approximate;
mod atomics;
mod float;
mod integer;

use smallvec::smallvec;
use warpc_ir::{Builder, FloatMode, Function, Inst, Op, Sign, Type, Values};

pub fn legalize(function: &mut Function) {
    Builder::rewrite(function, expand);
}

fn expand(builder: &mut Builder, inst: Inst) -> Option<Values> {
    let data = &builder.function[inst];
    let (op, ty) = (data.op, builder.ty(*data.results.first()?));
    let args = Values::from_slice(&data.args);
    let value = match (op, &args[..]) {
        (Op::Div(sign), &[a, b]) => integer::divide(builder, sign, a, b).0,
        (Op::Rem(sign), &[a, b]) => integer::divide(builder, sign, a, b).1,
        (Op::MulHi(sign), &[a, b]) if ty.bits() < 32 || (ty, sign) == (Type::I64, Sign::Signed) => {
            integer::multiply_high(builder, sign, a, b)
        }
        (Op::Popc | Op::Clz | Op::Brev, &[a]) if builder.ty(a) == Type::I64 => integer::wide_bits(builder, op, a),
        (Op::FDiv(mode), &[a, b]) => float::divide(builder, mode, a, b),
        (Op::FSqrt(mode), &[a]) => float::square_root(builder, mode, a),
        (Op::FConvert(mode @ FloatMode { saturate: true, .. }), &[a]) if matches!(ty, Type::F64 | Type::BF16) => {
            let converted = builder.op(Op::FConvert(FloatMode { saturate: false, ..mode }), ty, &[a]);
            float::saturate(builder, converted)
        }
        (Op::FConvert(mode), &[a]) if mode.ftz && (builder.ty(a), ty) == (Type::F64, Type::F32) => {
            float::narrow(builder, mode, a)
        }
        (Op::Atomic(op, access), _) => atomics::expand(builder, op, access, &args)?,
        (Op::Intrinsic(intrinsic), _) => approximate::expand(builder, intrinsic, &args)?,
        _ => return None,
    };
    Some(smallvec![value])
}
