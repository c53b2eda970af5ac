//! The shape of a C++ declaration, worked out from its tokens with no name lookup.

use std::ops::Range;

use super::tokens::Tokens;

/// The part of a declaration before its body, initialiser or semicolon.
pub struct Head {
    pub tokens: Range<usize>,
    /// The opening parenthesis of a function's parameters.
    pub parameters: Option<usize>,
    /// A function's body, from its member initialisers, if any, to its closing brace.
    pub body: Option<Range<usize>>,
    pub has_trailing_return: bool,
}

/// Words whose parentheses are no parameter list.
fn takes_operand(word: &[u8]) -> bool {
    matches!(
        word,
        b"__attribute__" | b"decltype" | b"alignas" | b"noexcept" | b"throw" | b"sizeof" | b"__typeof__" | b"typeof"
    )
}

fn is_qualifier(word: &[u8]) -> bool {
    word.starts_with(b"__warpc_")
        || matches!(
            word,
            b"const"
                | b"volatile"
                | b"__restrict__"
                | b"__restrict"
                | b"register"
                | b"static"
                | b"extern"
                | b"inline"
                | b"typename"
                | b"template"
                | b"struct"
                | b"class"
                | b"union"
                | b"enum"
        )
}

fn is_builtin_type(word: &[u8]) -> bool {
    matches!(
        word,
        b"void"
            | b"bool"
            | b"char"
            | b"short"
            | b"int"
            | b"long"
            | b"signed"
            | b"unsigned"
            | b"float"
            | b"double"
            | b"__int128"
            | b"_Complex"
            | b"__complex__"
    )
}

fn start_of_declaration(tokens: &Tokens, inside: usize) -> usize {
    let mut start = inside;
    loop {
        match tokens.before(start) {
            b"" | b";" | b"{" | b":" => return start,
            b"}" if tokens.text(start) != b">" => return start,
            b")" | b"]" | b"}" => start = tokens.opener(start - 1),
            _ => start -= 1,
        }
    }
}

/// The brace that opens a constructor's body. One that follows a name belongs to an initialiser.
fn after_initialisers(tokens: &Tokens, colon: usize) -> usize {
    let opens_body = |index: usize| tokens.text(index) == b"{" && matches!(tokens.before(index), b")" | b"}" | b"...");
    let mut index = colon;
    while index < tokens.len() && !opens_body(index) {
        index = tokens.next_outside(index);
    }
    index
}

impl Head {
    /// The head of the declaration that holds the specifier at `inside`.
    pub fn around(tokens: &Tokens, inside: usize) -> Head {
        let start = start_of_declaration(tokens, inside);
        let mut head = Head { tokens: start..inside, parameters: None, body: None, has_trailing_return: false };
        let mut index = inside;
        loop {
            match tokens.text(index) {
                b"operator" => {
                    index += 1;
                    while !matches!(tokens.text(index + 1), b"(" | b"") {
                        index += 1;
                    }
                    index += 1;
                    continue;
                }
                b"(" if !takes_operand(tokens.before(index)) && !head.has_trailing_return => {
                    head.parameters = Some(index);
                }
                b"->" => head.has_trailing_return = true,
                b"{" if tokens.text(tokens.closer(index) + 1) == b">" => {}
                b"{" | b":" if head.parameters.is_some() => {
                    let brace = if tokens.text(index) == b":" { after_initialisers(tokens, index) } else { index };
                    head.body = Some(index..tokens.closer(brace) + 1);
                    break;
                }
                b"" | b";" | b"=" | b"{" | b"}" => break,
                _ => {}
            }
            index = tokens.next_outside(index);
        }
        head.tokens.end = index.min(tokens.len());
        head
    }

    /// Whether the word stands among the specifiers.
    pub fn has(&self, tokens: &Tokens, word: &[u8]) -> bool {
        (self.tokens.start..self.parameters.unwrap_or(self.tokens.end)).any(|index| tokens.text(index) == word)
    }

    /// Whether this defines a member or a namespace's function from outside, as in `void Shape::draw()`.
    pub fn has_qualified_name(&self, tokens: &Tokens) -> bool {
        let Some(parameters) = self.parameters else { return false };
        let operator = (self.tokens.start..parameters).find(|&index| tokens.text(index) == b"operator");
        tokens.before(operator.unwrap_or(parameters.saturating_sub(1))) == b"::"
    }

    /// `int (*handler)(int)` has parameters too, but declares a variable.
    pub fn is_variable(&self, tokens: &Tokens) -> bool {
        let Some(parameters) = self.parameters else { return true };
        let group = if tokens.before(parameters) == b")" { tokens.opener(parameters - 1) } else { parameters };
        self.body.is_none() && tokens.text(group + 1) == b"*"
    }
}

/// Splits parameters or declarators at their commas, and leaves out default values and initialisers.
pub fn split_list(tokens: &Tokens, list: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let mut start = list.start;
    let mut initialiser = None;
    let mut index = list.start;
    while index < list.end {
        match tokens.text(index) {
            b"<" => {
                if let Some(after) = tokens.after_template_arguments(index, list.end) {
                    index = after;
                    continue;
                }
            }
            b"=" => initialiser = initialiser.or(Some(index)),
            b"," => {
                items.push(start..initialiser.take().unwrap_or(index));
                start = index + 1;
            }
            _ => {}
        }
        index = tokens.next_outside(index);
    }
    if start < list.end {
        items.push(start..initialiser.unwrap_or(list.end));
    }
    items
}

pub struct Declarator {
    /// The name, or the token before which one would go.
    pub position: usize,
    pub is_named: bool,
    pub is_pack: bool,
}

/// Finds the name in one parameter or declarator. `has_type` says that the type came before `range`.
pub fn declarator(tokens: &Tokens, range: Range<usize>, mut has_type: bool) -> Declarator {
    let mut is_pack = false;
    let mut index = range.start;
    while index < range.end {
        let text = tokens.text(index);
        match text {
            b"..." => is_pack = true,
            b"<" => {
                index = tokens.after_template_arguments(index, range.end).unwrap_or(index + 1);
                continue;
            }
            b"{" if !has_type || tokens.is_word(index - 1) => {
                has_type = true;
                index = tokens.closer(index);
            }
            b"[" if tokens.text(index + 1) == b"[" => index = tokens.closer(index),
            b"(" if matches!(tokens.text(index + 1), b"*" | b"&") || tokens.text(index + 2) == b"::" => {}
            b"(" | b")" | b"[" => break,
            _ if takes_operand(text) => {
                has_type |= !matches!(text, b"__attribute__" | b"alignas");
                index = tokens.closer(index + 1);
            }
            _ if !tokens.is_word(index) || is_qualifier(text) || tokens.text(index + 1) == b"::" => {}
            _ if !has_type || is_builtin_type(text) || matches!(tokens.before(index), b"::" | b"template") => {
                has_type = true;
            }
            _ => return Declarator { position: index, is_named: true, is_pack },
        }
        index += 1;
    }
    Declarator { position: index.min(range.end), is_named: false, is_pack }
}
