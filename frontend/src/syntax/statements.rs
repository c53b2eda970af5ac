//! Statements and function bodies.

use super::ast::*;
use super::names::NameUse;
use super::{NameKind, Parser};
use crate::error::{ErrorKind, Result};
use crate::limits::MAX_ERRORS;
use crate::text::outline::is_type_keyword;
use crate::text::token::{Pos, TokenKind, UNROLL};

type Unroll<'a> = Option<Option<&'a Expr<'a>>>;

impl<'a> Parser<'a, '_> {
    /// function-body: (`:` member-initializer,+)? block
    pub fn function_body(&mut self) -> Result<FunctionBody<'a>> {
        let mut initializers = Vec::new();
        while self.eat(if initializers.is_empty() { ":" } else { "," }) {
            let name = self.arena.alloc(self.name(NameUse::Type)?);
            initializers.push(MemberInitializer { name, initializer: self.initializer()?, is_pack: self.eat("...") });
        }
        Ok(FunctionBody { initializers: self.list(&initializers), block: self.block()?, end: self.pos() })
    }

    /// A statement that does not parse is recorded and skipped, so that one mistake does not hide the next.
    pub(super) fn block(&mut self) -> Result<&'a [Stmt<'a>]> {
        let close = (self.at + self.width()).saturating_sub(1);
        self.expect("{")?;
        let mut statements = Vec::new();
        self.scoped(|parser| {
            while parser.at < close {
                let start = parser.at;
                if let Err(error) = parser.labelled_statement(&mut statements) {
                    if error.kind() == ErrorKind::Limit || parser.errors.len() >= MAX_ERRORS {
                        return Err(error);
                    }
                    parser.errors.push(error);
                    parser.skip_statement(start, close);
                }
            }
            Ok(())
        })?;
        self.at = close + 1;
        Ok(self.list(&statements))
    }

    fn skip_statement(&mut self, start: usize, close: usize) {
        let failed_at = std::mem::replace(&mut self.at, start);
        while self.at < close {
            let is_last = matches!(self.text(0), ";" | "{");
            self.skip_group();
            if is_last && self.at > failed_at && !matches!(self.text(0), "else" | "," | ")") {
                return;
            }
        }
    }

    fn labelled_statement(&mut self, statements: &mut Vec<Stmt<'a>>) -> Result<()> {
        loop {
            let pos = self.pos();
            let kind = match (self.text(0), self.text(1)) {
                ("case", _) => {
                    self.advance();
                    let first = self.arena.alloc(self.conditional()?);
                    let last = if self.eat("...") { Some(&*self.arena.alloc(self.conditional()?)) } else { None };
                    StmtKind::Case(first, last)
                }
                ("default", _) => {
                    self.advance();
                    StmtKind::Default
                }
                (_, ":") if self.kind(0) == TokenKind::Name => StmtKind::Label(self.advance()),
                ("}", _) if !statements.is_empty() => return Ok(()),
                _ => {
                    statements.push(self.nested(|parser| parser.statement(None))?);
                    return Ok(());
                }
            };
            self.expect(":")?;
            statements.push(Stmt { kind, pos });
        }
    }

    /// The body of a loop or a branch, which has a scope of its own.
    fn substatement(&mut self) -> Result<&'a Stmt<'a>> {
        let (pos, mut statements) = (self.pos(), Vec::new());
        self.scoped(|parser| parser.labelled_statement(&mut statements))?;
        Ok(self.alloc(match statements[..] {
            [only @ Stmt { kind: StmtKind::Block(_) | StmtKind::Expr(_) | StmtKind::If { .. }, .. }] => only,
            _ => Stmt { kind: StmtKind::Block(self.list(&statements)), pos },
        }))
    }

    fn statement(&mut self, unroll: Unroll<'a>) -> Result<Stmt<'a>> {
        if self.is_at("[") && self.text(1) == "[" {
            let (start, mut attributes) = (self.at, Vec::new());
            self.attributes(&mut attributes)?;
            if !attributes.is_empty() && self.is_at_declaration()? {
                // They belong to the declaration, which reads them again.
                self.at = start;
                let declaration = self.declaration(true)?;
                return Ok(Stmt { kind: StmtKind::Declaration(self.alloc(declaration)), pos: declaration.pos });
            }
        }
        let pos = self.pos();
        let kind = match self.text(0) {
            "{" => StmtKind::Block(self.block()?),
            "if" => return self.if_chain(),
            "switch" | "while" | "for" | "do" => return self.scoped(|parser| parser.compound_statement(unroll)),
            UNROLL => {
                self.advance();
                let count = self.arguments()?.first();
                return match self.is_at("}") {
                    true => Ok(Stmt { kind: StmtKind::Block(&[]), pos }),
                    false => self.nested(|parser| parser.statement(Some(count))),
                };
            }
            "try" => {
                while self.eat("try") || (self.eat("catch") && !self.skip_group().is_empty()) {
                    self.block()?;
                }
                StmtKind::Expr(self.alloc(Expr { kind: ExprKind::Refused("device code cannot use exceptions"), pos }))
            }
            "break" | "continue" | "goto" | "return" | "asm" => {
                let kind = match self.advance() {
                    "break" => StmtKind::Break,
                    "continue" => StmtKind::Continue,
                    "goto" => StmtKind::Goto(self.identifier()?),
                    "asm" => StmtKind::Asm(self.arena.alloc(self.asm()?)),
                    _ if self.is_at(";") => StmtKind::Return(None),
                    _ => StmtKind::Return(Some(self.expression_or_braces()?)),
                };
                self.expect(";")?;
                kind
            }
            _ => return self.simple_statement(),
        };
        Ok(Stmt { kind, pos })
    }

    fn expression_or_braces(&mut self) -> Result<&'a Expr<'a>> {
        let value = if self.is_at("{") { self.initializer_clause() } else { self.expression() };
        Ok(self.alloc(value?))
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self) -> Result<Stmt<'a>> {
        let pos = self.pos();
        let kind = if self.eat(";") {
            StmtKind::Block(&[])
        } else if self.is_at_declaration()? {
            StmtKind::Declaration(self.arena.alloc(self.declaration(true)?))
        } else {
            let value = self.expression()?;
            self.expect(";")?;
            StmtKind::Expr(self.alloc(value))
        };
        Ok(Stmt { kind, pos })
    }

    fn is_at_declaration(&mut self) -> Result<bool> {
        let word = self.text(0);
        let (kind, length) = if self.is_at_name() {
            let may_declare = matches!(self.text(1), "::" | "<" | "*" | "&" | "&&" | "(") || word == "::";
            if self.kind(1) == TokenKind::Punctuation && !may_declare {
                return Ok(false);
            }
            self.peek_name()?
        } else if self.kind(0) != TokenKind::Keyword {
            return Ok(false);
        } else if is_type_keyword(word) {
            (NameKind::Type, 1)
        } else {
            return Ok(self.is_at_type_keyword()
                || Specifiers::from_word(word).is_some()
                || matches!(word, "using" | "namespace" | "static_assert" | "register" | "alignas" | "__attribute__"));
        };
        let after = |ahead| self.text(length + ahead);
        Ok(match (self.kind(length), after(0)) {
            (TokenKind::Name | TokenKind::Keyword, _) => true,
            (_, "[") => word == "auto",
            (_, "*" | "&" | "&&") if kind == NameKind::Unknown => {
                let operators = (0..).take_while(|&ahead| matches!(after(ahead), "*" | "&" | "&&")).count();
                let is_named = self.kind(length + operators) == TokenKind::Name;
                matches!(after(operators), "const" | "__restrict__")
                    || is_named && matches!(after(operators + 1), "=" | ";" | ":")
            }
            (_, "*" | "&" | "&&") => kind == NameKind::Type,
            // `T (*p)[3]` and `T (*f)(int)`, but not `T(*p).member`.
            (_, "(") => {
                let beyond = after(self.tokens[self.at + length].width());
                if kind == NameKind::Type && self.kind(length + 1) == TokenKind::Name && after(2) == ")" {
                    return Ok(matches!(beyond, "=" | ";"));
                }
                let is_pointer = matches!(after(1), "*" | "&") || (after(2) == "::" && after(3) == "*");
                kind != NameKind::Value
                    && is_pointer
                    && matches!(beyond, "[" | "(" | "=")
                    && (kind == NameKind::Type || beyond == "[")
            }
            _ => false,
        })
    }

    /// Whether `wanted` is still to come inside the parentheses that we are in.
    fn is_ahead(&self, wanted: &str) -> bool {
        let mut ahead = 0;
        while !matches!(self.text(ahead), ")" | "") {
            if self.text(ahead) == wanted {
                return true;
            }
            ahead += self.tokens[self.at + ahead].width();
        }
        false
    }

    fn condition(&mut self) -> Result<Condition<'a>> {
        if self.is_at_declaration()? {
            let declared = self.tentatively(|parser| {
                let prefix = parser.prefix(false)?;
                let base = prefix.ty.ok_or_else(|| parser.expected("a type"))?;
                match parser.init_declarator(base, &prefix, true)? {
                    Declarator { initializer: Initializer::None, .. } => Err(parser.expected("an initialiser")),
                    declarator => Ok(parser.alloc(declarator)),
                }
            })?;
            if let Some(declarator) = declared {
                return Ok(Condition::Declaration(declarator));
            }
        }
        Ok(Condition::Expr(self.arena.alloc(self.expression()?)))
    }

    /// `(` statement? condition `)`
    fn head(&mut self) -> Result<(Option<Stmt<'a>>, Condition<'a>)> {
        self.enclosed("(", ")", |parser| {
            let first = if parser.is_ahead(";") { Some(parser.simple_statement()?) } else { None };
            Ok((first, parser.condition()?))
        })
    }

    fn preceded(&self, first: Option<Stmt<'a>>, kind: StmtKind<'a>, pos: Pos) -> Stmt<'a> {
        let statement = Stmt { kind, pos };
        first.map_or(statement, |first| Stmt { kind: StmtKind::Block(self.list(&[first, statement])), pos })
    }

    /// Reads `else if` by looping, so that a long chain does not count as nesting.
    fn if_chain(&mut self) -> Result<Stmt<'a>> {
        self.scoped(|parser| {
            let mut links = Vec::new();
            let mut otherwise = loop {
                let pos = parser.pos();
                parser.advance();
                let is_constexpr = parser.eat("constexpr");
                let head = parser.head()?;
                links.push((pos, is_constexpr, head, parser.substatement()?));
                if !parser.eat("else") {
                    break None;
                }
                if !parser.is_at("if") {
                    break Some(parser.substatement()?);
                }
            };
            for (pos, is_constexpr, (first, condition), then) in links.into_iter().rev() {
                let kind = StmtKind::If { is_constexpr, condition, then, otherwise };
                otherwise = Some(parser.alloc(parser.preceded(first, kind, pos)));
            }
            otherwise.copied().ok_or_else(|| parser.expected("`if`"))
        })
    }

    fn compound_statement(&mut self, unroll: Unroll<'a>) -> Result<Stmt<'a>> {
        let pos = self.pos();
        let (first, kind, body) = match self.advance() {
            "switch" => {
                let (first, condition) = self.head()?;
                let kind = StmtKind::Switch(condition, self.substatement()?);
                return Ok(self.preceded(first, kind, pos));
            }
            "while" => {
                let condition = Some(self.enclosed("(", ")", Self::condition)?);
                (None, LoopKind::For { condition, step: None }, self.substatement()?)
            }
            "do" => {
                let body = self.substatement()?;
                self.expect("while")?;
                let condition = self.enclosed("(", ")", Self::expression)?;
                self.expect(";")?;
                (None, LoopKind::Do(self.alloc(condition)), body)
            }
            _ => {
                let (first, kind) = self.enclosed("(", ")", Self::for_head)?;
                (first, kind, self.substatement()?)
            }
        };
        Ok(self.preceded(first, StmtKind::Loop(self.alloc(Loop { kind, body, unroll })), pos))
    }

    fn for_head(&mut self) -> Result<(Option<Stmt<'a>>, LoopKind<'a>)> {
        let is_range = |parser: &Self| !parser.is_ahead(";") && parser.is_ahead(":");
        let first = if is_range(self) { None } else { Some(self.simple_statement()?) };
        if is_range(self) {
            let pos = self.pos();
            let kind = self.simple_declaration(true, &mut Vec::new())?;
            self.expect(":")?;
            let variable = self.alloc(Declaration { templates: &[], kind, pos });
            return Ok((first, LoopKind::Range { variable, range: self.expression_or_braces()? }));
        }
        let condition = if self.is_at(";") { None } else { Some(self.condition()?) };
        self.expect(";")?;
        let step = if self.is_at(")") { None } else { Some(&*self.arena.alloc(self.expression()?)) };
        Ok((first, LoopKind::For { condition, step }))
    }

    /// asm: `volatile`? `(` string (`:` outputs (`:` inputs (`:` clobbers)?)?)? `)`
    fn asm(&mut self) -> Result<Asm<'a>> {
        let is_volatile = self.eat("volatile");
        self.enclosed("(", ")", |parser| {
            if parser.kind(0) != TokenKind::String {
                return Err(parser.expected("a string"));
            }
            let template = parser.arena.alloc(parser.strings());
            let (mut sections, mut section) = ([Vec::new(), Vec::new()], 0);
            let mut clobbers_memory = false;
            while !parser.is_at(")") {
                if matches!(parser.text(0), ":" | "::") {
                    section += parser.advance().len();
                    continue;
                }
                if parser.kind(0) != TokenKind::String || section == 0 {
                    return Err(parser.expected("a constraint"));
                }
                let mut constraint = String::new();
                while parser.kind(0) == TokenKind::String {
                    constraint += parser.advance().trim_matches('"');
                }
                let constraint = &*parser.arena.alloc_str(&constraint.replace(' ', ""));
                match sections.get_mut(section - 1) {
                    Some(operands) => {
                        let value = parser.enclosed("(", ")", Self::expression)?;
                        operands.push(AsmOperand { constraint, value: parser.alloc(value) });
                    }
                    None => clobbers_memory |= constraint == "memory",
                }
                parser.eat(",");
            }
            let [outputs, inputs] = sections.map(|operands| parser.list(&operands));
            Ok(Asm { template, is_volatile, outputs, inputs, clobbers_memory })
        })
    }
}
