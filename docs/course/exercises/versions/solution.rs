use warpc::ir::{Edit, Function, Type, Value};

pub fn expand_reductions(function: &mut Function) {
    let number = |bits| Value::constant(Type::I32, bits);
    let all_lanes = number(0xffff_ffff);
    function.rewrite(|b, instruction| {
        let combine = match instruction.op() {
            "redux.add" => "add",
            "redux.smin" => "min.s",
            "redux.smax" => "max.s",
            _ => return Edit::Keep,
        };
        let (mut value, mask) = (instruction.operands()[0], instruction.operands()[1]);
        if mask != all_lanes {
            return Edit::Keep;
        }
        for distance in [16, 8, 4, 2, 1] {
            let operands = [value, number(distance), number(31), all_lanes];
            let partner = b.op_with_results("shfl.bfly", &[Type::I32, Type::I1], &operands)[0];
            value = b.op(combine, Type::I32, &[value, partner]);
        }
        Edit::replace(value)
    });
}
