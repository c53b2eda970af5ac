use std::collections::HashSet;

use warpc::ir::{Function, Terminator, Value};

/// Your part: spread divergence through operands, block arguments and joins. Do not ask `Analysis::is_uniform_at`.
pub fn find_divergent(function: &Function) -> HashSet<Value> {
    let mut divergent = HashSet::new();
    for block in function.blocks() {
        for instruction in function.instructions(block) {
            if instruction.op() == "tid.x" {
                divergent.extend(instruction.results());
            }
        }
    }
    divergent
}
