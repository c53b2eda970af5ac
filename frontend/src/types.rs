//! Types and template arguments. Both are small values that compare by structure.

use cranelift_entity::entity_impl;
use warpc_ir as ir;

pub use crate::syntax::ast::{Fundamental, Qualifiers, ReferenceKind};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}
ids!(ScopeId, ClassId, EnumId, TemplateId, FunctionId, VariableId, LocalId, MemberId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'a> {
    pub kind: &'a TypeKind<'a>,
    /// An array has those of its elements.
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    Fundamental(Fundamental),
    /// An IR type that C++ lacks, for the built-in headers: `__warpc_f16` and the like.
    Register(ir::Type),
    Pointer(Type<'a>),
    MemberPointer(ClassId, Type<'a>),
    Reference(Type<'a>, ReferenceKind),
    Array(Type<'a>, Option<u64>),
    Function(Signature<'a>),
    Class(ClassId),
    /// With its underlying type.
    Enum(EnumId, Fundamental),
    /// The type of a braced list or an overload set, until its use gives it a meaning.
    Unresolved,
    Dependent(Dependent<'a>),
}

/// A piece of the pattern that template arguments are deduced from.
///
/// Enclosing templates are always instantiated first, so a pattern mentions the parameters of one
/// template only, by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependent<'a> {
    Parameter(usize),
    /// A template, or a template parameter, with arguments.
    Specialization(Argument<'a>, &'a [Argument<'a>]),
    /// An array whose bound is a parameter.
    Array(Type<'a>, usize),
    Member(Type<'a>, &'a str),
    /// A pointer to a member, whose class is the first type.
    MemberPointer(Type<'a>, Type<'a>),
    Expansion(Type<'a>),
    /// Something that nothing can be deduced from.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature<'a> {
    pub result: Type<'a>,
    pub parameters: &'a [Type<'a>],
    pub is_variadic: bool,
    pub this_qualifiers: Qualifiers,
    pub this_reference: Option<ReferenceKind>,
}

impl<'a> Signature<'a> {
    pub fn new(result: Type<'a>, parameters: &'a [Type<'a>]) -> Self {
        Signature { result, parameters, is_variadic: false, this_qualifiers: NONE, this_reference: None }
    }

    /// Whether one would redeclare or override the other.
    pub fn has_parameters_of(&self, other: &Signature<'a>) -> bool {
        *self == Signature { result: self.result, ..*other }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument<'a> {
    Type(Type<'a>),
    Value(Type<'a>, u64),
    Template(TemplateId),
    Pack(&'a [Argument<'a>]),
    /// In a pattern: a value or template parameter.
    Parameter(usize),
    Expansion(&'a Argument<'a>),
    Opaque,
}

impl Argument<'_> {
    pub fn is_dependent(&self) -> bool {
        match self {
            Argument::Type(ty) => ty.is_dependent(),
            Argument::Value(..) | Argument::Template(_) => false,
            Argument::Pack(elements) => elements.iter().any(Argument::is_dependent),
            Argument::Parameter(_) | Argument::Expansion(_) | Argument::Opaque => true,
        }
    }
}

const NONE: Qualifiers = Qualifiers { is_const: false, is_volatile: false };

impl Qualifiers {
    pub const CONST: Qualifiers = Qualifiers { is_const: true, is_volatile: false };

    pub fn union(self, other: Qualifiers) -> Qualifiers {
        Qualifiers { is_const: self.is_const | other.is_const, is_volatile: self.is_volatile | other.is_volatile }
    }

    pub fn without(self, other: Qualifiers) -> Qualifiers {
        Qualifiers { is_const: self.is_const & !other.is_const, is_volatile: self.is_volatile & !other.is_volatile }
    }

    pub fn contains(self, other: Qualifiers) -> bool {
        self.union(other) == self
    }
}

macro_rules! fundamentals {
    ($($variant:ident: $spelling:literal, $code:literal, $size:literal, $signed:literal;)*) => {
        impl Fundamental {
            pub const fn ty(self) -> Type<'static> {
                Type::of(match self { $(Self::$variant => &TypeKind::Fundamental(Self::$variant),)* })
            }

            pub fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $spelling,)* }
            }

            /// In the Itanium ABI.
            pub fn mangling(self) -> &'static str {
                match self { $(Self::$variant => $code,)* }
            }

            pub fn size(self) -> u64 {
                match self { $(Self::$variant => $size,)* }
            }

            pub fn is_signed(self) -> bool {
                match self { $(Self::$variant => $signed,)* }
            }
        }
    };
}

fundamentals! {
    Void: "void", "v", 1, false;
    Bool: "bool", "b", 1, false;
    Char: "char", "c", 1, true;
    SignedChar: "signed char", "a", 1, true;
    UnsignedChar: "unsigned char", "h", 1, false;
    Char16: "char16_t", "Ds", 2, false;
    Char32: "char32_t", "Di", 4, false;
    WideChar: "wchar_t", "w", 4, true;
    Short: "short", "s", 2, true;
    UnsignedShort: "unsigned short", "t", 2, false;
    Int: "int", "i", 4, true;
    Unsigned: "unsigned int", "j", 4, false;
    Long: "long", "l", 8, true;
    UnsignedLong: "unsigned long", "m", 8, false;
    LongLong: "long long", "x", 8, true;
    UnsignedLongLong: "unsigned long long", "y", 8, false;
    Float: "float", "f", 4, true;
    Double: "double", "d", 8, true;
    LongDouble: "long double", "e", 8, true;
    Null: "std::nullptr_t", "Dn", 8, false;
}

impl<'a> Type<'a> {
    pub const VOID: Self = Fundamental::Void.ty();
    pub const BOOL: Self = Fundamental::Bool.ty();
    pub const CHAR: Self = Fundamental::Char.ty();
    pub const INT: Self = Fundamental::Int.ty();
    pub const UNSIGNED: Self = Fundamental::Unsigned.ty();
    pub const LONG: Self = Fundamental::Long.ty();
    pub const SIZE: Self = Fundamental::UnsignedLong.ty();
    pub const FLOAT: Self = Fundamental::Float.ty();
    pub const DOUBLE: Self = Fundamental::Double.ty();
    pub const NULL: Self = Fundamental::Null.ty();
    pub const VOID_POINTER: Self = Type::of(&TypeKind::Pointer(Type::VOID));
    pub const UNRESOLVED: Self = Type::of(&TypeKind::Unresolved);
    pub const OPAQUE: Self = Type::of(&TypeKind::Dependent(Dependent::Opaque));

    pub const fn of(kind: &'a TypeKind<'a>) -> Self {
        Type { kind, qualifiers: NONE }
    }

    pub fn fundamental(self) -> Option<Fundamental> {
        match *self.kind {
            TypeKind::Fundamental(fundamental) => Some(fundamental),
            _ => None,
        }
    }

    /// The type itself, or an enumeration's underlying type.
    pub fn representation(self) -> Option<Fundamental> {
        match *self.kind {
            TypeKind::Fundamental(fundamental) | TypeKind::Enum(_, fundamental) => Some(fundamental),
            _ => None,
        }
    }

    pub fn is_void(self) -> bool {
        self.fundamental() == Some(Fundamental::Void)
    }

    pub fn is_bool(self) -> bool {
        self.fundamental() == Some(Fundamental::Bool)
    }

    pub fn is_null(self) -> bool {
        self.fundamental() == Some(Fundamental::Null)
    }

    pub fn is_float(self) -> bool {
        matches!(self.fundamental(), Some(Fundamental::Float | Fundamental::Double | Fundamental::LongDouble))
    }

    pub fn is_arithmetic(self) -> bool {
        !matches!(self.fundamental(), None | Some(Fundamental::Void | Fundamental::Null))
    }

    pub fn is_integer(self) -> bool {
        self.is_arithmetic() && !self.is_float()
    }

    pub fn is_signed(self) -> bool {
        self.representation().is_some_and(Fundamental::is_signed)
    }

    pub fn sign(self) -> ir::Sign {
        if self.is_signed() { ir::Sign::Signed } else { ir::Sign::Unsigned }
    }

    pub fn enumeration(self) -> Option<EnumId> {
        match *self.kind {
            TypeKind::Enum(id, _) => Some(id),
            _ => None,
        }
    }

    pub fn class(self) -> Option<ClassId> {
        match *self.kind {
            TypeKind::Class(id) => Some(id),
            _ => None,
        }
    }

    pub fn pointee(self) -> Option<Type<'a>> {
        match *self.kind {
            TypeKind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        self.pointee().is_some()
    }

    pub fn reference(self) -> Option<(Type<'a>, ReferenceKind)> {
        match *self.kind {
            TypeKind::Reference(referent, kind) => Some((referent, kind)),
            _ => None,
        }
    }

    pub fn is_reference(self) -> bool {
        self.reference().is_some()
    }

    pub fn without_reference(self) -> Type<'a> {
        self.reference().map_or(self, |(referent, _)| referent)
    }

    pub fn array(self) -> Option<(Type<'a>, Option<u64>)> {
        match *self.kind {
            TypeKind::Array(element, length) => Some((element, length)),
            _ => None,
        }
    }

    /// The type with every array dimension removed.
    pub fn innermost(self) -> Type<'a> {
        self.array().map_or(self, |(element, _)| element.innermost())
    }

    pub fn signature(self) -> Option<&'a Signature<'a>> {
        match self.kind {
            TypeKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// Whether values live in memory, rather than in one IR value.
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, TypeKind::Class(_) | TypeKind::Array(..))
    }

    /// Not for arrays, whose qualifiers are their elements'.
    pub fn unqualified(self) -> Type<'a> {
        if self.array().is_some() { self } else { Type::of(self.kind) }
    }

    pub fn is_dependent(self) -> bool {
        match *self.kind {
            TypeKind::Dependent(_) => true,
            TypeKind::Pointer(inner)
            | TypeKind::MemberPointer(_, inner)
            | TypeKind::Reference(inner, _)
            | TypeKind::Array(inner, _) => inner.is_dependent(),
            TypeKind::Function(Signature { result, parameters, .. }) => {
                result.is_dependent() || parameters.iter().any(|parameter| parameter.is_dependent())
            }
            _ => false,
        }
    }

    /// How a value is held. Whatever is not a number is held as an address.
    pub fn ir(self) -> ir::Type {
        match (self.representation(), *self.kind) {
            (Some(Fundamental::Bool), _) => ir::Type::I1,
            (Some(Fundamental::Float), _) => ir::Type::F32,
            (Some(Fundamental::Double | Fundamental::LongDouble), _) => ir::Type::F64,
            (Some(integer), _) => ir::Type::int_with_bits(integer.size() as u32 * 8).unwrap_or(ir::Type::I64),
            (None, TypeKind::Register(ty)) => ty,
            _ => ir::Type::I64,
        }
    }

    /// The number that the bits of an integer of this type stand for.
    pub fn integer_value(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().signed(bits).into() } else { bits.into() }
    }

    pub fn can_hold(self, value: i128) -> bool {
        self.integer_value(value as u64 & self.ir().mask()) == value
    }
}
