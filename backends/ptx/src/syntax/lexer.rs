//! The tokens of PTX.

use logos::{FilterResult, Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\x0c\x00\u{feff}]+|//[^\n]*")]
pub enum Token<'a> {
    /// A name, or an opcode with its modifiers.
    #[regex(r"[A-Za-z_$%][A-Za-z0-9_$]*(\.[A-Za-z0-9_]+(::[A-Za-z0-9_]+)*)*")]
    Word(&'a str),
    /// Without its dot.
    #[regex(r"\.[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z0-9_]+)*", |lexer| &lexer.slice()[1..])]
    Directive(&'a str),
    #[regex(r"\.(version|target|address_size|file|loc|pragma|entry|func|callprototype|calltargets|branchtargets)")]
    Keyword(&'a str),
    #[regex(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)U?", |lexer| integer(lexer.slice()))]
    Int(i64),
    #[regex(r"0[fF][0-9a-fA-F]+", |lexer| hex_float(lexer.slice(), 8).map(|bits| bits as u32))]
    Single(u32),
    #[regex(r"0[dD][0-9a-fA-F]+", |lexer| hex_float(lexer.slice(), 16))]
    Double(u64),
    #[regex(r"[0-9]+\.[0-9]*([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    Decimal(&'a str),
    #[regex(r#""[^"\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Text(&'a str),
    #[regex(r"[-+*/&|^~!@=,;:(){}\[\]<>]|<<|>>")]
    Mark(&'a str),
    /// A whole section of debugging data.
    #[token(".section", |lexer| skip_past(lexer, "}"))]
    Section,
    #[token("/*", skip_comment)]
    Comment,
}

fn integer(text: &str) -> Option<i64> {
    let text = text.trim_end_matches('U');
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|bits| bits as i64)
}

fn hex_float(text: &str, digits: usize) -> Option<u64> {
    u64::from_str_radix(&text[2..], 16).ok().filter(|_| text.len() == 2 + digits)
}

fn skip_comment<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> FilterResult<(), ()> {
    if skip_past(lexer, "*/") { FilterResult::Skip } else { FilterResult::Error(()) }
}

fn skip_past<'a>(lexer: &mut Lexer<'a, Token<'a>>, end: &str) -> bool {
    lexer.remainder().find(end).map(|at| lexer.bump(at + end.len())).is_some()
}
