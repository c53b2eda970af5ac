//! Finds the kernels and variables that the host asks for by name, as a demangler or a user of NVRTC writes it.

use super::Sema;
use super::lookup::Wanted;
use crate::constant::Target;
use crate::error::{Error, Result, fail};
use crate::syntax::Parser;
use crate::syntax::ast::DeclarationKind;
use crate::text::outline::Outline;
use crate::text::token::{self, Lexer, Pos, Token};
use crate::tree::ExprKind;
use crate::types::Type;

impl<'a> Sema<'a> {
    /// What a demangled declaration, or a name such as `&scale<float>`, stands for.
    pub(super) fn requested_instance(&mut self, request: &str) -> Result<Target> {
        let pos = Pos::default();
        // An empty pack leaves its comma behind.
        let blemishes =
            [("(anonymous namespace)::", ""), (", ,", ","), (", >", ">"), (", )", ")"), ("<, ", "<"), ("(, ", "(")];
        let text = blemishes.iter().fold(format!("{request};"), |text, (from, to)| text.replace(from, to));
        let text = self.arena.alloc_str(&text);
        let Ok(tokens) = token::prepare(Lexer::new(self.arena, text, 0).collect(), u32::MAX / 2) else {
            fail!(pos, "this does not name a kernel")
        };
        let simplified = without_restrict(&without_function_types(&without_host_closures(&tokens)));
        let tokens = self.list(&token::prepare(simplified, u32::MAX / 2).unwrap_or(tokens));
        if tokens.windows(2).any(|pair| pair[0].text == "{" && pair[1].text == "lambda") {
            let advice = "mark it `__device__`, and define it in a function that is outside any class body";
            return Err(Error::new(pos, "this lambda of host code cannot be passed to a kernel").note(pos, advice));
        }
        if tokens[0].text == "void" {
            let member = self.new_member(self.global, &Outline { tokens, ..Outline::default() });
            return match self.parse_member(member)?.kind {
                DeclarationKind::Simple { declarators: [declarator], .. } => {
                    self.instance_named_by(declarator, self.global).map(Target::Function)
                }
                _ => fail!(pos, "this does not name a kernel"),
            };
        }
        let name = Parser::new(self.arena, self, &tokens[usize::from(tokens[0].text == "&")..], None).whole_name()?;
        let node = self.find(&name, Wanted::Any).and_then(|entity| self.entity_value(entity, &name))?;
        let node = if node.ty == Type::UNRESOLVED { self.sole_function(node)? } else { node };
        match node.kind {
            ExprKind::Function(id) if self.functions[id].is_kernel() => Ok(Target::Function(id)),
            ExprKind::Variable(id) if self.variables[id].is_on_device() => Ok(Target::Variable(id)),
            _ => fail!(pos, "this is not a kernel or a device variable"),
        }
    }
}

/// A demangler writes `__restrict__` as `restrict`, which is an ordinary name to us. It is no part of our types.
fn without_restrict<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut kept: Vec<Token<'a>> = Vec::new();
    for &token in tokens {
        let follows_pointer = kept.last().is_some_and(|last| matches!(last.text, "*" | "const" | "volatile"));
        if token.text != "restrict" || !follows_pointer {
            kept.push(token);
        }
    }
    kept
}

/// Drops the last argument of each `__warpc_both`: the host's closure type, which has no name that we could read.
fn without_host_closures<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut kept = Vec::new();
    // For each open bracket, how many of its arguments remain to be kept.
    let mut remaining: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match (token.text, remaining.last_mut()) {
            ("<" | "(" | "{", _) => {
                remaining.push(if at > 0 && tokens[at - 1].text == "__warpc_both" { 3 } else { usize::MAX })
            }
            (">" | ")" | "}", _) => drop(remaining.pop()),
            (",", Some(count)) => *count = count.saturating_sub(1),
            _ => {}
        }
        kept.extend((!remaining.contains(&0)).then_some(*token));
    }
    kept
}

/// A demangler writes a function that is a template argument as `&f(int)` or `&(int g<int>(int))`. This leaves
/// `&f` and `&g<int>`.
fn without_function_types<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(&token) = tokens.get(at) {
        kept.push(token);
        at += 1;
        if token.text != "&" || at < 2 || !matches!(tokens[at - 2].text, "<" | ",") {
            continue;
        }
        let is_wrapped = tokens.get(at).is_some_and(|next| next.text == "(");
        let start = at + usize::from(is_wrapped);
        let (mut name, mut end, mut depth) = (start, start, 0);
        while let Some(next) = tokens.get(end).filter(|next| depth > 0 || !matches!(next.text, "(" | "," | ">" | ")")) {
            if depth == 0 && next.is_name() && tokens[end - 1].text != "::" {
                name = end;
            }
            depth += i32::from(next.text == "<") - i32::from(next.text == ">");
            end += next.width();
        }
        if let Some(parameters) = tokens.get(end).filter(|next| next.text == "(") {
            kept.extend(&tokens[name..end]);
            at = end + parameters.width() + usize::from(is_wrapped);
        }
    }
    kept
}
