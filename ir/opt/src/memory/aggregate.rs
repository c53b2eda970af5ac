//! Warp-aggregated atomics: when all lanes update one word, they combine their values, and one lane does it for all.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use warpc_ir::analysis::Divergence;
use warpc_ir::*;

use crate::{Context, Goal};

/// The warp reduction that does an atomic operation.
fn reduction(op: AtomicOp) -> Option<Intrinsic> {
    Some(match op {
        AtomicOp::Add => Intrinsic::ReduxAdd,
        AtomicOp::And => Intrinsic::ReduxAnd,
        AtomicOp::Or => Intrinsic::ReduxOr,
        AtomicOp::Xor => Intrinsic::ReduxXor,
        AtomicOp::SMin => Intrinsic::ReduxSMin,
        AtomicOp::SMax => Intrinsic::ReduxSMax,
        AtomicOp::UMin => Intrinsic::ReduxUMin,
        AtomicOp::UMax => Intrinsic::ReduxUMax,
        _ => return None,
    })
}

/// ptxas does this itself, so it is only for our own machine code.
pub fn run(function: &mut Function, context: Context) -> bool {
    let is_suitable = |inst: &InstData| match inst.op {
        Op::Atomic(op, access) => {
            reduction(op).is_some() && access.ordering == Ordering::Relaxed && function.ty(inst.args[1]) == Type::I32
        }
        _ => false,
    };
    if context.options.goal != Goal::Machine || !function.all_insts().any(|inst| is_suitable(&function[inst])) {
        return false;
    }
    let (divergence, uses) = (Divergence::new(function), function.use_counts());
    let mut chosen = FxHashSet::default();
    let solitary: FxHashSet<Block> =
        function.layout.iter().filter_map(|&block| side_for_one_lane(function, block)).collect();
    for &block in function.layout.iter().filter(|block| !solitary.contains(block)) {
        for &inst in function[block].insts.iter().filter(|&&inst| is_suitable(&function[inst])) {
            // A lane can work out its own old value only if all add the same amount.
            let InstData { op, args, results, .. } = &function[inst];
            let is_counter = matches!(op, Op::Atomic(AtomicOp::Add, _)) && function.as_const(args[1]).is_some();
            if divergence.is_uniform_at(args[0], block) && (uses[results[0]] == 0 || is_counter) {
                chosen.insert(inst);
            }
        }
    }
    Builder::rewrite(function, |b, inst| {
        let InstData { op: op @ Op::Atomic(kind, _), args, results, .. } =
            chosen.contains(&inst).then(|| b.function[inst].clone())?
        else {
            return None;
        };
        let lanes = b.intrinsic(Intrinsic::ActiveMask, &[])[0];
        let total = if kind == AtomicOp::Add && b.function.as_const(args[1]).is_some() {
            let count = b.unary(Op::Popc, lanes);
            b.mul(count, args[1])
        } else {
            b.intrinsic(reduction(kind)?, &[args[1], lanes])[0]
        };
        let below = b.intrinsic(Intrinsic::LaneMaskLt, &[])[0];
        let earlier = b.and(lanes, below);
        let is_first = b.icmp_imm(IntCond::Eq, earlier, 0);
        let old = b.if_else(
            is_first,
            |b| smallvec![b.op(op, Type::I32, &[args[0], total])],
            |b| smallvec![b.function.undef(Type::I32)],
        )[0];
        if uses[results[0]] == 0 {
            return Some(smallvec![old]);
        }
        let (mirrored, last_lane) = (b.unary(Op::Brev, lanes), b.i32(31));
        let first = b.unary(Op::Clz, mirrored);
        let (base, rank) =
            (b.intrinsic(Intrinsic::ShuffleIdx, &[old, first, last_lane, lanes])[0], b.unary(Op::Popc, earlier));
        let offset = b.mul(rank, args[1]);
        Some(smallvec![b.add(base, offset)])
    });
    !chosen.is_empty()
}

/// The body of a branch that looks like `if (lane == 0)`, where combining would be wasted.
fn side_for_one_lane(function: &Function, block: Block) -> Option<Block> {
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
    let InstData { op: Op::ICmp(cond @ (IntCond::Eq | IntCond::Ne)), args, .. } = function.producer(*condition)? else {
        return None;
    };
    let mut tested = function.producer(args[0])?;
    if tested.op == Op::And {
        tested = function.producer(tested.args[0])?;
    }
    let names_lane = matches!(tested.op, Op::Intrinsic(Intrinsic::ThreadIdxX | Intrinsic::LaneId));
    (names_lane && function.is_literal(args[1])).then_some(edges[usize::from(*cond == IntCond::Ne)].block)
}
