//! Lambdas that host code defines and marks `__device__`, to pass them to kernel templates.
//!
//! We cannot check host code, so we only parse the enclosing function, to learn which of its names
//! the lambda uses. The host compiler then replaces the lambda with an object of type
//! `__warpc_lambda<index, __warpc_list<types and constants...>, types of the captures...>`, and when
//! that type comes back in a kernel's name, it says all that is needed to make the closure.

use super::Sema;
use super::entities::*;
use super::layout::Placer;
use crate::HostLambda;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, DeclarationKind, TemplateParameterKind, Tokens};
use crate::syntax::{MarkedLambda, NameKind, Parser};
use crate::text::token::Pos;
use crate::types::*;

/// A lambda of host code, with the names that it takes from the function around it.
#[derive(Clone)]
pub(super) struct Extended<'a> {
    lambda: &'a ast::Lambda<'a>,
    scope: ScopeId,
    pub names: HostLambda,
}

/// Whether the tokens end the captures of a lambda and mark it for the device. The driver counts these too.
fn is_mark(tokens: Tokens<'_>) -> bool {
    let [before, close, rest @ ..] = tokens else { return false };
    if close.text != "]" || before.text == "]" {
        return false;
    }
    let (marks, after) =
        rest.split_at(rest.iter().take_while(|token| matches!(token.text, "__host__" | "__device__")).count());
    marks.iter().any(|mark| mark.text == "__device__")
        && after.first().is_some_and(|next| matches!(next.text, "(" | "{"))
}

impl<'a> Sema<'a> {
    /// Gives each marked lambda of the file an entry, which is empty unless a host function holds it.
    pub(super) fn find_host_lambdas(&mut self, tokens: Tokens<'a>, host_functions: &[MemberId]) -> Result<()> {
        let marks: Vec<_> =
            (0..tokens.len()).filter(|&at| is_mark(&tokens[at..])).map(|at| tokens[at + 2].pos.order).collect();
        self.host_lambdas = vec![None; marks.len()];
        for &member in host_functions.iter().filter(|_| !marks.is_empty()) {
            let Member { tokens, scope, .. } = self.members[member];
            if !(0..tokens.len()).any(|at| is_mark(&tokens[at..])) {
                continue;
            }
            let found = self.elsewhere(scope, tokens[0].pos, |sema| sema.lambdas_of(member));
            for (order, lambda) in attempt(found)?.unwrap_or_default() {
                if let Ok(index) = marks.binary_search(&order) {
                    self.host_lambdas[index] = Some(lambda);
                }
            }
        }
        Ok(())
    }

    fn lambdas_of(&mut self, member: MemberId) -> Result<Vec<(u32, Extended<'a>)>> {
        let declaration = self.parse_member(member)?;
        let DeclarationKind::Simple { declarators: [declarator], .. } = declaration.kind else { return Ok(Vec::new()) };
        let (Some(function), ast::Body::Unparsed(body)) = (declarator.function_type(), declarator.body) else {
            return Ok(Vec::new());
        };
        let template = || declaration.templates.iter().flat_map(|header| header.iter());
        let is_value =
            |parameter: &ast::TemplateParameter<'a>| matches!(parameter.kind, TemplateParameterKind::Value(_));
        let known = template().filter_map(|parameter| {
            Some((parameter.name?, if is_value(parameter) { NameKind::Value } else { NameKind::Type }))
        });
        let known =
            known.chain(function.parameters.iter().filter_map(|parameter| Some((parameter.name?, NameKind::Value))));
        let scope = self.context.scope;
        let describe = |MarkedLambda { lambda, mark, outer_names }| {
            let mut names = HostLambda::default();
            for (name, kind) in outer_names {
                let is_constant = template().any(|parameter| parameter.name == Some(name));
                let list = if kind == NameKind::Type {
                    &mut names.types
                } else if is_constant {
                    &mut names.constants
                } else {
                    &mut names.captures
                };
                list.push(name.into());
            }
            (mark.order, Extended { lambda, scope, names })
        };
        Ok(Parser::new(self.arena, self, body, None).marked_lambdas(known)?.into_iter().map(describe).collect())
    }

    /// The closure type that `__warpc_lambda<arguments>` stands for.
    pub(super) fn host_closure(
        &mut self,
        template: TemplateId,
        arguments: &'a [Argument<'a>],
        pos: Pos,
    ) -> Result<Type<'a>> {
        let listed = |argument: &Argument<'a>| match *argument {
            Argument::Type(ty) => self.classes[ty.class()?].instance_of.map(|(_, all)| all),
            _ => None,
        };
        let [Argument::Value(_, index), known, captured @ ..] = arguments else {
            fail!(pos, "this is not a lambda of the host")
        };
        let (Some(Some(extended)), Some(known)) = (self.host_lambdas.get(*index as usize).cloned(), listed(known))
        else {
            fail!(pos, "this is not a lambda of the host")
        };
        let Extended { lambda, scope, names: HostLambda { types, constants, captures } } = extended;
        let pos = lambda.call.pos;
        if lambda.default_capture == Some("&")
            || lambda.captures.iter().any(|capture| capture.by_reference || capture.name == "this")
        {
            fail!(pos, "a `__device__` lambda of host code can capture only variables, and only by value");
        }
        let (types, constants) = (types.iter().zip(known), constants.iter().zip(known.iter().skip(types.len())));
        let constants: Vec<_> =
            constants.filter_map(|(name, wrapped)| Some((name, listed(wrapped)?.last()?))).collect();
        let outer = self.new_scope(ScopeKind::Transparent, scope);
        for (name, &argument) in types.chain(constants) {
            self.bind(outer, self.arena.alloc_str(name), pos, self.argument_entity(argument));
        }
        let class = self.closure_class(lambda, outer);
        (self.classes[class].name, self.classes[class].instance_of) =
            (self.templates[template].name, Some((template, arguments)));
        let mut placer = Placer::default();
        for (name, argument) in captures.iter().zip(captured) {
            let (name, &Argument::Type(ty)) = (&*self.arena.alloc_str(name), argument) else { continue };
            self.append_field(Field::new(name, ty), 1, false, &mut placer, pos)?;
            self.bind(self.classes[class].scope, name, pos, Entity::Field(class, name));
        }
        let layout = self.finish_layout(placer, pos)?;
        self.classes[class].layout = Progress::Done(self.alloc(layout));
        Ok(self.class_type(class))
    }
}
