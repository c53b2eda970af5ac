//! Lesson 3: a loop in SSA form, by hand.

#[allow(unused)]
mod exercise;
mod solution;

use warpc::ir::{Builder, Typed};

use crate::grading::*;

/// Writes one iteration. It is given `i` and `carried`, and gives the next `carried`.
pub type Body<'a> = &'a dyn Fn(&mut Builder, Typed<i32>, Typed<i32>) -> Typed<i32>;

graded!(lower_for);

fn grade(lower_for: fn(&mut Builder, Typed<i32>, Typed<i32>, Body) -> Typed<i32>) {
    let program =
        map_kernel(|b, x| lower_for(b, x, 100.into(), &|b, i, sum| lower_for(b, i, sum, &|b, j, sum| b.add(sum, j))));
    assert_eq!(run(&program, Level::Ir), INPUT.map(|x| 100 + (0..x).flat_map(|i| 0..i).sum::<i32>()));
    assert_snapshot("ssa", &program.ir().unwrap());
}
