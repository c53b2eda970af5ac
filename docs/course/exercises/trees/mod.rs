//! Lesson 2: lowering a syntax tree, with C's usual arithmetic conversions.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::{Builder, Typed};

use crate::grading::*;

pub enum Tree {
    /// The input, an `int`.
    X,
    Int(i32),
    Unsigned(u32),
    Float(f32),
    Binary(Operator, &'static Tree, &'static Tree),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Divide,
    /// It gives the `int` 1 or 0.
    Less,
}

/// A value with its C type.
#[derive(Clone, Copy)]
pub enum Operand {
    Int(Typed<i32>),
    Unsigned(Typed<u32>),
    Float(Typed<f32>),
}

impl Operand {
    /// A cast.
    pub fn to<T: warpc::ir::Number>(self, b: &mut Builder) -> Typed<T> {
        match self {
            Operand::Int(value) => b.convert(value),
            Operand::Unsigned(value) => b.convert(value),
            Operand::Float(value) => b.convert(value),
        }
    }
}

graded!(lower);

fn grade(lower: fn(&mut Builder, &Tree, Typed<i32>) -> Operand) {
    use Operator::*;
    use Tree::*;
    let check = |source: &str, tree: Tree, meaning: fn(i32) -> i32| {
        let program = map_kernel(|b, x| lower(b, &tree, x).to(b));
        assert_eq!(run(&program, Level::Ir), INPUT.map(meaning), "{source}");
        format!("; {source}\n{}\n", program.ir().unwrap())
    };
    let listings = [
        check("x / 2 < 3u", Binary(Less, &Binary(Divide, &X, &Int(2)), &Unsigned(3)), |x| {
            (((x / 2) as u32) < 3).into()
        }),
        check("x / 2u", Binary(Divide, &X, &Unsigned(2)), |x| (x as u32 / 2) as i32),
        check("(x + 1u) / 1e8f", Binary(Divide, &Binary(Add, &X, &Unsigned(1)), &Float(1e8)), |x| {
            ((x + 1) as u32 as f32 / 1e8) as i32
        }),
    ];
    assert_snapshot("trees", &listings.concat());
}
