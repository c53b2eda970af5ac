//! Template arguments: reading them, fitting them to parameters, and binding them in a scope.

use super::Sema;
use super::deduction::Deduced;
use super::entities::*;
use super::lookup::Wanted;
use super::resolve::{has_auto, or_opaque};
use crate::constant::{Address, Target};
use crate::error::{Result, fail};
use crate::syntax::ast::{self, TemplateArgument, TemplateParameter, TemplateParameterKind, TypeExprKind};
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn argument_entity(&self, argument: Argument<'a>) -> Entity<'a> {
        match argument {
            Argument::Type(ty) => Entity::Type(ty),
            Argument::Value(ty, bits) => Entity::Value(self.argument_node(ty, bits, Pos::default())),
            Argument::Template(id) => Entity::Template(id),
            Argument::Pack(&[Argument::Expansion(&element)]) | Argument::Expansion(&element) => {
                Entity::Expansion(self.alloc(self.argument_entity(element)))
            }
            Argument::Pack(elements) => Entity::Pack(
                self.arena.alloc_slice_fill_iter(elements.iter().map(|&element| self.argument_entity(element))),
            ),
            Argument::Parameter(index) => Entity::Parameter(index),
            Argument::Opaque => Entity::Parameter(usize::MAX),
        }
    }

    fn bind_argument(&mut self, scope: ScopeId, parameter: &TemplateParameter<'a>, argument: Argument<'a>) {
        if let Some(name) = parameter.name {
            self.bind(scope, name, Pos::default(), self.argument_entity(argument));
        }
        self.scopes[scope].is_pattern |= argument.is_dependent();
    }

    pub(super) fn argument_scope(
        &mut self,
        parameters: &[TemplateParameter<'a>],
        arguments: &[Argument<'a>],
        parent: ScopeId,
    ) -> ScopeId {
        let scope = self.new_scope(ScopeKind::Transparent, parent);
        for (parameter, &argument) in parameters.iter().zip(arguments) {
            self.bind_argument(scope, parameter, argument);
        }
        scope
    }

    /// A scope in which each parameter stands for itself, so that reading a declaration gives its pattern.
    pub(super) fn pattern_scope(&mut self, parameters: &[TemplateParameter<'a>], parent: ScopeId) -> ScopeId {
        let own = |(index, parameter): (usize, &TemplateParameter<'a>)| {
            let argument = match parameter.kind {
                TemplateParameterKind::Type => Argument::Type(self.dependent(Dependent::Parameter(index))),
                _ => Argument::Parameter(index),
            };
            if parameter.is_pack { Argument::Expansion(self.alloc(argument)) } else { argument }
        };
        let arguments: Vec<_> = parameters.iter().enumerate().map(own).collect();
        self.argument_scope(parameters, &arguments, parent)
    }

    /// Resolves written arguments, with expansions spread out. Values keep the types they are written with.
    pub(super) fn template_arguments(&mut self, written: &'a [TemplateArgument<'a>]) -> Result<Vec<Argument<'a>>> {
        let mut arguments = Vec::with_capacity(written.len());
        for argument in written {
            let TemplateArgument::Expansion(pattern) = argument else {
                arguments.push(self.template_argument(argument)?);
                continue;
            };
            let (elements, is_open) = self.expand(argument.pos(), |sema| sema.template_argument(pattern))?;
            let wrap = |element| if is_open { Argument::Expansion(self.alloc(element)) } else { element };
            arguments.extend(elements.into_iter().map(wrap));
        }
        Ok(arguments)
    }

    fn template_argument(&mut self, argument: &'a TemplateArgument<'a>) -> Result<Argument<'a>> {
        self.guard.check(argument.pos())?;
        match *argument {
            TemplateArgument::Type(ty) => self.resolve_pattern(ty).map(Argument::Type),
            TemplateArgument::Expr(value) => or_opaque(self.value_argument(value), Argument::Opaque),
            TemplateArgument::Expansion(inner) => self.template_argument(inner),
        }
    }

    fn value_argument(&mut self, written: &'a ast::Expr<'a>) -> Result<Argument<'a>> {
        if let ast::ExprKind::Name(name) = written.kind {
            match self.find(name, Wanted::Any)? {
                Entity::Type(ty) => return Ok(Argument::Type(ty)),
                Entity::Template(id) => return Ok(Argument::Template(id)),
                Entity::Parameter(usize::MAX) => return Ok(Argument::Opaque),
                Entity::Parameter(index) => return Ok(Argument::Parameter(index)),
                _ => {}
            }
        }
        let value = self.unevaluated(|sema| sema.typed_expression(written))?;
        // Until the parameter is known, a variable may be wanted for its address or for its value.
        if let ExprKind::Variable(id) = value.kind
            && !self.is_string_literal(value)
        {
            let address = Address { target: Target::Variable(id), offset: 0 };
            return Ok(Argument::Value(self.reference_to(value.ty, ReferenceKind::Lvalue), address.encode()));
        }
        self.constant_argument(value)
    }

    /// Reads an argument that names a variable.
    pub(super) fn by_value(&mut self, argument: Argument<'a>, pos: Pos) -> Result<Argument<'a>> {
        match argument {
            Argument::Value(ty, bits) if ty.is_reference() => self.constant_argument(self.argument_node(ty, bits, pos)),
            _ => Ok(argument),
        }
    }

    /// Resolves arguments that no parameter will take by reference.
    pub(super) fn argument_values(&mut self, written: &'a [TemplateArgument<'a>]) -> Result<Vec<Argument<'a>>> {
        let pos = written.first().map_or(Pos::default(), TemplateArgument::pos);
        self.template_arguments(written)?.into_iter().map(|argument| self.by_value(argument, pos)).collect()
    }

    fn argument_node(&self, ty: Type<'a>, bits: u64, pos: Pos) -> Node<'a> {
        let value = self.constant_or_address(self.storage_type(ty), bits, pos);
        if ty.is_reference() { self.dereference(value) } else { value }
    }

    fn constant_argument(&mut self, node: Node<'a>) -> Result<Argument<'a>> {
        let value = self.unevaluated(|sema| sema.scalar_operand(node))?;
        if value.ty.is_aggregate() || value.ty.is_void() {
            fail!(node.pos, "a template argument cannot have type `{}`", self.type_name(value.ty));
        }
        Ok(Argument::Value(value.ty, self.evaluate_scalar(value)?))
    }

    /// Checks an argument against its parameter, whose type is read in `scope`.
    fn fit_argument(
        &mut self,
        parameter: &TemplateParameter<'a>,
        argument: Argument<'a>,
        scope: ScopeId,
        pos: Pos,
    ) -> Result<Argument<'a>> {
        match (parameter.kind, argument) {
            (_, Argument::Pack(elements)) => {
                let fitted = elements.iter().map(|&element| self.fit_argument(parameter, element, scope, pos));
                let fitted = fitted.collect::<Result<Vec<_>>>()?;
                Ok(Argument::Pack(self.list(&fitted)))
            }
            (TemplateParameterKind::Type, Argument::Opaque) => Ok(Argument::Type(Type::OPAQUE)),
            (TemplateParameterKind::Type, Argument::Type(_))
            | (TemplateParameterKind::Template, Argument::Template(_))
            | (_, Argument::Parameter(_) | Argument::Expansion(_) | Argument::Opaque) => Ok(argument),
            (_, Argument::Type(ty)) if ty.is_dependent() => Ok(Argument::Opaque),
            (TemplateParameterKind::Template, Argument::Type(ty)) if self.template_of(ty).is_some() => {
                Ok(self.template_of(ty).map_or(argument, Argument::Template))
            }
            (TemplateParameterKind::Value(ty), Argument::Value(from, bits)) if !has_auto(ty) => {
                let to = match ty.kind {
                    TypeExprKind::Fundamental(fundamental) => fundamental.ty(),
                    _ => self.elsewhere(scope, pos, |sema| sema.resolve_pattern(ty))?,
                };
                let to = self.decayed(to);
                if to == from {
                    return Ok(argument);
                } else if from.is_reference() && !to.is_reference() {
                    return self
                        .by_value(argument, pos)
                        .and_then(|value| self.fit_argument(parameter, value, scope, pos));
                } else if to.is_dependent() {
                    return Ok(argument);
                }
                // The argument no longer says whether it was written `0` or `NULL`, as a pointer may be.
                let given = if from.is_integer() {
                    self.integer_literal(from, bits, pos)
                } else {
                    self.argument_node(from, bits, pos)
                };
                let value = self.convert(given, to)?;
                let is_narrowed =
                    from.is_float() || from.is_integer() && !to.is_bool() && !to.can_hold(from.integer_value(bits));
                if to.is_integer() && is_narrowed {
                    fail!(pos, "the template argument does not fit in `{}`", self.type_name(to));
                }
                Ok(Argument::Value(to, self.evaluate_scalar(value)?))
            }
            (TemplateParameterKind::Value(_), Argument::Value(..)) => self.by_value(argument, pos),
            (kind, _) => {
                let wanted = match kind {
                    TemplateParameterKind::Type => "a type",
                    TemplateParameterKind::Value(_) => "a constant",
                    TemplateParameterKind::Template => "a template",
                };
                fail!(pos, "the template argument `{}` is not {wanted}", self.argument_name(argument))
            }
        }
    }

    /// Hands a list of arguments to parameters from the left; a pack takes all that remain.
    pub(super) fn assign_arguments(
        &self,
        parameters: &[TemplateParameter<'a>],
        arguments: &[Argument<'a>],
    ) -> Option<Deduced<'a>> {
        let mut deduced = Deduced::new(parameters.len());
        let mut rest = arguments;
        for (slot, parameter) in deduced.arguments.iter_mut().zip(parameters) {
            let Some((&first, after)) = rest.split_first() else { break };
            (*slot, rest) =
                if parameter.is_pack { (Some(Argument::Pack(self.list(rest))), &[][..]) } else { (Some(first), after) };
            deduced.explicit += 1;
        }
        rest.is_empty().then_some(deduced)
    }

    /// Fills in default arguments and checks all of them. Gives them, and a scope that binds them.
    pub(super) fn complete_arguments(
        &mut self,
        parameters: &'a [TemplateParameter<'a>],
        parent: ScopeId,
        deduced: Deduced<'a>,
        pos: Pos,
    ) -> Result<(&'a [Argument<'a>], ScopeId)> {
        let scope = self.new_scope(ScopeKind::Transparent, parent);
        let mut arguments = Vec::with_capacity(parameters.len());
        for (parameter, known) in parameters.iter().zip(deduced.arguments) {
            let argument = match (known, &parameter.default) {
                (Some(argument), _) => argument,
                (None, _) if parameter.is_pack => Argument::Pack(&[]),
                (None, Some(default)) => self.elsewhere(scope, pos, |sema| sema.template_argument(default))?,
                (None, None) => {
                    fail!(pos, "there is no template argument for `{}`", parameter.name.unwrap_or("a parameter"))
                }
            };
            let argument = self.fit_argument(parameter, argument, scope, pos)?;
            self.bind_argument(scope, parameter, argument);
            if let Some(constraint) = parameter.constraint.filter(|_| !self.scopes[scope].is_pattern) {
                self.elsewhere(scope, pos, |sema| sema.require(constraint))?;
            }
            arguments.push(argument);
        }
        Ok((self.list(&arguments), scope))
    }
}
