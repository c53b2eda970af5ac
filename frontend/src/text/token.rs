//! Tokens, and the lexer that cuts text into them.

use bumpalo::Bump;
use logos::Logos;

use super::Problem;
use super::encoding::explain_lookalike;

/// Where a token is: in the source, and among the preprocessed tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pos {
    /// An offset into the source map; zero inside built-in headers.
    pub offset: u32,
    /// The rank in the preprocessed file. A name sees only declarations of no greater rank.
    pub order: u32,
}

impl Pos {
    pub fn is_builtin(self) -> bool {
        self.offset == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    /// Told from names only after preprocessing.
    Keyword,
    Number,
    Character,
    String,
    Punctuation,
    /// A character that starts no token; an error unless the preprocessor drops it.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub pos: Pos,
    /// For an opening bracket, how many tokens later its partner comes. For `struct`, `class` and
    /// `union`, the `#pragma pack` in force, or zero. For the first half of a `>>`, one.
    pub extra: u32,
    pub kind: TokenKind,
    pub starts_line: bool,
    pub follows_space: bool,
    /// Met inside its own expansion, and so never expanded again.
    pub is_painted: bool,
}

impl<'a> Token<'a> {
    pub const fn new(kind: TokenKind, text: &'a str, pos: Pos) -> Self {
        Token { text, pos, extra: 0, kind, starts_line: false, follows_space: true, is_painted: false }
    }

    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Name
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    /// Whether this `>` and the next were written as `>>`.
    pub fn starts_shift(&self) -> bool {
        self.text == ">" && self.extra == 1
    }

    /// The number of tokens to step over to pass this one, with all that it encloses.
    pub fn width(&self) -> usize {
        if self.is_opening() { self.extra as usize + 1 } else { 1 }
    }
}

/// What `#pragma unroll N` becomes, followed by `(N)`.
pub const UNROLL: &str = "__pragma_unroll";

#[derive(Logos, Clone, Copy, PartialEq)]
enum Lexeme {
    #[regex(r"[ \t\r\x0b\x0c]+")]
    Space,
    #[token("\n")]
    Newline,
    #[regex(r"\\[ \t]*\r?\n")]
    Splice,
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Name,
    #[regex(r"\.?[0-9]")]
    Number,
    #[regex(r#"(u8|u|U|L)?['"]"#)]
    Quote,
    #[regex(r#"(u8|u|U|L)?R""#)]
    RawQuote,
    #[regex(r"[\[\](){};,?~]|::?|##?|\.|\.\.\.|\.\*|->\*?|\+\+|--|&&|\|\||(<<|>>|[-+*/%&|^!=<>])=?")]
    Punctuation,
}

/// Cuts text into preprocessing tokens.
pub struct Lexer<'a> {
    arena: &'a Bump,
    inner: logos::Lexer<'a, Lexeme>,
    /// The offset of the text in the source map; zero gives every token offset zero.
    base: u32,
    starts_line: bool,
    pub problem: Option<Problem>,
}

impl<'a> Lexer<'a> {
    pub fn new(arena: &'a Bump, text: &'a str, base: u32) -> Self {
        Lexer { arena, inner: Lexeme::lexer(text), base, starts_line: true, problem: None }
    }

    fn offset(&self) -> u32 {
        if self.base == 0 { 0 } else { self.base + self.inner.span().start as u32 }
    }

    fn skip_line_comment(&mut self) {
        loop {
            let rest = self.inner.remainder();
            let end = rest.find('\n').unwrap_or(rest.len());
            let is_continued = end < rest.len() && rest[..end].trim_end_matches('\r').ends_with('\\');
            self.inner.bump(end + usize::from(is_continued));
            if !is_continued {
                return;
            }
        }
    }

    fn skip_past(&mut self, terminator: &str, what: &str) {
        let rest = self.inner.remainder();
        let end = rest.find(terminator).map(|at| at + terminator.len());
        if end.is_none() {
            self.problem = Some(Problem::error(self.offset(), format!("unterminated {what}")));
        }
        self.inner.bump(end.unwrap_or(rest.len()));
    }

    /// Takes in the letters beyond ASCII, and the line splices, that continue a name.
    fn finish_name(&mut self) {
        loop {
            let rest = self.inner.remainder();
            let after = rest.strip_prefix("\\\n").or_else(|| rest.strip_prefix("\\\r\n")).unwrap_or(rest);
            match after.chars().next() {
                Some(c) if c.is_alphanumeric() || c == '_' => self.inner.bump(rest.len() - after.len() + c.len_utf8()),
                _ => return,
            }
        }
    }

