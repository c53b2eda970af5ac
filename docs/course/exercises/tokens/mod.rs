//! Lesson 1: from the characters of a postfix expression to IR.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::{Builder, Typed};

use crate::grading::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Number(i32),
    X,
    Plus,
    Star,
    Less,
    LessEqual,
    ShiftLeft,
}

/// The error is the offset of a character that starts no token.
type Tokenize = fn(&str) -> Result<Vec<Token>, usize>;
type Lower = fn(&mut Builder, &[Token], Typed<i32>) -> Typed<i32>;

graded!(tokenize, lower);

fn grade(tokenize: Tokenize, lower: Lower) {
    assert_eq!(tokenize("<<<="), Ok(vec![Token::ShiftLeft, Token::LessEqual]));
    assert_eq!(tokenize("12 ? 3"), Err(3));

    let tokens = tokenize("x 3<<x 10<+x 12<=100*+").unwrap();
    let program = map_kernel(|b, x| lower(b, &tokens, x));
    assert_eq!(run(&program, Level::Ir), INPUT.map(|x| (x << 3) + i32::from(x < 10) + i32::from(x <= 12) * 100));
    assert_snapshot("tokens", &format!("{tokens:?}\n\n{}", program.ir().unwrap()));
}
