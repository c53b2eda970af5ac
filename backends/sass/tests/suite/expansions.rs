//! Each expansion must compute what the IR says that its operation means.

use warpc_ir::eval::{Evaluator, evaluate};
use warpc_ir::{Builder, FloatMode, Function, Intrinsic, Module, Op, Param, Rounding, Sign, Type};

/// A module whose only function applies `op` to its parameters, with `op` expanded.
fn expanded(op: Op, ty: Type, arity: usize, result: Type) -> Module {
    let mut function = Function::new("f", vec![Param::scalar(ty); arity], vec![result]);
    let mut builder = Builder::begin(&mut function);
    let args: Vec<_> = (0..arity).map(|index| builder.param(index)).collect();
    let value = builder.op(op, result, &args);
    builder.ret(&[value]);
    builder.finish();
    let mut module = Module::default();
    module.functions.push(function);
    warpc_sass::legalize(&mut module);
    warpc_ir::verify(&module).unwrap();
    module
}

fn as_float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Edge cases, then random values of every size.
fn samples(ty: Type) -> Vec<u64> {
    let fraction_bits = match ty {
        Type::F32 => 23,
        Type::F64 => 52,
        _ => ty.bits() / 2,
    };
    let top = ty.mask() >> 1 >> fraction_bits;
    let all = (1 << fraction_bits) - 1;
    let mut values = Vec::new();
    for exponent in [0, 1, top / 5, top / 2, top / 2 + 1, top - 1, top] {
        values.extend([0, 1, 3, all / 2 + 1, all].map(|fraction| exponent << fraction_bits | fraction));
    }
    if ty == Type::F64 {
        // Just below the least normal single, with both signs.
        let steps = [0, 1, 1 << 28, (1 << 28) + 1, (1 << 29) - 1, 1 << 29];
        values.extend(steps.into_iter().flat_map(|step| [0x381 << 52, 0xb81 << 52].map(|bits: u64| bits - step)));
    }
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    for shift in (0..ty.bits()).step_by(3) {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1).rotate_left(29);
        values.extend([state, (state & ty.mask()) >> shift]);
    }
    let negatives: Vec<u64> = values.iter().step_by(3).map(|bits| bits ^ ty.sign_bit()).collect();
    values.into_iter().chain(negatives).map(|bits| bits & ty.mask()).collect()
}

/// Runs the expansion over all samples, or all pairs of them, and gives `agree` its result and the wanted one.
fn compare(op: Op, ty: Type, arity: usize, result: Type, agree: impl Fn(&[u64], u64, u64) -> bool) {
    let module = expanded(op, ty, arity, result);
    let (id, function) = module.functions.iter().next().unwrap();
    assert!(function.inst_count() > 1, "{op} was not expanded");
    let (values, mut evaluator) = (samples(ty), Evaluator::new(&module));
    for &a in &values {
        for &b in &values[..if arity == 2 { values.len() } else { 1 }] {
            let args = &[a, b][..arity];
            evaluator.steps = 1000;
            let (got, wanted) = (evaluator.call(id, args).unwrap()[0], evaluate(op, ty, result, args).unwrap()[0]);
            assert!(agree(args, got, wanted), "{op} of {args:x?} as {ty:?} gives {got:x}, not {wanted:x}");
        }
    }
}

#[test]
fn integer_division_is_exact() {
    for ty in [Type::I8, Type::I16, Type::I32, Type::I64] {
        for op in [Sign::Signed, Sign::Unsigned].into_iter().flat_map(|sign| [Op::Div(sign), Op::Rem(sign)]) {
            compare(op, ty, 2, ty, |args, got, wanted| args[1] == 0 || got == wanted);
        }
    }
}

#[test]
fn wide_and_narrow_integer_operations_are_exact() {
    let equal = |_: &[u64], got, wanted| got == wanted;
    compare(Op::MulHi(Sign::Signed), Type::I64, 2, Type::I64, equal);
    compare(Op::MulHi(Sign::Signed), Type::I16, 2, Type::I16, equal);
    compare(Op::MulHi(Sign::Unsigned), Type::I8, 2, Type::I8, equal);
    compare(Op::Popc, Type::I64, 1, Type::I32, equal);
    compare(Op::Clz, Type::I64, 1, Type::I32, equal);
    compare(Op::Brev, Type::I64, 1, Type::I64, equal);
}

#[test]
fn float_division_and_square_root_round_correctly() {
    for rounding in [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up] {
        for (ty, ftz) in [(Type::F32, false), (Type::F32, true), (Type::F64, false)] {
            let mode = FloatMode { ftz, ..FloatMode::rounded(rounding) };
            let agree =
                |_: &[u64], got, wanted| got == wanted || (as_float(ty, got).is_nan() && as_float(ty, wanted).is_nan());
            compare(Op::FDiv(mode), ty, 2, ty, agree);
            compare(Op::FSqrt(mode), ty, 1, ty, agree);
        }
        let narrowing = Op::FConvert(FloatMode { ftz: true, ..FloatMode::rounded(rounding) });
        compare(narrowing, Type::F64, 1, Type::F32, |_, got, wanted| got == wanted);
    }
}

#[test]
fn approximate_functions_handle_subnormals() {
    use Intrinsic::{DivFull, Exp2, Log2, Rcp, Rsqrt, RsqrtF64, Sqrt};
    for intrinsic in [Rcp, Sqrt, Rsqrt, Exp2, Log2, DivFull, RsqrtF64] {
        let (ty, arity) = (intrinsic.info().results[0], intrinsic.info().params.len());
        compare(intrinsic.into(), ty, arity, ty, |_, got, wanted| {
            got.abs_diff(wanted) <= 2 || (as_float(ty, got).is_nan() && as_float(ty, wanted).is_nan())
        });
    }
}
