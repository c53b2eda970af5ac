//! The meaning of scalar operations, written once for constant folding and the simulators.
//!
//! A value is its bit pattern, zero-extended to 64 bits.

mod float;
mod int;
mod reference;

pub use float::{convert_float, flush};
pub use int::compare_ints;
pub use reference::{Evaluator, Stop};

use crate::{AtomicOp, FloatMode, Function, Meaning, Op, Sign, Space, Type, Value};

/// The results of `op`, or `None` if they depend on more than the operands. Only carries fill the second place.
///
/// `operand` is the type of the first operand, and `result` that of the first result.
pub fn evaluate(op: Op, operand: Type, result: Type, args: &[u64]) -> Option<[u64; 2]> {
    let bits = match op {
        Op::AddCarry | Op::SubBorrow => return Some(int::carry(op, result, args)),
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Op::Bitcast | Op::Trunc | Op::Extend(Sign::Unsigned) => args[0],
        Op::Extend(Sign::Signed) => operand.signed(args[0]) as u64,
        Op::Pack => args[0] | args[1] << operand.bits(),
        Op::Intrinsic(intrinsic) => match intrinsic.info().meaning {
            Meaning::Exact(function) | Meaning::Approximate(function) => function(args),
            Meaning::Mma(_) | Meaning::Machine => return None,
        },
        _ => int::evaluate(op, operand, args).or_else(|| float::evaluate(op, operand, result, args))?,
    };
    Some([bits & result.mask(), 0])
}

/// The results of `op` if its operands are constants and hardware would give exactly these bits.
#[inline]
pub fn fold(function: &Function, op: Op, result: Type, args: &[Value]) -> Option<[u64; 2]> {
    let mut bits = [0; 3];
    if args.is_empty() || args.len() > bits.len() {
        return None;
    }
    for (place, &arg) in bits.iter_mut().zip(args) {
        *place = function.as_const(arg)?;
    }
    if matches!(op, Op::Intrinsic(intrinsic) if !matches!(intrinsic.info().meaning, Meaning::Exact(_))) {
        return None;
    }
    evaluate(op, function.ty(args[0]), result, &bits[..args.len()])
}

/// What an atomic operation leaves in memory that held `old`. `args` are its operands after the address, and `space`
/// is where the address really points.
pub fn atomic(op: AtomicOp, ty: Type, space: Space, old: u64, args: &[u64]) -> u64 {
    let value = args[0];
    let scalar = match op {
        AtomicOp::Add if ty.is_float() => {
            Op::FAdd(FloatMode { ftz: ty == Type::F32 && space == Space::Global, ..FloatMode::IEEE })
        }
        AtomicOp::Add => Op::Add,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::SMin => Op::Min(Sign::Signed),
        AtomicOp::SMax => Op::Max(Sign::Signed),
        AtomicOp::UMin => Op::Min(Sign::Unsigned),
        AtomicOp::UMax => Op::Max(Sign::Unsigned),
        AtomicOp::Inc => return if old >= value { 0 } else { old + 1 },
        AtomicOp::Dec => return if old == 0 || old > value { value } else { old - 1 },
        AtomicOp::Exchange => return value,
        AtomicOp::CompareExchange => return if old == value { args[1] } else { old },
    };
    evaluate(scalar, ty, ty, &[old, value]).map_or(old, |[new, _]| new)
}
