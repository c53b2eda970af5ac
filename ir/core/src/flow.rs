//! Small questions about, and edits of, the edges between a function's blocks.

use cranelift_entity::SecondaryMap;

use crate::{Block, Edge, Function, Terminator, Value, Values};

impl Function {
    /// How many edges lead to each block.
    pub fn edge_counts(&self) -> SecondaryMap<Block, u32> {
        let mut counts = SecondaryMap::new();
        counts.resize(self.blocks.len());
        for target in self.layout.iter().flat_map(|&block| self[block].terminator.successors()) {
            counts[target] += 1;
        }
        counts
    }

    /// Whether threads that reach the block do nothing but end.
    pub fn only_leaves(&self, block: Block) -> bool {
        let leaves = match self[block].terminator {
            Terminator::Return(_) => self.is_kernel,
            Terminator::Exit | Terminator::Trap | Terminator::Unreachable => true,
            Terminator::Jump(_) | Terminator::Branch(..) => false,
        };
        leaves && self[block].insts.is_empty()
    }

    /// The arguments on the first edge from `from` to `to`.
    pub fn arguments(&self, from: Block, to: Block) -> Option<Values> {
        let edge = self[from].terminator.edges().iter().find(|edge| edge.block == to)?;
        Some(Values::from_slice(&edge.args))
    }

    /// None, one, or both edges of a branch.
    pub fn edges_between(&mut self, from: Block, to: Block) -> impl Iterator<Item = &mut Edge> {
        self[from].terminator.edges_mut().iter_mut().filter(move |edge| edge.block == to)
    }

    /// Passes one more value from `from` to `to`.
    pub fn add_argument(&mut self, from: Block, to: Block, value: Value) {
        self.edges_between(from, to).for_each(|edge| edge.args.push(value));
    }

    /// Makes the edges from `from` to `old` lead to `new`, with the same arguments.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) {
        self.edges_between(from, old).for_each(|edge| edge.block = new);
    }

    /// Leads the edges from `sources` to `target` through one new block, which passes on all their arguments.
    pub fn funnel(&mut self, sources: &[Block], target: Block) -> Block {
        let block = self.new_block();
        self.layout.push(block);
        let params = self[target].params.clone();
        let args = params.iter().map(|&param| self.add_block_param(block, self.ty(param))).collect();
        self[block].terminator = Terminator::Jump(Edge { block: target, args });
        sources.iter().for_each(|&source| self.redirect(source, target, block));
        block
    }

    /// Drops the blocks that the entry cannot reach, and says whether there were any.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let mut reached = SecondaryMap::<Block, bool>::with_capacity(self.blocks.len());
        reached.resize(self.blocks.len());
        let mut pending = vec![self.entry()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                pending.extend(self[block].terminator.successors());
            }
        }
        let before = self.layout.len();
        self.layout.retain(|&block| reached[block]);
        self.layout.len() != before
    }
}
