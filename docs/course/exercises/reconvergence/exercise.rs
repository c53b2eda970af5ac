use std::collections::HashMap;

use warpc::ir::{Builder, Function, Instruction, Terminator, Value};

pub fn convert_ifs(function: &mut Function) {
    let analysis = function.analyze();
    for block in function.blocks() {
        let Terminator::Branch(condition, [if_true, if_false]) = function.terminator(block) else { continue };
        // Your part: decide whether to convert. Then, in `function.append(block, ..)`, copy both arms, select, and jump.
    }
}