    fn finish_number(&mut self) {
        let rest = self.inner.remainder().as_bytes();
        let mut end = 0;
        while let Some(&byte) = rest.get(end) {
            let continues = match byte {
                b'+' | b'-' => end > 0 && matches!(rest[end - 1], b'e' | b'E' | b'p' | b'P'),
                b'\'' => rest.get(end + 1).is_some_and(u8::is_ascii_alphanumeric),
                _ => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
            };
            if !continues {
                break;
            }
            end += 1;
        }
        self.inner.bump(end);
    }

    fn finish_quoted(&mut self) -> TokenKind {
        let quote = if self.inner.slice().ends_with('"') { b'"' } else { b'\'' };
        let rest = self.inner.remainder().as_bytes();
        let mut end = 0;
        while let Some(&byte) = rest.get(end) {
            match byte {
                b'\n' => break,
                b'\\' => end += if rest[end + 1..].starts_with(b"\r\n") { 3 } else { 2 },
                _ if byte == quote => {
                    self.inner.bump(end + 1);
                    return if quote == b'"' { TokenKind::String } else { TokenKind::Character };
                }
                _ => end += 1,
            }
        }
        TokenKind::Stray
    }

    fn finish_raw_string(&mut self) -> TokenKind {
        let rest = self.inner.remainder();
        let Some(length) = rest.bytes().take(17).position(|byte| byte == b'(') else {
            return TokenKind::Stray;
        };
        self.skip_past(&format!("){}\"", &rest[..length]), "raw string");
        if self.problem.is_some() { TokenKind::Stray } else { TokenKind::String }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut follows_space = self.starts_line;
        let kind = loop {
            match self.inner.next()? {
                Ok(Lexeme::Space) => {}
                Ok(Lexeme::Splice) => continue,
                Ok(Lexeme::Newline) => self.starts_line = true,
                Ok(Lexeme::LineComment) => self.skip_line_comment(),
                Ok(Lexeme::BlockComment) => self.skip_past("*/", "comment"),
                Ok(Lexeme::Name) => break TokenKind::Name,
                Ok(Lexeme::Number) => break TokenKind::Number,
                Ok(Lexeme::Quote) => break self.finish_quoted(),
                Ok(Lexeme::RawQuote) => break self.finish_raw_string(),
                Ok(Lexeme::Punctuation) => break TokenKind::Punctuation,
                Err(()) if self.inner.slice().starts_with(char::is_alphabetic) => break TokenKind::Name,
                Err(()) => break TokenKind::Stray,
            }
            follows_space = true;
        };
        match kind {
            TokenKind::Name => self.finish_name(),
            TokenKind::Number => self.finish_number(),
            _ => {}
        }
        let mut text = self.inner.slice();
        if kind == TokenKind::Name && text.as_bytes().contains(&b'\n') {
            text = self.arena.alloc_str(&text.replace(['\\', '\r', '\n'], ""));
        }
        let pos = Pos { offset: self.offset(), order: 0 };
        let starts_line = std::mem::take(&mut self.starts_line);
        Some(Token { starts_line, follows_space, ..Token::new(kind, text, pos) })
    }
}

/// The operator that a word such as `and` stands for.
pub fn alternative_operator(word: &str) -> Option<&'static str> {
    Some(match word {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "xor" => "^",
        "bitand" => "&",
        "bitor" => "|",
        "compl" => "~",
        "not_eq" => "!=",
        "and_eq" => "&=",
        "or_eq" => "|=",
        "xor_eq" => "^=",
        _ => return None,
    })
}

