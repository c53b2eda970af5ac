//! Tokens of the host compiler's preprocessed output: just enough to find declarations and launches.

use std::ops::Range;

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(source = [u8])]
#[logos(skip br"[ \t\r\n\x0b\x0c]+")]
#[logos(skip br"#[^\n]*")]
enum Kind {
    #[regex(br"[A-Za-z_$\\\x80-\xff][A-Za-z0-9_$\\\x80-\xff]*")]
    Word,
    #[regex(br"\.?[0-9]([0-9A-Za-z_.]|'[0-9A-Za-z_]|[eEpP][+-])*")]
    #[regex(br#"(u8|[uUL])?"([^"\\\n]|\\[^\n])*""#)]
    #[regex(br"(u8|[uUL])?'([^'\\\n]|\\[^\n])*'")]
    #[regex(br#"(u8|[uUL])?R"[^ ()\\\n]*\("#, raw_string)]
    Literal,
    // `<` and `>` stand alone, since `<<<` is also written `<< <`.
    #[regex(br"::|->|\.\.\.|[=!<>]=|&&")]
    Punctuation,
}

fn raw_string(lexer: &mut Lexer<Kind>) {
    let opening = lexer.slice();
    let delimiter = opening[..opening.len() - 1].splitn(2, |&byte| byte == b'"').last().unwrap_or_default();
    let closing = [b")", delimiter, b"\""].concat();
    let rest = lexer.remainder();
    let length = rest.windows(closing.len()).position(|window| window == closing);
    lexer.bump(length.map_or(rest.len(), |length| length + closing.len()));
}

/// Appends only the line breaks and line markers of `removed`, so that what follows it keeps its file and line.
pub fn keep_lines(output: &mut Vec<u8>, removed: &[u8]) {
    for line in removed.split(|&byte| byte == b'\n').skip(1) {
        output.push(b'\n');
        if let [b'#', b' ', b'0'..=b'9', ..] = line {
            output.extend_from_slice(line);
        }
    }
}

pub struct Tokens<'a> {
    pub source: &'a [u8],
    tokens: Vec<(Kind, Range<usize>)>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let tokens = Kind::lexer(source).spanned().map(|(kind, span)| (kind.unwrap_or(Kind::Punctuation), span));
        Tokens { source, tokens: tokens.collect() }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// A token's text, which is empty beyond either end.
    pub fn text(&self, index: usize) -> &'a [u8] {
        self.tokens.get(index).map_or(&[], |(_, span)| &self.source[span.clone()])
    }

    pub fn before(&self, index: usize) -> &'a [u8] {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|(kind, _)| *kind == Kind::Word)
    }

    pub fn start(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.source.len(), |(_, span)| span.start)
    }

    pub fn end(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.source.len(), |(_, span)| span.end)
    }

    /// The bracket that closes the one at `open`, or the end of the text.
    pub fn closer(&self, open: usize) -> usize {
        self.balance(open..self.len(), b"([{", b")]}").unwrap_or(self.len())
    }

    /// The bracket that opens the one at `close`.
    pub fn opener(&self, close: usize) -> usize {
        self.balance((0..=close).rev(), b")]}", b"([{").unwrap_or(0)
    }

    fn balance(&self, mut walk: impl Iterator<Item = usize>, deeper: &[u8], shallower: &[u8]) -> Option<usize> {
        let mut depth = 0;
        walk.find(|&index| {
            if let [byte] = self.text(index) {
                depth += i32::from(deeper.contains(byte)) - i32::from(shallower.contains(byte));
            }
            depth == 0
        })
    }

    /// The token after this one, or after the whole group if it opens one.
    pub fn next_outside(&self, index: usize) -> usize {
        match self.text(index) {
            b"(" | b"[" | b"{" => self.closer(index) + 1,
            _ => index + 1,
        }
    }

    /// The token after the template arguments that open at `open`, if they close before `limit`.
    pub fn after_template_arguments(&self, open: usize, limit: usize) -> Option<usize> {
        let mut depth = 0;
        let mut index = open;
        while index < limit {
            match self.text(index) {
                b"<" => depth += 1,
                b">" if depth == 1 => return Some(index + 1),
                b">" => depth -= 1,
                _ => {}
            }
            index = self.next_outside(index);
        }
        None
    }
}
