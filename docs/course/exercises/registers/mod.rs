//! Lesson 9: registers for the 32-bit values of one block.

#[allow(unused)]
mod exercise;
mod solution;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use warpc::ir::{Edit, Function, Instruction, Type, Typed, Value};

use crate::grading::*;

/// The number of a register for every result of type `i32`.
pub type Assignment = HashMap<Value, usize>;

const REGISTERS: usize = 4;

graded!(assign);

fn grade(assign: fn(&[Instruction]) -> Assignment) {
    let (text, listing) = (include_str!("input.ir"), Arc::new(OnceLock::new()));
    let written = listing.clone();
    let program = with_pass(text, move |function| {
        let instructions = function.instructions(function.blocks()[0]);
        let assignment = assign(&instructions);
        assert!(assignment.values().all(|&register| register < REGISTERS), "there are {REGISTERS} registers");
        written.get_or_init(|| instructions.iter().map(|it| show(it, &assignment)).collect::<String>());
        obey(function, &assignment);
    });
    assert_eq!(run(&program, Level::Ir), run(&with_pass(text, |_| {}), Level::Ir), "a value was overwritten");
    assert_snapshot("registers", listing.get().unwrap());
}

/// Makes each value pass through a variable that stands for its register, so that a clash gives a wrong result.
fn obey(function: &mut Function, assignment: &Assignment) {
    let mut registers = None;
    function.rewrite(|b, instruction| {
        let registers = *registers.get_or_insert_with(|| [0i32; REGISTERS].map(|zero| b.variable(zero)));
        let read = |value: &Value| assignment.get(value).map_or(*value, |&number| b.get(registers[number]).value());
        let operands: Vec<Value> = instruction.operands().iter().map(read).collect();
        let results = b.copy(instruction, &operands);
        let &[result] = instruction.results() else { return Edit::Replace(results) };
        if result.ty() != Type::I32 {
            return Edit::Replace(results);
        }
        let computed: Typed<i32> = results[0].typed().unwrap();
        b.set(registers[assignment[&result]], computed);
        // The original stays, unused, so that later instructions still name it.
        Edit::Keep
    });
}

fn show(instruction: &Instruction, assignment: &Assignment) -> String {
    let name = |value: &Value| match (assignment.get(value), value.as_constant()) {
        (Some(register), _) => format!("R{register}"),
        (None, Some(bits)) => bits.to_string(),
        (None, None) => "wide".to_owned(),
    };
    let names: Vec<String> = instruction.results().iter().chain(instruction.operands()).map(name).collect();
    format!("{} {}\n", instruction.op(), names.join(", "))
}
