//! Class, alias and variable templates: their arguments, their specialisations, and pack expansion.

use super::Sema;
use super::constraints::constraint_count;
use super::deduction::Deduced;
use super::entities::*;
use super::lookup::Wanted;
use super::resolve::{has_auto, or_opaque};
use crate::constant::{Address, Target};
use crate::error::{Error, ErrorKind, MAX_INSTANTIATIONS, MAX_PACK_LENGTH, Result, attempt, fail};
use crate::syntax::ast::{self, NamePart, TemplateArgument, TemplateParameter, TemplateParameterKind, TypeExprKind};
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

/// A pack expansion in progress.
///
/// We do not search a pattern for its packs. We read it once for each index, and the packs that the
/// first reading meets tell us how many readings there are.
pub(super) struct Expansion {
    index: usize,
    length: Option<usize>,
}

/// Whether a pack of unknown length is to fill parameters that are not packs.
fn spills(parameters: &[TemplateParameter<'_>], given: &[Argument<'_>]) -> bool {
    parameters
        .iter()
        .zip(given)
        .any(|(parameter, argument)| !parameter.is_pack && matches!(argument, Argument::Expansion(_)))
}

impl<'a> Sema<'a> {
    /// Gives one result for each element, and whether the single result stands for any number of them.
    pub(super) fn expand<T>(
        &mut self,
        pos: Pos,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(Vec<T>, bool)> {
        let mut results = Vec::new();
        let mut length = None;
        loop {
            self.context.expansions.push(Expansion { index: results.len(), length });
            let result = read(self);
            length = self.context.expansions.pop().and_then(|expansion| expansion.length);
            if length == Some(0) {
                return Ok((results, false));
            }
            results.push(result?);
            match length {
                Some(length) if length > MAX_PACK_LENGTH => {
                    return Err(Error::limit(pos, "the length of this pack", MAX_PACK_LENGTH));
                }
                Some(length) if results.len() < length => {}
                Some(_) => return Ok((results, false)),
                None if self.ancestors(self.context.scope).any(|scope| self.scopes[scope].is_pattern) => {
                    return Ok((results, true));
                }
                None => fail!(pos, "there is no parameter pack to expand here"),
            }
        }
    }

    /// Gives `None` if reading meets a pack.
    pub(super) fn without_expansion<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.context.expansions.push(Expansion { index: 0, length: None });
        let result = read(self);
        let length = self.context.expansions.pop().and_then(|expansion| expansion.length);
        if length.is_some() { Ok(None) } else { result.map(Some) }
    }

