use warpc::ir::{Builder, Edit, Function, Type, Value};

use super::halves;

pub fn split_wide_arithmetic(function: &mut Function) {
    function.rewrite(|b, instruction| {
        let (op @ ("add" | "mul"), &[left, right]) = (instruction.op(), instruction.operands()) else {
            return Edit::Keep;
        };
        if left.ty() != Type::I64 {
            return Edit::Keep;
        }
        // Your part: treating the halves apart loses what the low one carries into the high one.
        let (left, right) = (halves(b, left), halves(b, right));
        let result = [0, 1].map(|half| b.op(op, Type::I32, &[left[half], right[half]]));
        Edit::replace(b.op("pack", Type::I64, &result))
    });
}
