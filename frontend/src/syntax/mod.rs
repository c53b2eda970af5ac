//! The recursive-descent parser.
//!
//! C++ cannot be parsed without knowing which names are types and templates. The parser tracks the
//! names that it sees declared, asks an [`Oracle`] about the rest, and goes by the shape of the
//! code when neither knows, as with members of dependent types.

pub mod ast;
mod attributes;
mod constraints;
mod declarations;
pub mod dump;
mod expressions;
mod lambdas;
mod names;
mod statements;
mod types;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result, attempt};
use crate::limits::MAX_NESTING;
use crate::text::token::{Pos, Token, TokenKind};
use ast::{TemplateArgument, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Type,
    TypeTemplate,
    /// A function template or variable template.
    ValueTemplate,
    Value,
    Unknown,
}

pub trait Oracle<'a> {
    /// Says what `path`, a name with its qualifiers, stands for at `pos`.
    fn classify(&mut self, is_global: bool, path: &[&'a str], pos: Pos) -> Result<NameKind>;
}

/// A lambda in host code that is marked `__device__`.
pub struct MarkedLambda<'a> {
    pub lambda: &'a ast::Lambda<'a>,
    /// The token after its captures.
    pub mark: Pos,
    /// What it takes from the function around it, and what its captures declare.
    pub outer_names: Vec<(&'a str, NameKind)>,
}

pub struct Parser<'a, 'o> {
    arena: &'a Bump,
    oracle: &'o mut dyn Oracle<'a>,
    tokens: Tokens<'a>,
    at: usize,
    /// The class whose member is being parsed.
    class_name: Option<&'a str>,
    locals: FxHashMap<&'a str, NameKind>,
    /// What each local name meant before, to restore when its scope ends.
    shadowed: Vec<(&'a str, Option<NameKind>)>,
    /// Template argument lists by where they start, with where they end. Without this, trying one
    /// reading after another would take exponential time.
    argument_lists: FxHashMap<usize, Result<(&'a [TemplateArgument<'a>], usize)>>,
    /// Whether `>` closes a template argument list here.
    in_angles: bool,
    depth: usize,
    steps: usize,
    /// Present while host code is searched for lambdas.
    marked: Option<Vec<MarkedLambda<'a>>>,
    /// Errors in statements that were skipped.
    pub errors: Vec<Error>,
}

impl<'a, 'o> Parser<'a, 'o> {
    pub fn new(arena: &'a Bump, oracle: &'o mut dyn Oracle<'a>, tokens: Tokens<'a>, class: Option<&'a str>) -> Self {
        Parser {
            arena,
            oracle,
            tokens,
            at: 0,
            class_name: class,
            locals: FxHashMap::default(),
            shadowed: Vec::new(),
            argument_lists: FxHashMap::default(),
            in_angles: false,
            depth: 0,
            steps: 0,
            marked: None,
            errors: Vec::new(),
        }
    }

    /// What was parsed, or the error of the first statement that had to be skipped.
    pub fn unless_skipped<T>(self, parsed: Result<T>) -> Result<T> {
        self.errors.into_iter().next().map_or(parsed, Err)
    }

    fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn list<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(nodes)
    }

    fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn kind(&self, ahead: usize) -> TokenKind {
        self.tokens.get(self.at + ahead).map_or(TokenKind::End, |token| token.kind)
    }

    fn pos(&self) -> Pos {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(Pos::default(), |token| token.pos)
    }

    /// How far ahead the token after the next token or bracketed group is.
    fn width(&self) -> usize {
        self.tokens.get(self.at).map_or(0, Token::width)
    }

    fn advance(&mut self) -> &'a str {
        let text = self.text(0);
        self.at = self.tokens.len().min(self.at + 1);
        text
    }

    fn skip_group(&mut self) -> Tokens<'a> {
        let start = self.at;
        self.at = self.tokens.len().min(start + self.width());
        &self.tokens[start..self.at]
    }

    fn is_at(&self, text: &str) -> bool {
        self.text(0) == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is_at(text);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Error {
        match self.text(0) {
            "" => Error::new(self.pos(), format!("expected {what}")),
            found => Error::new(self.pos(), format!("expected {what} before `{found}`")),
        }
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&format!("`{text}`"));
        if let Some(previous) = self.tokens[..self.at].last().filter(|_| text == ";") {
            error.0.pos = previous.pos;
        }
        Err(error)
    }

    fn eat_identifier(&mut self) -> Option<&'a str> {
        (self.kind(0) == TokenKind::Name).then(|| self.advance())
    }

    fn identifier(&mut self) -> Result<&'a str> {
        self.eat_identifier().ok_or_else(|| self.expected("a name"))
    }

    /// Parses something between brackets, where `>` is an operator again.
    fn enclosed<T>(&mut self, open: &str, close: &str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(open)?;
        let outer = std::mem::replace(&mut self.in_angles, false);
        let inside = parse(self);
        self.in_angles = outer;
        let inside = inside?;
        self.expect(close)?;
        Ok(inside)
    }

    /// Parses items with commas between them, and perhaps after them, up to `close`.
    fn separated<T: Copy>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<&'a [T]> {
        let mut items = smallvec::SmallVec::<[T; 4]>::new();
        while !self.is_at(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
            if self.is_at(close) && close != "}" {
                return Err(self.expected("more after `,`"));
            }
        }
        Ok(self.list(&items))
    }

    /// Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.depth >= 2 * MAX_NESTING {
            return Err(Error::limit(self.pos(), "nesting", MAX_NESTING));
        }
        if self.steps > 100_000 + 100 * self.tokens.len() {
            return Err(Error::limit(self.pos(), "the ambiguity of this code", "100 readings a token"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Tries one reading, and goes back if it does not fit.
    fn tentatively<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let (start, errors) = (self.at, self.errors.len());
        let result = attempt(parse(self))?;
        if result.is_none() {
            self.at = start;
            self.errors.truncate(errors);
        }
        Ok(result)
    }

    fn declare(&mut self, name: &'a str, kind: NameKind) {
        self.shadowed.push((name, self.locals.insert(name, kind)));
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.shadowed.len();
        let result = parse(self);
        for (name, outer) in self.shadowed.drain(mark..).rev() {
            match outer {
                Some(kind) => self.locals.insert(name, kind),
                None => self.locals.remove(name),
            };
        }
        result
    }
}
