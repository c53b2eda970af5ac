//! The text spelling of operations: a name and dotted modifiers, with defaults left out.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::*;

/// The operations without modifiers.
const PLAIN: [(&str, Op); 23] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("abs", Op::Abs),
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
    ("shl", Op::Shl),
    ("funnel.l", Op::FunnelLeft),
    ("funnel.r", Op::FunnelRight),
    ("addc", Op::AddCarry),
    ("subb", Op::SubBorrow),
    ("popc", Op::Popc),
    ("clz", Op::Clz),
    ("brev", Op::Brev),
    ("prmt", Op::Permute),
    ("select", Op::Select),
    ("fneg", Op::FNeg),
    ("fabs", Op::FAbs),
    ("trunc", Op::Trunc),
    ("bitcast", Op::Bitcast),
    ("pack", Op::Pack),
    ("ptradd", Op::PtrAdd),
];

fn optional(present: bool, text: &'static str) -> &'static str {
    if present { text } else { "" }
}

impl Display for FloatMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rounding != Rounding::Nearest {
            write!(f, ".{}", self.rounding)?;
        }
        write!(f, "{}{}", optional(self.ftz, ".ftz"), optional(self.saturate, ".sat"))
    }
}

impl Display for MinMaxMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", optional(self.ftz, ".ftz"), optional(self.propagate_nan, ".nan"))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}.align{}", self.space, self.align)?;
        match self.ordering {
            Ordering::Weak => {}
            Ordering::Volatile => f.write_str(".volatile")?,
            ordering => write!(f, ".{ordering}.{}", self.scope)?,
        }
        if self.cache != Cache::Default {
            write!(f, ".{}", self.cache)?;
        }
        Ok(())
    }
}

impl Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut present = Flags::NAMES.iter().filter(|(flag, _)| self.contains(*flag));
        present.try_for_each(|(_, name)| write!(f, ".{name}"))
    }
}

/// Leaves out the function, variable, slot or inline PTX that an operation names.
impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Op::MulHi(sign) => write!(f, "mulhi.{sign}"),
            Op::Div(sign) => write!(f, "div.{sign}"),
            Op::Rem(sign) => write!(f, "rem.{sign}"),
            Op::Min(sign) => write!(f, "min.{sign}"),
            Op::Max(sign) => write!(f, "max.{sign}"),
            Op::Shr(sign) => write!(f, "shr.{sign}"),
            Op::ICmp(cond) => write!(f, "icmp.{cond}"),
            Op::FAdd(mode) => write!(f, "fadd{mode}"),
            Op::FSub(mode) => write!(f, "fsub{mode}"),
            Op::FMul(mode) => write!(f, "fmul{mode}"),
            Op::Fma(mode) => write!(f, "fma{mode}"),
            Op::FDiv(mode) => write!(f, "fdiv{mode}"),
            Op::FSqrt(mode) => write!(f, "fsqrt{mode}"),
            Op::FMin(mode) => write!(f, "fmin{mode}"),
            Op::FMax(mode) => write!(f, "fmax{mode}"),
            Op::FCmp { cond, ftz } => write!(f, "fcmp.{cond}{}", optional(ftz, ".ftz")),
            Op::FRound(mode) => write!(f, "fround{mode}"),
            Op::Extend(Sign::Signed) => f.write_str("sext"),
            Op::Extend(Sign::Unsigned) => f.write_str("zext"),
            Op::FConvert(mode) => write!(f, "fcvt{mode}"),
            Op::IntToFloat(sign, rounding) => write!(f, "itof.{sign}{}", FloatMode::rounded(rounding)),
            Op::FloatToInt(sign, mode) => write!(f, "ftoi.{sign}{mode}"),
            Op::GlobalAddr(_) => f.write_str("global_addr"),
            Op::SlotAddr(_) => f.write_str("slot_addr"),
            Op::FuncAddr(_) => f.write_str("func_addr"),
            Op::ToGeneric(space) => write!(f, "to_generic.{space}"),
            Op::FromGeneric(space) => write!(f, "from_generic.{space}"),
            Op::InSpace(space) => write!(f, "in_space.{space}"),
            Op::Load(access) => write!(f, "load{access}"),
            Op::Store(access) => write!(f, "store{access}"),
            Op::Atomic(op, access) => write!(f, "atomic.{op}{access}"),
            Op::Fence(ordering, scope) => write!(f, "fence.{ordering}.{scope}"),
            Op::MemCopy { to, from } => write!(f, "memcopy{to}.from{from}"),
            Op::MemSet(access) => write!(f, "memset{access}"),
            Op::Call(_) => f.write_str("call"),
            Op::CallIndirect => f.write_str("call_indirect"),
            Op::Asm(_) => f.write_str("asm"),
            Op::Intrinsic(intrinsic) => f.write_str(intrinsic.name()),
            plain => f.write_str(PLAIN.iter().find(|(_, op)| *op == plain).ok_or(fmt::Error)?.0),
        }
    }
}

