//! Natural loops and their nesting.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, DomTree};
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The blocks with an edge back to the header.
    pub latches: Vec<Block>,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    irreducible: bool,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &DomTree) -> Loops {
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), irreducible: false };
        for &header in cfg.order().iter().rev() {
            let retreating =
                cfg.predecessors(header).iter().filter(|&&from| cfg.position(from) >= cfg.position(header));
            let (latches, others): (Vec<_>, Vec<_>) = retreating.partition(|&&from| dominators.dominates(header, from));
            forest.irreducible |= !others.is_empty();
            if !latches.is_empty() {
                forest.discover(cfg, header, latches);
            }
        }
        for id in forest.loops.keys().rev() {
            forest.loops[id].depth = forest.loops[id].parent.map_or(0, |parent| forest.loops[parent].depth) + 1;
        }
        for &block in cfg.order() {
            let mut next = forest.innermost[block];
            while let Some(id) = next {
                forest.loops[id].blocks.push(block);
                next = forest.loops[id].parent;
            }
        }
        forest
    }

    /// Walks back from the latches, stepping over the loops already found.
    fn discover(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let mut pending = latches.clone();
        let data = LoopData { header, parent: None, depth: 0, latches, blocks: Vec::new(), is_innermost: true };
        let id = self.loops.push(data);
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    pending.extend(cfg.predecessors(self.loops[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, before the loops around it.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).any(|around| around == id)
    }

    /// The edges that leave a loop, as the blocks that they join.
    pub fn exits<'a>(&'a self, id: Loop, cfg: &'a Cfg) -> impl Iterator<Item = (Block, Block)> + 'a {
        let edges = self[id].blocks.iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// Whether some cycle has more than one entry, and so is not among the loops.
    pub fn has_irreducible_cycle(&self) -> bool {
        self.irreducible
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;
    #[inline]
    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
