//! Makes integer division cheaper, since the GPU has no instruction for it.
//!
//! A constant divisor becomes a multiplication, after Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication" (1994). A remainder reuses its quotient. A 64-bit division first asks whether 32 bits will do.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use warpc_ir::analysis::{Cfg, KnownBits};
use warpc_ir::*;

use crate::{Context, Goal};

pub fn run(function: &mut Function, context: Context) -> bool {
    let divisions =
        || function.all_insts().map(|inst| &function[inst]).filter(|inst| matches!(inst.op, Op::Div(_) | Op::Rem(_)));
    let present: FxHashSet<(Op, Value, Value)> =
        divisions().map(|inst| (inst.op, inst.args[0], inst.args[1])).collect();
    if present.is_empty() {
        return false;
    }
    let known = KnownBits::new(context.module, function, &Cfg::new(function));
    let (bounds, homes) = (operand_bounds(function, &known), function.def_blocks());
    // Quotients made in each original block: value numbering could not merge two that branch.
    let mut quotients = FxHashMap::default();
    Builder::rewrite(function, |b, inst| {
        let InstData { op: op @ (Op::Div(sign) | Op::Rem(sign)), ref args, ref results, .. } = b.function[inst] else {
            return None;
        };
        let (x, y, home) = (args[0], args[1], homes[results[0]]);
        let (greatest, is_paired) =
            bounds.get(&inst).map(|&(greatest, x, y)| (greatest, present.contains(&(Op::Div(sign), x, y))))?;
        let divisor = b.function.as_const(y).filter(|&divisor| divisor > 1);
        let bypass = b.ty(x) == Type::I64 && context.options.goal == Goal::Ptx;
        if divisor.is_none() && !is_paired {
            return bypass.then(|| smallvec![narrow_if_possible(b, op, x, y)]);
        }
        let quotient = *quotients.entry((home, sign, x, y)).or_insert_with(|| match (divisor, sign) {
            (Some(divisor), Sign::Unsigned) => unsigned_quotient(b, x, greatest, divisor),
            (Some(divisor), Sign::Signed) => signed_quotient(b, x, b.ty(x).signed(divisor)),
            (None, _) if bypass => narrow_if_possible(b, Op::Div(sign), x, y),
            (None, _) => b.binary(Op::Div(sign), x, y),
        });
        if op == Op::Div(sign) {
            return Some(smallvec![quotient]);
        }
        let product = b.mul(quotient, y);
        Some(smallvec![b.sub(x, product)])
    });
    true
}

/// The greatest dividend of each division, with its operands as they are before any is replaced.
fn operand_bounds(function: &Function, known: &KnownBits) -> FxHashMap<Inst, (u64, Value, Value)> {
    let divisions = function.all_insts().filter(|&inst| matches!(function[inst].op, Op::Div(_) | Op::Rem(_)));
    let describe = |inst: Inst| {
        let args = &function[inst].args;
        (inst, (known.max(function, args[0]), args[0], args[1]))
    };
    divisions.map(describe).collect()
}

fn narrow_if_possible(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    let both = b.or(x, y);
    let high = b.extract(Type::I32, both, 32);
    let fits = b.icmp_imm(IntCond::Eq, high, 0);
    let narrow = |b: &mut Builder| {
        let [x, y] = [x, y].map(|value| b.extract(Type::I32, value, 0));
        let result =
            b.binary(if matches!(op, Op::Div(_)) { Op::Div(Sign::Unsigned) } else { Op::Rem(Sign::Unsigned) }, x, y);
        smallvec![b.resize(Sign::Unsigned, Type::I64, result)]
    };
    b.if_else(fits, narrow, |b| smallvec![b.binary(op, x, y)])[0]
}

/// The least shift, and its multiplier, with which `x * multiplier >> (bits + shift)` is `x / divisor` for every `x`
/// up to `greatest`, if the multiplier fits in `bits`.
fn multiplier(bits: u32, divisor: u64, greatest: u64) -> Option<(u64, u32)> {
    (0..bits).find_map(|shift| {
        let power = 1u128 << (bits + shift);
        let multiplier = power / u128::from(divisor) + 1;
        let error = u128::from(divisor) - power % u128::from(divisor);
        (multiplier >> bits == 0 && error * u128::from(greatest) < power).then_some((multiplier as u64, shift))
    })
}

fn unsigned_quotient(b: &mut Builder, x: Value, greatest: u64, divisor: u64) -> Value {
    let (bits, shr) = (b.ty(x).bits(), Op::Shr(Sign::Unsigned));
    if let Some((multiplier, shift)) = multiplier(bits, divisor, greatest) {
        let high = b.binary_imm(Op::MulHi(Sign::Unsigned), x, multiplier as i64);
        return b.binary_imm(shr, high, shift.into());
    }
    // The multiplier needs one more bit, which stands for adding `x`; halving first keeps that from overflowing.
    let log = 64 - (divisor - 1).leading_zeros();
    let multiplier = (((1u128 << log) - u128::from(divisor)) << bits) / u128::from(divisor) + 1;
    let high = b.binary_imm(Op::MulHi(Sign::Unsigned), x, multiplier as i64);
    let rest = b.sub(x, high);
    let half = b.binary_imm(shr, rest, 1);
    let sum = b.add(half, high);
    b.binary_imm(shr, sum, i64::from(log) - 1)
}

fn signed_quotient(b: &mut Builder, x: Value, divisor: i64) -> Value {
    let (ty, magnitude, sar) = (b.ty(x), divisor.unsigned_abs(), Op::Shr(Sign::Signed));
    // What holds strictly for the greatest dividend holds weakly for the least, and a negative one needs no more.
    let quotient = match multiplier(ty.bits(), magnitude, ty.sign_bit() - 1) {
        _ if magnitude.is_power_of_two() => {
            let shift = magnitude.trailing_zeros();
            let sign = if shift == 1 { x } else { b.binary_imm(sar, x, i64::from(ty.bits()) - 1) };
            let bias = b.binary_imm(Op::Shr(Sign::Unsigned), sign, (ty.bits() - shift).into());
            let biased = b.add(x, bias);
            b.binary_imm(sar, biased, shift.into())
        }
        Some((multiplier, shift)) => {
            let mut high = b.binary_imm(Op::MulHi(Sign::Signed), x, multiplier as i64);
            if multiplier & ty.sign_bit() != 0 {
                high = b.add(high, x);
            }
            let floor = b.binary_imm(sar, high, shift.into());
            let is_negative = b.binary_imm(Op::Shr(Sign::Unsigned), x, i64::from(ty.bits()) - 1);
            b.add(floor, is_negative)
        }
        None => return b.binary_imm(Op::Div(Sign::Signed), x, divisor),
    };
    if divisor < 0 { b.neg(quotient) } else { quotient }
}
