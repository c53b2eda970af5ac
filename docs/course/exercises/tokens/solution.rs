use warpc::ir::{Builder, Typed};

use super::Token;

/// Longer spellings come first, so the first match is the longest.
const SPELLINGS: [(&str, Token); 6] = [
    ("<<", Token::ShiftLeft),
    ("<=", Token::LessEqual),
    ("<", Token::Less),
    ("+", Token::Plus),
    ("*", Token::Star),
    ("x", Token::X),
];

pub fn tokenize(text: &str) -> Result<Vec<Token>, usize> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (length, token) = match SPELLINGS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            Some(&(spelling, token)) => (spelling.len(), token),
            None => (digits, Token::Number(rest[..digits].parse().map_err(|_| text.len() - rest.len())?)),
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

pub fn lower(b: &mut Builder, tokens: &[Token], x: Typed<i32>) -> Typed<i32> {
    let mut stack = Vec::new();
    for &token in tokens {
        let value = match token {
            Token::Number(number) => number.into(),
            Token::X => x,
            operator => {
                let (right, left) = (stack.pop().unwrap(), stack.pop().unwrap());
                apply(b, operator, left, right)
            }
        };
        stack.push(value);
    }
    stack.pop().unwrap()
}

fn apply(b: &mut Builder, operator: Token, left: Typed<i32>, right: Typed<i32>) -> Typed<i32> {
    let holds = match operator {
        Token::Plus => return b.add(left, right),
        Token::Star => return b.mul(left, right),
        Token::ShiftLeft => {
            let amount: Typed<u32> = b.convert(right);
            return b.shift_left(left, amount);
        }
        Token::Less => b.less(left, right),
        _ => b.less_or_equal(left, right),
    };
    b.select(holds, 1, 0)
}
