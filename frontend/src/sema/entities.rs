//! What names stand for: scopes, classes, templates, functions and variables.

use smallvec::SmallVec;
use warpc_ir as ir;

use crate::constant::Constant;
use crate::error::{Error, Result};
use crate::syntax::ast::{self, Declarator, Specifiers, TemplateParameter, Tokens};
use crate::text::outline::{Access, Traits};
use crate::text::token::Pos;
use crate::tree::{Bits, Body, Node};
use crate::types::*;

#[derive(Clone, Copy)]
pub enum Entity<'a> {
    Namespace(ScopeId),
    Type(Type<'a>),
    /// A class, alias or variable template.
    Template(TemplateId),
    Functions(&'a [FunctionId]),
    Local(LocalId),
    Variable(VariableId),
    /// An enumerator, or a value parameter of a template.
    Value(Node<'a>),
    Piece(&'a Piece<'a>),
    /// A data member or a lambda's capture, under its name in the class's layout.
    Field(ClassId, &'a str),
    Pack(&'a [Entity<'a>]),
    /// In a pattern: a value or template parameter.
    Parameter(usize),
    /// In a pattern: a pack of unknown length.
    Expansion(&'a Entity<'a>),
    /// Its declaration had an error: that of a member, which matters only now, or one already reported.
    Failed(Option<MemberId>),
}

/// A name for part of a local: a structured binding, or a member of an anonymous union.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub place: Node<'a>,
    /// What `decltype` gives. Unlike the type of the place, it can be a reference.
    pub declared: Type<'a>,
}

/// All that one name means in one scope.
#[derive(Default)]
pub struct Binding<'a> {
    /// With the rank of the token from which each is visible.
    pub entities: SmallVec<[(u32, Entity<'a>); 1]>,
    /// Declarations of the name that may not have been parsed yet, in order.
    pub pending: SmallVec<[MemberId; 2]>,
    /// How many of those have been.
    pub declared: usize,
    pub has_builtins: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeKind<'a> {
    /// The global and anonymous namespaces have empty names. `path` is the full name.
    Namespace {
        name: &'a str,
        path: &'a str,
    },
    Class(ClassId),
    Enum,
    /// Holds template parameters, or a class's friends.
    Transparent,
    Function(FunctionId),
    Block,
}

pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    pub parent: Option<ScopeId>,
    /// Namespaces whose names are visible here, with the rank from which they are.
    pub uses: Vec<(u32, ScopeId)>,
    /// Whether any name is bound here, to spare lookups the search.
    pub has_names: bool,
    /// Whether template parameters stand for themselves here.
    pub is_pattern: bool,
}

impl<'a> Scope<'a> {
    pub fn new(kind: ScopeKind<'a>, parent: Option<ScopeId>) -> Self {
        Scope { kind, parent, uses: Vec::new(), has_names: false, is_pattern: false }
    }
}

/// How far something that is worked out on demand has come.
#[derive(Clone, Copy)]
pub enum Progress<T> {
    NotStarted,
    Underway,
    Done(T),
    Failed,
}

impl<T: Copy> Progress<T> {
    pub fn after(outcome: &Result<T>) -> Self {
        match outcome {
            Ok(value) => Progress::Done(*value),
            Err(_) => Progress::Failed,
        }
    }
}

/// A declaration in a namespace or class, as the outline found it.
pub struct Member<'a> {
    pub tokens: Tokens<'a>,
    pub scope: ScopeId,
    pub traits: Traits,
    pub is_extern_c: bool,
    pub access: Access,
    pub is_declared: bool,
    pub failure: Option<Error>,
}

