//! The table of intrinsics. It drives the verifier, the text form, PTX in both directions and constant folding.

use super::Meaning::{Approximate, Exact, Machine};
use super::meaning::*;
use super::{IntrinsicInfo, Meaning, MmaElement as E, MmaShape, Uniformity};
use crate::Type::*;
use crate::{Convergence, Effect};

type Class = (Effect, Convergence, Uniformity);

const PURE: Class = (Effect::Pure, Convergence::Free, Uniformity::Operands);
const PER_LANE: Class = (Effect::Pure, Convergence::Free, Uniformity::Never);
const PER_BLOCK: Class = (Effect::Pure, Convergence::Free, Uniformity::Always);
const CHANGING: Class = (Effect::Observable, Convergence::Free, Uniformity::Never);
const CLOBBER: Class = (Effect::Clobbers, Convergence::Free, Uniformity::Never);
const TEXTURE: Class = (Effect::Reads, Convergence::Free, Uniformity::Operands);
const OBSERVER: Class = (Effect::Observable, Convergence::Observing, Uniformity::Always);
const EXCHANGE: Class = (Effect::Observable, Convergence::Masked, Uniformity::Never);
const COLLECTIVE: Class = (Effect::Observable, Convergence::Masked, Uniformity::Mask);
const WARP_BARRIER: Class = (Effect::Clobbers, Convergence::Masked, Uniformity::Always);
const WARP_WIDE: Class = (Effect::Pure, Convergence::Aligned, Uniformity::Never);
const WARP_LOAD: Class = (Effect::Reads, Convergence::Aligned, Uniformity::Never);
const BARRIER: Class = (Effect::Clobbers, Convergence::Aligned, Uniformity::Always);

const fn mma(m: u8, k: u8, a: E, b: E, accumulator: E) -> Meaning {
    Meaning::Mma(MmaShape { m, n: 8, k, a, b, accumulator })
}

macro_rules! intrinsics {
    ($($variant:ident = $name:literal, $params:tt -> $results:tt, $class:ident, ($version:literal, $target:literal),
       $meaning:expr, $ptx:literal;)*) => {
        spelled! {
            /// An operation described by an [`IntrinsicInfo`].
            pub enum Intrinsic { $($variant = $name,)* }
        }

        static TABLE: &[IntrinsicInfo] = &[$(IntrinsicInfo {
            params: &$params,
            results: &$results,
            effect: $class.0,
            convergence: $class.1,
            uniformity: $class.2,
            ptx: $ptx,
            ptx_version: $version,
            target: $target,
            meaning: $meaning,
        },)*];
    };
}

impl Intrinsic {
    #[inline]
    pub fn info(self) -> &'static IntrinsicInfo {
        &TABLE[self as usize]
    }
}

