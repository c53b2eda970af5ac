use std::collections::HashMap;

use warpc::ir::{Block, Edit, Function, Instruction, Value};

pub fn number_values(function: &mut Function) {
    let analysis = function.analyze();
    let mut by_operands = HashMap::<Vec<Value>, Vec<(Block, Instruction)>>::new();
    function.rewrite(|b, instruction| {
        if !instruction.is_speculatable() {
            return Edit::Keep;
        }
        let here = b.current_block();
        let earlier = by_operands.entry(instruction.operands().to_vec()).or_default();
        for (block, other) in earlier.iter() {
            if other.is_same_operation(instruction) && analysis.dominates(*block, here) {
                return Edit::Replace(other.results().to_vec());
            }
        }
        earlier.push((here, instruction.clone()));
        Edit::Keep
    });
}
