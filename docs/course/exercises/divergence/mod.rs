//! Lesson 5: divergence analysis, and a pass that trusts it.

#[allow(unused)]
mod exercise;
mod solution;

use std::collections::HashSet;

use warpc::ir::{Edit, Function, Value};

use crate::grading::*;

graded!(find_divergent);

/// Every lane holds a uniform value already, so there is no need to fetch it from another lane.
fn drop_needless_shuffles(function: &mut Function, divergent: &HashSet<Value>) {
    function.rewrite(|_, instruction| match instruction.op() {
        "shfl.bfly" if !divergent.contains(&instruction.operands()[0]) => {
            Edit::Replace(vec![instruction.operands()[0], Value::constant(warpc::ir::Type::I1, 1)])
        }
        _ => Edit::Keep,
    });
}

fn grade(find_divergent: fn(&Function) -> HashSet<Value>) {
    grade_pass("divergence", include_str!("input.ir"), Level::Ir, move |function| {
        drop_needless_shuffles(function, &find_divergent(function));
    });
}
