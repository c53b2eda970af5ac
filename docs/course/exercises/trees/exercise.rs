use warpc::ir::{Builder, Number, Typed};

use super::{Operand, Operator, Tree};

pub fn lower(b: &mut Builder, tree: &Tree, x: Typed<i32>) -> Operand {
    let (operator, left, right) = match *tree {
        Tree::X => return Operand::Int(x),
        Tree::Int(value) => return Operand::Int(value.into()),
        Tree::Unsigned(value) => return Operand::Unsigned(value.into()),
        Tree::Float(value) => return Operand::Float(value.into()),
        Tree::Binary(operator, left, right) => (operator, lower(b, left, x), lower(b, right, x)),
    };
    // Your part: find the common type instead of assuming `int`, and lower all three operators.
    let (left, right) = (left.to::<i32>(b), right.to::<i32>(b));
    Operand::Int(b.add(left, right))
}
