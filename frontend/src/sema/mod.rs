//! Semantic analysis: from syntax to the checked tree, on demand.
//!
//! Nothing is examined until something needs it. A declaration is parsed when its name is looked up,
//! a signature is resolved when it competes for a call, a class is laid out when its size matters,
//! and a body is checked when lowering or the constant evaluator asks for it.
//!
//! There is no substitution step. A template is instantiated by reading its syntax again in a scope
//! that binds its parameters, and substitution "fails" when that reading returns an error.

mod allocation;
mod asm;
mod bodies;
mod build;
mod calls;
mod casts;
mod classes;
mod constraints;
mod constructors;
mod conversions;
mod declarations;
mod deduction;
mod disguised_casts;
mod display;
pub mod entities;
mod enums;
mod exceptions;
mod expressions;
mod functions;
mod guides;
mod hiding;
mod host_lambdas;
mod initialization;
mod lambdas;
mod launches;
mod layout;
mod literals;
mod locals;
mod lookup;
mod operators;
mod oracle;
mod overloads;
mod packs;
mod queries;
mod requests;
mod resolve;
mod special;
mod statements;
mod template_arguments;
mod templates;
mod traits;
mod unit;
mod variables;
mod virtuals;

use bumpalo::Bump;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::builtins::Included;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_TEMPLATE_DEPTH;
use crate::stack::Guard;
use crate::syntax::ast;
use crate::text::token::Pos;
use crate::tree::{Body, Node};
use crate::types::*;
use entities::*;
pub use unit::Roots;

pub struct Sema<'a> {
    pub arena: &'a Bump,
    pub options: &'a Options,
    included: &'a Included,
    pub scopes: PrimaryMap<ScopeId, Scope<'a>>,
    pub classes: PrimaryMap<ClassId, Class<'a>>,
    pub enums: PrimaryMap<EnumId, Enum<'a>>,
    pub templates: PrimaryMap<TemplateId, Template<'a>>,
    pub functions: PrimaryMap<FunctionId, Function<'a>>,
    pub variables: PrimaryMap<VariableId, Variable<'a>>,
    pub locals: PrimaryMap<LocalId, Local<'a>>,
    members: PrimaryMap<MemberId, Member<'a>>,
    pub global: ScopeId,
    names: FxHashMap<(ScopeId, &'a str), Binding<'a>>,
    /// Declarations such as `A::f`, by their last name.
    qualified_members: FxHashMap<&'a str, Vec<MemberId>>,
    /// Syntax by the address of its first token, so that instantiations share it.
    parsed_members: FxHashMap<usize, &'a ast::Declaration<'a>>,
    parsed_bodies: FxHashMap<usize, Result<&'a ast::FunctionBody<'a>>>,
    /// Classes and enumerations by the address of their definition and the scope that holds it.
    defined_types: FxHashMap<(usize, ScopeId), Type<'a>>,
    instances: FxHashMap<(TemplateId, &'a [Argument<'a>]), Entity<'a>>,
    function_instances: FxHashMap<(FunctionId, &'a [Argument<'a>]), Result<FunctionId>>,
    /// For each class template, the functions that deduce its arguments from those of a constructor.
    guides: FxHashMap<TemplateId, &'a [FunctionId]>,
    host_lambdas: Vec<Option<host_lambdas::Extended<'a>>>,
    strings: FxHashMap<(&'a [u8], Type<'a>), VariableId>,
    context: Context<'a>,
    depth: usize,
    pub guard: Guard<'a>,
    /// Steps that constant evaluation has taken, in all.
    pub constant_steps: u64,
    /// Functions that checked code refers to, in the order met.
    pub referenced: Vec<FunctionId>,
    pub errors: Vec<Error>,
}

/// Where in the program the checker is.
struct Context<'a> {
    scope: ScopeId,
    /// The function whose body this is.
    function: Option<FunctionId>,
    this: Option<Node<'a>>,
    /// In a lambda, the closure object.
    closure: Option<Node<'a>>,
    /// Inside `sizeof`, `decltype` and the like.
    is_unevaluated: bool,
    /// In an operand of `noexcept`, what it has called so far.
    callees: Option<Vec<exceptions::Callee>>,
    /// What `auto` stands for in the type being resolved.
    auto: Option<Type<'a>>,
    expansions: Vec<packs::Expansion>,
    /// Temporaries with cleanups in the current full-expression.
    temporaries: usize,
    flow: statements::Flow<'a>,
}

