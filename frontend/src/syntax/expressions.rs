//! Expressions.

use super::ast::*;
use super::names::NameUse;

use super::{NameKind, Parser};
use crate::error::{Result, fail};
use crate::text::token::{Pos, TokenKind, binary_precedence};

fn is_assignment(operator: &str) -> bool {
    matches!(operator, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=")
}

fn is_trait(name: &str) -> bool {
    name.strip_prefix("__is_").is_some_and(|rest| {
        matches!(rest, "same" | "class" | "union" | "enum" | "empty" | "base_of" | "convertible" | "constructible")
            || matches!(rest, "assignable" | "polymorphic" | "abstract" | "aggregate" | "function" | "trivial")
            || matches!(rest, "trivially_copyable" | "trivially_destructible" | "standard_layout" | "pod")
            || matches!(rest, "nothrow_constructible" | "nothrow_assignable")
    })
}

impl<'a> Parser<'a, '_> {
    fn binary_node(&self, operator: &'a str, left: Expr<'a>, right: Expr<'a>, pos: Pos) -> Expr<'a> {
        Expr { kind: ExprKind::Binary(operator, self.alloc(left), self.alloc(right)), pos }
    }

    /// expression: assignment (`,` assignment)*
    pub fn expression(&mut self) -> Result<Expr<'a>> {
        let mut left = self.assignment()?;
        while self.is_at(",") && self.text(1) != "..." {
            let pos = self.pos();
            self.advance();
            let right = self.assignment()?;
            left = self.binary_node(",", left, right, pos);
        }
        Ok(left)
    }

    /// assignment: conditional (assignment-operator initializer-clause)?
    fn assignment(&mut self) -> Result<Expr<'a>> {
        let left = self.conditional()?;
        if !is_assignment(self.text(0)) || self.text(1) == "..." {
            return Ok(left);
        }
        let (pos, operator) = (self.pos(), self.advance());
        let right = self.nested(Self::initializer_clause)?;
        Ok(self.binary_node(operator, left, right, pos))
    }

    /// initializer-clause: assignment | `{` element,* `}`
    pub(super) fn initializer_clause(&mut self) -> Result<Expr<'a>> {
        if !self.is_at("{") {
            return self.assignment();
        }
        let pos = self.pos();
        let elements =
            self.nested(|parser| parser.enclosed("{", "}", |parser| parser.separated("}", Self::element)))?;
        Ok(Expr { kind: ExprKind::Braces(elements), pos })
    }

    fn element(&mut self) -> Result<Expr<'a>> {
        let pos = self.pos();
        if self.eat(".") {
            let field = self.identifier()?;
            self.eat("=");
            return Ok(Expr { kind: ExprKind::Designated(field, self.arena.alloc(self.initializer_clause()?)), pos });
        }
        let value = self.initializer_clause()?;
        Ok(if self.eat("...") { Expr { kind: ExprKind::Expansion(self.alloc(value)), pos } } else { value })
    }

    pub(super) fn arguments(&mut self) -> Result<&'a [Expr<'a>]> {
        self.enclosed("(", ")", |parser| parser.separated(")", Self::element))
    }

    /// conditional: binary (`?` expression `:` assignment)?
    pub(super) fn conditional(&mut self) -> Result<Expr<'a>> {
        let condition = self.binary(1)?;
        if !self.is_at("?") {
            return Ok(condition);
        }
        let pos = self.pos();
        let then = self.nested(|parser| parser.enclosed("?", ":", Self::expression))?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(Expr { kind: ExprKind::Conditional(self.alloc(condition), self.alloc(then), self.alloc(otherwise)), pos })
    }

    /// The binary operator ahead, with the number of its tokens.
    fn binary_operator(&self) -> (&'a str, usize) {
        match self.text(0) {
            ">" if self.in_angles => ("", 0),
            ">" if self.tokens[self.at].starts_shift() => (">>", 2),
            text => (text, 1),
        }
    }

    fn binary(&mut self, least: u8) -> Result<Expr<'a>> {
        let mut left = self.nested(Self::unary)?;
        loop {
            let (operator, length) = self.binary_operator();
            let precedence = if matches!(operator, ".*" | "->*") { Some(11) } else { binary_precedence(operator) };
            let Some(precedence) = precedence.filter(|&found| found >= least && self.text(length) != "...") else {
                return Ok(left);
            };
            let pos = self.pos();
            self.at += length;
            let right = self.binary(precedence + 1)?;
            left = self.binary_node(operator, left, right, pos);
        }
    }

    fn operand(&mut self) -> Result<&'a Expr<'a>> {
        Ok(self.arena.alloc(self.nested(Self::unary)?))
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let pos = self.pos();
        if self.is_at("::") && matches!(self.text(1), "new" | "delete") {
            self.advance();
        }
        let kind = match self.text(0) {
            "+" | "-" | "!" | "~" | "*" | "&" | "++" | "--" => ExprKind::Prefix(self.advance(), self.operand()?),
            "__extension__" => {
                self.advance();
                return self.operand().copied();
            }
            "sizeof" if self.text(1) == "..." => {
                self.at += 2;
                ExprKind::SizeofPack(self.enclosed("(", ")", Self::identifier)?)
            }
            word @ ("sizeof" | "alignof") => {
                self.advance();
                let is_whole = self.is_at("(") && !matches!(self.text(self.width()), "[" | "." | "->");
                let operand = match is_whole {
                    true => self.parenthesized_type_or_expression()?,
                    false => TemplateArgument::Expr(self.operand()?),
                };
                if word == "sizeof" {
                    ExprKind::Sizeof(self.alloc(operand))
                } else {
                    ExprKind::Alignof(self.alloc(operand))
                }
            }
            "new" => self.new_expression()?,
            "delete" => {
                self.advance();
                let is_array = self.eat("[") && self.eat("]");
                ExprKind::Delete { pointer: self.operand()?, is_array }
            }
            "throw" => {
                self.advance();
                if !matches!(self.text(0), ";" | ")" | ":") {
                    self.nested(Self::assignment)?;
                }
                ExprKind::Refused("device code cannot use exceptions")
            }
            "(" => match self.cast_type()? {
                Some(ty) if self.is_at("{") => {
                    let kind = ExprKind::Construct(ty, self.arena.alloc(self.initializer()?));
                    return self.postfix(Expr { kind, pos });
                }
                Some(ty) => ExprKind::Cast(CastKind::CStyle, ty, self.operand()?),
                None => return self.primary().and_then(|primary| self.postfix(primary)),
            },
            _ => return self.primary().and_then(|primary| self.postfix(primary)),
        };
        Ok(Expr { kind, pos })
    }

    /// Reads `(type)` if that is what the parenthesis opens.
    fn cast_type(&mut self) -> Result<Option<&'a TypeExpr<'a>>> {
        let after = self.width();
        let is_before_word = !matches!(self.kind(after), TokenKind::Punctuation | TokenKind::End);
        let is_before_operand = is_before_word || matches!(self.text(after), "~" | "!");
        let may_precede_operand =
            matches!(self.text(after), "(" | "{" | "+" | "-" | "*" | "&" | "++" | "--" | "::" | "[");
        if !is_before_operand && !may_precede_operand {
            return Ok(None);
        }
        self.at += 1;
        let may_be_type = if self.is_at_name() {
            self.peek_name().map(|(kind, length)| match (kind, self.text(length)) {
                (NameKind::Unknown, ")") => is_before_operand,
                (NameKind::Unknown, next) => matches!(next, "*" | "&" | "&&" | "const" | "volatile"),
                _ => kind == NameKind::Type,
            })
        } else {
            Ok(self.is_at_type_keyword())
        };
        self.at -= 1;
        if !may_be_type? {
            return Ok(None);
        }
        self.tentatively(|parser| match parser.enclosed("(", ")", Self::type_id)? {
            TypeExpr { kind: TypeExprKind::Function(_), pos, .. } => fail!(*pos, "cannot cast to a function type"),
            ty => Ok(ty),
        })
    }

    fn new_expression(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let placement = if self.is_at("(") { self.arguments()? } else { &[] };
        let mut ty = self.type_without_suffixes()?;
        let mut bounds = Vec::new();
        while self.is_at("[") {
            bounds.push(self.enclosed("[", "]", Self::expression)?);
        }
        for bound in bounds.into_iter().rev() {
            ty = self.type_node(TypeExprKind::Array(ty, Some(self.alloc(bound))), bound.pos);
        }
        let initializer = if self.is_at("=") { Initializer::None } else { self.initializer()? };
        Ok(ExprKind::New(self.alloc(New { placement, ty, initializer })))
    }

    fn postfix(&mut self, mut operand: Expr<'a>) -> Result<Expr<'a>> {
        loop {
            let mut pos = self.pos();
            let kind = match self.text(0) {
                "(" => {
                    pos = operand.pos;
                    ExprKind::Call(self.alloc(operand), self.arguments()?)
                }
                "[" => {
                    let index = self.enclosed("[", "]", |parser| match parser.is_at("{") {
                        true => parser.initializer_clause(),
                        false => parser.expression(),
                    })?;
                    pos = operand.pos;
                    ExprKind::Binary("[]", self.alloc(operand), self.alloc(index))
                }
                "." | "->" => {
                    let is_arrow = self.advance() == "->";
                    pos = self.pos();
                    let name = self.name(NameUse::Member)?;
                    ExprKind::Member { object: self.alloc(operand), is_arrow, name: self.alloc(name) }
                }
                "++" | "--" => ExprKind::Postfix(self.advance(), self.alloc(operand)),
                "<<" if self.text(1) == "<" => {
                    self.skip_launch_configuration();
                    self.arguments()?;
                    ExprKind::Refused("launching a kernel from device code is not supported")
                }
                _ => return Ok(operand),
            };
            operand = Expr { kind, pos };
        }
    }

    /// Steps over `<<<...>>>`, or to the end of the statement if that is not closed.
    fn skip_launch_configuration(&mut self) {
        loop {
            match [self.text(0), self.text(1), self.text(2)] {
                [">", ">", "("] | [";" | ")" | "}" | "", ..] => break,
                _ => self.skip_group(),
            };
        }
        self.at = self.tokens.len().min(self.at + 2);
    }

    pub(super) fn primary(&mut self) -> Result<Expr<'a>> {
        let pos = self.pos();
        let kind = match (self.kind(0), self.text(0)) {
            (TokenKind::Number, _) => ExprKind::Number(self.advance()),
            (TokenKind::Character, _) => ExprKind::Character(self.advance()),
            (TokenKind::String, _) => return Ok(self.strings()),
            (TokenKind::Name, "requires") if self.is_at_requires_expression() => self.requires_expression()?,
            (TokenKind::Name, name) if is_trait(name) && self.text(1) == "(" => {
                self.advance();
                ExprKind::Trait(
                    name,
                    self.enclosed("(", ")", |parser| parser.separated(")", Self::expandable_argument))?,
                )
            }
            (TokenKind::Name, _) | (_, "::" | "operator") => {
                let name = self.arena.alloc(self.name(NameUse::Expression)?);
                return self.after_type(TypeExprKind::Named(name), pos);
            }
            (_, "(") => self.parenthesized()?,
            (_, "[") if self.marked.is_some() => ExprKind::Lambda(self.host_lambda()?),
            (_, "[") => ExprKind::Lambda(self.arena.alloc(self.scoped(Self::lambda)?)),
            (_, "true" | "false") => ExprKind::Bool(self.advance() == "true"),
            (_, "this" | "nullptr") => {
                if self.advance() == "this" {
                    ExprKind::This
                } else {
                    ExprKind::Null
                }
            }
            (_, "static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast") => self.named_cast()?,
            (_, "noexcept") => {
                self.advance();
                ExprKind::Noexcept(self.arena.alloc(self.enclosed("(", ")", Self::expression)?))
            }
            (_, "typeid") => {
                self.advance();
                self.skip_group();
                ExprKind::Refused("device code cannot use run-time type information")
            }
            (_, "decltype") => return self.decltype().and_then(|kind| self.after_type(kind, pos)),
            _ if self.is_at_type_keyword() => {
                let ty = self.type_specifiers()?;
                if !matches!(self.text(0), "(" | "{") {
                    fail!(pos, "expected an expression, not a type");
                }
                ExprKind::Construct(ty, self.arena.alloc(self.initializer()?))
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expr { kind, pos })
    }

    /// Finishes what began as a name or `decltype`. Whether `name(...)` is a call is the checker's to find.
    fn after_type(&mut self, kind: TypeExprKind<'a>, pos: Pos) -> Result<Expr<'a>> {
        let kind = match kind {
            TypeExprKind::Named(name) if !self.is_at("{") => ExprKind::Name(name),
            _ if matches!(self.text(0), "(" | "{") => {
                ExprKind::Construct(self.type_node(kind, pos), self.arena.alloc(self.initializer()?))
            }
            _ => fail!(pos, "expected an expression, not a type"),
        };
        Ok(Expr { kind, pos })
    }

    pub(super) fn strings(&mut self) -> Expr<'a> {
        let (start, pos) = (self.at, self.pos());
        while self.kind(0) == TokenKind::String {
            self.advance();
        }
        Expr { kind: ExprKind::String(&self.tokens[start..self.at]), pos }
    }

    fn named_cast(&mut self) -> Result<ExprKind<'a>> {
        let word = self.advance();
        let ty = self.enclosed("<", ">", Self::type_id)?;
        let operand = self.arena.alloc(self.enclosed("(", ")", Self::expression)?);
        Ok(match word {
            "static_cast" => ExprKind::Cast(CastKind::Static, ty, operand),
            "reinterpret_cast" => ExprKind::Cast(CastKind::Reinterpret, ty, operand),
            "const_cast" => ExprKind::Cast(CastKind::Const, ty, operand),
            _ => ExprKind::Refused("device code cannot use run-time type information"),
        })
    }

    fn fold_operator(&mut self) -> &'a str {
        let (operator, length) = self.binary_operator();
        self.at = self.tokens.len().min(self.at + length);
        operator
    }

    /// `(expression)`, a fold, or `({ statements })`.
    fn parenthesized(&mut self) -> Result<ExprKind<'a>> {
        self.enclosed("(", ")", |parser| {
            if parser.is_at("{") {
                return parser.block().map(ExprKind::Statements);
            }
            if parser.eat("...") {
                return Ok(ExprKind::Fold {
                    operator: parser.fold_operator(),
                    left: None,
                    right: Some(parser.operand()?),
                });
            }
            let inner = &*parser.arena.alloc(parser.expression()?);
            if parser.text(parser.binary_operator().1) != "..." || parser.is_at(")") {
                return Ok(ExprKind::Parenthesized(inner));
            }
            let operator = parser.fold_operator();
            parser.advance();
            let has_right = !parser.is_at(")") && parser.fold_operator() == operator;
            Ok(ExprKind::Fold {
                operator,
                left: Some(inner),
                right: if has_right { Some(parser.operand()?) } else { None },
            })
        })
    }
}
