//! The syntax tree. It lives in an arena, and records what was written, not what it means.
//!
//! A template is parsed once; every instantiation reads the same tree under other bindings.
//! Bodies of classes and functions stay as tokens until they are needed.

use crate::text::token::{Pos, Token};

pub type Tokens<'a> = &'a [Token<'a>];

/// `a::b<c>::d`
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub root: Root<'a>,
    pub qualifiers: &'a [NamePart<'a>],
    pub last: NamePart<'a>,
}

#[derive(Clone, Copy)]
pub enum Root<'a> {
    Relative,
    Global,
    Decltype(&'a TypeExpr<'a>),
}

#[derive(Clone, Copy)]
pub struct NamePart<'a> {
    pub text: &'a str,
    pub pos: Pos,
    pub arguments: Option<&'a [TemplateArgument<'a>]>,
    /// The `T` of `operator T`.
    pub conversion: Option<&'a TypeExpr<'a>>,
}

impl<'a> Name<'a> {
    pub fn simple(text: &'a str, pos: Pos) -> Self {
        Name { root: Root::Relative, qualifiers: &[], last: NamePart { text, pos, arguments: None, conversion: None } }
    }

    pub fn is_qualified(&self) -> bool {
        !self.qualifiers.is_empty() || !matches!(self.root, Root::Relative)
    }
}

#[derive(Clone, Copy)]
pub enum TemplateArgument<'a> {
    Type(&'a TypeExpr<'a>),
    /// A lone name is always filed here, whatever it turns out to name.
    Expr(&'a Expr<'a>),
    Expansion(&'a TemplateArgument<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fundamental {
    Void,
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Char16,
    Char32,
    WideChar,
    Short,
    UnsignedShort,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Float,
    Double,
    /// Computes as `double`, as under nvcc.
    LongDouble,
    Null,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy)]
pub struct TypeExpr<'a> {
    pub kind: TypeExprKind<'a>,
    pub qualifiers: Qualifiers,
    pub is_restrict: bool,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum TypeExprKind<'a> {
    Fundamental(Fundamental),
    Named(&'a Name<'a>),
    Auto,
    DecltypeAuto,
    Decltype(&'a Expr<'a>),
    Typeof(&'a TemplateArgument<'a>),
    Class(&'a Class<'a>),
    Enum(&'a Enum<'a>),
    Pointer(&'a TypeExpr<'a>),
    MemberPointer(&'a Name<'a>, &'a TypeExpr<'a>),
    Reference(&'a TypeExpr<'a>, ReferenceKind),
    Array(&'a TypeExpr<'a>, Option<&'a Expr<'a>>),
    Function(&'a FunctionType<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    Lvalue,
    Rvalue,
}

#[derive(Clone, Copy)]
pub struct FunctionType<'a> {
    pub result: &'a TypeExpr<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub is_variadic: bool,
    pub this_qualifiers: Qualifiers,
    pub this_reference: Option<ReferenceKind>,
    pub noexcept: Noexcept<'a>,
    /// A trailing `requires` clause.
    pub constraint: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum Noexcept<'a> {
    Unspecified,
    Always,
    /// With its parentheses. Few programs ask, so it is parsed only then.
    If(Tokens<'a>),
}

impl<'a> FunctionType<'a> {
    pub fn new(result: &'a TypeExpr<'a>, parameters: &'a [Parameter<'a>]) -> Self {
        FunctionType {
            result,
            parameters,
            is_variadic: false,
            this_qualifiers: Qualifiers::default(),
            this_reference: None,
            noexcept: Noexcept::Unspecified,
            constraint: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    pub name: Option<&'a str>,
    pub ty: &'a TypeExpr<'a>,
    pub default: Option<&'a Expr<'a>>,
    pub is_pack: bool,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct TemplateParameter<'a> {
    pub name: Option<&'a str>,
    pub kind: TemplateParameterKind<'a>,
    pub default: Option<TemplateArgument<'a>>,
    pub is_pack: bool,
    /// What must hold once this parameter is known. The last one also carries the `requires` clause.
    pub constraint: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum TemplateParameterKind<'a> {
    Type,
    Value(&'a TypeExpr<'a>),
    Template,
}

pub struct Class<'a> {
    pub name: Option<&'a Name<'a>>,
    pub is_union: bool,
    /// Written with `class`, so that members start private.
    pub starts_private: bool,
    pub bases: &'a [Base<'a>],
    pub body: Option<Tokens<'a>>,
    pub attributes: &'a [Attribute<'a>],
    /// From `#pragma pack`, or zero.
    pub packing: u32,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub ty: &'a TypeExpr<'a>,
    pub is_virtual: bool,
    pub is_pack: bool,
}

pub struct Enum<'a> {
    pub name: Option<&'a Name<'a>>,
    pub is_scoped: bool,
    pub is_packed: bool,
    pub underlying: Option<&'a TypeExpr<'a>>,
    pub enumerators: Option<&'a [Enumerator<'a>]>,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct Enumerator<'a> {
    pub name: &'a str,
    pub value: Option<&'a Expr<'a>>,
    pub pos: Pos,
}

