//! Concepts and `requires`, from C++20.

use super::ast::*;
use super::names::NameUse;
use super::{NameKind, Parser};
use crate::error::Result;
use crate::text::token::TokenKind;

impl<'a> Parser<'a, '_> {
    pub(super) fn conjunction(&self, operator: &'a str, left: &'a Expr<'a>, right: &'a Expr<'a>) -> &'a Expr<'a> {
        self.alloc(Expr { kind: ExprKind::Binary(operator, left, right), pos: left.pos })
    }

    /// A concept is a `constexpr bool` variable template.
    pub(super) fn concept(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        let pos = self.pos();
        let name = Name::simple(self.identifier()?, pos);
        let base = self.type_node(TypeExprKind::Fundamental(Fundamental::Bool), pos);
        self.expect("=")?;
        let constraint = self.arena.alloc(self.conditional()?);
        let initializer = Initializer::Equals(self.alloc(Expr { kind: ExprKind::Satisfies(constraint), pos }));
        let declarator = Declarator { initializer, ..Declarator::new(name, base, Specifiers::CONSTEXPR) };
        Ok(DeclarationKind::Simple { base, declarators: self.list(&[declarator]) })
    }

    /// requires-clause: `requires` primary ((`&&` | `||`) primary)*
    pub(super) fn requires_clause(&mut self) -> Result<Option<&'a Expr<'a>>> {
        if !self.eat("requires") {
            return Ok(None);
        }
        let mut alternatives = None;
        loop {
            let mut all = self.constraint_operand()?;
            while self.eat("&&") {
                let next = self.constraint_operand()?;
                all = self.conjunction("&&", all, next);
            }
            alternatives = Some(alternatives.map_or(all, |earlier| self.conjunction("||", earlier, all)));
            if !self.eat("||") {
                return Ok(alternatives);
            }
        }
    }

    /// A brace after a name here opens the function's body.
    fn constraint_operand(&mut self) -> Result<&'a Expr<'a>> {
        let pos = self.pos();
        if !self.is_at_name() || self.is_at("requires") {
            return Ok(self.arena.alloc(self.nested(Self::primary)?));
        }
        let name = self.arena.alloc(self.name(NameUse::Type)?);
        Ok(self.alloc(Expr { kind: ExprKind::Name(name), pos }))
    }

    /// `Concept<more>` applied to a first argument.
    fn applied(&self, concept: Name<'a>, first: TemplateArgument<'a>) -> &'a Expr<'a> {
        let arguments = Some(self.list(&[&[first], concept.last.arguments.unwrap_or(&[])].concat()));
        let name = self.alloc(Name { last: NamePart { arguments, ..concept.last }, ..concept });
        self.alloc(Expr { kind: ExprKind::Name(name), pos: concept.last.pos })
    }

    /// Reads `Concept T`, if the name ahead is not a type.
    pub(super) fn constrained_parameter(&mut self) -> Result<Option<TemplateParameter<'a>>> {
        if !self.is_at_name() || self.peek_name()?.0 != NameKind::Value {
            return Ok(None);
        }
        let concept = self.name(NameUse::Type)?;
        let is_pack = self.eat("...");
        let pos = self.pos();
        let name = self.identifier()?;
        self.declare(name, NameKind::Type);
        let default = if self.eat("=") { Some(self.type_or_expression(Self::conditional)?) } else { None };
        let parameter = self.type_node(TypeExprKind::Named(self.alloc(Name::simple(name, pos))), pos);
        let each = self.applied(concept, TemplateArgument::Type(parameter));
        let all = Expr { kind: ExprKind::Fold { operator: "&&", left: Some(each), right: None }, pos };
        let constraint = Some(if is_pack { self.alloc(all) } else { each });
        Ok(Some(TemplateParameter {
            name: Some(name),
            kind: TemplateParameterKind::Type,
            default,
            is_pack,
            constraint,
        }))
    }

    /// Before C++20, `requires` is a name like any other.
    pub(super) fn is_at_requires_expression(&self) -> bool {
        let parameters = self.tokens.get(self.at + 1).filter(|token| token.text == "(");
        self.text(1 + parameters.map_or(0, |token| token.width())) == "{"
    }

    /// requires-expression: `requires` parameters? `{` (requirement `;`)* `}`
    pub(super) fn requires_expression(&mut self) -> Result<ExprKind<'a>> {
        let any = self.type_node(TypeExprKind::Auto, self.pos());
        self.advance();
        self.scoped(|parser| {
            let parameters = if parser.is_at("(") { parser.parameters(any)?.parameters } else { &[] };
            parser.enclosed("{", "}", |parser| {
                let mut requirements = Vec::new();
                while parser.kind(0) != TokenKind::End && !parser.is_at("}") {
                    requirements.push(parser.requirement()?);
                    parser.expect(";")?;
                }
                Ok(ExprKind::Requires(parameters, parser.list(&requirements)))
            })
        })
    }

    fn requirement(&mut self) -> Result<Requirement<'a>> {
        if self.is_at("typename") {
            return Ok(Requirement::Valid(TemplateArgument::Type(self.type_id()?)));
        } else if self.eat("requires") {
            return Ok(Requirement::Holds(self.arena.alloc(self.conditional()?)));
        }
        let (pos, is_compound) = (self.pos(), self.is_at("{"));
        let value = if is_compound { self.enclosed("{", "}", Self::expression)? } else { self.expression()? };
        let value = self.alloc(value);
        let is_quiet = self.eat("noexcept").then(|| self.alloc(Expr { kind: ExprKind::Noexcept(value), pos }));
        if !self.eat("->") {
            return Ok(is_quiet.map_or(Requirement::Valid(TemplateArgument::Expr(value)), Requirement::Holds));
        }
        let parenthesized = self.alloc(Expr { kind: ExprKind::Parenthesized(value), pos });
        let ty = self.type_node(TypeExprKind::Decltype(parenthesized), pos);
        let concept = self.name(NameUse::Type)?;
        let has_type = self.applied(concept, TemplateArgument::Type(ty));
        Ok(Requirement::Holds(match is_quiet {
            Some(is_quiet) => self.alloc(Expr { kind: ExprKind::Binary("&&", is_quiet, has_type), pos }),
            None => has_type,
        }))
    }
}
