//! The control-flow graph of the reachable blocks.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Block, Function};

/// A list of blocks for each block, all in one array.
pub struct Neighbors {
    /// The list of block `b` is `blocks[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    blocks: Vec<Block>,
}

impl Neighbors {
    /// Lists the second block of each pair under the first, in order. All are below `count`.
    pub(super) fn new(count: usize, pairs: impl Iterator<Item = (Block, Block)> + Clone) -> Neighbors {
        // After the running sum, `starts[b + 1]` is where the list of `b` starts; filling moves it to where that ends.
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(from, _)| starts[from.index() + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut blocks = vec![Block::new(0); starts[count + 1] as usize];
        for (from, to) in pairs {
            blocks[starts[from.index() + 1] as usize] = to;
            starts[from.index() + 1] += 1;
        }
        Neighbors { starts, blocks }
    }

    /// One more than the greatest block that can have a list.
    pub(super) fn count(&self) -> usize {
        self.starts.len() - 2
    }
}

/// A block made after the analysis has no neighbours.
impl std::ops::Index<Block> for Neighbors {
    type Output = [Block];

    #[inline]
    fn index(&self, block: Block) -> &[Block] {
        match self.starts.get(block.index()..block.index() + 2) {
            Some(&[start, end]) => &self.blocks[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// A block appears once in a list of neighbours, even if two edges lead to it.
pub struct Cfg {
    successors: Neighbors,
    pub(super) predecessors: Neighbors,
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let mut edges = Vec::with_capacity(2 * function.layout.len());
        for &block in &function.layout {
            edges.extend(function[block].terminator.successors().map(|next| (block, next)));
        }
        edges.dedup();
        let count = function.blocks.len();
        let successors = Neighbors::new(count, edges.iter().copied());
        let order = reverse_postorder(function.entry(), &successors);
        let backwards = order.iter().flat_map(|&block| successors[block].iter().map(move |&next| (next, block)));
        let predecessors = Neighbors::new(count, backwards);
        let mut positions = SecondaryMap::with_default(u32::MAX);
        positions.resize(count);
        (0..).zip(&order).for_each(|(position, &block)| positions[block] = position);
        Cfg { successors, predecessors, order, positions }
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// In reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The blocks in reverse postorder: each comes before its successors, except along the back edges of cycles.
    /// The true side of a branch comes before its false side.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's place in [`order`](Cfg::order).
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != u32::MAX
    }

    /// Whether an edge leads to the block from itself or from later in the [`order`](Cfg::order).
    #[inline]
    pub fn is_cycle_entry(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&last| self.position(last) >= self.position(block))
    }

    /// The shortest stretches of [`order`](Cfg::order) that hold every cycle.
    pub fn cyclic_ranges(&self) -> Vec<std::ops::Range<usize>> {
        let mut ranges: Vec<std::ops::Range<usize>> = Vec::new();
        for (position, &block) in self.order.iter().enumerate() {
            let end = self.predecessors(block).last().map_or(0, |&last| self.position(last) as usize + 1);
            match ranges.last_mut() {
                Some(open) if open.end > position => open.end = open.end.max(end),
                _ if end > position => ranges.push(position..end),
                _ => {}
            }
        }
        ranges
    }
}

pub(super) fn reverse_postorder(root: Block, successors: &Neighbors) -> Vec<Block> {
    let mut seen = vec![false; successors.count()];
    let mut order = Vec::with_capacity(successors.blocks.len() + 1);
    let mut stack = Vec::with_capacity(16);
    stack.push((root, successors[root].iter()));
    seen[root.index()] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(&next) if !seen[next.index()] => {
                seen[next.index()] = true;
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
