//! The tokens of assembly text, and the shape of a line before the table gives it meaning.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r]+|//[^\n]*|/\*[^*]*\*/")]
pub enum Token<'a> {
    #[regex(r"[A-Za-z_$][A-Za-z0-9_.$]*")]
    #[regex(r"[0-9][0-9A-Za-z_.]*")]
    #[regex(r"[0-9][0-9.]*e[+-][0-9]+")]
    Word(&'a str),
    #[regex(r"\.[A-Za-z_][A-Za-z0-9_.$]*")]
    Dotted(&'a str),
    #[regex(r#""[^"\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Quoted(&'a str),
    #[regex(r"[-+~!|@,;:=\[\]{})]|`\(")]
    Mark(&'a str),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Atom<'a> {
    pub negate: bool,
    pub absolute: bool,
    /// A register with its suffixes, a number or a name.
    pub text: &'a str,
    /// What follows the closing bar of an absolute value.
    pub suffix: &'a str,
}

#[derive(Clone, Debug)]
pub enum Argument<'a> {
    Atom(Atom<'a>),
    Label(&'a str),
    /// `[terms]`, `desc[selector][terms]` or `c[selector][terms]`. The atom holds the leading word.
    Bracketed {
        head: Atom<'a>,
        selector: &'a str,
        terms: Vec<Atom<'a>>,
    },
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub guard: Option<Atom<'a>>,
    pub mnemonic: &'a str,
    pub arguments: Vec<Argument<'a>>,
    /// The settings in braces, each with its values.
    pub control: Option<Vec<(&'a str, Vec<&'a str>)>>,
}

#[derive(Clone, Debug)]
pub enum Line<'a> {
    Empty,
    Label(&'a str),
    Directive(&'a str, Vec<Atom<'a>>),
    Instruction(Statement<'a>),
}

pub fn parse_line(line: &str) -> Result<Line<'_>, String> {
    use lalrpop_util::ParseError;

    let tokens = Token::lexer(line).spanned().map(|(token, span)| match token {
        Ok(token) => Ok((span.start, token, span.end)),
        Err(()) => Err(span.start),
    });
    super::grammar::LineParser::new().parse(tokens).map_err(|error| match error {
        ParseError::UnrecognizedEof { .. } => "the line ends too early; an instruction ends with `;`".to_owned(),
        ParseError::UnrecognizedToken { token: (start, _, end), .. }
        | ParseError::ExtraToken { token: (start, _, end) } => format!("unexpected `{}`", &line[start..end]),
        ParseError::InvalidToken { location: start } | ParseError::User { error: start } => {
            format!("unexpected `{}`", line[start..].chars().next().unwrap_or(' '))
        }
    })
}
