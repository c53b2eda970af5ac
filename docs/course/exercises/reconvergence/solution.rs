use std::collections::HashMap;

use warpc::ir::{Analysis, Builder, Edge, Function, Instruction, Terminator, Value};

/// One side of a branch that may run in every lane.
struct Arm {
    instructions: Vec<Instruction>,
    exit: Edge,
}

pub fn convert_ifs(function: &mut Function) {
    let analysis = function.analyze();
    for block in function.blocks() {
        let Terminator::Branch(condition, edges) = function.terminator(block) else { continue };
        let [Some(left), Some(right)] = edges.map(|edge| arm(function, &analysis, &edge)) else { continue };
        if !analysis.is_divergent_branch(block) || left.exit.block != right.exit.block {
            continue;
        }
        function.append(block, |b| {
            let pairs = hoist(b, &left).into_iter().zip(hoist(b, &right));
            let chosen: Vec<Value> = pairs.map(|(yes, no)| b.op("select", yes.ty(), &[condition, yes, no])).collect();
            b.jump(left.exit.block.with(&chosen));
        });
    }
}

fn arm(function: &Function, analysis: &Analysis, edge: &Edge) -> Option<Arm> {
    let Terminator::Jump(exit) = function.terminator(edge.block) else { return None };
    let instructions = function.instructions(edge.block);
    let is_private = edge.arguments.is_empty() && analysis.predecessors(edge.block).len() == 1;
    (is_private && instructions.iter().all(Instruction::is_speculatable)).then_some(Arm { instructions, exit })
}

/// Copies an arm to where the builder is, and gives what the copy would pass to the join.
fn hoist(b: &mut Builder, arm: &Arm) -> Vec<Value> {
    let mut copies = HashMap::new();
    let renamed = |copies: &HashMap<Value, Value>, values: &[Value]| -> Vec<Value> {
        values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
    };
    for instruction in &arm.instructions {
        let results = b.copy(instruction, &renamed(&copies, instruction.operands()));
        copies.extend(instruction.results().iter().copied().zip(results));
    }
    renamed(&copies, &arm.exit.arguments)
}
