use std::collections::HashSet;

use warpc::ir::{Function, Terminator, Value};

/// One sweep is enough, since the kernel has no loops and its blocks are in order.
pub fn find_divergent(function: &Function) -> HashSet<Value> {
    let analysis = function.analyze();
    let (mut divergent, mut joins) = (HashSet::new(), HashSet::new());
    for block in function.blocks() {
        let terminators = analysis.predecessors(block).into_iter().map(|from| function.terminator(from));
        let edges: Vec<_> = terminators.flat_map(|it| it.edges().to_vec()).filter(|edge| edge.block == block).collect();
        for (index, parameter) in function.parameters(block).into_iter().enumerate() {
            let arguments: HashSet<Value> = edges.iter().map(|edge| edge.arguments[index]).collect();
            if !arguments.is_disjoint(&divergent) || (joins.contains(&block) && arguments.len() > 1) {
                divergent.insert(parameter);
            }
        }
        for instruction in function.instructions(block) {
            if instruction.op() == "tid.x" || instruction.operands().iter().any(|value| divergent.contains(value)) {
                divergent.extend(instruction.results());
            }
        }
        if let Terminator::Branch(condition, _) = function.terminator(block)
            && divergent.contains(&condition)
        {
            joins.extend(analysis.post_dominator(block));
        }
    }
    divergent
}