impl Member<'_> {
    /// The error that declaring it gave, if any.
    pub fn outcome(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

#[derive(Clone, Copy)]
pub struct Base {
    pub class: ClassId,
    pub offset: u64,
}

pub struct Class<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    pub owner: ScopeId,
    pub scope: ScopeId,
    pub friends: Option<ScopeId>,
    /// The template and its arguments, with packs spread out.
    pub instance_of: Option<(TemplateId, &'a [Argument<'a>])>,
    pub definition: Option<&'a ast::Class<'a>>,
    /// Whether its bases and members are known.
    pub is_open: bool,
    pub bases: &'a [ClassId],
    /// Those of them that are written with a template parameter.
    pub dependent_bases: &'a [ClassId],
    /// Counting indirect ones, each as often as it is there.
    pub base_count: usize,
    /// From an attribute on the `typedef` that defines it.
    pub least_alignment: u64,
    pub members: &'a [MemberId],
    pub layout: Progress<&'a Layout<'a>>,
    pub special: Option<SpecialMembers>,
    pub has_implicit_members: bool,
    /// Whether it has members that are not public, and no friends.
    pub restricts_access: bool,
    /// A closure's `operator()`.
    pub call_operator: Option<FunctionId>,
    pub virtual_tables: Option<&'a [(u64, VariableId)]>,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Empty for an anonymous struct or union.
    pub name: &'a str,
    pub ty: Type<'a>,
    pub offset: u64,
    /// After packing and `alignas`.
    pub align: u64,
    pub bits: Option<Bits>,
    pub is_mutable: bool,
    pub initializer: ast::Initializer<'a>,
    /// What `decltype` gives. For a capture, that is the type of the variable captured.
    pub declared: Type<'a>,
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, ty: Type<'a>) -> Self {
        Field {
            name,
            ty,
            offset: 0,
            align: 1,
            bits: None,
            is_mutable: false,
            initializer: ast::Initializer::None,
            declared: ty,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Layout<'a> {
    pub size: u64,
    pub align: u64,
    /// The size without the tail padding that a derived class may use; zero for an empty class.
    pub data_size: u64,
    pub bases: &'a [Base],
    pub fields: &'a [Field<'a>],
    /// Every field that has a name, those of anonymous members included, in order of name.
    pub named_fields: &'a [Field<'a>],
    pub is_union: bool,
    pub is_polymorphic: bool,
    pub has_hidden_fields: bool,
    pub is_pod: bool,
    /// What `std::is_standard_layout` asks.
    pub is_standard: bool,
}

/// Which of a class's special members are plain enough to need no code.
#[derive(Clone, Copy)]
pub struct SpecialMembers {
    pub constructs_trivially: bool,
    pub copies_trivially: bool,
    pub assigns_trivially: bool,
    pub destroys_trivially: bool,
    pub is_aggregate: bool,
    /// Whether a reference or `const` field rules out the assignment that the compiler would write.
    pub has_fixed_field: bool,
    /// Whether such a field, with no initialiser, rules out the default constructor that it would write.
    pub has_unset_field: bool,
    /// Whether a template such as `S(T &&)` may suit an object of the class better than the copy constructor.
    pub has_greedy_constructor: bool,
    pub has_greedy_assignment: bool,
}

pub struct Enum<'a> {
    pub name: &'a str,
    pub owner: ScopeId,
    pub scope: ScopeId,
    pub is_scoped: bool,
    /// What its values become in arithmetic.
    pub promoted: Type<'a>,
}

/// What a template, or one specialisation of it, makes.
#[derive(Clone, Copy)]
pub enum Templated<'a> {
    Class(&'a ast::Class<'a>),
    Alias(&'a ast::TypeExpr<'a>),
    Variable(&'a Declarator<'a>),
    /// `__underlying_type`, `__make_integer_seq` and `__warpc_lambda`, which the compiler supplies.
    Builtin,
}

#[derive(Clone, Copy)]
pub struct TemplateDefinition<'a> {
    pub parameters: &'a [TemplateParameter<'a>],
    pub scope: ScopeId,
    pub what: Templated<'a>,
}

#[derive(Clone, Copy)]
pub struct Specialization<'a> {
    pub definition: TemplateDefinition<'a>,
    pub arguments: &'a [ast::TemplateArgument<'a>],
    pub pattern: Option<&'a [Argument<'a>]>,
}

pub struct Template<'a> {
    pub name: &'a str,
    pub owner: ScopeId,
    /// From the declaration that has the default arguments.
    pub parameters: &'a [TemplateParameter<'a>],
    pub primary: TemplateDefinition<'a>,
    pub specializations: Vec<Specialization<'a>>,
    /// Whether `specializations` has those written with a qualified name.
    pub has_qualified: bool,
}

