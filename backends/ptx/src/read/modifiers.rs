//! An instruction's modifiers, which its handler takes one by one. Any left over are an error.

use smallvec::SmallVec;
use warpc_ir::{Rounding, Sign, Space, Type};

use super::Result;
use crate::syntax::Instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Untyped: it agrees with any type of its size.
    Bits,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxType {
    pub kind: Kind,
    pub ty: Type,
}

impl PtxType {
    pub const PRED: PtxType = PtxType::bits(Type::I1);
    pub const B32: PtxType = PtxType::bits(Type::I32);
    pub const U32: PtxType = PtxType { kind: Kind::Unsigned, ty: Type::I32 };

    /// Untyped as far as checking goes, but read and written as `ty`.
    pub const fn bits(ty: Type) -> PtxType {
        PtxType { kind: Kind::Bits, ty }
    }

    pub fn from_name(name: &str) -> Option<PtxType> {
        if name == "pred" {
            return Some(PtxType::PRED);
        }
        if let Some(ty) = Type::from_name(name).filter(|ty| ty.is_float()) {
            return Some(PtxType { kind: Kind::Float, ty });
        }
        let (letter, bits) = name.split_at_checked(1)?;
        let kind = match letter {
            "b" => Kind::Bits,
            "s" => Kind::Signed,
            "u" => Kind::Unsigned,
            _ => return None,
        };
        let ty = Type::int_with_bits(bits.parse().ok()?).filter(|&ty| ty != Type::I1)?;
        Some(PtxType { kind, ty })
    }

    pub fn sign(self) -> Sign {
        if self.kind == Kind::Signed { Sign::Signed } else { Sign::Unsigned }
    }

    /// The greatest value of an integer type.
    pub fn greatest(self) -> u64 {
        if self.kind == Kind::Signed { self.ty.mask() >> 1 } else { self.ty.mask() }
    }

    pub fn least(self) -> i64 {
        if self.kind == Kind::Signed { !self.greatest() as i64 } else { 0 }
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned)
    }
}

impl std::fmt::Display for PtxType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            _ if self.ty == Type::I1 => write!(f, ".pred"),
            Kind::Bits => write!(f, ".b{}", self.ty.bits()),
            Kind::Signed => write!(f, ".s{}", self.ty.bits()),
            Kind::Unsigned => write!(f, ".u{}", self.ty.bits()),
            Kind::Float => write!(f, ".{}", self.ty),
        }
    }
}

pub struct Modifiers<'a> {
    pub opcode: &'a str,
    pub words: SmallVec<[&'a str; 8]>,
}

impl<'a> Modifiers<'a> {
    pub fn of(instruction: &Instruction<'a>) -> Modifiers<'a> {
        let mut words = instruction.mnemonic.split('.').chain(instruction.detached.iter().copied());
        let opcode = words.next().unwrap_or_default();
        let plain = |word: &'a str| match word {
            "shared::cta" => "shared",
            "param::func" | "param::entry" => "param",
            _ => word,
        };
        Modifiers { opcode, words: words.map(plain).collect() }
    }

    /// Takes the first modifier that `read` understands.
    pub fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) = self.words.iter().enumerate().find_map(|(index, word)| Some((index, read(word)?)))?;
        self.words.remove(index);
        Some(found)
    }

    pub fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.take(|word| choices.contains(&word).then_some(word))
    }

    pub fn require(&mut self, choices: &[&str]) -> Result<&'a str> {
        self.one_of(choices).ok_or_else(|| format!("`{}` needs one of .{}", self.opcode, choices.join(", .")))
    }

    /// Takes the modifier, and says whether it was there.
    pub fn has(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    /// Looks without taking.
    pub fn contains(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn is_float(&self) -> bool {
        self.words.iter().any(|word| Type::from_name(word).is_some_and(Type::is_float))
    }

    /// Takes the next type, which must be one that `allowed` accepts.
    pub fn ty(&mut self, allowed: impl Fn(PtxType) -> bool) -> Result<PtxType> {
        match self.take(PtxType::from_name) {
            Some(ty) if allowed(ty) => Ok(ty),
            Some(ty) => Err(format!("`{}` cannot have the type {ty}", self.opcode)),
            None => Err(self.leftover().err().unwrap_or_else(|| format!("`{}` needs a type", self.opcode))),
        }
    }

    /// A signed or unsigned type of 16 bits or more.
    pub fn number_type(&mut self) -> Result<PtxType> {
        self.ty(|ty| ty.is_number() && ty.ty.bits() >= 16)
    }

    pub fn rounding(&mut self) -> Option<Rounding> {
        self.take(Rounding::from_name)
    }

    pub fn space(&mut self) -> Space {
        self.take(|word| Space::from_name(word).filter(|&space| space != Space::Generic)).unwrap_or(Space::Generic)
    }

    /// Drops the cache hints that cannot change a result, and says whether a policy operand follows.
    pub fn drop_cache_hints(&mut self) -> bool {
        let has_policy = self.has("L2::cache_hint");
        self.words.retain(|word| !word.starts_with("L1::") && !word.starts_with("L2::"));
        has_policy
    }

    pub fn leftover(&self) -> Result {
        match self.words.first() {
            Some(word) => Err(format!("`{}` with `.{word}` is not valid, or not implemented", self.opcode)),
            None => Ok(()),
        }
    }
}
