//! Macro definition and expansion.
//!
//! A macro is switched off while its replacement is being read, and its name, if met then, is
//! painted and never expands. That is why expansion ends.

use std::cell::Cell;
use std::vec;

use super::{Found, Preprocessor, Result, macro_name};
use crate::text::token::{Lexer, Token, TokenKind, closing_parenthesis};
use crate::text::{Problem, literal};

const MAX_TOKENS_EXPANDED: usize = 10_000_000;
const MAX_ARGUMENT_DEPTH: usize = 1024;
const MAX_TOKEN_BYTES: usize = 1 << 20;

pub struct Macro<'a> {
    /// All that followed `#define`.
    #[allow(dead_code, reason = "the build script reads it")]
    pub definition: &'a [Token<'a>],
    parameters: Option<&'a [&'a str]>,
    is_variadic: bool,
    body: &'a [Token<'a>],
    is_expanding: Cell<bool>,
}

impl Macro<'_> {
    fn parameter(&self, token: &Token<'_>) -> Option<usize> {
        self.parameters.filter(|_| token.is_name())?.iter().position(|&name| name == token.text)
    }
}

/// Tokens to be read before the file goes on.
struct Replacement<'a> {
    tokens: vec::IntoIter<Token<'a>>,
    source: Option<&'a Macro<'a>>,
}

#[derive(Default)]
pub(super) struct State<'a> {
    replacements: Vec<Replacement<'a>>,
    /// While a list of tokens is expanded by itself, the replacements below this index and the
    /// files are out of reach.
    floor: Option<usize>,
    depth: usize,
    tokens_expanded: usize,
    in_condition: bool,
    counter: u32,
}

impl<'a> State<'a> {
    pub(super) fn insert(&mut self, tokens: Vec<Token<'a>>) {
        self.replacements.push(Replacement { tokens: tokens.into_iter(), source: None });
    }

    pub(super) fn next_pending(&mut self) -> Option<Token<'a>> {
        while self.replacements.len() > self.floor.unwrap_or(0) {
            if let Some(token) = self.replacements.last_mut()?.tokens.next() {
                return Some(token);
            }
            if let Some(finished) = self.replacements.pop()?.source {
                finished.is_expanding.set(false);
            }
        }
        None
    }
}