/// The usual spelling of a keyword.
#[rustfmt::skip]
fn keyword(word: &str) -> Option<&str> {
    Some(match word {
        "__asm" | "__asm__" => "asm",
        "__volatile" | "__volatile__" => "volatile",
        "__inline" | "__inline__" => "inline",
        "__restrict" => "__restrict__",
        "__const" | "__const__" => "const",
        "__signed" | "__signed__" => "signed",
        "__typeof" | "__typeof__" | "typeof" => "__typeof__",
        "__alignof" | "__alignof__" | "_Alignof" => "alignof",
        "__attribute" => "__attribute__",
        "__complex__" => "_Complex",
        "__decltype" => "decltype",
        "_Static_assert" => "static_assert",
        "consteval" => "constexpr",
        "alignas" | "alignof" | "asm" | "auto" | "bool" | "break" | "case" | "catch" | "char" | "char16_t"
        | "char32_t" | "class" | "const" | "const_cast" | "constexpr" | "continue" | "decltype" | "default"
        | "delete" | "do" | "double" | "dynamic_cast" | "else" | "enum" | "explicit" | "extern" | "false"
        | "float" | "for" | "friend" | "goto" | "if" | "inline" | "int" | "long" | "mutable" | "namespace"
        | "new" | "noexcept" | "nullptr" | "operator" | "private" | "protected" | "public" | "register"
        | "reinterpret_cast" | "return" | "short" | "signed" | "sizeof" | "static" | "static_assert"
        | "static_cast" | "struct" | "switch" | "template" | "this" | "thread_local" | "throw" | "true" | "try"
        | "typedef" | "typeid" | "typename" | "union" | "unsigned" | "using" | "virtual" | "void" | "volatile"
        | "wchar_t" | "while" | "_Complex" | "__int128" | "__attribute__" | "__extension__" | "__restrict__"
        | "__global__" | "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__"
        | "__grid_constant__" | "__forceinline__" | "__noinline__" | UNROLL => word,
        _ => return None,
    })
}

fn stray_message(text: &str) -> String {
    let last = text.chars().last();
    last.and_then(explain_lookalike).unwrap_or_else(|| match last {
        Some(quote @ ('"' | '\'')) => format!("missing closing {quote}"),
        _ => format!("stray `{}` in the program", text.escape_debug()),
    })
}

/// Turns preprocessing tokens into the parser's: finds keywords, cuts `>>` in two, since it may
/// close two template argument lists, pairs brackets, and ranks tokens from `first_order` on
/// (zero leaves them all at zero).
pub fn prepare<'a>(input: Vec<Token<'a>>, first_order: u32) -> Result<Vec<Token<'a>>, Vec<Problem>> {
    let mut tokens: Vec<Token<'a>> = Vec::with_capacity(input.len() + input.len() / 16);
    let mut open: Vec<usize> = Vec::new();
    let mut problems = Vec::new();
    for mut token in input {
        if first_order != 0 {
            token.pos.order = first_order + tokens.len() as u32;
        }
        match (token.kind, token.text) {
            (TokenKind::Name, word) => {
                if let Some(text) = keyword(word) {
                    (token.kind, token.text) = (TokenKind::Keyword, text);
                } else if let Some(text) = alternative_operator(word) {
                    (token.kind, token.text) = (TokenKind::Punctuation, text);
                }
            }
            (TokenKind::Stray, text) => problems.push(Problem::error(token.pos.offset, stray_message(text))),
            (_, "(" | "[" | "{") => open.push(tokens.len()),
            (_, ")" | "]" | "}") => {
                let Some(start) = open.pop() else {
                    problems.push(Problem::error(token.pos.offset, format!("unmatched `{}`", token.text)));
                    return Err(problems);
                };
                let expected = closing_bracket(tokens[start].text);
                if expected != token.text {
                    let message = format!("expected `{expected}` before `{}`", token.text);
                    problems.push(Problem::error(token.pos.offset, message));
                    let message = format!("this `{}` is never closed", tokens[start].text);
                    problems.push(Problem::error(tokens[start].pos.offset, message));
                    return Err(problems);
                }
                tokens[start].extra = (tokens.len() - start) as u32;
            }
            (_, ">>") => {
                token.text = ">";
                tokens.push(Token { extra: 1, ..token });
                token.follows_space = false;
            }
            _ => {}
        }
        tokens.push(token);
    }
    if let Some(start) = open.pop() {
        let Token { text, pos, .. } = tokens[start];
        let message = format!("this `{text}` is never closed; expected `{}`", closing_bracket(text));
        problems.push(Problem::error(pos.offset, message));
    }
    if problems.is_empty() { Ok(tokens) } else { Err(problems) }
}

fn closing_bracket(opening: &str) -> &'static str {
    match opening {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// Where the `(` that the tokens start with is closed. For tokens that [`prepare`] has not paired yet.
pub fn closing_parenthesis(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    })
}

/// Writes tokens on one line, so that lexing the line gives the same tokens.
pub fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    let mut in_shift = false;
    for token in tokens {
        if !text.is_empty() && !in_shift {
            text.push(' ');
        }
        text.push_str(token.text);
        in_shift = token.starts_shift();
    }
    text
}

/// How tightly a binary operator binds; higher is tighter.
pub fn binary_precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}