impl Context<'_> {
    fn new(scope: ScopeId) -> Self {
        Context {
            scope,
            function: None,
            this: None,
            closure: None,
            is_unevaluated: false,
            callees: None,
            auto: None,
            expansions: Vec::new(),
            temporaries: 0,
            flow: statements::Flow::default(),
        }
    }
}

impl<'a> Sema<'a> {
    pub fn new(arena: &'a Bump, options: &'a Options, included: &'a Included, guard: Guard<'a>) -> Self {
        let mut scopes = PrimaryMap::new();
        let global = scopes.push(Scope::new(ScopeKind::Namespace { name: "", path: "" }, None));
        let mut sema = Sema {
            arena,
            options,
            included,
            scopes,
            classes: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            templates: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            locals: PrimaryMap::new(),
            members: PrimaryMap::new(),
            global,
            names: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            qualified_members: FxHashMap::default(),
            parsed_members: FxHashMap::default(),
            parsed_bodies: FxHashMap::default(),
            defined_types: FxHashMap::default(),
            instances: FxHashMap::default(),
            function_instances: FxHashMap::default(),
            guides: FxHashMap::default(),
            host_lambdas: Vec::new(),
            strings: FxHashMap::default(),
            context: Context::new(global),
            depth: 0,
            guard,
            constant_steps: 0,
            referenced: Vec::new(),
            errors: Vec::new(),
        };
        sema.predeclare();
        sema
    }

    fn alloc<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    fn list<T: Copy>(&self, values: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(values)
    }

    /// Sets aside whatever is being checked, to work on something declared in `scope`.
    fn elsewhere<T>(&mut self, scope: ScopeId, pos: Pos, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // One level of instantiation may pass through here a few times.
        if self.depth >= 4 * MAX_TEMPLATE_DEPTH {
            return Err(Error::limit(pos, "the depth of templates or dependent declarations", MAX_TEMPLATE_DEPTH));
        }
        self.guard.check(pos)?;
        let outer = std::mem::replace(&mut self.context, Context::new(scope));
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.context = outer;
        result
    }

    /// Looks names up from `scope`, within the same function.
    fn within<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context.scope, scope);
        let result = work(self);
        self.context.scope = outer;
        result
    }

    fn in_block<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(ScopeKind::Block, self.context.scope);
        self.within(scope, work)
    }

    /// Checks what will not run on the device: an operand of `sizeof`, say, or a constant expression.
    fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.context.is_unevaluated, true), self.context.temporaries);
        let callees = self.context.callees.take();
        let result = work(self);
        (self.context.is_unevaluated, self.context.temporaries) = outer;
        self.context.callees = callees;
        result
    }

    /// Tells the user of an error, with the chain of instantiations that led to it.
    pub fn report(&mut self, mut error: Error, within: Option<FunctionId>) {
        if error.kind() == ErrorKind::Reported {
            return;
        }
        let mut current = within;
        while let Some(id) = current {
            let function = &self.functions[id];
            let Some((pos, caller)) = function.first_use else { break };
            if function.declarator.pos.is_builtin() {
                error = error.note(pos, format!("in the built-in `{}`", self.function_name(id)));
            } else if self.is_instantiated(id) {
                error = error.note(pos, format!("in the instantiation of `{}`", self.function_name(id)));
            } else {
                break;
            }
            current = caller.filter(|_| error.0.notes.len() < 20);
        }
        self.errors.push(error);
    }

    /// The checked body, or `None` for a function that is only declared.
    pub fn body(&mut self, id: FunctionId) -> Result<Option<&'a Body<'a>>> {
        match self.functions[id].body {
            Progress::Done(body) => return Ok(body),
            Progress::Failed => return Err(Error::reported()),
            Progress::Underway => {
                let name = self.function_name(id);
                return Err(Error::new(self.functions[id].declarator.pos, format!("`{name}` is needed inside itself")));
            }
            Progress::NotStarted => {}
        }
        self.functions[id].body = Progress::Underway;
        let result = self.check_function(id);
        self.functions[id].body = Progress::after(&result);
        result.map_err(|error| {
            if error.kind() == ErrorKind::Limit {
                return error;
            }
            self.report(error, Some(id));
            Error::reported()
        })
    }
}
