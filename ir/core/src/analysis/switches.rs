//! Finds the trees of branches that a `switch` becomes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cfg, Divergence};
use crate::*;

/// A smaller tree is hardly dearer to run whole than to branch through.
const MIN_BRANCHES: usize = 6;

/// The blocks of each large `switch` on which a warp's lanes agree. Its branches spare the warp all cases but one.
pub fn uniform_switches(function: &Function, cfg: &Cfg) -> FxHashSet<Block> {
    let tested = |block: Block| {
        let Terminator::Branch(condition, _) = function[block].terminator else { return None };
        let test = function.producer(condition).filter(|test| matches!(test.op, Op::ICmp(_)))?;
        function.is_literal(test.args[1]).then(|| test.args[0])
    };
    let mut roots: FxHashMap<Block, Block> = FxHashMap::default();
    let mut trees: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    for &block in cfg.order() {
        if let &[parent] = cfg.predecessors(block)
            && tested(block).is_some_and(|value| tested(parent) == Some(value))
        {
            let root = roots.get(&parent).copied().unwrap_or(parent);
            roots.insert(block, root);
            trees.entry(root).or_insert_with(|| vec![root]).push(block);
        }
    }
    trees.retain(|_, blocks| blocks.len() >= MIN_BRANCHES);
    if trees.is_empty() {
        return FxHashSet::default();
    }
    // A function's parameters may yet turn out uniform where it is inlined.
    let is_undecided = !function.is_kernel && function.inline != Inline::Never;
    let divergence = Divergence::new(function);
    trees.retain(|&root, _| is_undecided || !divergence.is_divergent_branch(root));
    trees.into_values().flatten().collect()
}
