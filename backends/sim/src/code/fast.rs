//! The common operations, which run on all lanes at once. `run::arithmetic` must give the IR's own results for each.

use warpc_ir::{FloatMode, IntCond, Op, Rounding, Sign, Space, Type};

use super::{LOCAL_WINDOW, Operand, SHARED_WINDOW};

/// Names without a width are for types of 32 bits or fewer, whose registers hold them zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastOp {
    /// The instruction has no fast form.
    None,
    Copy,
    Add,
    Sub,
    Mul,
    MulHighSigned,
    MulHighUnsigned,
    DivSigned,
    DivUnsigned,
    RemSigned,
    RemUnsigned,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    Abs,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
    FunnelLeft,
    FunnelRight,
    Select,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// The immediate is the mask of the result's type.
    Truncate,
    /// The immediate is the number of bits above the operand's.
    SignExtend,

    Copy64,
    Add64,
    Sub64,
    Mul64,
    And64,
    Or64,
    Xor64,
    ShiftLeft64,
    ShiftRightSigned64,
    ShiftRightUnsigned64,
    Select64,
    Equal64,
    NotEqual64,
    Less64,
    LessOrEqual64,
    Truncate64,
    SignExtend64,
    /// The immediate becomes the high word.
    ZeroExtend64,
    Pack64,

    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatFma,
    FloatSqrt,
    FloatMin,
    FloatMax,
    FloatNeg,
    FloatAbs,
    /// The immediate is the set of outcomes.
    FloatCompare,
    FloatRoundEven,
    FloatFloor,
    FloatFromSigned,
    FloatFromUnsigned,
    FloatToSigned,
    FloatToUnsigned,
    FloatFromHalf,
    FloatToHalf,
    FloatFromDouble,
    FloatToDouble,

    DoubleAdd,
    DoubleSub,
    DoubleMul,
    DoubleDiv,
    DoubleFma,
    DoubleSqrt,
    DoubleCompare,
    DoubleFromSigned,
}

/// Operands are [`Operand::index`]es. An ordered comparison's immediate is the sign bit's half, if it is signed.
#[derive(Clone, Copy, Debug)]
pub struct Fast {
    pub op: FastOp,
    pub flushes: bool,
    pub result: u32,
    pub args: [u32; 3],
    pub immediate: u32,
}

impl Fast {
    pub const NONE: Fast = Fast { op: FastOp::None, flushes: false, result: 0, args: [0; 3], immediate: 0 };

    pub fn select(op: Op, args: &[Operand], results: &[Operand]) -> Option<Fast> {
        let (&[result], &[first, ..]) = (results, args) else { return None };
        let mut fast = Fast { result: result.index, ..Fast::NONE };
        fast.args.iter_mut().zip(args).for_each(|(place, arg)| *place = arg.index);
        fast.op = fast.integer(op, first.ty, result.ty).or_else(|| fast.float(op, first.ty, result.ty))?;
        Some(fast)
    }

    fn integer(&mut self, op: Op, from: Type, to: Type) -> Option<FastOp> {
        use FastOp::*;
        use Sign::{Signed, Unsigned};
        let by_width = |narrow, wide| Some(if to.bits() == 64 { wide } else { narrow });
        let word = |narrow, wide| by_width(narrow, wide).filter(|_| to.bits() >= 32);
        let only_32 = |narrow| Some(narrow).filter(|_| to == Type::I32);
        match op {
            Op::Add | Op::PtrAdd => word(Add, Add64),
            Op::Sub => word(Sub, Sub64),
            Op::Mul => word(Mul, Mul64),
            Op::MulHi(Signed) => only_32(MulHighSigned),
            Op::MulHi(Unsigned) => only_32(MulHighUnsigned),
            Op::Div(Signed) => only_32(DivSigned),
            Op::Div(Unsigned) => only_32(DivUnsigned),
            Op::Rem(Signed) => only_32(RemSigned),
            Op::Rem(Unsigned) => only_32(RemUnsigned),
            Op::Min(Signed) => only_32(MinSigned),
            Op::Min(Unsigned) => only_32(MinUnsigned),
            Op::Max(Signed) => only_32(MaxSigned),
            Op::Max(Unsigned) => only_32(MaxUnsigned),
            Op::Abs => only_32(Abs),
            Op::And => by_width(And, And64),
            Op::Or => by_width(Or, Or64),
            Op::Xor => by_width(Xor, Xor64),
            Op::Shl => word(ShiftLeft, ShiftLeft64),
            Op::Shr(Signed) => word(ShiftRightSigned, ShiftRightSigned64),
            Op::Shr(Unsigned) => by_width(ShiftRightUnsigned, ShiftRightUnsigned64),
            Op::FunnelLeft => Some(FunnelLeft),
            Op::FunnelRight => Some(FunnelRight),
            Op::Select => by_width(Select, Select64),
            Op::ICmp(condition) => Some(self.comparison(condition, from)),
            Op::Bitcast | Op::ToGeneric(Space::Global) | Op::FromGeneric(Space::Global) => by_width(Copy, Copy64),
            Op::Extend(Unsigned) => by_width(Copy, ZeroExtend64),
            Op::Extend(Signed) => {
                self.immediate = 32 - from.bits();
                word(SignExtend, SignExtend64)
            }
            Op::Trunc | Op::FromGeneric(Space::Shared | Space::Local) => {
                self.immediate = to.mask() as u32;
                Some(if from == Type::I64 { Truncate64 } else { Truncate })
            }
            Op::ToGeneric(space @ (Space::Shared | Space::Local)) => {
                self.immediate = ((if space == Space::Shared { SHARED_WINDOW } else { LOCAL_WINDOW }) >> 32) as u32;
                Some(ZeroExtend64)
            }
            Op::Pack if to == Type::I64 => Some(Pack64),
            _ => Option::None,
        }
    }