// Variant = text name, operands -> results, class, (least PTX version, least target), meaning, PTX.
intrinsics! {
    // Special registers.
    ThreadIdxX = "tid.x", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %tid.x";
    ThreadIdxY = "tid.y", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %tid.y";
    ThreadIdxZ = "tid.z", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %tid.z";
    BlockDimX = "ntid.x", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ntid.x";
    BlockDimY = "ntid.y", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ntid.y";
    BlockDimZ = "ntid.z", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ntid.z";
    BlockIdxX = "ctaid.x", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ctaid.x";
    BlockIdxY = "ctaid.y", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ctaid.y";
    BlockIdxZ = "ctaid.z", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %ctaid.z";
    GridDimX = "nctaid.x", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %nctaid.x";
    GridDimY = "nctaid.y", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %nctaid.y";
    GridDimZ = "nctaid.z", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %nctaid.z";
    LaneId = "laneid", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %laneid";
    LaneMaskEq = "lanemask.eq", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %lanemask_eq";
    LaneMaskLt = "lanemask.lt", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %lanemask_lt";
    LaneMaskLe = "lanemask.le", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %lanemask_le";
    LaneMaskGt = "lanemask.gt", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %lanemask_gt";
    LaneMaskGe = "lanemask.ge", [] -> [I32], PER_LANE, (63, 75), Machine, "mov.u32 $d0, %lanemask_ge";
    DynamicSharedSize = "dynamic_smem_size", [] -> [I32], PER_BLOCK, (63, 75), Machine,
        "mov.u32 $d0, %dynamic_smem_size";
    SmCount = "nsmid", [] -> [I32], PER_BLOCK, (63, 75), Machine, "mov.u32 $d0, %nsmid";
    WarpId = "warpid", [] -> [I32], CHANGING, (63, 75), Machine, "mov.u32 $d0, %warpid";
    SmId = "smid", [] -> [I32], CHANGING, (63, 75), Machine, "mov.u32 $d0, %smid";
    Clock = "clock", [] -> [I32], CHANGING, (63, 75), Machine, "mov.u32 $d0, %clock";
    Clock64 = "clock64", [] -> [I64], CHANGING, (63, 75), Machine, "mov.u64 $d0, %clock64";
    GlobalTimer = "globaltimer", [] -> [I64], CHANGING, (63, 75), Machine, "mov.u64 $d0, %globaltimer";
    NanoSleep = "nanosleep", [I32] -> [], CLOBBER, (63, 75), Machine, "nanosleep.u32 $0";

    // Its operand, with the hint that it is seldom true.
    Unlikely = "unlikely", [I1] -> [I1], PURE, (63, 75), Exact(|x| x[0]), "mov.pred $d0, $0";

    // Warp operations. A shuffle takes (value, lane, clamp, mask) and also says whether the lane was in range.
    ShuffleIdx = "shfl.idx", [I32; 4] -> [I32, I1], EXCHANGE, (63, 75), Machine,
        "shfl.sync.idx.b32 $d0|$d1, $0, $1, $2, $3";
    ShuffleUp = "shfl.up", [I32; 4] -> [I32, I1], EXCHANGE, (63, 75), Machine,
        "shfl.sync.up.b32 $d0|$d1, $0, $1, $2, $3";
    ShuffleDown = "shfl.down", [I32; 4] -> [I32, I1], EXCHANGE, (63, 75), Machine,
        "shfl.sync.down.b32 $d0|$d1, $0, $1, $2, $3";
    ShuffleBfly = "shfl.bfly", [I32; 4] -> [I32, I1], EXCHANGE, (63, 75), Machine,
        "shfl.sync.bfly.b32 $d0|$d1, $0, $1, $2, $3";
    VoteAll = "vote.all", [I1, I32] -> [I1], COLLECTIVE, (63, 75), Machine, "vote.sync.all.pred $d0, $0, $1";
    VoteAny = "vote.any", [I1, I32] -> [I1], COLLECTIVE, (63, 75), Machine, "vote.sync.any.pred $d0, $0, $1";
    VoteUni = "vote.uni", [I1, I32] -> [I1], COLLECTIVE, (63, 75), Machine, "vote.sync.uni.pred $d0, $0, $1";
    Ballot = "vote.ballot", [I1, I32] -> [I32], COLLECTIVE, (63, 75), Machine, "vote.sync.ballot.b32 $d0, $0, $1";
    MatchAny32 = "match.any.b32", [I32, I32] -> [I32], EXCHANGE, (63, 75), Machine, "match.any.sync.b32 $d0, $0, $1";
    MatchAll32 = "match.all.b32", [I32, I32] -> [I32, I1], COLLECTIVE, (63, 75), Machine,
        "match.all.sync.b32 $d0|$d1, $0, $1";
    MatchAny64 = "match.any.b64", [I64, I32] -> [I32], EXCHANGE, (63, 75), Machine, "match.any.sync.b64 $d0, $0, $1";
    MatchAll64 = "match.all.b64", [I64, I32] -> [I32, I1], COLLECTIVE, (63, 75), Machine,
        "match.all.sync.b64 $d0|$d1, $0, $1";
    ReduxAdd = "redux.add", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.add.s32 $d0, $0, $1";
    ReduxSMin = "redux.smin", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.min.s32 $d0, $0, $1";
    ReduxSMax = "redux.smax", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.max.s32 $d0, $0, $1";
    ReduxUMin = "redux.umin", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.min.u32 $d0, $0, $1";
    ReduxUMax = "redux.umax", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.max.u32 $d0, $0, $1";
    ReduxAnd = "redux.and", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.and.b32 $d0, $0, $1";
    ReduxOr = "redux.or", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.or.b32 $d0, $0, $1";
    ReduxXor = "redux.xor", [I32, I32] -> [I32], COLLECTIVE, (70, 80), Machine, "redux.sync.xor.b32 $d0, $0, $1";
    ActiveMask = "activemask", [] -> [I32], OBSERVER, (63, 75), Machine, "activemask.b32 $d0";
    SyncWarp = "syncwarp", [I32] -> [], WARP_BARRIER, (63, 75), Machine, "bar.warp.sync $0";

    // Block barriers. The first operand is the barrier's number, and the second of a partial one counts threads.
    Barrier = "barrier", [I32] -> [], BARRIER, (63, 75), Machine, "bar.sync $0";
    BarrierPartial = "barrier.partial", [I32, I32] -> [], BARRIER, (63, 75), Machine, "bar.sync $0, $1";
    BarrierArrive = "barrier.arrive", [I32, I32] -> [], BARRIER, (63, 75), Machine, "bar.arrive $0, $1";
    BarrierCount = "barrier.popc", [I32, I1] -> [I32], BARRIER, (63, 75), Machine, "bar.red.popc.u32 $d0, $0, $1";
    BarrierAnd = "barrier.and", [I32, I1] -> [I1], BARRIER, (63, 75), Machine, "bar.red.and.pred $d0, $0, $1";
    BarrierOr = "barrier.or", [I32, I1] -> [I1], BARRIER, (63, 75), Machine, "bar.red.or.pred $d0, $0, $1";
    // Threads may reach this one at different instructions.
    BarrierUnaligned = "barrier.unaligned", [I32] -> [], BARRIER, (63, 75), Machine, "barrier.sync $0";

    // Approximate functions.
    Rcp = "rcp.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, f64::recip)),
        "rcp.approx.f32 $d0, $0";
    RcpFtz = "rcp.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, f64::recip)),
        "rcp.approx.ftz.f32 $d0, $0";
    Sqrt = "sqrt.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, f64::sqrt)),
        "sqrt.approx.f32 $d0, $0";
    SqrtFtz = "sqrt.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, f64::sqrt)),
        "sqrt.approx.ftz.f32 $d0, $0";
    Rsqrt = "rsqrt.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, rsqrt)),
        "rsqrt.approx.f32 $d0, $0";
    RsqrtFtz = "rsqrt.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, rsqrt)),
        "rsqrt.approx.ftz.f32 $d0, $0";
    Exp2 = "ex2.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, libm::exp2)),
        "ex2.approx.f32 $d0, $0";
    Exp2Ftz = "ex2.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, libm::exp2)),
        "ex2.approx.ftz.f32 $d0, $0";
    Log2 = "lg2.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, libm::log2)),
        "lg2.approx.f32 $d0, $0";
    Log2Ftz = "lg2.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, libm::log2)),
        "lg2.approx.ftz.f32 $d0, $0";
    Sin = "sin.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, libm::sin)), "sin.approx.f32 $d0, $0";
    SinFtz = "sin.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, libm::sin)),
        "sin.approx.ftz.f32 $d0, $0";
    Cos = "cos.approx", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single(x, libm::cos)), "cos.approx.f32 $d0, $0";
    CosFtz = "cos.approx.ftz", [F32] -> [F32], PURE, (63, 75), Approximate(|x| single_ftz(x, libm::cos)),
        "cos.approx.ftz.f32 $d0, $0";
    Tanh = "tanh.approx", [F32] -> [F32], PURE, (70, 75), Approximate(|x| single(x, libm::tanh)),
        "tanh.approx.f32 $d0, $0";
    DivApprox = "div.approx", [F32, F32] -> [F32], PURE, (63, 75), Approximate(|x| div_approx(x, false)),
        "div.approx.f32 $d0, $0, $1";
    DivApproxFtz = "div.approx.ftz", [F32, F32] -> [F32], PURE, (63, 75), Approximate(|x| div_approx(x, true)),
        "div.approx.ftz.f32 $d0, $0, $1";
    DivFull = "div.full", [F32, F32] -> [F32], PURE, (63, 75), Approximate(|x| div_full(x, false)),
        "div.full.f32 $d0, $0, $1";
    DivFullFtz = "div.full.ftz", [F32, F32] -> [F32], PURE, (63, 75), Approximate(|x| div_full(x, true)),
        "div.full.ftz.f32 $d0, $0, $1";
    RsqrtF64 = "rsqrt.approx.f64", [F64] -> [F64], PURE, (63, 75), Approximate(|x| double(x, rsqrt)),
        "rsqrt.approx.f64 $d0, $0";
    // These two read and write only the high word.
    RcpHigh = "rcp.approx.high", [F64] -> [F64], PURE, (63, 75), Approximate(|x| high_word(x, f64::recip)),
        "rcp.approx.ftz.f64 $d0, $0";
    RsqrtHigh = "rsqrt.approx.high", [F64] -> [F64], PURE, (63, 75), Approximate(|x| high_word(x, rsqrt)),
        "rsqrt.approx.ftz.f64 $d0, $0";

    // Dot products of bytes.
    Dp4aSS = "dp4a.s.s", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp4a(x, true, true)),
        "dp4a.s32.s32 $d0, $0, $1, $2";
    Dp4aSU = "dp4a.s.u", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp4a(x, true, false)),
        "dp4a.s32.u32 $d0, $0, $1, $2";
    Dp4aUS = "dp4a.u.s", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp4a(x, false, true)),
        "dp4a.u32.s32 $d0, $0, $1, $2";
    Dp4aUU = "dp4a.u.u", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp4a(x, false, false)),
        "dp4a.u32.u32 $d0, $0, $1, $2";
    Dp2aLowS = "dp2a.lo.s", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp2a(x, 0, true)),
        "dp2a.lo.s32.s32 $d0, $0, $1, $2";
    Dp2aLowU = "dp2a.lo.u", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp2a(x, 0, false)),
        "dp2a.lo.u32.u32 $d0, $0, $1, $2";
    Dp2aHighS = "dp2a.hi.s", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp2a(x, 2, true)),
        "dp2a.hi.s32.s32 $d0, $0, $1, $2";
    Dp2aHighU = "dp2a.hi.u", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| dp2a(x, 2, false)),
        "dp2a.hi.u32.u32 $d0, $0, $1, $2";

    // Absolute differences of words or of unsigned bytes. The sums start from the third operand.
    SadS = "sad.s", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| sad(x, I32, true)), "sad.s32 $d0, $0, $1, $2";
    SadU = "sad.u", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| sad(x, I32, false)), "sad.u32 $d0, $0, $1, $2";
    Sad4 = "sad4", [I32; 3] -> [I32], PURE, (63, 75), Exact(|x| sad(x, I8, false)),
        "vabsdiff4.u32.u32.u32.add $d0, $0, $1, $2";
    AbsDiff4 = "absdiff4", [I32; 2] -> [I32], PURE, (63, 75), Exact(byte_differences),
        "vabsdiff4.u32.u32.u32 $d0, $0, $1, $0";

    // Conversions of pairs, which take the high element first, and of the narrowest formats.
    PackF16 = "cvt.f16x2", [F32, F32] -> [F16x2], PURE, (70, 80), Exact(|x| pack_halves(x, F16)),
        "cvt.rn.f16x2.f32 $d0, $0, $1";
    PackBF16 = "cvt.bf16x2", [F32, F32] -> [BF16x2], PURE, (70, 80), Exact(|x| pack_halves(x, BF16)),
        "cvt.rn.bf16x2.f32 $d0, $0, $1";
    PackE4M3 = "cvt.e4m3x2", [F32, F32] -> [I16], PURE, (81, 89), Exact(|x| E4M3.pack(x)),
        "cvt.rn.satfinite.e4m3x2.f32 $d0, $0, $1";
    UnpackE4M3 = "cvt.from.e4m3x2", [I16] -> [F16x2], PURE, (81, 89), Exact(|x| E4M3.unpack(x)),
        "cvt.rn.f16x2.e4m3x2 $d0, $0";
    PackE5M2 = "cvt.e5m2x2", [F32, F32] -> [I16], PURE, (81, 89), Exact(|x| E5M2.pack(x)),
        "cvt.rn.satfinite.e5m2x2.f32 $d0, $0, $1";
    UnpackE5M2 = "cvt.from.e5m2x2", [I16] -> [F16x2], PURE, (81, 89), Exact(|x| E5M2.unpack(x)),
        "cvt.rn.f16x2.e5m2x2 $d0, $0";

    // Asynchronous copies take (shared address, global address, bytes to read), and fill the rest with zeros.
    CopyAsync4 = "cp.async.4", [I32, I64, I32] -> [], CLOBBER, (70, 80), Machine,
        "cp.async.ca.shared.global [$0], [$1], 4, $2";
    CopyAsync8 = "cp.async.8", [I32, I64, I32] -> [], CLOBBER, (70, 80), Machine,
        "cp.async.ca.shared.global [$0], [$1], 8, $2";
    CopyAsync16 = "cp.async.16", [I32, I64, I32] -> [], CLOBBER, (70, 80), Machine,
        "cp.async.ca.shared.global [$0], [$1], 16, $2";
    CopyAsync16Bypass = "cp.async.16.cg", [I32, I64, I32] -> [], CLOBBER, (70, 80), Machine,
        "cp.async.cg.shared.global [$0], [$1], 16, $2";
    CopyAsyncCommit = "cp.async.commit", [] -> [], CLOBBER, (70, 80), Machine, "cp.async.commit_group";
    CopyAsyncWait = "cp.async.wait", [I32] -> [], CLOBBER, (70, 80), Machine, "cp.async.wait_group $i0";

    // Moves of 8x8 matrices of 16-bit elements. Addresses are shared.
    LoadMatrix1 = "ldmatrix.x1", [I32] -> [I32], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {$d0}, [$0]";
    LoadMatrix2 = "ldmatrix.x2", [I32] -> [I32, I32], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {$d0, $d1}, [$0]";
    LoadMatrix4 = "ldmatrix.x4", [I32] -> [I32; 4], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {$d0, $d1, $d2, $d3}, [$0]";
    LoadMatrix1Trans = "ldmatrix.x1.trans", [I32] -> [I32], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {$d0}, [$0]";
    LoadMatrix2Trans = "ldmatrix.x2.trans", [I32] -> [I32, I32], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {$d0, $d1}, [$0]";
    LoadMatrix4Trans = "ldmatrix.x4.trans", [I32] -> [I32; 4], WARP_LOAD, (65, 75), Machine,
        "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {$d0, $d1, $d2, $d3}, [$0]";
    StoreMatrix1 = "stmatrix.x1", [I32, I32] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [$0], {$1}";
    StoreMatrix2 = "stmatrix.x2", [I32; 3] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x2.shared.b16 [$0], {$1, $2}";
    StoreMatrix4 = "stmatrix.x4", [I32; 5] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [$0], {$1, $2, $3, $4}";
    StoreMatrix1Trans = "stmatrix.x1.trans", [I32, I32] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [$0], {$1}";
    StoreMatrix2Trans = "stmatrix.x2.trans", [I32; 3] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [$0], {$1, $2}";
    StoreMatrix4Trans = "stmatrix.x4.trans", [I32; 5] -> [], BARRIER, (78, 90), Machine,
        "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [$0], {$1, $2, $3, $4}";
    MoveMatrix = "movmatrix", [I32] -> [I32], WARP_WIDE, (78, 75), Machine,
        "movmatrix.sync.aligned.m8n8.trans.b16 $d0, $0";

    // Tensor cores.
    Mma16x8x8F16F16 = "mma.m16n8k8.f16.f16",
        [I32; 5] -> [I32, I32],
        WARP_WIDE, (65, 75), mma(16, 8, E::F16, E::F16, E::F16),
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {$d0, $d1}, {$0, $1}, {$2}, {$3, $4}";
    Mma16x8x8F16F32 = "mma.m16n8k8.f16.f32",
        [I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (65, 75), mma(16, 8, E::F16, E::F16, E::F32),
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x8BF16F32 = "mma.m16n8k8.bf16.f32",
        [I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (70, 80), mma(16, 8, E::BF16, E::BF16, E::F32),
        "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x16F16F16 = "mma.m16n8k16.f16.f16",
        [I32; 8] -> [I32, I32],
        WARP_WIDE, (70, 80), mma(16, 16, E::F16, E::F16, E::F16),
        "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {$d0, $d1}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7}";
    Mma16x8x16F16F32 = "mma.m16n8k16.f16.f32",
        [I32, I32, I32, I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (70, 80), mma(16, 16, E::F16, E::F16, E::F32),
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma16x8x16BF16F32 = "mma.m16n8k16.bf16.f32",
        [I32, I32, I32, I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (70, 80), mma(16, 16, E::BF16, E::BF16, E::F32),
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma16x8x4TF32F32 = "mma.m16n8k4.tf32.f32",
        [I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (70, 80), mma(16, 4, E::TF32, E::TF32, E::F32),
        "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x8TF32F32 = "mma.m16n8k8.tf32.f32",
        [I32, I32, I32, I32, I32, I32, F32, F32, F32, F32] -> [F32; 4],
        WARP_WIDE, (70, 80), mma(16, 8, E::TF32, E::TF32, E::F32),
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma8x8x4F64 = "mma.m8n8k4.f64", [F64; 4] -> [F64, F64], WARP_WIDE, (70, 80), mma(8, 4, E::F64, E::F64, E::F64),
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$d0, $d1}, {$0}, {$1}, {$2, $3}";
    Mma8x8x16S8S8 = "mma.m8n8k16.s8.s8", [I32; 4] -> [I32, I32], WARP_WIDE, (65, 75), mma(8, 16, E::S8, E::S8, E::S32),
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {$d0, $d1}, {$0}, {$1}, {$2, $3}";
    Mma8x8x16S8U8 = "mma.m8n8k16.s8.u8", [I32; 4] -> [I32, I32], WARP_WIDE, (65, 75), mma(8, 16, E::S8, E::U8, E::S32),
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {$d0, $d1}, {$0}, {$1}, {$2, $3}";
    Mma8x8x16U8S8 = "mma.m8n8k16.u8.s8", [I32; 4] -> [I32, I32], WARP_WIDE, (65, 75), mma(8, 16, E::U8, E::S8, E::S32),
        "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {$d0, $d1}, {$0}, {$1}, {$2, $3}";
    Mma8x8x16U8U8 = "mma.m8n8k16.u8.u8", [I32; 4] -> [I32, I32], WARP_WIDE, (65, 75), mma(8, 16, E::U8, E::U8, E::S32),
        "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {$d0, $d1}, {$0}, {$1}, {$2, $3}";
    Mma16x8x16S8S8 = "mma.m16n8k16.s8.s8", [I32; 7] -> [I32; 4], WARP_WIDE, (70, 80), mma(16, 16, E::S8, E::S8, E::S32),
        "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x16S8U8 = "mma.m16n8k16.s8.u8", [I32; 7] -> [I32; 4], WARP_WIDE, (70, 80), mma(16, 16, E::S8, E::U8, E::S32),
        "mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x16U8S8 = "mma.m16n8k16.u8.s8", [I32; 7] -> [I32; 4], WARP_WIDE, (70, 80), mma(16, 16, E::U8, E::S8, E::S32),
        "mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x16U8U8 = "mma.m16n8k16.u8.u8", [I32; 7] -> [I32; 4], WARP_WIDE, (70, 80), mma(16, 16, E::U8, E::U8, E::S32),
        "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {$d0, $d1, $d2, $d3}, {$0, $1}, {$2}, {$3, $4, $5, $6}";
    Mma16x8x32S8S8 = "mma.m16n8k32.s8.s8",
        [I32; 10] -> [I32; 4],
        WARP_WIDE, (70, 80), mma(16, 32, E::S8, E::S8, E::S32),
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma16x8x32S8U8 = "mma.m16n8k32.s8.u8",
        [I32; 10] -> [I32; 4],
        WARP_WIDE, (70, 80), mma(16, 32, E::S8, E::U8, E::S32),
        "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma16x8x32U8S8 = "mma.m16n8k32.u8.s8",
        [I32; 10] -> [I32; 4],
        WARP_WIDE, (70, 80), mma(16, 32, E::U8, E::S8, E::S32),
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";
    Mma16x8x32U8U8 = "mma.m16n8k32.u8.u8",
        [I32; 10] -> [I32; 4],
        WARP_WIDE, (70, 80), mma(16, 32, E::U8, E::U8, E::S32),
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 \
         {$d0, $d1, $d2, $d3}, {$0, $1, $2, $3}, {$4, $5}, {$6, $7, $8, $9}";

    // Texture objects. The four results are raw channels: for an integer texture, they hold its integers.
    TexFetch1d = "tex.fetch.1d", [I64, I32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.1d.v4.f32.s32 {$d0, $d1, $d2, $d3}, [$0, {$1}]";
    Tex1d = "tex.1d", [I64, F32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.1d.v4.f32.f32 {$d0, $d1, $d2, $d3}, [$0, {$1}]";
    Tex2d = "tex.2d", [I64, F32, F32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.2d.v4.f32.f32 {$d0, $d1, $d2, $d3}, [$0, {$1, $2}]";
    Tex3d = "tex.3d", [I64, F32, F32, F32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.3d.v4.f32.f32 {$d0, $d1, $d2, $d3}, [$0, {$1, $2, $3, $3}]";
    TexLayered1d = "tex.a1d", [I64, I32, F32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.a1d.v4.f32.f32 {$d0, $d1, $d2, $d3}, [$0, {$1, $2}]";
    TexLayered2d = "tex.a2d", [I64, I32, F32, F32] -> [F32; 4], TEXTURE, (63, 75), Machine,
        "tex.a2d.v4.f32.f32 {$d0, $d1, $d2, $d3}, [$0, {$1, $2, $3, $3}]";
}
