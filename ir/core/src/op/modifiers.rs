//! The small enums that refine an operation.

use crate::Space;

spelled! {
    pub enum Sign {
        Signed = "s",
        Unsigned = "u",
    }
}

spelled! {
    pub enum IntCond {
        Eq = "eq",
        Ne = "ne",
        Slt = "slt",
        Sle = "sle",
        Sgt = "sgt",
        Sge = "sge",
        Ult = "ult",
        Ule = "ule",
        Ugt = "ugt",
        Uge = "uge",
    }
}

impl IntCond {
    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
        }
    }

    /// The same condition with its operands exchanged.
    pub fn swapped(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq | Ne => self,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
        }
    }

    /// `None` for the equalities, which have no sign.
    pub fn sign(self) -> Option<Sign> {
        use IntCond::*;
        match self {
            Eq | Ne => None,
            Slt | Sle | Sgt | Sge => Some(Sign::Signed),
            Ult | Ule | Ugt | Uge => Some(Sign::Unsigned),
        }
    }

    pub fn with_sign(self, sign: Sign) -> IntCond {
        use IntCond::*;
        let (signed, unsigned) = match self {
            Eq | Ne => return self,
            Slt | Ult => (Slt, Ult),
            Sle | Ule => (Sle, Ule),
            Sgt | Ugt => (Sgt, Ugt),
            Sge | Uge => (Sge, Uge),
        };
        if sign == Sign::Signed { signed } else { unsigned }
    }
}

spelled! {
    /// As in PTX: the plain conditions are false when an operand is NaN, and those ending in `u` are true.
    /// C's `!=` is therefore `Neu`.
    pub enum FloatCond {
        Lt = "lt",
        Eq = "eq",
        Le = "le",
        Gt = "gt",
        Ne = "ne",
        Ge = "ge",
        /// Neither operand is NaN.
        Num = "num",
        Nan = "nan",
        Ltu = "ltu",
        Equ = "equ",
        Leu = "leu",
        Gtu = "gtu",
        Neu = "neu",
        Geu = "geu",
    }
}

impl FloatCond {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    pub const UNORDERED: u8 = 8;

    /// The set of outcomes for which the condition holds. The variants are declared in this order.
    pub fn outcomes(self) -> u8 {
        self as u8 + 1
    }

    fn from_outcomes(outcomes: u8) -> FloatCond {
        Self::ALL[usize::from(outcomes - 1)]
    }

    pub fn inverse(self) -> FloatCond {
        Self::from_outcomes(self.outcomes() ^ 15)
    }

    pub fn swapped(self) -> FloatCond {
        let set = self.outcomes();
        let kept = set & (Self::EQUAL | Self::UNORDERED);
        Self::from_outcomes(kept | (set & Self::LESS) << 2 | (set & Self::GREATER) >> 2)
    }
}

spelled! {
    #[derive(Default)]
    pub enum Rounding {
        #[default]
        Nearest = "rn",
        Zero = "rz",
        Down = "rm",
        Up = "rp",
    }
}

/// How a floating-point operation rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub rounding: Rounding,
    /// Subnormal operands and results become zeros of the same sign. `f64` and `bf16` values are never flushed,
    /// nor is the `f16` side of a conversion.
    pub ftz: bool,
    /// The result is clamped to [0, 1], and NaN becomes 0. Only for add, subtract, multiply, fma and convert.
    pub saturate: bool,
}

impl FloatMode {
    /// Round to nearest even, and nothing else.
    pub const IEEE: FloatMode = FloatMode::rounded(Rounding::Nearest);

    pub const fn rounded(rounding: Rounding) -> FloatMode {
        FloatMode { rounding, ftz: false, saturate: false }
    }
}

/// How a floating-point minimum or maximum treats odd operands. Negative zero is less than positive zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MinMaxMode {
    pub ftz: bool,
    /// One NaN operand gives NaN, rather than the other operand.
    pub propagate_nan: bool,
}

spelled! {
    /// The strength of an access or fence in the PTX memory model.
    pub enum Ordering {
        Weak = "weak",
        /// Relaxed at system scope, and never removed, merged or reordered with another volatile access.
        Volatile = "volatile",
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        /// Fences only.
        SeqCst = "sc",
    }
}

spelled! {
    /// The threads that an atomic access or fence synchronises with.
    pub enum Scope {
        Block = "cta",
        Device = "gpu",
        System = "sys",
    }
}

spelled! {
    /// How a weak global or generic access uses the caches.
    pub enum Cache {
        Default = "default",
        /// A load of global memory that nothing writes while the kernel runs.
        ReadOnly = "nc",
        /// The default policy, asked for by name. Like the next and `Fresh`, it is never merged or hoisted.
        All = "ca",
        /// Bypasses L1, so it sees other blocks' stores.
        Global = "cg",
        Streaming = "cs",
        LastUse = "lu",
        /// Fetches again every time.
        Fresh = "cv",
        WriteBack = "wb",
        WriteThrough = "wt",
    }
}

/// Everything about a memory access but its address and values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The address is a multiple of this power of two. An access that is aligned to less than its own size is
    /// split by the optimiser at every level, so back ends never see one.
    pub align: u8,
    pub ordering: Ordering,
    /// Matters only from [`Ordering::Relaxed`] up.
    pub scope: Scope,
    pub cache: Cache,
}

impl Access {
    /// Nothing gains from knowing of more alignment than the widest access has.
    pub const MAX_ALIGN: u64 = 16;

    /// A weak access.
    pub fn plain(space: Space, align: u64) -> Access {
        let align = align.clamp(1, Self::MAX_ALIGN) as u8;
        Access { space, align, ordering: Ordering::Weak, scope: Scope::Device, cache: Cache::Default }
    }

    pub fn ordered(self, ordering: Ordering, scope: Scope) -> Access {
        Access { ordering, scope, ..self }
    }

    /// The same kind of access, `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: 1 << (offset | u64::from(self.align)).trailing_zeros(), ..self }
    }

    /// Whether the access may be removed, merged or moved as far as aliasing allows.
    #[inline]
    pub fn is_simple(self) -> bool {
        self.ordering == Ordering::Weak && !matches!(self.cache, Cache::All | Cache::Global | Cache::Fresh)
    }
}

spelled! {
    pub enum AtomicOp {
        /// Integer or floating-point, by the type. An `f32` sum in global memory flushes subnormals.
        Add = "add",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// `old >= value ? 0 : old + 1`
        Inc = "inc",
        /// `old == 0 || old > value ? value : old - 1`
        Dec = "dec",
        Exchange = "exch",
        /// Takes `(address, expected, new)`.
        CompareExchange = "cas",
    }
}

/// Promises about one instruction. Dropping one is always correct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// The add, subtract, multiply or left shift does not overflow as a signed number, or its result is not used.
    pub const NSW: Flags = Flags(1);
    /// Likewise, as an unsigned number.
    pub const NUW: Flags = Flags(2);
    /// A float multiply and an add or subtract that both have this flag may be fused.
    pub const CONTRACT: Flags = Flags(4);

    pub(crate) const NAMES: [(Flags, &str); 3] =
        [(Flags::NSW, "nsw"), (Flags::NUW, "nuw"), (Flags::CONTRACT, "contract")];

    #[inline]
    pub fn contains(self, other: Flags) -> bool {
        self & other == other
    }

    /// The promise that lets an extension of this sign move across the operation.
    pub fn no_wrap(sign: Sign) -> Flags {
        if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;
    #[inline]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Flags;
    #[inline]
    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}
