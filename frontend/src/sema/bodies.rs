//! Function bodies: parameters, constructors' and destructors' extra work, `return`, and local variables.

use super::Sema;
use super::entities::*;
use super::initialization::{Initializer, is_blank};
use super::lookup::Wanted;
use super::resolve::has_auto;
use crate::error::{Error, ErrorKind, Result, attempt, fail};
use crate::syntax::Parser;
use crate::syntax::ast::{self, DeclarationKind, Declarator, Specifiers, Tokens};
use crate::text::outline::{CONSTRUCTOR, DESTRUCTOR};
use crate::text::token::{Pos, Token};
use crate::tree::*;
use crate::types::*;

/// How the function being checked returns.
#[derive(Clone, Copy)]
pub(super) struct Returns<'a> {
    written: &'a ast::TypeExpr<'a>,
    /// Where a result of class type is built.
    destination: LocalId,
    /// The name that every `return` gives, with the function's scope.
    named: Option<(&'a str, ScopeId)>,
    /// The local of that name, if it was built in the destination to begin with.
    in_place: Option<LocalId>,
}

/// The name that every `return` in a body gives, if there is one.
fn returned_name<'a>(body: Tokens<'a>) -> Option<&'a str> {
    let mut returns = body.windows(3).filter(|three| matches!(three[0].text, "return" | "goto"));
    let plain = |three: &[Token<'a>]| (three[0].text == "return" && three[2].text == ";").then_some(three[1].text);
    let name = plain(returns.next()?)?;
    returns.all(|three| plain(three) == Some(name)).then_some(name)
}

impl<'a> Sema<'a> {
    /// Parses a body in the current scope. Its syntax errors are reported, once.
    fn parse_body(&mut self, tokens: Tokens<'a>) -> Result<&'a ast::FunctionBody<'a>> {
        let key = tokens.as_ptr().addr();
        if let Some(known) = self.parsed_bodies.get(&key) {
            return known.clone();
        }
        let mut parser = Parser::new(self.arena, self, tokens, None);
        let (parsed, errors) = (parser.function_body(), parser.errors);
        let parsed = match parsed {
            Ok(body) if errors.is_empty() => Ok(self.alloc(body)),
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            other => {
                self.errors.extend(errors.into_iter().chain(other.err()));
                Err(Error::reported())
            }
        };
        self.parsed_bodies.insert(key, parsed.clone());
        parsed
    }

    pub(super) fn check_function(&mut self, id: FunctionId) -> Result<Option<&'a Body<'a>>> {
        let Function { declarator, scope, .. } = self.functions[id];
        let is_operation = self.operation_spelling(id)?.is_some();
        let own = is_operation.then_some(Definition { declarator, scope, template: &[] });
        let Some(definition) = self.definition(id)?.or(own) else { return Ok(None) };
        let scope = self.new_scope(ScopeKind::Function(id), definition.scope);
        let body =
            self.elsewhere(scope, definition.declarator.pos, |sema| sema.function_body(id, definition.declarator))?;
        Ok(Some(self.alloc(body)))
    }

    fn function_body(&mut self, id: FunctionId, declarator: &'a Declarator<'a>) -> Result<Body<'a>> {
        let (signature, pos) = (self.signature(id)?, declarator.pos);
        let Some(function) = declarator.function_type() else { return Err(Error::reported()) };
        self.context.function = Some(id);
        let destination = self.new_local("", Type::VOID_POINTER);
        let named = match declarator.body {
            ast::Body::Unparsed(tokens) if signature.result.class().is_some() => returned_name(tokens),
            _ => None,
        };
        let named = named.map(|name| (name, self.context.scope));
        self.context.flow.returns = Some(Returns { written: function.result, destination, named, in_place: None });

        let mut parameters = Vec::new();
        let mut object = None;
        if let Some(class) = self.functions[id].class {
            let this = self.new_local(
                "this",
                self.pointer_to(self.with_qualifiers(self.class_type(class), signature.this_qualifiers)),
            );
            parameters.push(BodyParameter { local: this, is_restrict: false });
            let pointer = self.read(self.local_place(this, pos));
            object = Some(self.dereference(pointer));
            self.context.this = Some(pointer);
            if self.classes[class].call_operator.is_some() {
                self.context.closure = object;
                self.context.this = self.captured_this(self.dereference(pointer), class)?;
            }
        }
        for parameter in function.parameters {
            let mut types = Vec::new();
            self.parameter_type(parameter, &mut types)?;
            let locals = self.bind_parameter(parameter, &types);
            parameters
                .extend(locals.into_iter().map(|local| BodyParameter { local, is_restrict: parameter.ty.is_restrict }));
        }
        if signature.is_variadic {
            parameters.push(BodyParameter { local: self.new_local("", Type::VOID_POINTER), is_restrict: false });
        }

