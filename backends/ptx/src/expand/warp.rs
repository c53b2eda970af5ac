//! Ampere's warp reductions, asynchronous copies and larger `mma` shapes, in terms of Turing's instructions.

use smallvec::smallvec;
use warpc_ir::Intrinsic::*;
use warpc_ir::*;

/// `None` if the intrinsic has no expansion.
pub fn expand(b: &mut Builder, intrinsic: Intrinsic, args: &[Value]) -> Option<Values> {
    match intrinsic {
        ReduxAdd => Some(reduce(b, Op::Add, 0, args)),
        ReduxSMin => Some(reduce(b, Op::Min(Sign::Signed), i32::MAX, args)),
        ReduxSMax => Some(reduce(b, Op::Max(Sign::Signed), i32::MIN, args)),
        ReduxUMin => Some(reduce(b, Op::Min(Sign::Unsigned), -1, args)),
        ReduxUMax => Some(reduce(b, Op::Max(Sign::Unsigned), 0, args)),
        ReduxAnd => Some(reduce(b, Op::And, -1, args)),
        ReduxOr => Some(reduce(b, Op::Or, 0, args)),
        ReduxXor => Some(reduce(b, Op::Xor, 0, args)),
        CopyAsync4 => Some(copy(b, 1, args)),
        CopyAsync8 => Some(copy(b, 2, args)),
        CopyAsync16 | CopyAsync16Bypass => Some(copy(b, 4, args)),
        // The copies have happened already.
        CopyAsyncCommit | CopyAsyncWait => Some(Values::new()),
        Mma16x8x16F16F16 => Some(split_depth(b, Mma16x8x8F16F16, args)),
        Mma16x8x16F16F32 => Some(split_depth(b, Mma16x8x8F16F32, args)),
        Mma16x8x16S8S8 | Mma16x8x32S8S8 => Some(split_bytes(b, Mma8x8x16S8S8, args)),
        Mma16x8x16S8U8 | Mma16x8x32S8U8 => Some(split_bytes(b, Mma8x8x16S8U8, args)),
        Mma16x8x16U8S8 | Mma16x8x32U8S8 => Some(split_bytes(b, Mma8x8x16U8S8, args)),
        Mma16x8x16U8U8 | Mma16x8x32U8U8 => Some(split_bytes(b, Mma8x8x16U8U8, args)),
        _ => None,
    }
}

/// Every lane of the mask reads each of the others in turn.
fn reduce(b: &mut Builder, op: Op, identity: i32, args: &[Value]) -> Values {
    let (value, mask) = (args[0], args[1]);
    let (again, done) = (b.new_block(), b.new_block());
    let [total, remaining] = [(); 2].map(|()| b.function.add_block_param(again, Type::I32));
    let identity = b.i32(identity);
    b.jump(Edge::new(again, &[identity, mask]));
    b.switch_to(again);
    let (zeros, last_lane, one) = (b.unary(Op::Clz, remaining), b.i32(31), b.i32(1));
    let lane = b.sub(last_lane, zeros);
    let theirs = b.intrinsic(ShuffleIdx, &[value, lane, last_lane, mask])[0];
    let (total, bit) = (b.binary(op, total, theirs), b.shl(one, lane));
    let remaining = b.xor(remaining, bit);
    let more = b.icmp_imm(IntCond::Ne, remaining, 0);
    b.branch(more, Edge::new(again, &[total, remaining]), done);
    b.switch_to(done);
    smallvec![total]
}

fn copy(b: &mut Builder, words: usize, args: &[Value]) -> Values {
    let (to, from, count) = (args[0], args[1], args[2]);
    let size = 4 * words as i64;
    let [shared, global] = [Space::Shared, Space::Global].map(|space| Access::plain(space, size as u64));
    let is_whole = b.icmp_imm(IntCond::Uge, count, size);
    let whole = |b: &mut Builder| {
        let values = b.load_many(global, Type::I32, words, from);
        b.store_many(shared, to, &values);
        Values::new()
    };
    let partial = |b: &mut Builder| {
        let zero = b.i32(0);
        b.store_many(shared, to, &[zero; 4][..words]);
        let (test, body, done) = (b.new_block(), b.new_block(), b.new_block());
        let index = b.function.add_block_param(test, Type::I32);
        b.jump(Edge::new(test, &[zero]));
        b.switch_to(test);
        let more = b.icmp(IntCond::Ult, index, count);
        b.branch(more, body, done);
        b.switch_to(body);
        let wide_index = b.resize(Sign::Unsigned, Type::I64, index);
        let (source, destination) = (b.ptr_add(from, wide_index), b.ptr_add(to, index));
        let byte = b.load(global.at_offset(1), Type::I8, source);
        b.store(shared.at_offset(1), destination, byte);
        let next = b.binary_imm(Op::Add, index, 1);
        b.jump(Edge::new(test, &[next]));
        b.switch_to(done);
        Values::new()
    };
    b.if_else(is_whole, whole, partial)
}

/// A depth of 16 as two of 8.
fn split_depth(b: &mut Builder, half: Intrinsic, args: &[Value]) -> Values {
    let partial = b.intrinsic(half, &[&args[0..2], &args[4..5], &args[6..]].concat());
    b.intrinsic(half, &[&args[2..4], &args[5..6], &partial].concat())
}

/// Sixteen rows as two tiles of eight, one step of depth 16 at a time.
fn split_bytes(b: &mut Builder, tile: Intrinsic, args: &[Value]) -> Values {
    let steps = (args.len() - 4) / 3;
    let (left, right, sums) = (&args[..2 * steps], &args[2 * steps..3 * steps], &args[3 * steps..]);
    let mut results = Values::new();
    for (half, sums) in sums.chunks(2).enumerate() {
        let mut sums = Values::from_slice(sums);
        for step in 0..steps {
            sums = b.intrinsic(tile, &[left[2 * step + half], right[step], sums[0], sums[1]]);
        }
        results.extend(sums);
    }
    results
}