/// An attribute that means something to us, named without surrounding underscores.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub arguments: &'a [TemplateArgument<'a>],
    pub pos: Pos,
}

/// A set of the keywords that can precede a declarator without being part of its type.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Specifiers(u32);

impl Specifiers {
    #[rustfmt::skip]
    pub const WORDS: [&'static str; 18] = [
        "typedef", "static", "extern", "inline", "constexpr", "virtual", "explicit", "friend", "mutable",
        "__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__", "__forceinline__",
        "__noinline__", "__grid_constant__",
    ];
    pub const TYPEDEF: Self = Self(1);
    pub const STATIC: Self = Self(1 << 1);
    pub const EXTERN: Self = Self(1 << 2);
    pub const INLINE: Self = Self(1 << 3);
    pub const CONSTEXPR: Self = Self(1 << 4);
    pub const VIRTUAL: Self = Self(1 << 5);
    pub const EXPLICIT: Self = Self(1 << 6);
    pub const FRIEND: Self = Self(1 << 7);
    pub const MUTABLE: Self = Self(1 << 8);
    pub const GLOBAL: Self = Self(1 << 9);
    pub const DEVICE: Self = Self(1 << 10);
    pub const HOST: Self = Self(1 << 11);
    pub const SHARED: Self = Self(1 << 12);
    pub const CONSTANT: Self = Self(1 << 13);
    pub const MANAGED: Self = Self(1 << 14);
    pub const FORCE_INLINE: Self = Self(1 << 15);
    pub const NO_INLINE: Self = Self(1 << 16);

    pub const EXTERN_C: Self = Self(1 << 18);

    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().position(|&known| known == word).map(|bit| Self(1 << bit))
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        Self::WORDS.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, word)| word)
    }

    /// Whether the sets overlap.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Specifiers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    /// One list for each `template <...>`, outermost first.
    pub templates: &'a [&'a [TemplateParameter<'a>]],
    pub kind: DeclarationKind<'a>,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum DeclarationKind<'a> {
    /// `base` is the type that the declarators share, and may define a class or an enumeration.
    Simple {
        base: &'a TypeExpr<'a>,
        declarators: &'a [Declarator<'a>],
    },
    /// `auto [a, b] = c`; the declarator has no name.
    Bindings {
        names: &'a [&'a str],
        object: &'a Declarator<'a>,
    },
    Alias {
        name: &'a str,
        ty: &'a TypeExpr<'a>,
    },
    Using {
        names: &'a [Name<'a>],
        is_pack: bool,
    },
    UsingDirective(&'a Name<'a>),
    NamespaceAlias {
        name: &'a str,
        target: &'a Name<'a>,
    },
    StaticAssert {
        condition: &'a Expr<'a>,
        message: Option<&'a Expr<'a>>,
    },
}

#[derive(Clone, Copy)]
pub struct Declarator<'a> {
    pub name: Name<'a>,
    pub ty: &'a TypeExpr<'a>,
    pub specifiers: Specifiers,
    pub attributes: &'a [Attribute<'a>],
    pub initializer: Initializer<'a>,
    pub bit_width: Option<&'a Expr<'a>>,
    pub body: Body<'a>,
    pub pos: Pos,
}

impl<'a> Declarator<'a> {
    pub fn new(name: Name<'a>, ty: &'a TypeExpr<'a>, specifiers: Specifiers) -> Self {
        let (initializer, body) = (Initializer::None, Body::None);
        Declarator { name, ty, specifiers, attributes: &[], initializer, bit_width: None, body, pos: name.last.pos }
    }

    pub fn function_type(&self) -> Option<&'a FunctionType<'a>> {
        match self.ty.kind {
            TypeExprKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Empty unless it declares a function.
    pub fn parameters(&self) -> &'a [Parameter<'a>] {
        self.function_type().map_or(&[], |function| function.parameters)
    }
}

#[derive(Clone, Copy)]
pub enum Initializer<'a> {
    None,
    Equals(&'a Expr<'a>),
    Parentheses(&'a [Expr<'a>]),
    /// Holds an [`ExprKind::Braces`].
    Braces(&'a Expr<'a>),
}

impl Initializer<'_> {
    pub fn is_given(self) -> bool {
        !matches!(self, Initializer::None)
    }
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    None,
    Defaulted,
    Deleted,
    Pure,
    /// The block, with a constructor's initialisers before it.
    Unparsed(Tokens<'a>),
}

pub struct FunctionBody<'a> {
    pub initializers: &'a [MemberInitializer<'a>],
    pub block: &'a [Stmt<'a>],
    pub end: Pos,
}

#[derive(Clone, Copy)]
pub struct MemberInitializer<'a> {
    pub name: &'a Name<'a>,
    pub initializer: Initializer<'a>,
    pub is_pack: bool,
}

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastKind {
    CStyle,
    Static,
    Reinterpret,
    Const,
}

