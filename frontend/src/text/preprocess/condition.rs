//! The arithmetic of `#if`.

use super::Result;
use crate::text::Problem;
use crate::text::literal::{self, Number};
use crate::text::token::{Token, TokenKind, alternative_operator, binary_precedence};

const MAX_NESTING: usize = 1024;

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

/// Evaluates a condition whose macros are already expanded.
pub fn evaluate(tokens: &[Token<'_>], offset: u32) -> Result<bool> {
    let mut reader = Reader { tokens, offset, depth: 0 };
    let value = reader.conditional(true)?;
    match reader.tokens.first() {
        Some(extra) => Err(Problem::error(extra.pos.offset, format!("unexpected `{}` in a condition", extra.text))),
        None => Ok(value.bits != 0),
    }
}

struct Reader<'t, 'a> {
    tokens: &'t [Token<'a>],
    offset: u32,
    depth: usize,
}

impl<'a> Reader<'_, 'a> {
    fn peek(&self) -> &'a str {
        let text = self.tokens.first().map_or("", |token| token.text);
        alternative_operator(text).unwrap_or(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn error(&self, message: impl Into<String>) -> Problem {
        Problem::error(self.offset, message)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.error(format!("expected `{text}` in the condition"))) }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("the condition nests beyond the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// `is_live` is false on the side of `&&`, `||` or `?:` that is not evaluated.
    fn conditional(&mut self, is_live: bool) -> Result<Value> {
        let condition = self.binary(1, is_live)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let yes = self.nested(|reader| reader.conditional(is_live && holds))?;
        self.expect(":")?;
        let no = self.nested(|reader| reader.conditional(is_live && !holds))?;
        Ok(Value { bits: if holds { yes.bits } else { no.bits }, is_unsigned: yes.is_unsigned || no.is_unsigned })
    }

    fn binary(&mut self, least: u8, is_live: bool) -> Result<Value> {
        let mut left = self.unary(is_live)?;
        while let Some(precedence) = binary_precedence(self.peek()).filter(|&precedence| precedence >= least) {
            let operator = self.peek();
            self.eat(operator);
            let is_decided = matches!((operator, left.bits != 0), ("&&", false) | ("||", true));
            let right = self.binary(precedence + 1, is_live && !is_decided)?;
            left = match apply(operator, left, right) {
                Some(value) => value,
                None if is_live => return Err(self.error("division by zero in the condition")),
                None => left,
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Value> {
        let text = self.peek();
        let Some(&token) = self.tokens.first() else { return Err(self.error("the condition ends too early")) };
        self.eat(text);
        match (token.kind, text) {
            (_, "+" | "-" | "~" | "!") => {
                let value = self.nested(|reader| reader.unary(is_live))?;
                Ok(match text {
                    "+" => value,
                    "-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    "~" => Value { bits: !value.bits, ..value },
                    _ => (value.bits == 0).into(),
                })
            }
            (_, "(") => {
                let value = self.nested(|reader| reader.conditional(is_live))?;
                self.expect(")").map(|()| value)
            }
            (TokenKind::Number, _) => match literal::number(text).map_err(|message| self.error(message))? {
                Number::Integer { value, is_unsigned, .. } => {
                    Ok(Value { bits: value as i64, is_unsigned: is_unsigned || value >> 63 != 0 })
                }
                _ => Err(self.error(format!("`{text}` is not an integer"))),
            },
            (TokenKind::Character, _) => {
                let (bits, _) = literal::character(text).map_err(|message| self.error(message))?;
                Ok(Value { bits, is_unsigned: false })
            }
            (TokenKind::Name, _) => {
                // Feature tests that we do not know, and macros of skipped system headers, say no.
                let mut depth = usize::from(self.eat("("));
                while depth > 0 && !self.tokens.is_empty() {
                    depth = depth + usize::from(self.peek() == "(") - usize::from(self.peek() == ")");
                    self.tokens = &self.tokens[1..];
                }
                Ok((text == "true").into())
            }
            _ => Err(self.error(format!("unexpected `{text}` in a condition"))),
        }
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(operator, "<<" | ">>");
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widen = |value: Value| if is_unsigned { i128::from(value.bits as u64) } else { i128::from(value.bits) };
    let (a, b) = (widen(left), widen(right));
    let bits = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a << b.clamp(0, 64),
        ">>" => a >> b.clamp(0, 64),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Some((a != 0 && b != 0).into()),
        "||" => return Some((a != 0 || b != 0).into()),
        "==" => return Some((a == b).into()),
        "!=" => return Some((a != b).into()),
        "<" => return Some((a < b).into()),
        ">" => return Some((a > b).into()),
        "<=" => return Some((a <= b).into()),
        _ => return Some((a >= b).into()),
    };
    Some(Value { bits: bits as i64, is_unsigned })
}
