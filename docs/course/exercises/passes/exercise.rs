use std::collections::HashMap;

use warpc::ir::{Block, Edit, Function, Instruction, Value};

pub fn number_values(function: &mut Function) {
    let analysis = function.analyze();
    function.rewrite(|b, instruction| {
        let here = b.current_block();
        // Your part: replace the instruction if an earlier one is sure to have computed the same.
        Edit::Keep
    });
}
