use warpc::ir::{Builder, Typed};

use super::Token;

/// Your part: numbers of several digits, and `<`, `<=` and `<<`.
pub fn tokenize(text: &str) -> Result<Vec<Token>, usize> {
    let mut tokens = Vec::new();
    for (offset, character) in text.char_indices() {
        match character {
            ' ' => {}
            'x' => tokens.push(Token::X),
            '+' => tokens.push(Token::Plus),
            '*' => tokens.push(Token::Star),
            '0'..='9' => tokens.push(Token::Number(character as i32 - '0' as i32)),
            _ => return Err(offset),
        }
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

/// Your part: every operator but `+`.
fn apply(b: &mut Builder, operator: Token, left: Typed<i32>, right: Typed<i32>) -> Typed<i32> {
    b.add(left, right)
}
