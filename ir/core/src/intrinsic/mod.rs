//! Operations that passes know only by their row in one table.

mod meaning;
mod table;

pub use table::Intrinsic;

use crate::{Convergence, Effect, Type};

/// One row of the table.
#[derive(Debug)]
pub struct IntrinsicInfo {
    pub params: &'static [Type],
    pub results: &'static [Type],
    pub effect: Effect,
    pub convergence: Convergence,
    pub uniformity: Uniformity,
    /// The PTX statement, with `$0`... for operands and `$d0`... for results. An operand written `$i0` must be a
    /// constant by the time a back end sees it.
    pub ptx: &'static str,
    /// The least PTX version, times ten.
    pub ptx_version: u8,
    /// The least target, as in `sm_80`.
    pub target: u16,
    pub meaning: Meaning,
}

/// When all the lanes that run an intrinsic together get the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniformity {
    /// When all its operands are uniform.
    Operands,
    /// When its last operand, the mask of lanes, is uniform.
    Mask,
    Always,
    Never,
}

/// How to compute an intrinsic. Values are bit patterns, zero-extended.
#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// Exactly this function of the operands.
    Exact(fn(&[u64]) -> u64),
    /// Hardware gives something close to this, so it is never folded.
    Approximate(fn(&[u64]) -> u64),
    /// A matrix multiply-add across the warp, with the operands A, B and C in PTX's fragment layouts.
    Mma(MmaShape),
    /// It depends on the thread's place, other lanes or memory, so a simulator supplies it.
    Machine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MmaShape {
    pub m: u8,
    pub n: u8,
    pub k: u8,
    pub a: MmaElement,
    pub b: MmaElement,
    pub accumulator: MmaElement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MmaElement {
    F16,
    BF16,
    TF32,
    F32,
    F64,
    S8,
    U8,
    S32,
}

impl Intrinsic {
    /// Whether the operand at `index` must be a constant.
    pub fn needs_constant(self, index: usize) -> bool {
        let mut marked = self.info().ptx.split("$i").skip(1);
        marked.any(|rest| rest.bytes().next().is_some_and(|digit| usize::from(digit - b'0') == index))
    }

    /// The greatest value of a special register, where CUDA's limits give one.
    pub fn upper_bound(self) -> Option<u64> {
        use Intrinsic::*;
        Some(match self {
            ThreadIdxX | ThreadIdxY => 1023,
            ThreadIdxZ => 63,
            BlockDimX | BlockDimY => 1024,
            BlockDimZ => 64,
            BlockIdxX => 0x7fff_fffe,
            BlockIdxY | BlockIdxZ => 0xfffe,
            GridDimX => 0x7fff_ffff,
            GridDimY | GridDimZ => 0xffff,
            LaneId => 31,
            _ => return None,
        })
    }
}
