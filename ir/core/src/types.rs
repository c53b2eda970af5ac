//! Value types and address spaces.

spelled! {
    /// The type of a value. There are no aggregates, and an address is an integer: see [`Space::address_type`].
    pub enum Type {
        /// A predicate. It cannot be loaded or stored.
        I1 = "i1",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F16 = "f16",
        BF16 = "bf16",
        /// Two halves in 32 bits, the first in the low bits. Arithmetic works on each.
        F16x2 = "f16x2",
        BF16x2 = "bf16x2",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Type {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 | Type::BF16 => 16,
            Type::I32 | Type::F32 | Type::F16x2 | Type::BF16x2 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// True for `i1` too.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        !self.is_int()
    }

    /// The type of one element of a packed pair; any other type is its own element.
    #[inline]
    pub fn element(self) -> Type {
        match self {
            Type::F16x2 => Type::F16,
            Type::BF16x2 => Type::BF16,
            other => other,
        }
    }

    pub fn is_packed(self) -> bool {
        self.element() != self
    }

    pub fn int_with_bits(bits: u32) -> Option<Type> {
        [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|ty| ty.bits() == bits)
    }

    /// The integer type of the same width.
    #[inline]
    pub fn as_int(self) -> Type {
        match self {
            Type::F16 | Type::BF16 => Type::I16,
            Type::F32 | Type::F16x2 | Type::BF16x2 => Type::I32,
            Type::F64 => Type::I64,
            int => int,
        }
    }

    /// All the bits that a value of this type has.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Reads `bits` as a two's-complement number of this width.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }
}

spelled! {
    /// Where an address points.
    pub enum Space {
        /// Any of the others, told apart at run time. A global address is also its own generic address.
        Generic = "generic",
        Global = "global",
        Shared = "shared",
        /// A thread's own stack.
        Local = "local",
        /// `__constant__` data, which no kernel writes.
        Const = "const",
        /// A kernel's aggregate parameters, which are read-only and have no generic address.
        Param = "param",
    }
}

impl Space {
    #[inline]
    pub fn address_type(self) -> Type {
        match self {
            Space::Generic | Space::Global => Type::I64,
            Space::Shared | Space::Local | Space::Const | Space::Param => Type::I32,
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Space::Const | Space::Param)
    }
}
