//! The checked tree: function bodies with every name, overload, conversion and lifetime made explicit.
//!
//! It is kept small because two things walk it: lowering, and the constant evaluator. A *place*
//! evaluates to an address, a scalar *value* to an IR value, and a value of class or array type is
//! built into a destination. References, and classes passed by value, have become pointers.

use warpc_ir as ir;

use crate::syntax::ast::TemplateArgument;
use crate::text::token::Pos;
use crate::types::*;

pub type Node<'a> = &'a Expr<'a>;

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// Never a reference, except for a local or variable that holds one.
    pub ty: Type<'a>,
    pub category: Category,
    /// Whether it is a literal, cast or not. No other zero is a null pointer.
    pub is_literal: bool,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Value,
    Lvalue,
    /// A place whose contents may be moved from.
    Expiring,
}

impl Expr<'_> {
    pub fn is_place(&self) -> bool {
        self.category != Category::Value
    }

    pub fn constant(&self) -> Option<u64> {
        match self.kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

/// Where a bit-field lies, counting from its first byte.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub shift: u32,
    pub width: u32,
}

impl Bits {
    pub fn bytes(self) -> u32 {
        (self.shift + self.width).div_ceil(8)
    }

    pub fn mask(self) -> u64 {
        (u64::MAX >> (64 - self.width)) << self.shift
    }
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    // Places.
    Local(LocalId),
    Variable(VariableId),
    Function(FunctionId),
    Dereference(Node<'a>),
    /// A member or base, some bytes into a place.
    Field(Node<'a>, u64),
    BitField(Node<'a>, u64, Bits),
    /// Builds a value in a local. The cleanup runs when the enclosing [`ExprKind::Full`] ends.
    Temporary {
        local: LocalId,
        value: Node<'a>,
        cleanup: Option<Node<'a>>,
    },
    /// Evaluates the value, then the target, which is the result.
    Assign {
        target: Node<'a>,
        value: Node<'a>,
    },
    /// Stores a value computed from [`ExprKind::Previous`]. Gives the target, or else the old value.
    Update {
        target: Node<'a>,
        value: Node<'a>,
        gives_old: bool,
    },

    // Values.
    /// The bits, zero-extended.
    Constant(u64),
    Previous,
    Load(Node<'a>),
    AddressOf(Node<'a>),
    Operation(ir::Op, ir::Flags, &'a [Node<'a>]),
    /// Calls through a function pointer. If the type is a class, the destination is passed first;
    /// that is also how constructors get `this`.
    Call(Node<'a>, &'a [Node<'a>]),
    /// Fills the destination part by part, with its address in `this`.
    Aggregate {
        is_zeroed: bool,
        this: Option<LocalId>,
        parts: &'a [Part<'a>],
    },

    // Places or values.
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    Comma(Node<'a>, Node<'a>),
    /// A full-expression that makes at most so many temporaries with cleanups.
    Full(usize, Node<'a>),
    /// Statements, and then a value that sees their variables.
    Statements(&'a [Stmt<'a>], Node<'a>),

    // Effects.
    Initialize {
        target: Node<'a>,
        value: Node<'a>,
    },
    /// Evaluates the body for each index below the count.
    Each {
        index: LocalId,
        count: Node<'a>,
        body: Node<'a>,
    },
    Stop(Stop),

    // These have no type of their own, and never outlive checking.
    Braces(&'a [Node<'a>]),
    Designated(&'a str, Node<'a>),
    Overloads(&'a Overloads<'a>),
}

#[derive(Clone, Copy)]
pub enum Stop {
    Trap,
    Unreachable,
}

/// A value to build in an aggregate. One of type `void` is just evaluated.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub offset: u64,
    pub bits: Option<Bits>,
    pub value: Node<'a>,
}

impl<'a> Part<'a> {
    pub fn at(offset: u64, value: Node<'a>) -> Self {
        Part { offset, bits: None, value }
    }
}

#[derive(Clone, Copy)]
pub struct Overloads<'a> {
    pub name: &'a str,
    pub functions: &'a [FunctionId],
    pub template_arguments: Option<&'a [TemplateArgument<'a>]>,
    pub object: Option<Node<'a>>,
    /// A qualified name calls no overrider, and finds nothing through its arguments.
    pub is_qualified: bool,
}

pub type LabelId = usize;

#[derive(Clone, Copy)]
pub enum Stmt<'a> {
    Expr(Node<'a>),
    /// Runs whenever control leaves the rest of the enclosing block.
    Cleanup(Node<'a>),
    Block(&'a [Stmt<'a>]),
    If(Node<'a>, &'a [Stmt<'a>], &'a [Stmt<'a>]),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(LabelId),
    Goto(LabelId, Pos),
    Break(Pos),
    Continue(Pos),
    Return(Option<Node<'a>>, Pos),
    Asm(&'a Asm<'a>),
}

pub struct Loop<'a> {
    pub condition: Option<Node<'a>>,
    pub step: Option<Node<'a>>,
    pub body: &'a [Stmt<'a>],
    pub tests_first: bool,
    pub unroll: ir::Unroll,
    pub pos: Pos,
}

pub struct Switch<'a> {
    pub value: Node<'a>,
    pub cases: &'a [(u64, LabelId)],
    pub default: Option<LabelId>,
    pub body: &'a [Stmt<'a>],
}

pub struct Asm<'a> {
    pub template: &'a str,
    pub is_volatile: bool,
    pub operands: &'a [AsmOperand<'a>],
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct AsmOperand<'a> {
    pub direction: ir::AsmOperand,
    /// The register type that the constraint asks for.
    pub register: ir::Type,
    pub value: Node<'a>,
}

pub struct Body<'a> {
    /// The result's address if it is a class, then `this`, then the declared parameters.
    pub parameters: &'a [BodyParameter],
    pub statements: &'a [Stmt<'a>],
    /// For each label, how many cleanups are in force there.
    pub label_depths: &'a [usize],
    pub end: Pos,
}

#[derive(Clone, Copy)]
pub struct BodyParameter {
    pub local: LocalId,
    pub is_restrict: bool,
}
