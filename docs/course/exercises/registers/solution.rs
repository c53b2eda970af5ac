use std::collections::{BTreeSet, HashMap};

use warpc::ir::{Instruction, Type};

use super::{Assignment, REGISTERS};

pub fn assign(instructions: &[Instruction]) -> Assignment {
    let mut last_use = HashMap::new();
    for (position, instruction) in instructions.iter().enumerate() {
        last_use.extend(instruction.operands().iter().map(|&operand| (operand, position)));
    }

    let mut free: BTreeSet<usize> = (0..REGISTERS).collect();
    let mut assignment = Assignment::new();
    for (position, instruction) in instructions.iter().enumerate() {
        // An instruction reads before it writes, so its result may take the register of an operand that dies.
        let dying = instruction.operands().iter().filter(|operand| last_use[operand] == position);
        free.extend(dying.filter_map(|operand| assignment.get(operand)));
        for &result in instruction.results().iter().filter(|result| result.ty() == Type::I32) {
            assignment.insert(result, free.pop_first().expect("a value would have to be spilled"));
        }
    }
    assignment
}
