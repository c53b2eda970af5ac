//! Lesson 4: value numbering.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::Function;

use crate::grading::*;

graded!(number_values);

fn grade(pass: fn(&mut Function)) {
    grade_pass("passes", include_str!("input.ir"), Level::Ir, pass);
}
