//! Dominators and post-dominators, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Cfg;
use super::cfg::{Neighbors, reverse_postorder};
use crate::{Block, Function, Terminator};

pub struct DomTree {
    root: Block,
    /// The root of a post-dominator tree is not a block of the function.
    root_is_virtual: bool,
    parents: SecondaryMap<Block, Option<Block>>,
    children: Neighbors,
    /// Each block's place in a preorder of the tree, and the place after its last descendant.
    spans: SecondaryMap<Block, (u32, u32)>,
}

/// A step of a depth-first walk.
#[derive(Clone, Copy, Debug)]
pub enum Visit {
    Enter(Block),
    Leave(Block),
}

impl DomTree {
    pub fn new(cfg: &Cfg) -> DomTree {
        DomTree::build(cfg.order(), &cfg.predecessors, false)
    }

    /// The post-dominator tree. Paths that can only trap or loop for ever are left out, since no lane comes back
    /// from them: they do not move the point where the others meet.
    pub fn post(function: &Function, cfg: &Cfg) -> DomTree {
        let end = Block::new(function.blocks.len());
        let mut edges = Vec::new();
        for &block in cfg.order() {
            edges.extend(cfg.successors(block).iter().map(|&next| (block, next)));
            if matches!(function[block].terminator, Terminator::Return(_) | Terminator::Exit) {
                edges.push((block, end));
            }
        }
        let successors = Neighbors::new(end.index() + 1, edges.iter().copied());
        let predecessors = Neighbors::new(end.index() + 1, edges.iter().map(|&(from, to)| (to, from)));
        DomTree::build(&reverse_postorder(end, &predecessors), &successors, true)
    }

    fn build(order: &[Block], predecessors: &Neighbors, root_is_virtual: bool) -> DomTree {
        const UNKNOWN: usize = usize::MAX;
        let count = predecessors.count();
        let mut positions = SecondaryMap::with_default(UNKNOWN);
        positions.resize(count);
        order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);

        let mut parents = vec![UNKNOWN; order.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for position in 1..order.len() {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                };
                // Latest first, so that a long chain of early exits is climbed once and not once for each.
                let inputs = predecessors[order[position]].iter().rev().map(|&block| positions[block]);
                let known = inputs.filter(|&input| input != UNKNOWN && parents[input] != UNKNOWN);
                let parent = known.reduce(meet).unwrap_or(UNKNOWN);
                changed |= std::mem::replace(&mut parents[position], parent) != parent;
            }
        }

        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|position| sizes[parents[position]] += sizes[position]);
        let mut tree = DomTree {
            root: order[0],
            root_is_virtual,
            parents: SecondaryMap::new(),
            children: Neighbors::new(
                count,
                (1..order.len()).map(|position| (order[parents[position]], order[position])),
            ),
            spans: SecondaryMap::with_default((u32::MAX, 0)),
        };
        tree.parents.resize(count);
        tree.spans.resize(count);
        tree.spans[order[0]] = (0, sizes[0]);
        let mut next_free = vec![1; order.len()];
        for position in 1..order.len() {
            let (block, parent) = (order[position], parents[position]);
            let start = next_free[parent];
            next_free[parent] += sizes[position];
            next_free[position] = start + 1;
            tree.spans[block] = (start, start + sizes[position]);
            tree.parents[block] = Some(order[parent]);
        }
        tree
    }

    /// The immediate dominator, or immediate post-dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block].filter(|&parent| !(self.root_is_virtual && parent == self.root))
    }

    /// In reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.spans[above];
        (start..end).contains(&self.spans[below].0)
    }

    pub fn strictly_dominates(&self, above: Block, below: Block) -> bool {
        above != below && self.dominates(above, below)
    }

    /// The nearest block that dominates both.
    pub fn common_ancestor(&self, mut a: Block, b: Block) -> Option<Block> {
        while !self.dominates(a, b) {
            a = self.parent(a)?;
        }
        Some(a)
    }

    /// Walks a dominator tree depth first, without recursion.
    pub fn walk(&self) -> impl Iterator<Item = Visit> + '_ {
        let mut stack = vec![Visit::Enter(self.root)];
        std::iter::from_fn(move || {
            let visit = stack.pop()?;
            if let Visit::Enter(block) = visit {
                stack.push(Visit::Leave(block));
                stack.extend(self.children[block].iter().rev().map(|&child| Visit::Enter(child)));
            }
            Some(visit)
        })
    }

    /// For each block, the first blocks that it does not dominate on the paths from it.
    pub fn frontiers(&self, cfg: &Cfg) -> Neighbors {
        let mut pairs = Vec::new();
        let mut latest = SecondaryMap::<Block, Option<Block>>::new();
        for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != self.parent(join)) {
                    if latest[block].replace(join) == Some(join) {
                        break;
                    }
                    pairs.push((block, join));
                    runner = self.parent(block);
                }
            }
        }
        Neighbors::new(cfg.predecessors.count(), pairs.into_iter())
    }
}
