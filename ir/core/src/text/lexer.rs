//! The tokens of IR text.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\u{feff}]+|;[^\n]*")]
pub enum Token<'a> {
    #[regex(r"[A-Za-z_][A-Za-z0-9_.-]*")]
    Word(&'a str),
    #[regex(r"-?[0-9][0-9A-Za-z.]*([+-][0-9]+)?")]
    Number(&'a str),
    #[regex(r"%[A-Za-z0-9_.]+")]
    Value(&'a str),
    #[regex(r"\^[A-Za-z0-9_.]+")]
    Block(&'a str),
    #[regex(r"\$[A-Za-z0-9_.]+")]
    Slot(&'a str),
    #[regex(r"@[A-Za-z0-9_.$]+", |lexer| &lexer.slice()[1..])]
    #[regex(r#"@"[^"\n]*""#, |lexer| lexer.slice()[1..].trim_matches('"'))]
    Symbol(&'a str),
    /// Without its quotes. A backslash is followed by two hexadecimal digits.
    #[regex(r#""[^"\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Text(&'a str),
    #[token("\n")]
    Newline,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("=")]
    Equals,
    #[token("!")]
    Bang,
    #[token("->")]
    Arrow,
}
