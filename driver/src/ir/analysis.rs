//! What the compiler's analyses say of a function.

use warpc_ir::analysis::{Cfg, Divergence, DomTree, Loops};

use super::function::Owner;
use super::value::Origin;
use super::{Block, Function, Value};

/// Control flow and divergence, as they were when [`Function::analyze`] was called. What was made since then counts as
/// divergent and unreachable.
pub struct Analysis {
    owner: Owner,
    value_count: usize,
    block_count: usize,
    cfg: Cfg,
    dominators: DomTree,
    post_dominators: DomTree,
    loops: Loops,
    divergence: Divergence,
}

impl Function {
    /// Runs the analyses.
    pub fn analyze(&self) -> Analysis {
        let cfg = Cfg::new(&self.inner);
        let dominators = DomTree::new(&cfg);
        Analysis {
            owner: self.owner,
            value_count: self.inner.value_count(),
            block_count: self.inner.blocks.len(),
            post_dominators: DomTree::post(&self.inner, &cfg),
            loops: Loops::new(&cfg, &dominators),
            divergence: Divergence::new(&self.inner),
            dominators,
            cfg,
        }
    }
}

impl Analysis {
    fn known(&self, Block(owner, block): Block) -> Option<warpc_ir::Block> {
        let existed = owner == self.owner && (block.as_u32() as usize) < self.block_count;
        (existed && self.cfg.is_reachable(block)).then_some(block)
    }

    /// The blocks with an edge to `block`.
    pub fn predecessors(&self, block: Block) -> Vec<Block> {
        let predecessors = self.known(block).into_iter().flat_map(|block| self.cfg.predecessors(block));
        predecessors.map(|&block| Block(self.owner, block)).collect()
    }

    /// Whether every path from the entry to `below` passes `above`. A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.known(above).zip(self.known(below)).is_some_and(|(above, below)| self.dominators.dominates(above, below))
    }

    /// The first block that every path from `block` reaches, where lanes that part there can meet again.
    pub fn post_dominator(&self, block: Block) -> Option<Block> {
        Some(Block(self.owner, self.post_dominators.parent(self.known(block)?)?))
    }

    /// How many loops hold `block`.
    pub fn loop_depth(&self, block: Block) -> u32 {
        self.known(block).map_or(0, |block| self.loops.depth(block))
    }

    /// Whether the lanes that run `block` together all hold the same `value`. The place matters, since lanes may leave a
    /// loop with values from different iterations.
    pub fn is_uniform_at(&self, value: Value, block: Block) -> bool {
        let Origin::Defined(owner, value) = value.origin else { return true };
        let existed = owner == self.owner && (value.as_u32() as usize) < self.value_count;
        existed && self.known(block).is_some_and(|block| self.divergence.is_uniform_at(value, block))
    }

    /// Whether lanes may take different edges from `block`.
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.known(block).is_none_or(|block| self.divergence.is_divergent_branch(block))
    }
}
