//! The operations, what they mean, and what passes may do with them.

mod modifiers;
mod spelling;

pub use modifiers::*;

use crate::{AsmId, FuncId, GlobalId, Intrinsic, Slot, Space};

/// What an instruction does. Unless noted, operands and result share one type.
///
/// No arithmetic traps. A comment in quotes is the text spelling, where that is not just the name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// The high half of the double-width product. "mulhi.s"
    MulHi(Sign),
    /// Truncates towards zero. Dividing by zero gives some value. "div.s"
    Div(Sign),
    Rem(Sign),
    Min(Sign),
    Max(Sign),
    Abs,
    /// These three also take `i1`. Negation is `xor` with all ones.
    And,
    Or,
    Xor,
    /// The amount of a shift is an unsigned `i32`. As in PTX, one of the width or more shifts every bit out.
    Shl,
    Shr(Sign),
    /// `(low, high, amount)`, all `i32`: the high word of `high:low << amount % 32`. "funnel.l"
    FunnelLeft,
    /// `(low, high, amount)`, all `i32`: the low word of `high:low >> amount % 32`. "funnel.r"
    FunnelRight,
    /// `(a, b, carry: i1) -> (sum, carry: i1)` on `i32` or `i64`. "addc"
    AddCarry,
    /// `(a, b, borrow: i1) -> (a - b - borrow, borrow: i1)` on `i32` or `i64`. "subb"
    SubBorrow,
    /// Counts the ones of an `i32` or `i64`, giving an `i32`.
    Popc,
    /// Counts the leading zeros of an `i32` or `i64`, giving an `i32`; zero gives the width.
    Clz,
    /// Reverses the bits of an `i32` or `i64`.
    Brev,
    /// `(low, high, selector)`, all `i32`: PTX's `prmt.b32` in its default mode. "prmt"
    Permute,
    /// Gives `i1`. "icmp.slt"
    ICmp(IntCond),
    /// `(condition: i1, if_true, if_false)`, of any type.
    Select,

    FAdd(FloatMode),
    FSub(FloatMode),
    FMul(FloatMode),
    Fma(FloatMode),
    /// Correctly rounded, on `f32` and `f64`.
    FDiv(FloatMode),
    /// Correctly rounded, on `f32` and `f64`.
    FSqrt(FloatMode),
    /// Changes only the sign, except that the bits of a NaN result are unspecified.
    FNeg,
    FAbs,
    FMin(MinMaxMode),
    FMax(MinMaxMode),
    /// Gives `i1`; not for packed types. "fcmp.lt", "fcmp.lt.ftz"
    FCmp {
        cond: FloatCond,
        ftz: bool,
    },
    /// Rounds to an integral value of the same type. "fround.rm" is `floor`.
    FRound(FloatMode),

    /// Widens an integer, from `i1` too. "sext", "zext"
    Extend(Sign),
    /// Keeps the low bits of an integer; not to `i1`.
    Trunc,
    /// Between types of one width.
    Bitcast,
    /// `(low, high)`: two `i16` to an `i32`, or two `i32` to an `i64`.
    Pack,
    /// From one float type to another, or to the same to flush or saturate; not packed. "fcvt"
    FConvert(FloatMode),
    /// From `i8` or wider. "itof.s", "itof.u.rz"
    IntToFloat(Sign, Rounding),
    /// Clamps to the result's range. NaN gives 0, or just the top bit if either type has 64 bits. "ftoi.s.rz"
    FloatToInt(Sign, FloatMode),

    /// `(address, offset)`: an add whose result points into the same object as `address`, if it is ever accessed.
    PtrAdd,
    /// The address of a variable, in its own space. "global_addr @name"
    GlobalAddr(GlobalId),
    /// The address of a stack slot, in the local space. "slot_addr $0"
    SlotAddr(Slot),
    /// An `i64` for [`Op::CallIndirect`]. "func_addr @name"
    FuncAddr(FuncId),
    /// From an address in the space to a generic one. For the global space it only states a fact. "to_generic.shared"
    ToGeneric(Space),
    FromGeneric(Space),
    /// Whether a generic address lies in the space. "in_space.shared"
    InSpace(Space),

    /// `(address) -> values`: one, two or four consecutive values of one type, 16 bytes at most. "load.global.align4"
    Load(Access),
    /// `(address, values...)`, likewise.
    Store(Access),
    /// `(address, value) -> old`. "atomic.add.generic.align4.relaxed.gpu"
    Atomic(AtomicOp, Access),
    /// `__threadfence()` is "fence.sc.gpu".
    Fence(Ordering, Scope),
    /// `(to, from, size)`: the size is a constant, and the ranges are equal or disjoint. The optimiser expands it at
    /// every level. "memcopy.local.align4.from.param.align4"
    MemCopy {
        to: Access,
        from: Access,
    },
    /// `(to, byte: i8, size)`: the size is a constant. The optimiser expands it at every level.
    MemSet(Access),

    Call(FuncId),
    /// `(address, arguments...)`. "call_indirect"
    CallIndirect,
    /// Inline PTX, which the PTX reader expands before anything else looks at it.
    Asm(AsmId),
    Intrinsic(Intrinsic),
}

