//! Qualified names and template argument lists.

use smallvec::SmallVec;

use super::ast::*;
use super::{NameKind, Parser};
use crate::error::{Result, attempt};
use crate::text::outline::{CONVERSION, DESTRUCTOR, operator_name};
use crate::text::token::TokenKind;

/// Where a name stands, which decides what a `<` after it means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameUse {
    /// Always a template argument list.
    Type,
    Expression,
    /// After `.` or `->`.
    Member,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn is_at_name(&self) -> bool {
        self.kind(0) == TokenKind::Name || (self.is_at("::") && !matches!(self.text(1), "new" | "delete"))
    }

    /// Parses a name that fills all the tokens.
    pub fn whole_name(&mut self) -> Result<Name<'a>> {
        self.name(NameUse::Type)
    }

    /// name: `::`? (part `::`)* part
    pub(super) fn name(&mut self, usage: NameUse) -> Result<Name<'a>> {
        let root = if self.eat("::") { Root::Global } else { Root::Relative };
        self.name_from(root, usage)
    }

    pub(super) fn name_from(&mut self, root: Root<'a>, usage: NameUse) -> Result<Name<'a>> {
        let mut qualifiers: SmallVec<[NamePart<'a>; 2]> = SmallVec::new();
        loop {
            let says_template = self.eat("template");
            let mut last = self.name_part()?;
            if self.is_at("<") {
                let kind = match usage {
                    _ if says_template || last.text == DESTRUCTOR => NameKind::TypeTemplate,
                    NameUse::Type => NameKind::TypeTemplate,
                    NameUse::Member => NameKind::Unknown,
                    NameUse::Expression => self.classify_parts(root, &qualifiers, &last)?,
                };
                last.arguments = match kind {
                    NameKind::TypeTemplate | NameKind::ValueTemplate => Some(self.template_arguments()?),
                    NameKind::Value => None,
                    NameKind::Type | NameKind::Unknown => self.plausible_template_arguments(usage)?,
                };
            }
            if !self.is_at("::") || self.text(1) == "*" {
                return Ok(Name { root, qualifiers: self.list(&qualifiers), last });
            }
            self.advance();
            qualifiers.push(last);
        }
    }

    fn name_part(&mut self) -> Result<NamePart<'a>> {
        let pos = self.pos();
        let mut conversion = None;
        let text = if self.eat("~") {
            self.identifier()?;
            DESTRUCTOR
        } else if self.eat("operator") {
            let (name, length) = operator_name(&self.tokens[self.at..]);
            self.at = self.tokens.len().min(self.at + length);
            if name == CONVERSION {
                conversion = Some(self.type_without_suffixes()?);
            }
            name
        } else {
            self.identifier()?
        };
        Ok(NamePart { text, pos, arguments: None, conversion })
    }

    /// What a name stands for, its own template arguments aside.
    fn classify_parts(&mut self, root: Root<'a>, qualifiers: &[NamePart<'a>], last: &NamePart<'a>) -> Result<NameKind> {
        let first = qualifiers.first().unwrap_or(last);
        match (root, self.locals.get(first.text)) {
            (Root::Relative, Some(&kind)) if qualifiers.is_empty() => return Ok(kind),
            (Root::Relative, Some(NameKind::Type | NameKind::TypeTemplate | NameKind::Unknown))
            | (Root::Decltype(_), _) => return Ok(NameKind::Unknown),
            _ if qualifiers.iter().any(|part| part.arguments.is_some()) => return Ok(NameKind::Unknown),
            _ => {}
        }
        let path: SmallVec<[&'a str; 4]> = qualifiers.iter().chain([last]).map(|part| part.text).collect();
        self.oracle.classify(matches!(root, Root::Global), &path, last.pos)
    }

    /// Looks at the name ahead without consuming it. Gives `Type`, `Value` or `Unknown`, and how many
    /// tokens the name has.
    pub(super) fn peek_name(&mut self) -> Result<(NameKind, usize)> {
        let start = self.at;
        let name = attempt(self.name(NameUse::Expression));
        let length = std::mem::replace(&mut self.at, start) - start;
        let Some(name) = name? else { return Ok((NameKind::Value, 0)) };
        let kind = match self.classify_parts(name.root, name.qualifiers, &name.last)? {
            NameKind::Type | NameKind::TypeTemplate => NameKind::Type,
            NameKind::Value | NameKind::ValueTemplate => NameKind::Value,
            NameKind::Unknown => NameKind::Unknown,
        };
        Ok((kind, length))
    }

    /// After a name of unknown kind, takes `<...>` for template arguments unless it reads better as comparisons.
    fn plausible_template_arguments(&mut self, usage: NameUse) -> Result<Option<&'a [TemplateArgument<'a>]>> {
        self.tentatively(|parser| {
            let arguments = parser.template_arguments()?;
            let has_loose_operator = arguments.iter().any(|argument| {
                matches!(
                    argument,
                    TemplateArgument::Expr(Expr {
                        kind: ExprKind::Binary("&&" | "||" | "|" | "&" | "==" | "!=", ..) | ExprKind::Conditional(..),
                        ..
                    })
                )
            });
            let is_shift = parser.tokens[parser.at - 1].starts_shift() && !parser.in_angles;
            let fits = match (parser.kind(0), parser.text(0)) {
                (_, "::") => true,
                _ if has_loose_operator || is_shift => false,
                (_, "(") => true,
                _ if usage == NameUse::Member => false,
                (TokenKind::Name, _) => matches!(parser.text(1), ";" | "=" | "{" | "(" | "["),
                (TokenKind::Number | TokenKind::Character, _) | (_, "-" | "+" | "!" | "~" | "sizeof") => false,
                _ => true,
            };
            if fits { Ok(arguments) } else { Err(parser.expected("a call")) }
        })
    }

    /// template-arguments: `<` (argument `...`?),* `>`
    fn template_arguments(&mut self) -> Result<&'a [TemplateArgument<'a>]> {
        let start = self.at;
        if !self.argument_lists.contains_key(&start) {
            self.advance();
            let list = self.between_angles(|parser| parser.separated(">", Self::expandable_argument));
            let list = list.and_then(|list| self.expect(">").map(|()| (list, self.at)));
            self.argument_lists.insert(start, list);
        }
        let (list, end) = self.argument_lists[&start].clone()?;
        self.at = end;
        Ok(list)
    }

    pub(super) fn between_angles<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.in_angles, true);
        let result = self.nested(parse);
        self.in_angles = outer;
        result
    }

    pub(super) fn expandable_argument(&mut self) -> Result<TemplateArgument<'a>> {
        let argument = self.type_or_expression(Self::conditional)?;
        Ok(if self.eat("...") { TemplateArgument::Expansion(self.alloc(argument)) } else { argument })
    }

    /// Whatever can be read as a type is one, except that a lone name is left for the checker to judge.
    pub(super) fn type_or_expression(
        &mut self,
        expression: fn(&mut Self) -> Result<Expr<'a>>,
    ) -> Result<TemplateArgument<'a>> {
        let ends = |text| matches!(text, "," | ">" | ")" | "..." | "");
        let may_be_type = if self.is_at_name() {
            let (kind, length) = self.peek_name()?;
            match self.text(length) {
                "*" | "&" | "&&" | "const" | "volatile" | "::" | "_Complex" => kind != NameKind::Value,
                next => kind == NameKind::Type && !ends(next),
            }
        } else {
            self.is_at_type_keyword()
        };
        if may_be_type {
            let ty = self.tentatively(|parser| {
                let ty = parser.type_id()?;
                if ends(parser.text(0)) { Ok(ty) } else { Err(parser.expected("the end of the type")) }
            })?;
            if let Some(ty) = ty {
                return Ok(TemplateArgument::Type(ty));
            }
        }
        let value = expression(self)?;
        Ok(TemplateArgument::Expr(self.alloc(value)))
    }
}
