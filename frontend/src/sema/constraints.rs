//! Whether constraints hold.

use super::Sema;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, ExprKind, Requirement, TemplateParameter};
use crate::types::FunctionId;

/// How many things a constraint asks for. This stands in for the standard's subsumption.
fn conjuncts(constraint: &ast::Expr<'_>) -> usize {
    match constraint.kind {
        ExprKind::Binary("&&", left, right) => conjuncts(left) + conjuncts(right),
        ExprKind::Parenthesized(inner) => conjuncts(inner),
        _ => 1,
    }
}

pub(super) fn constraint_count(parameters: &[TemplateParameter<'_>]) -> usize {
    parameters.iter().filter_map(|parameter| parameter.constraint).map(conjuncts).sum()
}

impl<'a> Sema<'a> {
    pub(super) fn constraints_on(&self, id: FunctionId) -> usize {
        let function = &self.functions[self.functions[id].instance_of.map_or(id, |(template, _)| template)];
        let trailing = function.declarator.function_type().and_then(|function| function.constraint);
        constraint_count(function.template) + trailing.map_or(0, conjuncts)
    }

    pub(super) fn satisfies(&mut self, constraint: &'a ast::Expr<'a>) -> Result<bool> {
        self.guard.check(constraint.pos)?;
        Ok(match constraint.kind {
            ExprKind::Binary("&&", left, right) => self.satisfies(left)? && self.satisfies(right)?,
            ExprKind::Binary("||", left, right) => self.satisfies(left)? || self.satisfies(right)?,
            ExprKind::Parenthesized(inner) => self.satisfies(inner)?,
            _ => attempt(self.constant_condition(constraint))?.unwrap_or(false),
        })
    }

    pub(super) fn require(&mut self, constraint: &'a ast::Expr<'a>) -> Result<()> {
        if !self.satisfies(constraint)? {
            fail!(constraint.pos, "the constraint is not satisfied");
        }
        Ok(())
    }

    /// The value of a requires-expression.
    pub(super) fn meets(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        requirements: &'a [Requirement<'a>],
    ) -> Result<bool> {
        let met = self.in_block(|sema| {
            for parameter in parameters {
                sema.declare_parameter(parameter)?;
            }
            requirements.iter().try_for_each(|requirement| match requirement {
                Requirement::Valid(operand) => sema.type_of_operand(operand).map(drop),
                Requirement::Holds(constraint) => sema.require(constraint),
            })
        });
        Ok(attempt(met)?.is_some())
    }
}