/// The modifiers still to be read, in the order in which they are printed.
struct Modifiers<'a>(std::iter::Peekable<std::str::Split<'a, char>>);

impl Modifiers<'_> {
    fn take<T>(&mut self, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let found = read(self.0.peek()?)?;
        self.0.next();
        Some(found)
    }

    fn has(&mut self, word: &str) -> bool {
        self.0.next_if(|next| *next == word).is_some()
    }

    fn sign(&mut self) -> Option<Sign> {
        self.take(Sign::from_name)
    }

    fn rounding(&mut self) -> Rounding {
        self.take(Rounding::from_name).unwrap_or_default()
    }

    fn mode(&mut self) -> FloatMode {
        FloatMode { rounding: self.rounding(), ftz: self.has("ftz"), saturate: self.has("sat") }
    }

    fn min_max(&mut self) -> MinMaxMode {
        MinMaxMode { ftz: self.has("ftz"), propagate_nan: self.has("nan") }
    }

    fn access(&mut self) -> Option<Access> {
        Some(Access {
            space: self.take(Space::from_name)?,
            align: self.take(|word| word.strip_prefix("align")?.parse().ok())?,
            ordering: self.take(Ordering::from_name).unwrap_or(Ordering::Weak),
            scope: self.take(Scope::from_name).unwrap_or(Scope::Device),
            cache: self.take(Cache::from_name).unwrap_or(Cache::Default),
        })
    }

    fn op(&mut self) -> Option<Op> {
        Some(match self.0.next()? {
            "mulhi" => Op::MulHi(self.sign()?),
            "div" => Op::Div(self.sign()?),
            "rem" => Op::Rem(self.sign()?),
            "min" => Op::Min(self.sign()?),
            "max" => Op::Max(self.sign()?),
            "shr" => Op::Shr(self.sign()?),
            "icmp" => Op::ICmp(self.take(IntCond::from_name)?),
            "fadd" => Op::FAdd(self.mode()),
            "fsub" => Op::FSub(self.mode()),
            "fmul" => Op::FMul(self.mode()),
            "fma" => Op::Fma(self.mode()),
            "fdiv" => Op::FDiv(self.mode()),
            "fsqrt" => Op::FSqrt(self.mode()),
            "fmin" => Op::FMin(self.min_max()),
            "fmax" => Op::FMax(self.min_max()),
            "fcmp" => Op::FCmp { cond: self.take(FloatCond::from_name)?, ftz: self.has("ftz") },
            "fround" => Op::FRound(self.mode()),
            "sext" => Op::Extend(Sign::Signed),
            "zext" => Op::Extend(Sign::Unsigned),
            "fcvt" => Op::FConvert(self.mode()),
            "itof" => Op::IntToFloat(self.sign()?, self.rounding()),
            "ftoi" => Op::FloatToInt(self.sign()?, self.mode()),
            "to_generic" => Op::ToGeneric(self.take(Space::from_name)?),
            "from_generic" => Op::FromGeneric(self.take(Space::from_name)?),
            "in_space" => Op::InSpace(self.take(Space::from_name)?),
            "load" => Op::Load(self.access()?),
            "store" => Op::Store(self.access()?),
            "atomic" => Op::Atomic(self.take(AtomicOp::from_name)?, self.access()?),
            "fence" => Op::Fence(self.take(Ordering::from_name)?, self.take(Scope::from_name)?),
            "memcopy" => Op::MemCopy { to: self.access()?, from: self.has("from").then(|| self.access())?? },
            "memset" => Op::MemSet(self.access()?),
            "call_indirect" => Op::CallIndirect,
            _ => return None,
        })
    }
}

/// Reads any operation that names no function, variable, slot or inline PTX.
impl FromStr for Op {
    type Err = String;

    fn from_str(text: &str) -> Result<Op, String> {
        if let Some((_, op)) = PLAIN.iter().find(|(name, _)| *name == text) {
            return Ok(*op);
        }
        if let Some(intrinsic) = Intrinsic::from_name(text) {
            return Ok(intrinsic.into());
        }
        let mut modifiers = Modifiers(text.split('.').peekable());
        let op = modifiers.op().filter(|_| modifiers.0.next().is_none());
        op.ok_or_else(|| format!("unknown operation `{text}`"))
    }
}