    pub(super) fn pack_element(&mut self, pack: Entity<'a>, part: &NamePart<'a>) -> Result<Entity<'a>> {
        let Some(expansion) = self.context.expansions.last_mut() else {
            fail!(part.pos, "the parameter pack `{}` needs expanding with `...`", part.text)
        };
        let elements = match pack {
            Entity::Pack(elements)
                if expansion.index == 0 && elements.iter().any(|element| matches!(element, Entity::Expansion(_))) =>
            {
                return Err(Error::dependent(part.pos));
            }
            Entity::Pack(elements) => elements,
            Entity::Expansion(&element) => return Ok(element),
            other => return Ok(other),
        };
        if *expansion.length.get_or_insert(elements.len()) != elements.len() {
            fail!(part.pos, "`{}` is expanded with a pack of another length", part.text);
        }
        elements
            .get(expansion.index)
            .copied()
            .ok_or_else(|| Error::of_kind(ErrorKind::EmptyPack, part.pos, "empty pack"))
    }

    pub(super) fn declare_template(
        &mut self,
        name: &NamePart<'a>,
        owner: ScopeId,
        parameters: &'a [TemplateParameter<'a>],
        what: Templated<'a>,
    ) -> Result<()> {
        let definition = TemplateDefinition { parameters, scope: self.context.scope, what };
        let is_definition = !matches!(what, Templated::Class(ast::Class { body: None, .. }));
        let earlier = self.bound(owner, name.text).filter_map(|(order, entity)| match entity {
            Entity::Template(id)
                if order > 0 || name.pos.is_builtin() || name.arguments.is_some() || !is_definition =>
            {
                Some(id)
            }
            _ => None,
        });
        let mut earlier = earlier.last();
        // A specialisation may be written in a namespace that only uses the template's.
        if earlier.is_none()
            && name.arguments.is_some()
            && let Some(Entity::Template(id)) = self.lookup_in(owner, name.text, name.pos, Wanted::Scopes)?
        {
            earlier = Some(id);
        }
        match (earlier, name.arguments) {
            (Some(id), Some(arguments)) => {
                let specialization = Specialization { definition, arguments, pattern: None };
                self.templates[id].specializations.extend(is_definition.then_some(specialization));
            }
            (None, Some(_)) => fail!(name.pos, "`{}` is not a template", name.text),
            (Some(id), None) => {
                let template = &mut self.templates[id];
                if parameters.iter().any(|parameter| parameter.default.is_some()) {
                    template.parameters = parameters;
                }
                if is_definition {
                    template.primary = definition;
                }
            }
            (None, None) => {
                let id = self.templates.push(Template::new(name.text, owner, definition));
                self.bind(owner, name.text, name.pos, Entity::Template(id));
            }
        }
        Ok(())
    }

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
        parameters
            .iter()
            .zip(arguments)
            .for_each(|(parameter, &argument)| self.bind_argument(scope, parameter, argument));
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
        if let (ExprKind::Variable(id), false) = (value.kind, self.root_name(value).is_none()) {
            let address = Address { target: Target::Variable(id), offset: 0 };
            return Ok(Argument::Value(self.reference_to(value.ty, ReferenceKind::Lvalue), address.encode()));
        }
        self.constant_argument(value)
    }

    /// Reads an argument that names a variable.
    fn by_value(&mut self, argument: Argument<'a>, pos: Pos) -> Result<Argument<'a>> {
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
                let value = self.convert(self.argument_node(from, bits, pos), to)?;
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

    /// Inside a class template, the name of the class also names the template.
    pub(super) fn template_of(&self, ty: Type<'a>) -> Option<TemplateId> {
        Some(self.classes[ty.class()?].instance_of?.0)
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

    /// A template's full arguments with packs spread out, and a scope that binds them.
    fn full_arguments(
        &mut self,
        id: TemplateId,
        given: &[Argument<'a>],
        pos: Pos,
    ) -> Result<(&'a [Argument<'a>], ScopeId)> {
        let Template { parameters, owner, name, .. } = self.templates[id];
        if spills(parameters, given) {
            return Ok((self.list(given), owner));
        }
        let Some(assigned) = self.assign_arguments(parameters, given) else {
            fail!(pos, "`{name}` takes {} template arguments, not {}", parameters.len(), given.len())
        };
        let (arguments, scope) = self.complete_arguments(parameters, owner, assigned, pos)?;
        match arguments.split_last() {
            Some((Argument::Pack(pack), before)) => Ok((self.list(&[before, pack].concat()), scope)),
            _ => Ok((arguments, scope)),
        }
    }

    pub(super) fn specialize(
        &mut self,
        entity: Entity<'a>,
        written: &'a [TemplateArgument<'a>],
        name: &NamePart<'a>,
    ) -> Result<Entity<'a>> {
        let arguments = self.template_arguments(written)?;
        let id = match entity {
            Entity::Template(id) => Some(id),
            Entity::Type(ty) => self.template_of(ty),
            Entity::Parameter(index) => {
                let pattern = Dependent::Specialization(Argument::Parameter(index), self.list(&arguments));
                return Ok(Entity::Type(self.dependent(pattern)));
            }
            _ => None,
        };
        let Some(id) = id else { fail!(name.pos, "`{}` is not a template", name.text) };
        self.instantiate(id, &arguments, name.pos)
    }

    pub(super) fn instantiate(&mut self, id: TemplateId, given: &[Argument<'a>], pos: Pos) -> Result<Entity<'a>> {
        let given = self.list(given);
        if let Some(&known) = self.instances.get(&(id, given)) {
            return Ok(known);
        }
        self.count_instance(pos)?;
        let Template { name, owner, primary, parameters, .. } = self.templates[id];
        if name == "__warpc_lambda" {
            let closure = Entity::Type(self.host_closure(id, given, pos)?);
            self.instances.insert((id, given), closure);
            return Ok(closure);
        } else if matches!(primary.what, Templated::Builtin) {
            let values = given.iter().map(|&argument| self.by_value(argument, pos)).collect::<Result<Vec<_>>>()?;
            return self.builtin_template(name, &values, pos);
        }
        let (arguments, scope) = self.full_arguments(id, given, pos)?;
        let is_dependent = arguments.iter().any(Argument::is_dependent);
        let entity = match (self.instances.get(&(id, arguments)), primary.what) {
            (Some(&known), _) => known,
            (_, Templated::Alias(ty)) if !spills(parameters, given) => {
                let resolved = self.elsewhere(scope, pos, |sema| sema.resolve_pattern(ty));
                Entity::Type(resolved.map_err(|error| error.note(pos, format!("in the instantiation of `{name}`")))?)
            }
            (_, Templated::Class(_)) if is_dependent => {
                Entity::Type(self.dependent(Dependent::Specialization(Argument::Template(id), arguments)))
            }
            (_, Templated::Class(_)) => {
                let class = self.new_class(name, owner);
                self.classes[class].instance_of = Some((id, arguments));
                Entity::Type(self.class_type(class))
            }
            _ if is_dependent => return Err(Error::dependent(pos)),
            _ => {
                let (Templated::Variable(declarator), scope) = self.select_definition(id, arguments, pos)? else {
                    fail!(pos, "`{name}` is specialised as something that is not a variable")
                };
                let variable = self.new_variable(declarator, owner, scope);
                self.variables[variable].template_arguments = Some(arguments);
                Entity::Variable(variable)
            }
        };
        self.instances.insert((id, arguments), entity);
        self.instances.insert((id, given), entity);
        Ok(entity)
    }

    pub(super) fn count_instance(&self, pos: Pos) -> Result<()> {
        if self.instances.len() + self.function_instances.len() > MAX_INSTANTIATIONS {
            return Err(Error::limit(pos, "the number of template instances", MAX_INSTANTIATIONS));
        }
        Ok(())
    }

    fn builtin_template(&mut self, name: &str, arguments: &[Argument<'a>], pos: Pos) -> Result<Entity<'a>> {
        match *arguments {
            _ if arguments.iter().any(Argument::is_dependent) => Err(Error::dependent(pos)),
            [Argument::Type(Type { kind: &TypeKind::Enum(_, underlying), .. })] => Ok(Entity::Type(underlying.ty())),
            [Argument::Template(sequence), element @ Argument::Type(ty), Argument::Value(_, length)] => {
                if length > MAX_PACK_LENGTH as u64 {
                    return Err(Error::limit(pos, "the length of an integer sequence", MAX_PACK_LENGTH));
                }
                let all: Vec<_> =
                    [element].into_iter().chain((0..length).map(|index| Argument::Value(ty, index))).collect();
                self.instantiate(sequence, &all, pos)
            }
            _ => fail!(pos, "wrong arguments for `{name}`"),
        }
    }

    /// Picks the primary template or its best specialisation, and binds that one's parameters.
    pub(super) fn select_definition(
        &mut self,
        id: TemplateId,
        arguments: &'a [Argument<'a>],
        pos: Pos,
    ) -> Result<(Templated<'a>, ScopeId)> {
        self.gather_specializations(id)?;
        let mut matches = Vec::new();
        for index in 0..self.templates[id].specializations.len() {
            if let Some(scope) = attempt(self.match_specialization(id, index, arguments, pos))?.flatten() {
                matches.push((self.templates[id].specializations[index], scope));
            }
        }
        // Of two that are equally specialised, the more constrained comes first.
        matches.sort_by_key(|(candidate, _)| std::cmp::Reverse(constraint_count(candidate.definition.parameters)));
        let covers = |general: &Specialization<'a>, special: &Specialization<'a>| {
            let patterns = general.pattern.zip(special.pattern);
            patterns.is_some_and(|(wide, narrow)| {
                self.deduce_exactly(general.definition.parameters, wide, narrow).is_some()
            })
        };
        let best = matches
            .iter()
            .find(|(candidate, _)| matches.len() == 1 || matches.iter().all(|(other, _)| covers(other, candidate)));
        match best {
            Some(&(specialization, scope)) => Ok((specialization.definition.what, scope)),
            None if matches.is_empty() => {
                let TemplateDefinition { parameters, scope, what } = self.templates[id].primary;
                let assigned =
                    self.assign_arguments(parameters, arguments).map(|assigned| assigned.arguments).unwrap_or_default();
                let bound: Vec<_> =
                    assigned.into_iter().map(|argument| argument.unwrap_or(Argument::Pack(&[]))).collect();
                Ok((what, self.argument_scope(parameters, &bound, scope)))
            }
            None => fail!(pos, "several specialisations of `{}` match, and none is the best", self.templates[id].name),
        }
    }

    /// Declares the specialisations and definitions that lookups have not reached yet.
    fn gather_specializations(&mut self, id: TemplateId) -> Result<()> {
        let Template { name, owner, .. } = self.templates[id];
        self.declare_pending(owner, name, u32::MAX)?;
        if std::mem::replace(&mut self.templates[id].has_qualified, true) {
            return Ok(());
        }
        for (declaration, scope, header) in self.declarations_outside(owner, name)? {
            let (part, what) = match declaration.kind {
                ast::DeclarationKind::Simple { declarators: [variable], .. } => {
                    (&variable.name.last, Templated::Variable(variable))
                }
                ast::DeclarationKind::Simple {
                    base: ast::TypeExpr { kind: TypeExprKind::Class(class), .. }, ..
                } => {
                    let Some(name) = class.name else { continue };
                    (&name.last, Templated::Class(class))
                }
                _ => continue,
            };
            self.within(scope, |sema| sema.declare_template(part, owner, header.unwrap_or(&[]), what))?;
        }
        Ok(())
    }

    fn match_specialization(
        &mut self,
        id: TemplateId,
        index: usize,
        actual: &'a [Argument<'a>],
        pos: Pos,
    ) -> Result<Option<ScopeId>> {
        let Specialization { definition, arguments: written, pattern } = self.templates[id].specializations[index];
        let read = |sema: &mut Self, scope| {
            let given = sema.elsewhere(scope, pos, |sema| sema.template_arguments(written))?;
            sema.full_arguments(id, &given, pos).map(|(arguments, _)| arguments)
        };
        let pattern = match pattern {
            Some(pattern) => pattern,
            None => {
                let scope = self.pattern_scope(definition.parameters, definition.scope);
                let pattern = read(self, scope)?;
                self.templates[id].specializations[index].pattern = Some(pattern);
                pattern
            }
        };
        let Some(deduced) = self.deduce_exactly(definition.parameters, pattern, actual) else { return Ok(None) };
        let (_, scope) = self.complete_arguments(definition.parameters, definition.scope, deduced, pos)?;
        Ok((read(self, scope)? == actual).then_some(scope))
    }
}
