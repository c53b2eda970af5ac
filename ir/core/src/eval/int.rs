//! Integer arithmetic. The caller masks results to their width.

use crate::{IntCond, Op, Sign, Type};

pub fn compare_ints(cond: IntCond, ty: Type, a: u64, b: u64) -> bool {
    match cond {
        IntCond::Eq => a == b,
        IntCond::Ne => a != b,
        IntCond::Slt => ty.signed(a) < ty.signed(b),
        IntCond::Sle => ty.signed(a) <= ty.signed(b),
        IntCond::Sgt => ty.signed(a) > ty.signed(b),
        IntCond::Sge => ty.signed(a) >= ty.signed(b),
        IntCond::Ult => a < b,
        IntCond::Ule => a <= b,
        IntCond::Ugt => a > b,
        IntCond::Uge => a >= b,
    }
}

pub fn carry(op: Op, ty: Type, args: &[u64]) -> [u64; 2] {
    let (a, rest) = (u128::from(args[0]), u128::from(args[1]) + u128::from(args[2]));
    let wide = if op == Op::AddCarry { a + rest } else { a.wrapping_sub(rest) };
    [wide as u64 & ty.mask(), (wide >> ty.bits()) as u64 & 1]
}

pub fn evaluate(op: Op, ty: Type, args: &[u64]) -> Option<u64> {
    let a = *args.first()?;
    let b = args.get(1).copied().unwrap_or(0);
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    Some(match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHi(Sign::Signed) => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        Op::MulHi(Sign::Unsigned) => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Op::Div(_) | Op::Rem(_) if b == 0 => u64::MAX,
        Op::Div(Sign::Signed) => signed_a.wrapping_div(signed_b) as u64,
        Op::Div(Sign::Unsigned) => a / b,
        Op::Rem(Sign::Signed) => signed_a.wrapping_rem(signed_b) as u64,
        Op::Rem(Sign::Unsigned) => a % b,
        Op::Min(Sign::Signed) => signed_a.min(signed_b) as u64,
        Op::Min(Sign::Unsigned) => a.min(b),
        Op::Max(Sign::Signed) => signed_a.max(signed_b) as u64,
        Op::Max(Sign::Unsigned) => a.max(b),
        Op::Abs => signed_a.unsigned_abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.unbounded_shl(b as u32),
        Op::Shr(Sign::Signed) => signed_a.unbounded_shr(b as u32) as u64,
        Op::Shr(Sign::Unsigned) => a.unbounded_shr(b as u32),
        Op::FunnelLeft => (b << 32 | a) << (args[2] % 32) >> 32,
        Op::FunnelRight => (b << 32 | a) >> (args[2] % 32),
        Op::Popc => a.count_ones().into(),
        Op::Clz => (a.leading_zeros() - (64 - ty.bits())).into(),
        Op::Brev => a.reverse_bits() >> (64 - ty.bits()),
        Op::Permute => permute(b << 32 | a, args[2]),
        Op::ICmp(cond) => compare_ints(cond, ty, a, b).into(),
        _ => return None,
    })
}

/// Each nibble of the selector picks a byte, or with its top bit set, that byte's sign.
fn permute(bytes: u64, selector: u64) -> u64 {
    let pick = |place: u64| {
        let nibble = selector >> (4 * place);
        let byte = bytes >> (8 * (nibble & 7)) & 0xff;
        let chosen = if nibble & 8 == 0 { byte } else { (byte >> 7) * 0xff };
        chosen << (8 * place)
    };
    (0..4).map(pick).sum()
}