/// What an operation does besides computing its results, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing: its results depend on its operands alone.
    Pure,
    /// Reads memory. It may go if unused.
    Reads,
    /// Must run exactly as often as written, but touches no memory: a clock, a shuffle.
    Observable,
    /// Writes the memory that its address names.
    Writes,
    /// May read or write any memory, or order other threads' accesses: a barrier, a fence, a call.
    Clobbers,
}

/// How an operation depends on which lanes run it together, from least to most.
///
/// No pass may change which divergent branches control an operation that is not [`Convergence::Free`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Convergence {
    Free,
    /// It sees which lanes happen to be together: `activemask`.
    Observing,
    /// The lanes of a mask, its last operand, wait for each other, perhaps at different instructions.
    Masked,
    /// All lanes of the warp that have not exited must reach this very instruction.
    Aligned,
}

impl Op {
    #[inline]
    pub fn effect(self) -> Effect {
        match self {
            Op::Load(access) if access.is_simple() => Effect::Reads,
            Op::Store(access) | Op::MemSet(access) if access.ordering == Ordering::Weak => Effect::Writes,
            Op::MemCopy { to, from } if to.is_simple() && from.is_simple() => Effect::Writes,
            Op::Load(_) | Op::Store(_) | Op::MemCopy { .. } | Op::MemSet(_) | Op::Atomic(..) | Op::Fence(..) => {
                Effect::Clobbers
            }
            Op::Call(_) | Op::CallIndirect | Op::Asm(_) => Effect::Clobbers,
            Op::Intrinsic(intrinsic) => intrinsic.info().effect,
            _ => Effect::Pure,
        }
    }

    /// Calls and inline PTX are assumed to hold the strictest kind.
    #[inline]
    pub fn convergence(self) -> Convergence {
        match self {
            Op::Intrinsic(intrinsic) => intrinsic.info().convergence,
            Op::Call(_) | Op::CallIndirect | Op::Asm(_) => Convergence::Aligned,
            _ => Convergence::Free,
        }
    }

    #[inline]
    pub fn is_convergent(self) -> bool {
        self.convergence() != Convergence::Free
    }

    /// Whether the operation may run anywhere that its operands are available, however often.
    #[inline]
    pub fn is_speculatable(self) -> bool {
        self.effect() == Effect::Pure && !self.is_convergent()
    }

    /// Whether the instruction may go when nothing uses its results.
    #[inline]
    pub fn is_removable(self) -> bool {
        self.effect() <= Effect::Reads
    }

    /// Whether the first two operands may be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHi(_) | Min(_) | Max(_) | And | Or | Xor | AddCarry)
            || matches!(self, FAdd(_) | FMul(_) | Fma(_) | FMin(_) | FMax(_))
    }

    /// The access made through the first operand.
    #[inline]
    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }

    #[inline]
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::MemSet(access) => Some(access),
            Op::MemCopy { to, .. } => Some(to),
            _ => None,
        }
    }
}

impl From<Intrinsic> for Op {
    fn from(intrinsic: Intrinsic) -> Op {
        Op::Intrinsic(intrinsic)
    }
}