/// One use of a macro.
struct Invocation<'a> {
    definition: &'a Macro<'a>,
    name: Token<'a>,
    arguments: Vec<Vec<Token<'a>>>,
    expanded: Vec<Option<Vec<Token<'a>>>>,
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define(&mut self, tokens: &[Token<'a>], offset: u32) -> Result<()> {
        let name = macro_name(tokens, offset)?;
        let definition = &*self.arena.alloc_slice_copy(tokens);
        let (mut parameters, mut is_variadic, mut body) = (None, false, &definition[1..]);
        if body.first().is_some_and(|token| token.text == "(" && !token.follows_space) {
            let malformed = || Problem::error(offset, format!("malformed parameters of macro `{name}`"));
            let close = body.iter().position(|token| token.text == ")").ok_or_else(malformed)?;
            let mut names = Vec::new();
            for parameter in body[1..close].split(|token| token.text == ",").filter(|_| close > 1) {
                names.push(match parameter {
                    _ if is_variadic => return Err(malformed()),
                    [Token { text: "...", .. }] => "__VA_ARGS__",
                    [name] | [name, Token { text: "...", .. }] if name.is_name() => name.text,
                    _ => return Err(malformed()),
                });
                is_variadic = parameter[parameter.len() - 1].text == "...";
            }
            parameters = Some(&*self.arena.alloc_slice_copy(&names));
            body = &body[close + 1..];
        }
        if body.first().into_iter().chain(body.last()).any(|token| token.text == "##") {
            return Err(Problem::error(offset, "`##` cannot be at either end of a macro"));
        }
        let made = Macro { definition, parameters, is_variadic, body, is_expanding: Cell::new(false) };
        self.macros.insert(name, Some(self.arena.alloc(made)));
        Ok(())
    }

    pub(super) fn find_macro(&mut self, name: &str) -> Option<&'a Macro<'a>> {
        if let Some(&known) = self.macros.get(name) {
            return known;
        }
        self.define_text(self.environment.builtin_macro(name)?);
        self.macros.get(name).copied().flatten()
    }

    pub(super) fn is_defined(&mut self, name: &str) -> bool {
        self.find_macro(name).is_some()
            || matches!(name, "__LINE__" | "__FILE__" | "__COUNTER__" | "__has_include" | "__has_cpp_attribute")
    }

    fn next_unexpanded(&mut self) -> Result<Option<Token<'a>>> {
        match self.expansion.next_pending() {
            None if self.expansion.floor.is_none() => self.next_from_files(),
            token => Ok(token),
        }
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token<'a>>> {
        while let Some(mut name) = self.next_unexpanded()? {
            if !name.is_name() || name.is_painted {
                return Ok(Some(name));
            }
            let Some(definition) = self.find_macro(name.text) else {
                return self.computed_token(name).map(Some);
            };
            if definition.is_expanding.get() {
                name.is_painted = true;
                return Ok(Some(name));
            }
            let mut arguments = Vec::new();
            if let Some(parameters) = definition.parameters {
                let next = self.next_unexpanded()?;
                if next.is_none_or(|token| token.text != "(") {
                    self.expansion.insert(Vec::from_iter(next));
                    return Ok(Some(name));
                }
                arguments = self.arguments(&name, parameters.len(), definition.is_variadic)?;
            }
            let mut invocation = Invocation { definition, name, expanded: vec![None; arguments.len()], arguments };
            let mut tokens = self.substitute(definition.body, &mut invocation)?;
            if let Some(first) = tokens.first_mut() {
                first.follows_space = name.follows_space;
            }
            self.count_expanded(1, &name)?;
            definition.is_expanding.set(true);
            self.expansion.replacements.push(Replacement { tokens: tokens.into_iter(), source: Some(definition) });
        }
        Ok(None)
    }

    fn count_expanded(&mut self, tokens: usize, name: &Token<'a>) -> Result<()> {
        self.expansion.tokens_expanded += tokens;
        if self.expansion.tokens_expanded > MAX_TOKENS_EXPANDED {
            let message = format!("macro expansion exceeds the limit of {MAX_TOKENS_EXPANDED} tokens");
            return Err(Problem::error(name.pos.offset, message));
        }
        Ok(())
    }

    /// Replaces the names whose value the preprocessor works out; others come back unchanged.
    fn computed_token(&mut self, name: Token<'a>) -> Result<Token<'a>> {
        let (kind, text) = match name.text {
            "__LINE__" => {
                let file = self.sources.file_at(name.pos.offset).map(|index| &self.sources.files[index]);
                let line = file.map_or(0, |file| file.line_and_column(name.pos.offset).0);
                let shift = self.files.last().map_or(0, |file| file.line_shift);
                (TokenKind::Number, (i64::from(line) + shift).to_string())
            }
            "__FILE__" => match self.files.last().and_then(|file| file.presumed_name) {
                Some(presumed) => (TokenKind::String, presumed.to_owned()),
                None => (TokenKind::String, literal::quote(&self.current_path().to_string_lossy())),
            },
            "__COUNTER__" => {
                self.expansion.counter += 1;
                (TokenKind::Number, (self.expansion.counter - 1).to_string())
            }
            "defined" | "__has_include" if self.expansion.in_condition => {
                (TokenKind::Number, u8::from(self.query(&name)?).to_string())
            }
            _ => return Ok(name),
        };
        Ok(Token { kind, text: self.arena.alloc_str(&text), ..name })
    }

    fn query(&mut self, operator: &Token<'a>) -> Result<bool> {
        let offset = operator.pos.offset;
        let operand = match self.next_unexpanded()? {
            Some(Token { text: "(", .. }) => self.arguments(operator, 1, false)?.concat(),
            other => Vec::from_iter(other),
        };
        if operator.text == "defined" {
            return Ok(self.is_defined(macro_name(&operand, offset)?));
        }
        Ok(matches!(self.find_named(&operand, false, offset)?.1, Found::File(_) | Found::Builtin))
    }

    /// Reads arguments up to the closing parenthesis.
    fn arguments(&mut self, name: &Token<'a>, count: usize, is_variadic: bool) -> Result<Vec<Vec<Token<'a>>>> {
        let error = |message| Err(Problem::error(name.pos.offset, message));
        let (mut arguments, mut current, mut depth) = (Vec::with_capacity(count), Vec::new(), 0usize);
        loop {
            let Some(mut token) = self.next_unexpanded()? else {
                return error(format!("the arguments of macro `{}` have no closing `)`", name.text));
            };
            match token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ if token.is_name() && !self.expansion.replacements.is_empty() => {
                    let known = self.macros.get(token.text).copied().flatten();
                    token.is_painted |= known.is_some_and(|known| known.is_expanding.get());
                }
                _ => {}
            }
            current.push(token);
        }
        if count > 0 || !arguments.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        if arguments.len() != count {
            return error(format!("macro `{}` takes {count} arguments, not {}", name.text, arguments.len()));
        }
        Ok(arguments)
    }

    /// Expands tokens as if they were the whole input.
    pub(super) fn expand_all(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let Some(first) = tokens.iter().find(|token| token.is_name()) else { return Ok(tokens.to_vec()) };
        if self.expansion.depth >= MAX_ARGUMENT_DEPTH {
            let message = format!("macro arguments nest beyond the limit of {MAX_ARGUMENT_DEPTH}");
            return Err(Problem::error(first.pos.offset, message));
        }
        self.count_expanded(tokens.len() / 2, first)?;
        let outer_floor = self.expansion.floor.replace(self.expansion.replacements.len());
        self.expansion.depth += 1;
        self.expansion.insert(tokens.to_vec());
        let expanded = std::iter::from_fn(|| self.next_expanded().transpose()).collect();
        while self.expansion.next_pending().is_some() {}
        self.expansion.depth -= 1;
        self.expansion.floor = outer_floor;
        expanded
    }

    pub(super) fn expand_condition(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        self.expansion.in_condition = true;
        let expanded = self.expand_all(tokens);
        self.expansion.in_condition = false;
        expanded
    }

    fn substitute(&mut self, body: &'a [Token<'a>], invocation: &mut Invocation<'a>) -> Result<Vec<Token<'a>>> {
        let definition = invocation.definition;
        let mut result: Vec<Token<'a>> = Vec::with_capacity(body.len());
        // Where the last operand starts in the result; if at its end, the operand was empty.
        let mut operand_start = 0;
        let mut rest = body;
        while let [first, after_first @ ..] = rest {
            let is_pasted = first.text == "##" && !after_first.is_empty();
            let (token, after) = if is_pasted { (&after_first[0], &after_first[1..]) } else { (first, after_first) };
            rest = after;
            let start = result.len();
            let stringified = after.first().filter(|_| token.text == "#").and_then(|next| definition.parameter(next));
            if let Some(index) = stringified {
                let text = self.made_text(&string_literal(&invocation.arguments[index]), invocation)?;
                result.push(Token::new(TokenKind::String, text, invocation.name.pos));
                rest = &after[1..];
            } else if let Some(index) = definition.parameter(token) {
                let is_variable_part = definition.is_variadic && index + 1 == invocation.arguments.len();
                let argument = &invocation.arguments[index];
                if is_pasted && is_variable_part && start > operand_start && result[start - 1].text == "," {
                    // GNU's `, ## __VA_ARGS__` drops the comma when there is nothing to follow it.
                    result.truncate(start - usize::from(argument.is_empty()));
                    result.extend_from_slice(argument);
                    continue;
                } else if is_pasted || after.first().is_some_and(|next| next.text == "##") {
                    result.extend_from_slice(argument);
                } else {
                    if invocation.expanded[index].is_none() {
                        invocation.expanded[index] = Some(self.expand_all(argument)?);
                    }
                    result.extend(invocation.expanded[index].iter().flatten());
                }
            } else if let Some(optional) = optional_part(token, after).filter(|_| definition.is_variadic) {
                rest = &after[optional.len() + 2..];
                if invocation.arguments.last().is_some_and(|variable_part| !variable_part.is_empty()) {
                    result.extend(self.substitute(optional, invocation)?);
                }
            } else {
                result.push(Token { pos: invocation.name.pos, ..*token });
            }
            self.count_expanded(result.len() - start, &invocation.name)?;
            if let Some(first) = result.get_mut(start) {
                first.follows_space = token.follows_space;
            }
            if !is_pasted {
                operand_start = start;
            } else if start > operand_start && start < result.len() {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right, invocation)?;
            }
        }
        Ok(result)
    }

    fn made_text(&mut self, text: &str, invocation: &Invocation<'a>) -> Result<&'a str> {
        if text.len() > MAX_TOKEN_BYTES {
            let message = format!("macro expansion makes a token beyond the limit of {MAX_TOKEN_BYTES} bytes");
            return Err(Problem::error(invocation.name.pos.offset, message));
        }
        self.count_expanded(text.len() / 32, &invocation.name)?;
        Ok(self.arena.alloc_str(text))
    }

    fn paste(&mut self, left: Token<'a>, right: Token<'a>, invocation: &Invocation<'a>) -> Result<Token<'a>> {
        let text = self.made_text(&[left.text, right.text].concat(), invocation)?;
        match Lexer::new(self.arena, text, 0).next() {
            Some(token) if token.text == text => Ok(Token { kind: token.kind, text, is_painted: false, ..left }),
            _ => {
                let message = format!("pasting `{}` and `{}` does not give one token", left.text, right.text);
                Err(Problem::error(invocation.name.pos.offset, message))
            }
        }
    }
}

/// What `__VA_OPT__(...)` encloses.
fn optional_part<'a>(token: &Token<'a>, after: &'a [Token<'a>]) -> Option<&'a [Token<'a>]> {
    if token.text != "__VA_OPT__" || after.first()?.text != "(" {
        return None;
    }
    let close = closing_parenthesis(after)?;
    Some(&after[1..close]).filter(|inside| inside.iter().all(|token| token.text != "__VA_OPT__"))
}

/// The tokens as they were written, with one space wherever there was any.
pub fn stringify(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// What `#` makes of an argument. A backslash outside the argument's own literals stays single, and starts an escape.
fn string_literal(tokens: &[Token<'_>]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if token.follows_space && index > 0 {
            text.push(' ');
        }
        if token.text.contains(['"', '\'']) {
            text.push_str(&literal::escape(token.text));
        } else {
            text.push_str(token.text);
        }
    }
    text + "\""
}
