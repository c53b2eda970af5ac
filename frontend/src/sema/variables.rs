//! Variables that outlive calls: those of namespaces, static members and static locals.

use super::Sema;
use super::entities::*;
use crate::constant::Constant;
use crate::error::{Error, Result, fail};
use crate::syntax::ast::{DeclarationKind, Declarator, Specifiers};
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn new_variable(
        &mut self,
        declarator: &'a Declarator<'a>,
        owner: ScopeId,
        scope: ScopeId,
    ) -> VariableId {
        self.variables.push(Variable {
            name: declarator.name.last.text,
            owner,
            specifiers: declarator.specifiers,
            definition: Some(Definition { declarator, scope, template: &[] }),
            template_arguments: None,
            ty: Progress::NotStarted,
            value: Progress::NotStarted,
            pos: declarator.pos,
        })
    }

    pub(super) fn declare_variable(&mut self, declarator: &'a Declarator<'a>, linkage: Specifiers) -> VariableId {
        let (scope, name) = (self.context.scope, declarator.name.last.text);
        let earlier = self.bound(scope, name).find_map(|(order, entity)| match entity {
            Entity::Variable(id) if order > 0 && self.variables[id].owner == scope => Some(id),
            _ => None,
        });
        let id = earlier.unwrap_or_else(|| self.new_variable(declarator, scope, scope));
        let space = self.default_space(declarator);
        let variable = &mut self.variables[id];
        variable.specifiers = variable.specifiers | declarator.specifiers | linkage | space;
        if declarator.initializer.is_given() || !declarator.specifiers.has(Specifiers::EXTERN) {
            variable.definition = Some(Definition { declarator, scope, template: &[] });
        }
        if earlier.is_none() {
            self.bind(scope, name, declarator.pos, Entity::Variable(id));
        }
        id
    }

    /// The declaration that says the most.
    fn variable_definition(&mut self, id: VariableId) -> Result<Option<Definition<'a>>> {
        let Variable { owner, name, definition, .. } = self.variables[id];
        if definition.is_some_and(|definition| !definition.declarator.initializer.is_given()) {
            self.declare_pending(owner, name, u32::MAX)?;
            for (declaration, scope, _) in self.declarations_outside(owner, name)? {
                if let DeclarationKind::Simple { declarators: [declarator], .. } = declaration.kind {
                    self.variables[id].definition = Some(Definition { declarator, scope, template: &[] });
                }
            }
        }
        Ok(self.variables[id].definition)
    }

    /// Whether another file, or for shared memory the launch, supplies the variable.
    pub fn is_external(&mut self, id: VariableId) -> Result<bool> {
        let declarator = self.variable_definition(id)?.map(|definition| definition.declarator);
        Ok(declarator.is_some_and(|declarator| {
            declarator.specifiers.has(Specifiers::EXTERN) && !declarator.initializer.is_given()
        }))
    }

    pub fn variable_alignment(&mut self, id: VariableId) -> Result<u64> {
        let ty = self.variable_type(id)?;
        let Variable { definition, pos, .. } = self.variables[id];
        let natural = self.measure(ty.innermost(), pos)?.1;
        let Some(Definition { declarator, scope, .. }) = definition else { return Ok(natural) };
        Ok(natural.max(self.elsewhere(scope, pos, |sema| sema.requested_alignment(declarator.attributes))?))
    }

    /// Checks the initialiser, which also completes a type that depends on it.
    fn initial_value(&mut self, id: VariableId, definition: Definition<'a>) -> Result<(Type<'a>, Node<'a>)> {
        let Definition { declarator, scope, .. } = definition;
        let is_on_device = self.variables[id].is_on_device();
        self.elsewhere(scope, declarator.pos, |sema| {
            sema.context.is_unevaluated = !is_on_device;
            let initializer = sema.initializer(declarator.initializer)?;
            let ty = match sema.written_type(declarator)? {
                Some(ty) => ty,
                None => sema.deduced_type(declarator, initializer)?,
            };
            let value = sema.initialize(ty, initializer, declarator.pos)?;
            Ok((if ty.array().is_some() { sema.with_qualifiers(value.ty, ty.qualifiers) } else { ty }, value))
        })
    }

    pub fn variable_type(&mut self, id: VariableId) -> Result<Type<'a>> {
        let Variable { name, pos, ty, .. } = self.variables[id];
        match ty {
            Progress::Done(ty) => return Ok(ty),
            Progress::Underway => fail!(pos, "the type of `{name}` depends on itself"),
            Progress::NotStarted | Progress::Failed => self.variables[id].ty = Progress::Underway,
        }
        let ty = self.find_variable_type(id);
        self.variables[id].ty = Progress::after(&ty);
        ty
    }

    fn find_variable_type(&mut self, id: VariableId) -> Result<Type<'a>> {
        let Some(definition) = self.variable_definition(id)? else { return Err(Error::reported()) };
        let declarator = definition.declarator;
        match self.elsewhere(definition.scope, declarator.pos, |sema| sema.written_type(declarator))? {
            Some(ty) if ty.is_void() => fail!(declarator.pos, "a variable cannot have type `void`"),
            Some(ty) if !matches!(ty.array(), Some((_, None))) || !declarator.initializer.is_given() => Ok(ty),
            _ => {
                let (ty, value) = self.initial_value(id, definition)?;
                // Checking a lambda again would make another type.
                if let Ok(constant) = self.evaluate_object(value, false) {
                    self.variables[id].value = Progress::Done(constant);
                }
                Ok(ty)
            }
        }
    }

    /// The bytes that the variable starts with, which must be known while compiling.
    pub fn variable_value(&mut self, id: VariableId, pos: Pos) -> Result<&'a Constant<'a>> {
        self.variable_type(id)?;
        let name = self.variables[id].name;
        match self.variables[id].value {
            Progress::Done(value) => return Ok(value),
            Progress::Underway => fail!(pos, "`{name}` is not a constant inside its own initialiser"),
            Progress::NotStarted | Progress::Failed => {}
        }
        let (Some(definition), false) = (self.variable_definition(id)?, self.is_external(id)?) else {
            fail!(pos, "`{name}` is not a constant: its value is in another file")
        };
        if self.class_of_scope(self.variables[id].owner).is_some()
            && !definition.declarator.initializer.is_given()
            && !definition.declarator.name.is_qualified()
        {
            fail!(pos, "`{name}` is not a constant: it has no initialiser");
        }
        self.variables[id].value = Progress::Underway;
        let value = self.initial_value(id, definition).and_then(|(_, value)| match value.kind {
            ExprKind::Aggregate { parts: [], .. } => Ok(self.alloc(Constant::default())),
            _ => self.elsewhere(definition.scope, pos, |sema| {
                sema.evaluate_object(value, sema.variables[id].is_on_device())
            }),
        });
        self.variables[id].value = Progress::after(&value);
        value
    }

    /// Checks what CUDA forbids a shared variable.
    pub fn check_shared(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, pos, definition, .. } = self.variables[id];
        if definition.is_some_and(|definition| definition.declarator.initializer.is_given()) {
            fail!(pos, "the `__shared__` variable `{name}` cannot have an initialiser");
        }
        Ok(())
    }

    pub(super) fn variable_place(&mut self, id: VariableId, pos: Pos) -> Result<Node<'a>> {
        let ty = self.variable_type(id)?;
        let variable = &self.variables[id];
        if let Some(Definition { declarator, scope, .. }) = variable.definition
            && declarator.attributes.iter().any(|attribute| attribute.name == "warpc_computed")
        {
            let value = self.within(scope, |sema| {
                sema.initializer(declarator.initializer).and_then(|given| sema.initialize(ty, given, pos))
            })?;
            return Ok(self.alloc(crate::tree::Expr { pos, ty, ..*value }));
        }
        let is_constant = ty.qualifiers.is_const || variable.specifiers.has(Specifiers::CONSTEXPR);
        if !variable.is_on_device() && !is_constant && !self.context.is_unevaluated {
            let error = Error::new(pos, format!("device code cannot use the host variable `{}`", variable.name));
            return Err(error.note(variable.pos, "it is declared here, without `__device__` or `__constant__`"));
        }
        let storage = self.lvalue(ExprKind::Variable(id), self.storage_type(ty), pos);
        Ok(if ty.is_reference() { self.dereference(self.read(storage)) } else { storage })
    }

    pub(super) fn anonymous_constant(&mut self, ty: Type<'a>, value: Constant<'a>) -> VariableId {
        self.variables.push(Variable {
            name: "",
            owner: self.global,
            specifiers: Specifiers::STATIC | Specifiers::CONSTEXPR,
            definition: None,
            template_arguments: None,
            ty: Progress::Done(ty),
            value: Progress::Done(self.arena.alloc(value)),
            pos: Pos::default(),
        })
    }
}
