//! Lesson 8: 64-bit arithmetic on a 32-bit machine.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::{Builder, Function, Type, Value};

use crate::grading::*;

graded!(split_wide_arithmetic);

fn grade(pass: fn(&mut Function)) {
    grade_pass("selection", include_str!("input.ir"), Level::MachineCode, pass);
}

/// The low and the high word. Halves cost nothing in machine code, where a wide value is a pair of registers.
fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    if let Some(bits) = value.as_constant() {
        return [bits, bits >> 32].map(|half| Value::constant(Type::I32, half));
    }
    if let Some(pack) = b.definition(value).filter(|definition| definition.op() == "pack") {
        return [pack.operands()[0], pack.operands()[1]];
    }
    let shifted = b.op("shr.u", Type::I64, &[value, Value::constant(Type::I32, 32)]);
    [value, shifted].map(|wide| b.op("trunc", Type::I32, &[wide]))
}