    fn comparison(&mut self, mut condition: IntCond, ty: Type) -> FastOp {
        use {FastOp::*, IntCond::*};
        if matches!(condition, Sgt | Sge | Ugt | Uge) {
            condition = condition.swapped();
            self.args.swap(0, 1);
        }
        // Flipping the sign bits turns a signed comparison into an unsigned one.
        if condition.sign() == Some(Sign::Signed) {
            self.immediate = 1 << (ty.bits().min(32) - 1);
        }
        let (narrow, wide) = match condition {
            Eq => (Equal, Equal64),
            Ne => (NotEqual, NotEqual64),
            Slt | Ult => (Less, Less64),
            _ => (LessOrEqual, LessOrEqual64),
        };
        if ty == Type::I64 { wide } else { narrow }
    }

    fn float(&mut self, op: Op, from: Type, to: Type) -> Option<FastOp> {
        use FastOp::*;
        use Type::{F16, F32, F64, I32};
        let mut rounds = |mode: FloatMode, rounding: Rounding, chosen: FastOp| {
            self.flushes = mode.ftz;
            (mode.rounding == rounding && !mode.saturate).then_some(chosen)
        };
        let mut arithmetic =
            |mode, single, double| rounds(mode, Rounding::Nearest, if to == F32 { single } else { double });
        match (op, from, to) {
            (Op::FAdd(mode), F32 | F64, _) => arithmetic(mode, FloatAdd, DoubleAdd),
            (Op::FSub(mode), F32 | F64, _) => arithmetic(mode, FloatSub, DoubleSub),
            (Op::FMul(mode), F32 | F64, _) => arithmetic(mode, FloatMul, DoubleMul),
            (Op::FDiv(mode), F32 | F64, _) => arithmetic(mode, FloatDiv, DoubleDiv),
            (Op::Fma(mode), F32 | F64, _) => arithmetic(mode, FloatFma, DoubleFma),
            (Op::FSqrt(mode), F32 | F64, _) => arithmetic(mode, FloatSqrt, DoubleSqrt),
            (Op::FRound(mode), F32, _) if mode.rounding == Rounding::Down => rounds(mode, Rounding::Down, FloatFloor),
            (Op::FRound(mode), F32, _) => rounds(mode, Rounding::Nearest, FloatRoundEven),
            (Op::FloatToInt(Sign::Signed, mode), F32, I32) => rounds(mode, Rounding::Zero, FloatToSigned),
            (Op::FloatToInt(Sign::Unsigned, mode), F32, I32) => rounds(mode, Rounding::Zero, FloatToUnsigned),
            (Op::FConvert(FloatMode::IEEE), F16, F32) => Some(FloatFromHalf),
            (Op::FConvert(FloatMode::IEEE), F32, F16) => Some(FloatToHalf),
            (Op::FConvert(FloatMode::IEEE), F64, F32) => Some(FloatFromDouble),
            (Op::FConvert(FloatMode::IEEE), F32, F64) => Some(FloatToDouble),
            (Op::IntToFloat(Sign::Signed, Rounding::Nearest), I32, F32) => Some(FloatFromSigned),
            (Op::IntToFloat(Sign::Unsigned, Rounding::Nearest), I32, F32) => Some(FloatFromUnsigned),
            (Op::IntToFloat(Sign::Signed, _), I32, F64) => Some(DoubleFromSigned),
            (Op::FNeg, F32, _) => Some(FloatNeg),
            (Op::FAbs, F32, _) => Some(FloatAbs),
            (Op::FMin(mode) | Op::FMax(mode), F32, _) if !mode.propagate_nan => {
                self.flushes = mode.ftz;
                Some(if matches!(op, Op::FMin(_)) { FloatMin } else { FloatMax })
            }
            (Op::FCmp { cond, ftz }, F32 | F64, _) => {
                (self.flushes, self.immediate) = (ftz, cond.outcomes().into());
                Some(if from == F32 { FloatCompare } else { DoubleCompare })
            }
            _ => Option::None,
        }
    }
}