impl<'a> Template<'a> {
    pub fn new(name: &'a str, owner: ScopeId, primary: TemplateDefinition<'a>) -> Self {
        Template {
            name,
            owner,
            parameters: primary.parameters,
            primary,
            specializations: Vec::new(),
            has_qualified: false,
        }
    }
}

/// Where a function's or variable's defining declaration is.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub declarator: &'a Declarator<'a>,
    pub scope: ScopeId,
    /// The parameters still to be bound, as this declaration names them.
    pub template: &'a [TemplateParameter<'a>],
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    /// The first declaration, which has the default arguments.
    pub declarator: &'a Declarator<'a>,
    /// The namespace or class that it is a member of.
    pub owner: ScopeId,
    /// Where the names in its declaration are looked up.
    pub scope: ScopeId,
    /// From all its declarations.
    pub specifiers: Specifiers,
    /// Not empty for a function template.
    pub template: &'a [TemplateParameter<'a>],
    /// The function template and its arguments, one for each parameter.
    pub instance_of: Option<(FunctionId, &'a [Argument<'a>])>,
    pub definition: Option<Definition<'a>>,
    /// Whether later declarations and specialisations have been looked through.
    pub is_settled: bool,
    /// For a template, the pattern. A result still to be deduced is [`Type::UNRESOLVED`].
    pub signature: Progress<Signature<'a>>,
    pub body: Progress<Option<&'a Body<'a>>>,
    /// The class, if it takes `this`.
    pub class: Option<ClassId>,
    /// Where it was first needed, and by what.
    pub first_use: Option<(Pos, Option<FunctionId>)>,
    /// How many instantiations lie between it and ordinary code.
    pub depth: usize,
}

impl<'a> Function<'a> {
    pub fn name(&self) -> &'a str {
        self.declarator.name.last.text
    }

    pub fn is_kernel(&self) -> bool {
        self.specifiers.has(Specifiers::GLOBAL)
    }

    pub fn is_defaulted(&self) -> bool {
        matches!(self.declarator.body, ast::Body::Defaulted)
    }

    pub fn is_deleted(&self) -> bool {
        matches!(self.declarator.body, ast::Body::Deleted)
    }

    /// `constexpr` functions count, as under `--expt-relaxed-constexpr`.
    pub fn runs_on_device(&self) -> bool {
        self.specifiers.has(Specifiers::DEVICE | Specifiers::GLOBAL | Specifiers::CONSTEXPR)
            || self.is_defaulted()
            || self.is_deleted()
            || self.declarator.pos.is_builtin()
    }
}

/// A variable that is not on the stack, or a string literal or virtual table.
pub struct Variable<'a> {
    pub name: &'a str,
    pub owner: ScopeId,
    pub specifiers: Specifiers,
    pub definition: Option<Definition<'a>>,
    pub template_arguments: Option<&'a [Argument<'a>]>,
    pub ty: Progress<Type<'a>>,
    pub value: Progress<&'a Constant<'a>>,
    pub pos: Pos,
}

impl Variable<'_> {
    pub fn space(&self) -> ir::Space {
        if self.specifiers.has(Specifiers::SHARED) {
            ir::Space::Shared
        } else if self.specifiers.has(Specifiers::CONSTANT) {
            ir::Space::Const
        } else {
            ir::Space::Global
        }
    }

    pub fn is_on_device(&self) -> bool {
        self.specifiers.has(Specifiers::DEVICE | Specifiers::SHARED | Specifiers::CONSTANT | Specifiers::MANAGED)
    }
}

pub struct Local<'a> {
    pub name: &'a str,
    /// As declared. A reference is held as a pointer.
    pub ty: Type<'a>,
    pub function: Option<FunctionId>,
    /// From `alignas`, or one.
    pub align: u64,
    /// Whether it needs memory although it is a scalar.
    pub is_addressed: bool,
    /// A parameter or result of class type, held as a pointer to the caller's object.
    pub is_indirect: bool,
    /// The same value without the stack, if it is a constant.
    pub constant: Option<Node<'a>>,
}

impl<'a> Local<'a> {
    /// The type of what the local's own storage holds.
    pub fn held_type(&self) -> Type<'a> {
        if self.is_indirect { Type::VOID_POINTER } else { self.ty }
    }
}