/// Operators are kept as they are spelt.
#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Number(&'a str),
    Character(&'a str),
    /// Adjacent literals, to be joined.
    String(Tokens<'a>),
    Bool(bool),
    Null,
    This,
    Name(&'a Name<'a>),
    Parenthesized(&'a Expr<'a>),
    Prefix(&'a str, &'a Expr<'a>),
    Postfix(&'a str, &'a Expr<'a>),
    /// Also assignments, the comma, and `[]`.
    Binary(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    Member {
        object: &'a Expr<'a>,
        is_arrow: bool,
        name: &'a Name<'a>,
    },
    Cast(CastKind, &'a TypeExpr<'a>, &'a Expr<'a>),
    /// `T(a, b)` or `T{a, b}`.
    Construct(&'a TypeExpr<'a>, &'a Initializer<'a>),
    Braces(&'a [Expr<'a>]),
    /// `.field = value` in braces.
    Designated(&'a str, &'a Expr<'a>),
    Sizeof(&'a TemplateArgument<'a>),
    Alignof(&'a TemplateArgument<'a>),
    SizeofPack(&'a str),
    Noexcept(&'a Expr<'a>),
    /// A question about types that only the compiler can answer, such as `__is_enum(T)`.
    Trait(&'a str, &'a [TemplateArgument<'a>]),
    Expansion(&'a Expr<'a>),
    /// `(left op ... op right)`, where one side may be missing.
    Fold {
        operator: &'a str,
        left: Option<&'a Expr<'a>>,
        right: Option<&'a Expr<'a>>,
    },
    /// Whether a constraint holds. One that makes no sense does not.
    Satisfies(&'a Expr<'a>),
    Requires(&'a [Parameter<'a>], &'a [Requirement<'a>]),
    Lambda(&'a Lambda<'a>),
    New(&'a New<'a>),
    Delete {
        pointer: &'a Expr<'a>,
        is_array: bool,
    },
    /// GNU's `({ ... })`.
    Statements(&'a [Stmt<'a>]),
    /// Valid C++ that device code cannot have, with the reason.
    Refused(&'static str),
}

#[derive(Clone, Copy)]
pub enum Requirement<'a> {
    /// The type or expression makes sense.
    Valid(TemplateArgument<'a>),
    Holds(&'a Expr<'a>),
}

pub struct Lambda<'a> {
    /// `=` or `&`.
    pub default_capture: Option<&'a str>,
    pub captures: &'a [Capture<'a>],
    pub template: &'a [TemplateParameter<'a>],
    /// The closure's `operator()`.
    pub call: Declarator<'a>,
}

#[derive(Clone, Copy)]
pub struct Capture<'a> {
    /// A variable, or `this`.
    pub name: &'a str,
    pub by_reference: bool,
    pub initializer: Initializer<'a>,
    pub pos: Pos,
}

pub struct New<'a> {
    pub placement: &'a [Expr<'a>],
    pub ty: &'a TypeExpr<'a>,
    pub initializer: Initializer<'a>,
}

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum Condition<'a> {
    Expr(&'a Expr<'a>),
    Declaration(&'a Declarator<'a>),
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Expr(&'a Expr<'a>),
    Declaration(&'a Declaration<'a>),
    /// An initialising statement, as in `if (a; b)`, is put in a block with what it precedes.
    Block(&'a [Stmt<'a>]),
    If {
        is_constexpr: bool,
        condition: Condition<'a>,
        then: &'a Stmt<'a>,
        otherwise: Option<&'a Stmt<'a>>,
    },
    Switch(Condition<'a>, &'a Stmt<'a>),
    Loop(&'a Loop<'a>),
    /// Labels stand alone, before the statement that they mark. The second value ends a GNU range.
    Case(&'a Expr<'a>, Option<&'a Expr<'a>>),
    Default,
    Label(&'a str),
    Goto(&'a str),
    Break,
    Continue,
    Return(Option<&'a Expr<'a>>),
    Asm(&'a Asm<'a>),
}

pub struct Loop<'a> {
    pub kind: LoopKind<'a>,
    pub body: &'a Stmt<'a>,
    /// `#pragma unroll`, with its count if it has one.
    pub unroll: Option<Option<&'a Expr<'a>>>,
}

#[derive(Clone, Copy)]
pub enum LoopKind<'a> {
    /// Also `while`.
    For {
        condition: Option<Condition<'a>>,
        step: Option<&'a Expr<'a>>,
    },
    Do(&'a Expr<'a>),
    Range {
        variable: &'a Declaration<'a>,
        range: &'a Expr<'a>,
    },
}

pub struct Asm<'a> {
    pub template: &'a Expr<'a>,
    pub is_volatile: bool,
    pub outputs: &'a [AsmOperand<'a>],
    pub inputs: &'a [AsmOperand<'a>],
    pub clobbers_memory: bool,
}

#[derive(Clone, Copy)]
pub struct AsmOperand<'a> {
    pub constraint: &'a str,
    pub value: &'a Expr<'a>,
}

impl TemplateArgument<'_> {
    pub fn pos(&self) -> Pos {
        match self {
            TemplateArgument::Type(ty) => ty.pos,
            TemplateArgument::Expr(value) => value.pos,
            TemplateArgument::Expansion(inner) => inner.pos(),
        }
    }
}
