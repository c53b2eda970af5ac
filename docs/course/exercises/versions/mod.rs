//! Lesson 7: replacing an instruction that older targets lack.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::Function;

use crate::grading::*;

graded!(expand_reductions);

fn grade(pass: fn(&mut Function)) {
    grade_pass("versions", include_str!("input.ir"), Level::Ir, pass);
}
