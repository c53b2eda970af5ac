//! Two cases in which the nearest declaration of a name is not the one meant: it is in a base that depends on a
//! template parameter, or it is seen through a using-directive.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use crate::error::Result;
use crate::syntax::ast::{self, ExprKind, TemplateArgument, TypeExprKind};
use crate::text::token::Pos;
use crate::types::*;

impl<'a> Sema<'a> {
    /// Whether a type, read in the current scope, is seen to mention a template parameter.
    pub(super) fn type_mentions_parameter(&self, ty: &ast::TypeExpr<'a>) -> bool {
        match ty.kind {
            TypeExprKind::Named(name) => self.name_mentions_parameter(name),
            TypeExprKind::Pointer(inner) | TypeExprKind::Reference(inner, _) | TypeExprKind::Array(inner, _) => {
                self.type_mentions_parameter(inner)
            }
            _ => false,
        }
    }

    fn name_mentions_parameter(&self, name: &ast::Name<'a>) -> bool {
        let first = name.qualifiers.first().unwrap_or(&name.last).text;
        let binds_first =
            |scope: ScopeId| self.scopes[scope].kind == ScopeKind::Transparent && self.bound(scope, first).count() > 0;
        let parts = name.qualifiers.iter().chain([&name.last]);
        let mut arguments = parts.filter_map(|part| part.arguments).flatten();
        self.ancestors(self.context.scope).any(binds_first)
            || arguments.any(|argument| self.argument_mentions_parameter(argument))
    }

    fn argument_mentions_parameter(&self, argument: &TemplateArgument<'a>) -> bool {
        let mut pending = match *argument {
            TemplateArgument::Type(ty) => return self.type_mentions_parameter(ty),
            TemplateArgument::Expansion(_) => return true,
            TemplateArgument::Expr(value) => vec![value],
        };
        while let Some(value) = pending.pop() {
            match value.kind {
                ExprKind::Name(name) if self.name_mentions_parameter(name) => return true,
                ExprKind::Sizeof(operand) if self.argument_mentions_parameter(operand) => return true,
                ExprKind::SizeofPack(_) => return true,
                ExprKind::Parenthesized(inner) | ExprKind::Prefix(_, inner) | ExprKind::Cast(_, _, inner) => {
                    pending.push(inner);
                }
                ExprKind::Binary(_, left, right) => pending.extend([left, right]),
                ExprKind::Conditional(condition, yes, no) => pending.extend([condition, yes, no]),
                ExprKind::Call(callee, arguments) => pending.extend(arguments.iter().chain([callee])),
                _ => {}
            }
        }
        false
    }

    /// For a name that a scope has: whether it has it from dependent bases alone.
    pub(super) fn is_from_dependent_base(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        pos: Pos,
        wanted: Wanted,
    ) -> Result<bool> {
        let Some(class) = self.class_of_scope(scope) else { return Ok(false) };
        let Class { bases, dependent_bases, .. } = self.classes[class];
        if dependent_bases.is_empty() || self.lookup_own(scope, name, pos.order, wanted)?.is_some() {
            return Ok(false);
        }
        for &base in bases.iter().filter(|base| !dependent_bases.contains(base)) {
            if self.lookup_in(self.classes[base].scope, name, pos, wanted)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What a using-directive brings in counts as declared in the namespace that encloses both the directive and
    /// its target. Gives the scope short of that one, if any, whose own declaration of the name therefore wins.
    pub(super) fn scope_hiding_used_name(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        pos: Pos,
        wanted: Wanted,
    ) -> Result<Option<ScopeId>> {
        if scope == self.global {
            return Ok(None);
        }
        let mut around_targets = Vec::new();
        for index in 0..self.scopes[scope].uses.len() {
            let (from, target) = self.scopes[scope].uses[index];
            if from <= pos.order && self.lookup_in(target, name, pos, wanted)?.is_some() {
                around_targets.extend(self.ancestors(target));
            }
        }
        if around_targets.is_empty() {
            return Ok(None);
        }
        let nearer: Vec<_> = self.ancestors(scope).take_while(|outer| !around_targets.contains(outer)).collect();
        for outer in nearer {
            if !matches!(self.lookup_own(outer, name, pos.order, wanted)?, None | Some(Entity::Failed(_))) {
                return Ok(Some(outer));
            }
        }
        Ok(None)
    }
}
