//! The control-flow graph of the reachable blocks.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

pub(super) type Neighbors = SecondaryMap<Block, SmallVec<[Block; 4]>>;

/// A block appears once in a list of neighbours, even if two edges lead to it.
pub struct Cfg {
    pub(super) successors: Neighbors,
    pub(super) predecessors: Neighbors,
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let mut successors = Neighbors::new();
        successors.resize(function.blocks.len());
        for &block in &function.layout {
            successors[block].extend(function[block].terminator.successors());
            successors[block].dedup();
        }
        let order = reverse_postorder(function.entry(), &successors);
        let mut predecessors = Neighbors::new();
        predecessors.resize(function.blocks.len());
        let mut positions = SecondaryMap::with_default(u32::MAX);
        for (position, &block) in (0..).zip(&order) {
            positions[block] = position;
            successors[block].iter().for_each(|&next| predecessors[next].push(block));
        }
        Cfg { successors, predecessors, order, positions }
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// In reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The blocks in reverse postorder: each comes before its successors, except along the back edges of cycles.
    /// The true side of a branch comes before its false side.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's place in [`order`](Cfg::order).
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != u32::MAX
    }
}

pub(super) fn reverse_postorder(root: Block, successors: &Neighbors) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(root, successors[root].iter())];
    seen[root] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(&next) if !seen[next] => {
                seen[next] = true;
                stack.push((next, successors[next].iter()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
