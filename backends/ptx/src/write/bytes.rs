//! PTX has no arithmetic on bytes, so it is done on 16 bits.

use smallvec::smallvec;
use warpc_ir::*;

pub fn widen(function: &mut Function) {
    let sign_of = |function: &Function, inst: Inst| {
        let data = &function[inst];
        let sign = match data.op {
            Op::MulHi(sign) | Op::Div(sign) | Op::Rem(sign) | Op::Min(sign) | Op::Max(sign) | Op::Shr(sign) => sign,
            Op::ICmp(cond) => cond.sign().unwrap_or(Sign::Unsigned),
            Op::Abs | Op::Add | Op::Sub | Op::Mul => Sign::Signed,
            _ => return None,
        };
        (function.ty(data.args[0]) == Type::I8).then_some(sign)
    };
    if !function.all_insts().any(|inst| sign_of(function, inst).is_some()) {
        return;
    }
    Builder::rewrite(function, |b, inst| {
        let sign = sign_of(b.function, inst)?;
        let InstData { op, args, .. } = b.function[inst].clone();
        let wide: Values =
            args.iter().map(|&arg| if b.ty(arg) == Type::I8 { b.resize(sign, Type::I16, arg) } else { arg }).collect();
        let (op, offset) = match op {
            Op::ICmp(_) => return Some(smallvec![b.op(op, Type::I1, &wide)]),
            Op::MulHi(_) => (Op::Mul, 8),
            _ => (op, 0),
        };
        let result = b.op(op, Type::I16, &wide);
        Some(smallvec![b.extract(Type::I8, result, offset)])
    });
}
