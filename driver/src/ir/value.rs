//! Values, with their type known at run time ([`Value`]) or to Rust ([`Typed`]).

use std::marker::PhantomData;

use super::function::Owner;

macro_rules! types {
    ($($name:ident = $meaning:literal,)*) => {
        /// The type of a value. Integers have no sign: operations do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Type { $(#[doc = $meaning] $name,)* }

        impl Type {
            pub(super) fn of(inner: warpc_ir::Type) -> Type {
                match inner { $(warpc_ir::Type::$name => Type::$name,)* }
            }

            pub(super) fn inner(self) -> warpc_ir::Type {
                match self { $(Type::$name => warpc_ir::Type::$name,)* }
            }
        }
    };
}

types! {
    I1 = "A truth value.",
    I8 = "An integer of 8 bits.",
    I16 = "An integer of 16 bits.",
    I32 = "An integer of 32 bits, or an address in shared, local or constant memory.",
    I64 = "An integer of 64 bits, or a generic or global address.",
    F16 = "IEEE half precision.",
    BF16 = "The high half of an `F32`.",
    F16x2 = "A pair of `F16`.",
    BF16x2 = "A pair of `BF16`.",
    F32 = "IEEE single precision.",
    F64 = "IEEE double precision.",
}

impl Type {
    /// Its width.
    pub fn bits(self) -> u32 {
        self.inner().bits()
    }
}

/// A constant, or a parameter or result in one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    pub(super) origin: Origin,
    pub(super) ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    Constant(u64),
    Defined(Owner, warpc_ir::Value),
}

impl Value {
    /// A constant, from its bits. Those beyond the type's width are dropped.
    pub fn constant(ty: Type, bits: u64) -> Value {
        Value { origin: Origin::Constant(bits & ty.inner().mask()), ty }
    }

    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The bits of a constant, extended with zeros.
    pub fn as_constant(self) -> Option<u64> {
        match self.origin {
            Origin::Constant(bits) => Some(bits),
            Origin::Defined(..) => None,
        }
    }

    /// The same value, if `T` is a way to read its type.
    pub fn typed<T: Scalar>(self) -> Option<Typed<T>> {
        (self.ty == T::TYPE).then_some(Typed::new(self))
    }
}

/// A [`Value`] that holds a `T`. A plain `T` converts to one, as a constant.
#[derive(Clone, Copy, Debug)]
pub struct Typed<T>(Value, PhantomData<T>);

impl<T> Typed<T> {
    pub(super) fn new(value: Value) -> Typed<T> {
        Typed(value, PhantomData)
    }

    /// The same value, without its Rust type.
    pub fn value(self) -> Value {
        self.0
    }
}

impl<T: Scalar> From<T> for Typed<T> {
    fn from(constant: T) -> Typed<T> {
        Typed::new(Value::constant(T::TYPE, constant.bits()))
    }
}

impl<T: Scalar> From<Typed<T>> for Value {
    fn from(typed: Typed<T>) -> Value {
        typed.0
    }
}

pub(super) mod sealed {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Kind {
        Signed,
        Unsigned,
        Float,
    }

    pub trait Sealed: Copy {
        const KIND: Kind;

        fn bits(self) -> u64;
    }
}

/// A Rust type that a value can hold: `bool` or a [`Number`].
pub trait Scalar: sealed::Sealed {
    /// Its type in the IR.
    const TYPE: Type;
}

/// An [`Integer`] or a [`Float`].
pub trait Number: Scalar {}

/// An [`Integer`] or `bool`.
pub trait Bits: Scalar {}

/// `i8` to `i64`, and `u8` to `u64`.
pub trait Integer: Number + Bits {}

/// `f32` and `f64`.
pub trait Float: Number {}

macro_rules! scalars {
    ($($rust:ty = $ty:ident, $kind:ident, [$($class:ident),*], $bits:expr;)*) => {$(
        impl sealed::Sealed for $rust {
            const KIND: sealed::Kind = sealed::Kind::$kind;

            fn bits(self) -> u64 {
                ($bits)(self).into()
            }
        }

        impl Scalar for $rust {
            const TYPE: Type = Type::$ty;
        }

        $(impl $class for $rust {})*
    )*};
}

scalars! {
    bool = I1, Unsigned, [Bits], u8::from;
    i8 = I8, Signed, [Number, Bits, Integer], i8::cast_unsigned;
    i16 = I16, Signed, [Number, Bits, Integer], i16::cast_unsigned;
    i32 = I32, Signed, [Number, Bits, Integer], i32::cast_unsigned;
    i64 = I64, Signed, [Number, Bits, Integer], i64::cast_unsigned;
    u8 = I8, Unsigned, [Number, Bits, Integer], u8::from;
    u16 = I16, Unsigned, [Number, Bits, Integer], u16::from;
    u32 = I32, Unsigned, [Number, Bits, Integer], u32::from;
    u64 = I64, Unsigned, [Number, Bits, Integer], u64::from;
    f32 = F32, Float, [Number, Float], f32::to_bits;
    f64 = F64, Float, [Number, Float], f64::to_bits;
}
