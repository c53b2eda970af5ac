use warpc::ir::{Builder, Edit, Function, Type, Value};

use super::halves;

pub fn split_wide_arithmetic(function: &mut Function) {
    function.rewrite(|b, instruction| {
        let expand = match instruction.op() {
            "add" => add,
            "mul" => multiply,
            _ => return Edit::Keep,
        };
        let (left, right) = (instruction.operands()[0], instruction.operands()[1]);
        if left.ty() != Type::I64 {
            return Edit::Keep;
        }
        let (left, right) = (halves(b, left), halves(b, right));
        let result = expand(b, left, right);
        Edit::replace(b.op("pack", Type::I64, &result))
    });
}

fn add(b: &mut Builder, left: [Value; 2], right: [Value; 2]) -> [Value; 2] {
    let mut carry = Value::constant(Type::I1, 0);
    [0, 1].map(|half| {
        let results = b.op_with_results("addc", &[Type::I32, Type::I1], &[left[half], right[half], carry]);
        carry = results[1];
        results[0]
    })
}

fn multiply(b: &mut Builder, left: [Value; 2], right: [Value; 2]) -> [Value; 2] {
    let low = b.op("mul", Type::I32, &[left[0], right[0]]);
    let mut high = b.op("mulhi.u", Type::I32, &[left[0], right[0]]);
    for factors in [[left[0], right[1]], [left[1], right[0]]] {
        let cross = b.op("mul", Type::I32, &factors);
        high = b.op("add", Type::I32, &[high, cross]);
    }
    [low, high]
}
