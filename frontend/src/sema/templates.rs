//! Class, alias and variable templates: declaring them, instantiating them, and choosing a specialisation.

use super::Sema;
use super::constraints::constraint_count;
use super::entities::*;
use super::lookup::Wanted;
use crate::error::{Error, Result, attempt, fail};
use crate::limits::{MAX_INSTANTIATIONS, MAX_PACK_LENGTH};
use crate::syntax::ast::{self, NamePart, TemplateArgument, TemplateParameter, TypeExprKind};
use crate::text::token::Pos;
use crate::types::*;

/// Whether a pack of unknown length is to fill parameters that are not packs.
fn spills(parameters: &[TemplateParameter<'_>], given: &[Argument<'_>]) -> bool {
    parameters
        .iter()
        .zip(given)
        .any(|(parameter, argument)| !parameter.is_pack && matches!(argument, Argument::Expansion(_)))
}

impl<'a> Sema<'a> {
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

    /// Inside a class template, the name of the class also names the template.
    pub(super) fn template_of(&self, ty: Type<'a>) -> Option<TemplateId> {
        Some(self.classes[ty.class()?].instance_of?.0)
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
