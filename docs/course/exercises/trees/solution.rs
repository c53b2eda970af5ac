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
    match (left, right) {
        (Operand::Float(_), _) | (_, Operand::Float(_)) => apply(b, operator, [left, right], Operand::Float),
        (Operand::Unsigned(_), _) | (_, Operand::Unsigned(_)) => apply(b, operator, [left, right], Operand::Unsigned),
        _ => apply(b, operator, [left, right], Operand::Int),
    }
}

/// Converts both operands to `T`, and operates there.
fn apply<T: Number>(b: &mut Builder, operator: Operator, both: [Operand; 2], wrap: fn(Typed<T>) -> Operand) -> Operand {
    let [left, right] = both.map(|operand| operand.to::<T>(b));
    match operator {
        Operator::Add => wrap(b.add(left, right)),
        Operator::Divide => wrap(b.div(left, right)),
        Operator::Less => {
            let holds = b.less(left, right);
            Operand::Int(b.select(holds, 1, 0))
        }
    }
}
