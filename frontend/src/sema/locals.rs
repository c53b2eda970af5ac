//! Declarations inside functions: local variables, their lifetimes, and structured bindings.

use super::Sema;
use super::entities::*;
use super::initialization::{Initializer, is_blank};
use super::lookup::Wanted;
use super::overloads::Arguments;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, DeclarationKind, Declarator, Specifiers};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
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
                        let member = self.field_piece(self.local_place(local, pos), field);
                        self.bind(scope, field.name, pos, Entity::Piece(self.alloc(member)));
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
                if result.is_err() {
                    for name in names {
                        self.bind(scope, name, pos, Entity::Failed(None));
                    }
                }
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
        let mut cleanups = Vec::new();
        let effect = self.full(|sema| {
            let initializer = match given {
                Some(given) => Initializer::Copy(given),
                None => sema.initializer(declarator.initializer)?,
            };
            let mut ty = match written {
                Some(ty) => ty,
                None => sema.deduced_type(declarator, initializer)?,
            };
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
            }
            if ty.is_reference() {
                value = sema.extend_lifetime(value, &mut cleanups);
            } else {
                value = sema.extend_lifetimes_in(value, &mut cleanups);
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
        cleanups.extend(self.destroy(self.local_storage(local, pos))?);
        for cleanup in cleanups {
            self.add_cleanup(Some(cleanup), out);
        }
        Ok(local)
    }

    /// Takes over the cleanup of the temporary that a reference is bound to.
    fn extend_lifetime(&self, node: Node<'a>, taken: &mut Vec<Node<'a>>) -> Node<'a> {
        let kind = match node.kind {
            ExprKind::AddressOf(inner) => ExprKind::AddressOf(self.extend_lifetime(inner, taken)),
            ExprKind::Field(inner, offset) => ExprKind::Field(self.extend_lifetime(inner, taken), offset),
            ExprKind::Comma(first, inner) => ExprKind::Comma(first, self.extend_lifetime(inner, taken)),
            ExprKind::Temporary { local, value, cleanup } => {
                let value = self.extend_lifetimes_in(value, taken);
                taken.extend(cleanup);
                ExprKind::Temporary { local, value, cleanup: None }
            }
            _ => return node,
        };
        self.alloc(Expr { kind, ..*node })
    }

    /// The same for the references in an aggregate, and for the array behind a `std::initializer_list`.
    fn extend_lifetimes_in(&self, value: Node<'a>, taken: &mut Vec<Node<'a>>) -> Node<'a> {
        let ExprKind::Aggregate { is_zeroed, this, parts } = value.kind else { return value };
        if self.context.temporaries == 0 {
            return value;
        }
        let fields = match value.ty.class().map(|class| self.classes[class].layout) {
            Some(Progress::Done(layout)) => layout.fields,
            _ => &[],
        };
        let is_list = self.initializer_list_element(value.ty).is_some();
        let parts = self.arena.alloc_slice_fill_iter(parts.iter().map(|part| {
            let is_reference = fields.iter().any(|field| field.offset == part.offset && field.ty.is_reference());
            let value = if is_list || is_reference {
                self.extend_lifetime(part.value, taken)
            } else {
                self.extend_lifetimes_in(part.value, taken)
            };
            Part { value, ..*part }
        }));
        self.alloc(Expr { kind: ExprKind::Aggregate { is_zeroed, this, parts }, ..*value })
    }

    /// Remembers the value of a `constexpr` local, or of a `const` scalar that happens to be constant.
    fn note_constant(&mut self, local: LocalId, declarator: &Declarator<'a>, value: Node<'a>) -> Result<()> {
        let (ty, is_constexpr) = (self.locals[local].ty, declarator.specifiers.has(Specifiers::CONSTEXPR));
        if ty.qualifiers != Qualifiers::CONST || is_blank(value) && !ty.is_aggregate() {
            return Ok(());
        }
        self.locals[local].constant = if ty.is_aggregate() && is_constexpr {
            let shadow = self.shadow_variable(local, value)?;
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

    /// A variable that holds the same constant as a local, off the stack.
    fn shadow_variable(&mut self, local: LocalId, value: Node<'a>) -> Result<VariableId> {
        let constant = *self.evaluate_object(value, false)?;
        Ok(self.anonymous_constant(self.locals[local].ty, constant))
    }

    /// The place that a lambda or local class finds a constant of the enclosing function in, since it is not captured.
    pub(super) fn stand_in(&mut self, local: LocalId, constant: Node<'a>) -> Result<Node<'a>> {
        if constant.is_place() {
            return Ok(constant);
        }
        let shadow = self.shadow_variable(local, constant)?;
        Ok(self.lvalue(ExprKind::Variable(shadow), self.locals[local].ty, constant.pos))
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
                let place = self.element(object, self.constant(Type::LONG, index, pos))?;
                parts.push(Piece { place, declared: place.ty });
            }
        } else if self.is_tuple_like(object.ty, pos)? {
            for index in 0..names.len() {
                let element = self.tuple_element(object, index, pos)?;
                let place = self.held_reference(element, out)?;
                let arguments = [Argument::Value(Type::SIZE, index as u64), Argument::Type(object.ty.unqualified())];
                let declared = self.standard_type("tuple_element_t", &arguments, pos)?;
                parts.push(Piece { place, declared: self.qualified(declared, object.ty.qualifiers) });
            }
        } else if let Some(mut class) = object.ty.class() {
            while let Layout { fields: [], bases: [base], .. } = self.layout(class, pos)? {
                class = base.class;
            }
            let (object, layout) = (self.as_base(object, class)?, self.layout(class, pos)?);
            parts.extend(layout.fields.iter().map(|field| self.field_piece(object, field)));
        }
        if parts.len() != names.len() {
            fail!(pos, "{} does not have {} parts to bind", self.describe(object), names.len());
        }
        for (name, part) in names.iter().zip(parts) {
            self.bind(self.context.scope, name, pos, Entity::Piece(self.alloc(part)));
        }
        Ok(())
    }

    fn field_piece(&self, object: Node<'a>, field: &Field<'a>) -> Piece<'a> {
        let place = self.field_of(object, field);
        Piece { place, declared: if field.ty.is_reference() { field.ty } else { place.ty } }
    }

    fn is_tuple_like(&mut self, ty: Type<'a>, pos: Pos) -> Result<bool> {
        let size = self.standard_type("tuple_size", &[Argument::Type(ty.unqualified())], pos)?;
        Ok(attempt(self.measure(size, pos))?.is_some())
    }

    /// `object.get<index>()`, or else `get<index>(object)`.
    fn tuple_element(&mut self, object: Node<'a>, index: usize, pos: Pos) -> Result<Node<'a>> {
        let mut functions = self.functions_of_type(object.ty, "get", pos)?.to_vec();
        let is_member = !functions.is_empty();
        if !is_member {
            self.lookup_by_arguments("get", [object.ty].into_iter(), pos, &mut functions)?;
        }
        let values: &[Node<'a>] = if is_member { &[] } else { &[object] };
        let object = is_member.then_some(object);
        let explicit = [Argument::Value(Type::SIZE, index as u64)];
        let call = Arguments { object, template_arguments: Some(&explicit), ..Arguments::of(values, pos) };
        let id = self.choose("get", &functions, &call)?;
        self.call_function(id, object, values, true, pos)
    }

    /// Binds a hidden reference to an expression, for the rest of the block, and gives the lvalue.
    pub(super) fn held_reference(&mut self, value: Node<'a>, out: &mut Vec<Stmt<'a>>) -> Result<Node<'a>> {
        let mut cleanups = Vec::new();
        let place = self.materialize(value).map(|place| self.extend_lifetime(place, &mut cleanups))?;
        let (effect, held) = self.hold_place(place)?;
        let count = std::mem::take(&mut self.context.temporaries);
        out.push(Stmt::Expr(self.node(ExprKind::Full(count, effect), Type::VOID, value.pos)));
        for cleanup in cleanups {
            self.add_cleanup(Some(cleanup), out);
        }
        Ok(self.with_category(held, Category::Lvalue))
    }
}
