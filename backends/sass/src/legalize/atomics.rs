//! The atomics that the hardware lacks, as loops around a compare-and-swap.

use smallvec::smallvec;
use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::I32;
use warpc_ir::{Access, AtomicOp, Builder, Edge, IntCond, Op, Ordering, Space, Type, Value};

pub fn expand(builder: &mut Builder, op: AtomicOp, access: Access, args: &[Value]) -> Option<Value> {
    let (address, operands) = (args[0], &args[1..]);
    let ty = builder.ty(operands[0]);
    if ty.bits() == 16 {
        return Some(within_word(builder, op, access, address, operands));
    }
    let shared_has_it = ty == I32 || matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
    match access.space {
        _ if shared_has_it => None,
        Space::Shared => Some(retry(builder, access, address, ty, |builder, old| update(builder, op, old, operands))),
        Space::Generic => {
            let is_shared = builder.op(Op::InSpace(Space::Shared), Type::I1, &[address]);
            let in_space = |builder: &mut Builder, space: Space| {
                let access = Access { space, ..access };
                let args = [builder.op(Op::FromGeneric(space), space.address_type(), &[address]), operands[0]];
                let old = expand(builder, op, access, &args);
                smallvec![old.unwrap_or_else(|| builder.op(Op::Atomic(op, access), ty, &args))]
            };
            let (shared, global) = (Space::Shared, Space::Global);
            Some(
                builder.if_else(is_shared, |builder| in_space(builder, shared), |builder| in_space(builder, global))[0],
            )
        }
        _ => None,
    }
}

/// What an atomic leaves in memory that held `old`.
fn update(builder: &mut Builder, op: AtomicOp, old: Value, operands: &[Value]) -> Value {
    let arithmetic = match op {
        AtomicOp::Add if builder.ty(old).is_float() => return builder.fadd(old, operands[0]),
        AtomicOp::CompareExchange => {
            let is_expected = builder.icmp(IntCond::Eq, old, operands[0]);
            return builder.select(is_expected, operands[1], old);
        }
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::SMin => Op::Min(Signed),
        AtomicOp::SMax => Op::Max(Signed),
        AtomicOp::UMin => Op::Min(Unsigned),
        AtomicOp::UMax => Op::Max(Unsigned),
        // The others exist in hardware for every type that the verifier allows them.
        _ => Op::Add,
    };
    builder.binary(arithmetic, old, operands[0])
}

/// Replaces a value in memory by a function of it, and gives the value replaced.
fn retry(
    builder: &mut Builder,
    access: Access,
    address: Value,
    ty: Type,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let bits = ty.as_int();
    let load = |builder: &mut Builder| builder.load(access.ordered(Ordering::Relaxed, access.scope), bits, address);
    let (again, done) = (builder.new_block(), builder.new_block());
    // In shared memory it is faster to load anew than to use what the swap found. See `prepare::retries`.
    let reloads = access.space == Space::Shared;
    let assumed = if reloads {
        builder.fall_into(again);
        load(builder)
    } else {
        let first = load(builder);
        builder.jump(Edge::new(again, &[first]));
        builder.switch_to(again);
        builder.function.add_block_param(again, bits)
    };
    let old = builder.bitcast(ty, assumed);
    let new = change(builder, old);
    let new = builder.bitcast(bits, new);
    let found = builder.op(Op::Atomic(AtomicOp::CompareExchange, access), bits, &[address, assumed, new]);
    let succeeded = builder.icmp(IntCond::Eq, found, assumed);
    builder.branch(succeeded, done, if reloads { again.into() } else { Edge::new(again, &[found]) });
    builder.switch_to(done);
    old
}

/// Changes one half of the word around a 16-bit value.
fn within_word(builder: &mut Builder, op: AtomicOp, access: Access, address: Value, operands: &[Value]) -> Value {
    let ty = builder.ty(operands[0]);
    let excess = builder.binary_imm(Op::And, address, 2);
    let back = builder.neg(excess);
    let word_address = builder.ptr_add(address, back);
    let is_high = builder.icmp_imm(IntCond::Ne, excess, 0);
    let halves = |builder: &mut Builder, word| [0, 16].map(|offset| builder.extract(ty, word, offset));
    let word = retry(builder, Access { align: 4, ..access }, word_address, I32, |builder, word| {
        let [low, high] = halves(builder, word);
        let old = builder.select(is_high, high, low);
        let new = update(builder, op, old, operands);
        let (low, high) = (builder.select(is_high, low, new), builder.select(is_high, new, high));
        builder.concatenate(I32, &[low, high])
    });
    let [low, high] = halves(builder, word);
    builder.select(is_high, high, low)
}
