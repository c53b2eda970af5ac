use std::collections::{BTreeSet, HashMap};

use warpc::ir::{Instruction, Type};

use super::{Assignment, REGISTERS};

/// Your part: taking the registers in turn overwrites values that are still needed. Take the lowest that is free.
pub fn assign(instructions: &[Instruction]) -> Assignment {
    let results = instructions.iter().flat_map(Instruction::results).filter(|result| result.ty() == Type::I32);
    results.copied().zip((0..REGISTERS).cycle()).collect()
}
