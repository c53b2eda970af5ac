//! Casts that the parser took for arithmetic: it reads `(T)-x` as a subtraction if it cannot tell that T is a type.

use super::Sema;
use crate::error::Result;
use crate::syntax::ast::{CastKind, Expr, ExprKind, Name, TypeExpr, TypeExprKind};
use crate::text::token::{Pos, binary_precedence};
use crate::types::Qualifiers;

/// Operands with binary operators between them, as they were written.
#[derive(Default)]
struct Chain<'a> {
    operands: Vec<&'a Expr<'a>>,
    operators: Vec<(&'a str, Pos)>,
}

impl<'a> Chain<'a> {
    fn append(&mut self, mut rest: &'a Expr<'a>) {
        let mut waiting = Vec::new();
        loop {
            while let ExprKind::Binary(operator, left, right) = rest.kind
                && binary_precedence(operator).is_some()
            {
                waiting.push((operator, rest.pos, right));
                rest = left;
            }
            self.operands.push(rest);
            let Some((operator, pos, right)) = waiting.pop() else { return };
            self.operators.push((operator, pos));
            rest = right;
        }
    }
}

/// The name in parentheses that an expression ends with, if it does: bare, and as an expression.
fn final_name<'a>(mut written: &'a Expr<'a>) -> Option<(&'a Name<'a>, &'a Expr<'a>)> {
    loop {
        written = match written.kind {
            ExprKind::Binary(operator, _, right) if binary_precedence(operator).is_some() => right,
            ExprKind::Prefix(_, operand) | ExprKind::Cast(CastKind::CStyle, _, operand) => operand,
            ExprKind::Parenthesized(inner @ &Expr { kind: ExprKind::Name(name), .. }) => return Some((name, inner)),
            _ => return None,
        };
    }
}

impl<'a> Sema<'a> {
    /// If `left` ends in a cast, so that the operator is a prefix, gives the expression that was meant.
    pub(super) fn undisguise_cast(
        &mut self,
        operator: &'a str,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        pos: Pos,
    ) -> Result<Option<&'a Expr<'a>>> {
        if !matches!(operator, "+" | "-" | "*" | "&") {
            return Ok(None);
        }
        let Some((name, as_expression)) = final_name(left) else { return Ok(None) };
        if self.named_type(as_expression)?.is_none() {
            return Ok(None);
        }
        let mut chain = Chain::default();
        chain.append(left);
        let last = chain.operands.len() - 1;
        chain.append(right);

        let kind = TypeExprKind::Named(name);
        let ty = self.alloc(TypeExpr { kind, qualifiers: Qualifiers::default(), is_restrict: false, pos });
        let operand = self.alloc(Expr { kind: ExprKind::Prefix(operator, chain.operands.remove(last + 1)), pos });
        let cast = self.alloc(Expr { kind: ExprKind::Cast(CastKind::CStyle, ty, operand), pos });
        chain.operands[last] = self.under_prefixes(chain.operands[last], cast);
        Ok(Some(self.group_by_precedence(&chain)))
    }

    /// Puts `operand` under the prefix operators and casts that `written` starts with.
    fn under_prefixes(&self, written: &'a Expr<'a>, operand: &'a Expr<'a>) -> &'a Expr<'a> {
        let kind = match written.kind {
            ExprKind::Prefix(operator, inner) => ExprKind::Prefix(operator, self.under_prefixes(inner, operand)),
            ExprKind::Cast(kind, ty, inner) => ExprKind::Cast(kind, ty, self.under_prefixes(inner, operand)),
            _ => return operand,
        };
        self.alloc(Expr { kind, pos: written.pos })
    }

    fn group_by_precedence(&self, chain: &Chain<'a>) -> &'a Expr<'a> {
        let join = |right, (left, operator, pos)| -> &'a Expr<'a> {
            self.alloc(Expr { kind: ExprKind::Binary(operator, left, right), pos })
        };
        // Left operands whose operators still lack a right one.
        let mut open: Vec<(&'a Expr<'a>, &'a str, Pos)> = Vec::new();
        let mut current = chain.operands[0];
        for (&(operator, pos), &next) in chain.operators.iter().zip(&chain.operands[1..]) {
            let precedence = binary_precedence(operator);
            while let Some(tighter) = open.pop_if(|(_, earlier, _)| binary_precedence(earlier) >= precedence) {
                current = join(current, tighter);
            }
            open.push((current, operator, pos));
            current = next;
        }
        open.into_iter().rev().fold(current, join)
    }
}