        let empty = ast::FunctionBody { initializers: &[], block: &[], end: pos };
        let written = if let ast::Body::Unparsed(tokens) = declarator.body { self.parse_body(tokens)? } else { &empty };
        let mut statements = Vec::new();
        match (self.functions[id].name(), object) {
            (CONSTRUCTOR, Some(object)) => {
                statements.extend(
                    self.initialize_subobjects(object, written.initializers, None)?.into_iter().map(Stmt::Expr),
                );
            }
            (DESTRUCTOR, Some(object)) => {
                statements.extend(self.set_virtual_tables(object)?.into_iter().map(Stmt::Expr));
                let is_union = object
                    .ty
                    .class()
                    .map(|class| self.layout(class, pos))
                    .transpose()?
                    .is_some_and(|layout| layout.is_union);
                for part in self.subobjects(object)?.into_iter().filter(|_| !is_union) {
                    let cleanup = self.destroy(part)?;
                    self.add_cleanup(cleanup, &mut statements);
                }
            }
            // An operation needs a body only when its address is taken.
            _ if matches!(declarator.body, ast::Body::None) => {
                let values = Vec::from_iter(parameters.iter().map(|parameter| self.local_place(parameter.local, pos)));
                let result = self.builtin_operation(id, &values, pos)?;
                self.return_value(result, None, pos, &mut statements)?;
            }
            _ => {}
        }
        statements.push(Stmt::Block(self.block(written.block)?));
        let label_depths = self.finish_labels()?;
        if self.context.flow.has_failed {
            return Err(Error::reported());
        }
        if self.signature(id)?.result == Type::UNRESOLVED {
            self.functions[id].signature = Progress::Done(Signature { result: Type::VOID, ..signature });
        }
        if self.signature(id)?.result.class().is_some() {
            parameters.insert(0, BodyParameter { local: destination, is_restrict: false });
        }
        Ok(Body {
            parameters: self.list(&parameters),
            statements: self.list(&statements),
            label_depths,
            end: written.end,
        })
    }

    pub(super) fn add_cleanup(&mut self, cleanup: Option<Node<'a>>, out: &mut Vec<Stmt<'a>>) {
        out.extend(cleanup.map(Stmt::Cleanup));
        self.context.flow.cleanups += usize::from(cleanup.is_some());
    }

    pub(super) fn return_statement(
        &mut self,
        written: Option<&'a ast::Expr<'a>>,
        pos: Pos,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        self.context.temporaries = 0;
        let value = written.map(|value| self.expression(value)).transpose()?;
        self.return_value(value, written, pos, out)
    }

    fn return_value(
        &mut self,
        value: Option<Node<'a>>,
        written: Option<&'a ast::Expr<'a>>,
        pos: Pos,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (Some(id), Some(returns)) = (self.context.function, self.context.flow.returns) else {
            fail!(pos, "`return` is outside a function")
        };
        let mut signature = self.signature(id)?;
        if has_auto(returns.written) {
            let deduced = match value {
                Some(value) if !value.ty.is_void() => self.deduce_auto(returns.written, written, value)?,
                _ => Type::VOID,
            };
            if signature.result != Type::UNRESOLVED && signature.result != deduced {
                fail!(
                    pos,
                    "this returns `{}`, but an earlier `return` gave `{}`",
                    self.type_name(deduced),
                    self.type_name(signature.result)
                );
            }
            signature.result = deduced;
            self.functions[id].signature = Progress::Done(signature);
        }
        let ty = signature.result;
        let made = std::mem::take(&mut self.context.temporaries);
        let result = self.full(|sema| {
            sema.context.temporaries = made;
            match value {
                None if ty.is_void() => Ok(sema.nothing(pos)),
                None => fail!(pos, "`return` needs a value of type `{}`", sema.type_name(ty)),
                Some(value) if ty.is_void() && !value.ty.is_void() => {
                    fail!(pos, "a function that returns `void` cannot return {}", sema.describe(value))
                }
                Some(value) if ty.is_void() => Ok(value),
                Some(_) if returns.in_place.is_some() && sema.named_local(written)? == returns.in_place => {
                    Ok(sema.nothing(pos))
                }
                Some(value) if ty.class().is_some() => {
                    let address = sema.read(sema.local_storage(returns.destination, pos));
                    let value = sema.returned_object(value, written, ty)?;
                    Ok(sema.initialize_at(sema.dereference(sema.retyped(address, sema.pointer_to(ty))), value))
                }
                Some(value) => sema.convert(value, ty),
            }
        })?;
        let is_scalar = !result.ty.is_void();
        out.extend((!is_scalar).then_some(Stmt::Expr(result)));
        out.push(Stmt::Return(is_scalar.then_some(result), pos));
        Ok(())
    }

    fn named_local(&mut self, written: Option<&'a ast::Expr<'a>>) -> Result<Option<LocalId>> {
        let Some(ast::Expr { kind: ast::ExprKind::Name(name), .. }) = written else { return Ok(None) };
        Ok(if let Entity::Local(local) = self.find(name, Wanted::Any)? { Some(local) } else { None })
    }

    /// The named return value optimisation, which programs can observe, and which nvcc makes. Gives what points
    /// the local at the destination.
    fn build_in_destination(&mut self, local: LocalId, pos: Pos) -> Result<Option<Node<'a>>> {
        let (Some(id), Some(returns)) = (self.context.function, self.context.flow.returns) else { return Ok(None) };
        let Local { name, ty, align, .. } = self.locals[local];
        let is_returned = returns.named == self.scopes[self.context.scope].parent.map(|function| (name, function));
        if !is_returned || align > 1 || ty != self.signature(id)?.result.unqualified() {
            return Ok(None);
        }
        self.locals[local].is_indirect = true;
        self.context.flow.returns = Some(Returns { in_place: Some(local), ..returns });
        Ok(Some(
            self.initialize_at(self.local_storage(local, pos), self.read(self.local_storage(returns.destination, pos))),
        ))
    }

    /// A local that is returned by name is moved from, if it can be.
    fn returned_object(
        &mut self,
        value: Node<'a>,
        written: Option<&'a ast::Expr<'a>>,
        ty: Type<'a>,
    ) -> Result<Node<'a>> {
        if let Some(local) = self.named_local(written)?
            && self.locals[local].ty.class().is_some()
            && let Some(moved) = attempt(self.convert(self.with_category(value, Category::Expiring), ty))?
        {
            return Ok(moved);
        }
        self.convert(value, ty)
    }

    /// `given` is the element that initialises the variable of a range-based `for`.
    pub(super) fn local_declaration(
        &mut self,
        declaration: &'a ast::Declaration<'a>,
        given: Option<Node<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (scope, pos) = (self.context.scope, declaration.pos);
        match declaration.kind {
            DeclarationKind::Simple { base, declarators: [] } => {
                let ty = self.resolve(base)?;
                // The members of an anonymous union are variables of the block.
                if let Some(class) = ty.class().filter(|&class| self.classes[class].name.is_empty()) {
                    let local = self.new_local("", ty);
                    for field in self.layout(class, pos)?.named_fields {
                        self.bind(
                            scope,
                            field.name,
                            pos,
                            Entity::Value(self.field_of(self.local_place(local, pos), field)),
                        );
                    }
                }
                Ok(())
            }
            DeclarationKind::Simple { declarators, .. } => {
                for (index, declarator) in declarators.iter().enumerate() {
                    if let Err(error) = self.block_declarator(declarator, given, out) {
                        for failed in &declarators[index..] {
                            if self.bound(scope, failed.name.last.text).next().is_none() {
                                self.bind(scope, failed.name.last.text, failed.pos, Entity::Failed(None));
                            }
                        }
                        return Err(error);
                    }
                }
                Ok(())
            }
            DeclarationKind::Bindings { names, object } => {
                let result = self.structured_bindings(names, object, given, out);
                names
                    .iter()
                    .filter(|_| result.is_err())
                    .for_each(|name| self.bind(scope, name, pos, Entity::Failed(None)));
                result
            }
            DeclarationKind::Alias { name, .. } => self
                .declare(declaration, None, Specifiers::default())
                .inspect_err(|_| self.bind(scope, name, pos, Entity::Failed(None))),
            _ => self.declare(declaration, None, Specifiers::default()),
        }
    }

    fn block_declarator(
        &mut self,
        declarator: &'a Declarator<'a>,
        given: Option<Node<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (scope, name, specifiers) = (self.context.scope, declarator.name.last.text, declarator.specifiers);
        if specifiers.has(Specifiers::TYPEDEF) {
            return self.declare_one(declarator, None, Specifiers::default());
        }
        // These declare something of the enclosing namespace, where it may come later.
        if declarator.function_type().is_some()
            || (specifiers.has(Specifiers::EXTERN) && !specifiers.has(Specifiers::SHARED))
        {
            let namespace = self.enclosing_namespace(scope);
            match self.lookup_own(namespace, name, u32::MAX, Wanted::Any)? {
                Some(entity) => self.bind(scope, name, declarator.pos, entity),
                None => self.within(namespace, |sema| sema.declare_one(declarator, None, Specifiers::default()))?,
            }
            return Ok(());
        }
        if self.bound(scope, name).any(|(_, entity)| matches!(entity, Entity::Local(_) | Entity::Variable(_))) {
            fail!(declarator.pos, "`{name}` is already declared in this block");
        }
        if !specifiers.has(Specifiers::STATIC | Specifiers::SHARED | Specifiers::CONSTANT | Specifiers::DEVICE) {
            return self.local_variable(declarator, given, out).map(drop);
        }
        let id = self.new_variable(declarator, scope, scope);
        self.variables[id].specifiers = specifiers | Specifiers::DEVICE;
        self.bind(scope, name, declarator.pos, Entity::Variable(id));
        self.variable_type(id).inspect_err(|_| self.binding(scope, name).entities.clear())?;
        if specifiers.has(Specifiers::SHARED) { self.check_shared(id) } else { Ok(()) }
    }

    pub(super) fn local_variable(
        &mut self,
        declarator: &'a Declarator<'a>,
        given: Option<Node<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<LocalId> {
        let (scope, name, pos) = (self.context.scope, declarator.name.last.text, declarator.pos);
        let written = self.written_type(declarator)?;
        let local = self.new_local(name, written.unwrap_or(Type::VOID));
        let is_complete = written.is_some_and(|ty| !matches!(ty.array(), Some((_, None))));
        if let Some(ty) = written.filter(|_| is_complete) {
            self.measure(ty, pos)?;
            if let Some(class) = ty.innermost().class()
                && self.is_abstract(class, pos)?
            {
                fail!(pos, "`{}` is abstract: it has a pure virtual function", self.class_name(class));
            }
            self.bind(scope, name, pos, Entity::Local(local));
        }
        self.locals[local].align = self.requested_alignment(declarator.attributes)?;
        let redirection = self.build_in_destination(local, pos)?;
        out.extend(redirection.map(Stmt::Expr));
        let mut cleanup = None;
        let effect = self.full(|sema| {
            let initializer =
                given.map_or_else(|| sema.initializer(declarator.initializer), |given| Ok(Initializer::Copy(given)))?;
            let mut ty = written.map_or_else(|| sema.deduced_type(declarator, initializer), Ok)?;
            let mut value = match initializer {
                // `auto [a, b] = array` copies the array.
                Initializer::Copy(array) if name.is_empty() && array.ty.array().is_some() && !ty.is_reference() => {
                    ty = array.ty;
                    sema.copy_of(array)?
                }
                _ if ty.is_void() => fail!(pos, "a variable cannot have type `void`"),
                _ => sema.initialize(ty, initializer, pos)?,
            };
            if ty.array().is_some() {
                ty = sema.with_qualifiers(value.ty, ty.qualifiers);
            } else if ty.is_reference() {
                value = sema.extend_lifetime(value, &mut cleanup);
            }
            sema.locals[local].ty = ty;
            sema.note_constant(local, declarator, value)?;
            let target =
                if redirection.is_some() { sema.local_place(local, pos) } else { sema.local_storage(local, pos) };
            Ok(if is_blank(value) { sema.nothing(pos) } else { sema.initialize_at(target, value) })
        })?;
        if !is_complete {
            self.bind(scope, name, pos, Entity::Local(local));
        }
        out.push(Stmt::Expr(effect));
        let cleanup = cleanup.or(self.destroy(self.local_storage(local, pos))?);
        self.add_cleanup(cleanup, out);
        Ok(local)
    }

    /// Takes over the cleanup of the temporary that a reference is bound to.
    pub(super) fn extend_lifetime(&self, node: Node<'a>, taken: &mut Option<Node<'a>>) -> Node<'a> {
        let kind = match node.kind {
            ExprKind::AddressOf(inner) => ExprKind::AddressOf(self.extend_lifetime(inner, taken)),
            ExprKind::Field(inner, offset) => ExprKind::Field(self.extend_lifetime(inner, taken), offset),
            ExprKind::Comma(first, inner) => ExprKind::Comma(first, self.extend_lifetime(inner, taken)),
            ExprKind::Temporary { local, value, cleanup } => {
                *taken = cleanup;
                ExprKind::Temporary { local, value, cleanup: None }
            }
            _ => return node,
        };
        self.alloc(Expr { kind, ..*node })
    }

    /// Remembers the value of a `constexpr` local, or of a `const` scalar that happens to be constant.
    fn note_constant(&mut self, local: LocalId, declarator: &Declarator<'a>, value: Node<'a>) -> Result<()> {
        let (ty, is_constexpr) = (self.locals[local].ty, declarator.specifiers.has(Specifiers::CONSTEXPR));
        if ty.qualifiers != Qualifiers::CONST || is_blank(value) && !ty.is_aggregate() {
            return Ok(());
        }
        self.locals[local].constant = if ty.is_aggregate() && is_constexpr {
            let constant = *self.evaluate_object(value, false)?;
            let shadow = self.anonymous_constant(ty, constant);
            self.variables[shadow].name = self.locals[local].name;
            self.variables[shadow].owner = self.context.scope;
            Some(self.lvalue(ExprKind::Variable(shadow), ty, value.pos))
        } else if is_constexpr {
            self.evaluate_scalar(value).map(|bits| Some(self.constant_or_address(ty, bits, value.pos)))?
        } else if ty.representation().is_some() && (value.constant().is_some() || !ty.is_float()) {
            attempt(self.evaluate_scalar(value))?.map(|bits| self.constant(ty, bits, value.pos))
        } else {
            None
        };
        Ok(())
    }

    fn structured_bindings(
        &mut self,
        names: &'a [&'a str],
        declarator: &'a Declarator<'a>,
        given: Option<Node<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (local, pos) = (self.local_variable(declarator, given, out)?, declarator.pos);
        let object = self.local_place(local, pos);
        let mut parts = Vec::new();
        if let Some((_, Some(length))) = object.ty.array() {
            for index in 0..length.min(names.len() as u64 + 1) {
                parts.push(self.element(object, self.constant(Type::LONG, index, pos))?);
            }
        } else if self.is_tuple_like(object.ty, pos)? {
            for index in 0..names.len() {
                let element = self.tuple_element(object, index, pos)?;
                parts.push(self.held_reference(element, out)?);
            }
        } else if let Some(mut class) = object.ty.class() {
            while let Layout { fields: [], bases: [base], .. } = self.layout(class, pos)? {
                class = base.class;
            }
            let (object, layout) = (self.as_base(object, class)?, self.layout(class, pos)?);
            parts.extend(layout.fields.iter().map(|field| self.field_of(object, field)));
        }
        if parts.len() != names.len() {
            fail!(pos, "{} does not have {} parts to bind", self.describe(object), names.len());
        }
        names.iter().zip(parts).for_each(|(name, part)| self.bind(self.context.scope, name, pos, Entity::Value(part)));
        Ok(())
    }

    fn is_tuple_like(&mut self, ty: Type<'a>, pos: Pos) -> Result<bool> {
        let size = self.standard_type("tuple_size", &[Argument::Type(ty.unqualified())], pos)?;
        Ok(attempt(self.measure(size, pos))?.is_some())
    }

    /// `object.get<index>()`, or else `get<index>(object)`.
    fn tuple_element(&mut self, object: Node<'a>, index: usize, pos: Pos) -> Result<Node<'a>> {
        let mut functions =
            object.ty.class().map_or(Ok(&[][..]), |class| self.member_functions(class, "get", pos))?.to_vec();
        let is_member = !functions.is_empty();
        if !is_member {
            self.lookup_by_arguments("get", [object.ty].into_iter(), pos, &mut functions)?;
        }
        let (values, explicit) = (&[object][usize::from(is_member)..], [Argument::Value(Type::SIZE, index as u64)]);
        let object = is_member.then_some(object);
        let call = super::overloads::Arguments {
            object,
            template_arguments: Some(&explicit),
            ..super::overloads::Arguments::of(values, pos)
        };
        let id = self.choose("get", &functions, &call)?;
        self.call_function(id, object, values, true, pos)
    }

    /// Binds a hidden reference to an expression, for the rest of the block, and gives the lvalue.
    pub(super) fn held_reference(&mut self, value: Node<'a>, out: &mut Vec<Stmt<'a>>) -> Result<Node<'a>> {
        let mut cleanup = None;
        let place = self.materialize(value).map(|place| self.extend_lifetime(place, &mut cleanup))?;
        let (effect, held) = self.hold_place(place)?;
        let count = std::mem::take(&mut self.context.temporaries);
        out.push(Stmt::Expr(self.node(ExprKind::Full(count, effect), Type::VOID, value.pos)));
        self.add_cleanup(cleanup, out);
        Ok(self.with_category(held, Category::Lvalue))
    }
}
