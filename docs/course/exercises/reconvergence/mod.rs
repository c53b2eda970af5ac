//! Lesson 6: if-conversion.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::Function;

use crate::grading::*;

graded!(convert_ifs);

fn grade(pass: fn(&mut Function)) {
    grade_pass("reconvergence", include_str!("input.ir"), Level::Ir, pass);
}
