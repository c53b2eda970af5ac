//! The shape of PTX text: a flat list of items, with braces among them.
//!
//! Modifiers stay words, since PTX orders them freely. A flat list also suits inline PTX, where one statement may
//! open a scope that another closes.

mod lexer;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/syntax/grammar.rs"
);

use std::ops::Range;

use lalrpop_util::ParseError;
use lexer::Token;
use logos::Logos;

pub type Span = Range<usize>;

/// A complaint about a stretch of the text.
#[derive(Debug)]
pub struct Problem {
    pub span: Span,
    pub message: String,
}

pub struct Item<'a> {
    pub kind: ItemKind<'a>,
    pub span: Span,
}

pub enum ItemKind<'a> {
    Version(&'a str),
    Target(Vec<&'a str>),
    AddressSize(i64),
    File(i64, &'a str),
    /// File, line and column.
    Loc(i64, i64, i64),
    Pragma(Vec<&'a str>),
    Declaration(Declaration<'a>),
    /// If it has a body, that starts with the next item.
    Function(Header<'a>),
    Open,
    Close,
    Label(&'a str),
    BranchTargets(&'a str, Vec<&'a str>),
    Instruction(Instruction<'a>),
    /// Prototypes, call targets and debugging sections, which tell us nothing that we need.
    Ignored,
}

/// A directive without its dot, and the numbers after it.
pub struct Attribute<'a>(pub &'a str, pub Vec<i64>);

pub struct Declaration<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub declarators: Vec<Declarator<'a>>,
}

pub struct Declarator<'a> {
    pub name: &'a str,
    /// The N of `%r<N>`.
    pub count: Option<i64>,
    pub dimensions: Vec<Option<i64>>,
    pub initializer: Option<Operand<'a>>,
}

pub struct Header<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub is_kernel: bool,
    pub returns: Vec<Declaration<'a>>,
    pub name: &'a str,
    pub params: Vec<Declaration<'a>>,
    pub tuning: Vec<Attribute<'a>>,
    pub has_body: bool,
}

pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    /// The opcode and its modifiers.
    pub mnemonic: &'a str,
    /// Modifiers that stand apart from the mnemonic.
    pub detached: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

/// Constant expressions are folded as they are parsed.
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    Name(&'a str),
    /// `name+4`
    Offset(&'a str, i64),
    /// `!p`
    Not(&'a str),
    /// `r|p`
    Pair(&'a str, &'a str),
    Int(i64),
    Single(u32),
    Double(u64),
    /// `generic(name)+4`
    Generic(&'a str, i64),
    /// `0xff00(name)`: one byte of an address.
    Byte(i64, Box<Operand<'a>>),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `[a]`, or `[texture, coordinates]`
    Address(Vec<Operand<'a>>),
    /// `(a, b)`
    List(Vec<Operand<'a>>),
}

impl<'a> Operand<'a> {
    fn without_parentheses(self) -> Operand<'a> {
        match self {
            Operand::List(mut items) if items.len() == 1 => items.remove(0).without_parentheses(),
            other => other,
        }
    }

    fn unary(operator: &str, operand: Operand<'a>) -> Option<Operand<'a>> {
        Some(match (operator, operand.without_parentheses()) {
            ("!", Operand::Name(name)) => Operand::Not(name),
            ("!", Operand::Int(value)) => Operand::Int((value == 0).into()),
            ("~", Operand::Int(value)) => Operand::Int(!value),
            ("-", Operand::Int(value)) => Operand::Int(value.wrapping_neg()),
            ("-", Operand::Single(bits)) => Operand::Single(bits ^ 1 << 31),
            ("-", Operand::Double(bits)) => Operand::Double(bits ^ 1 << 63),
            _ => return None,
        })
    }

    fn binary(left: Operand<'a>, operator: &str, right: Operand<'a>) -> Option<Operand<'a>> {
        use Operand::*;
        Some(match (left.without_parentheses(), operator, right.without_parentheses()) {
            (Name(a), "|", Name(b)) => Pair(a, b),
            (left, "-", Int(step)) => return Operand::binary(left, "+", Int(step.wrapping_neg())),
            (Name(name), "+", Int(step)) | (Int(step), "+", Name(name)) => Offset(name, step),
            (Offset(name, offset), "+", Int(step)) => Offset(name, offset.wrapping_add(step)),
            (Generic(name, offset), "+", Int(step)) => Generic(name, offset.wrapping_add(step)),
            (Int(a), _, Int(b)) => Int(match operator {
                "+" => a.wrapping_add(b),
                "*" => a.wrapping_mul(b),
                "/" => a.checked_div(b)?,
                "<<" => a.unbounded_shl(b.try_into().ok()?),
                ">>" => a.unbounded_shr(b.try_into().ok()?),
                "&" => a & b,
                "^" => a ^ b,
                _ => a | b,
            }),
            _ => return None,
        })
    }

    fn call(callee: Operand<'a>, argument: Operand<'a>) -> Option<Operand<'a>> {
        match (callee, argument) {
            (Operand::Name("generic"), Operand::Name(name)) => Some(Operand::Generic(name, 0)),
            (Operand::Int(mask), address) => Some(Operand::Byte(mask, Box::new(address))),
            _ => None,
        }
    }
}

fn folded<'a, T>(span: Span, result: Option<T>) -> Result<T, ParseError<usize, Token<'a>, Problem>> {
    result.ok_or_else(|| Problem { span, message: "this is not a valid constant or address".to_owned() }.into())
}

/// How deep brackets of all kinds may nest.
const MAX_NESTING: i32 = 256;

pub fn parse(text: &str) -> Result<Vec<Item<'_>>, Problem> {
    let mut depth = 0;
    let tokens = Token::lexer(text).spanned().map(|(token, span)| {
        match token {
            Ok(Token::Mark("(" | "[" | "{")) => depth += 1,
            Ok(Token::Mark(")" | "]" | "}")) => depth = (depth - 1).max(0),
            _ => {}
        }
        match token {
            _ if depth > MAX_NESTING => {
                Err(Problem { span, message: format!("brackets nest deeper than the limit of {MAX_NESTING}") })
            }
            Ok(token) => Ok((span.start, token, span.end)),
            Err(()) => {
                let found: String = text[span.start..].chars().take_while(|c| !c.is_whitespace()).take(20).collect();
                Err(Problem { message: format!("cannot read {found:?}"), span })
            }
        }
    });
    grammar::ItemsParser::new().parse(tokens).map_err(|error| match error {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            let hint = if expected.iter().any(|token| token == "\";\"") { "; is a `;` missing?" } else { "" };
            Problem { span: start..end, message: format!("unexpected `{}`{hint}", &text[start..end]) }
        }
        _ => Problem { span: text.len()..text.len(), message: "the PTX ends in the middle of a statement".to_owned() },
    })
}
