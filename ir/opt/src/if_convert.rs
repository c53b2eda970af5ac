//! If-conversion: runs both sides of a short branch, and selects the results.
//!
//! Only speculatable code moves, so loads and stores stay behind their branches; the machine back end predicates those.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Cfg, DomTree, Loops, uniform_switches, unlikely_successor};
use warpc_ir::*;

use crate::cfg::absorb;
use crate::{Context, clone};

/// The most work to do for a side that may not be needed.
const MAX_SIDE_COST: usize = 8;
/// The most selects to pay for one branch.
const MAX_SELECTS: usize = 12;

pub fn run(function: &mut Function, _: Context) -> bool {
    if function.layout.len() == 1 {
        return false;
    }
    let mut cfg = Cfg::new(function);
    let kept = uniform_switches(function, &cfg);
    let mut changed = bypass_shared_sides(function, &cfg, &kept);
    if changed {
        function.remove_unreachable_blocks();
        cfg = Cfg::new(function);
    }
    let mut converter = Converter { edges_to: function.edge_counts(), function };
    // Inner branches come later in the order, and must go first.
    for &block in cfg.order().iter().rev().filter(|block| !kept.contains(block)) {
        while unlikely_successor(converter.function, block).is_none()
            && (converter.join_sides(block) || converter.join_conditions(block))
        {
            changed = true;
        }
    }
    function.remove_unreachable_blocks();
    function.resolve_aliases();
    changed
}

/// A tiny side that several branches share, such as a `switch`'s default, runs before all of them instead. Each then
/// leads straight to the join, which makes a tree of them.
fn bypass_shared_sides(function: &mut Function, cfg: &Cfg, kept: &FxHashSet<Block>) -> bool {
    let mut shape = None;
    let mut changed = false;
    for &block in cfg.order() {
        let (data, sources) = (&function[block], cfg.predecessors(block));
        let Terminator::Jump(onward) = &data.terminator else { continue };
        let is_tiny = (1..=2).contains(&data.insts.len())
            && data.insts.iter().all(|&inst| function[inst].op.is_speculatable())
            && clone::cost(function, &[block]) <= 2;
        if sources.len() < 2 || !data.params.is_empty() || onward.args.is_empty() || !is_tiny {
            continue;
        }
        if sources.iter().any(|source| kept.contains(source)) {
            continue;
        }
        let (dominators, loops) = shape.get_or_insert_with(|| {
            let dominators = DomTree::new(cfg);
            let loops = Loops::new(cfg, &dominators);
            (dominators, loops)
        });
        let Some(above) = dominators.parent(block) else { continue };
        let is_level = |&other: &Block| loops.innermost(other) == loops.innermost(block);
        let is_header = loops.innermost(block).is_some_and(|id| loops[id].header == onward.block);
        let still_leads_here = |&from: &Block| function[from].terminator.successors().any(|to| to == block);
        if is_header
            || ![above, onward.block].iter().chain(sources).all(is_level)
            || !sources.iter().all(still_leads_here)
        {
            continue;
        }
        let (onward, insts) = (onward.clone(), std::mem::take(&mut function[block].insts));
        function[above].insts.extend(insts);
        for &from in sources {
            function.edges_between(from, block).for_each(|edge| *edge = onward.clone());
        }
        changed = true;
    }
    changed
}

struct Converter<'a> {
    function: &'a mut Function,
    edges_to: SecondaryMap<Block, u32>,
}

impl Converter<'_> {
    /// Whether only this edge leads to its block, whose code could as well run before the branch.
    fn is_short_side(&self, edge: &Edge) -> bool {
        let (function, block) = (&*self.function, edge.block);
        self.edges_to[block] == 1
            && function[block].insts.len() <= 4 * MAX_SIDE_COST
            && function[block].insts.iter().all(|&inst| function[inst].op.is_speculatable())
            && clone::cost(function, &[block]) <= MAX_SIDE_COST
    }

    fn selects_needed(&self, a: &Edge, b: &Edge) -> usize {
        a.args.iter().zip(&b.args).filter(|(a, b)| self.function.resolve(**a) != self.function.resolve(**b)).count()
    }

    /// An edge to the block that both lead to, with the arguments of `yes` where `condition` holds.
    fn select_edge(&mut self, block: Block, loc: Loc, condition: Value, yes: &Edge, no: &Edge) -> Edge {
        let mut b = Builder::at_end(self.function, block);
        b.loc = loc;
        let choose = |(&yes, &no)| {
            if b.function.resolve(yes) == b.function.resolve(no) { yes } else { b.select(condition, yes, no) }
        };
        self.edges_to[yes.block] -= 1;
        Edge { block: yes.block, args: yes.args.iter().zip(&no.args).map(choose).collect() }
    }

    /// A diamond or a triangle becomes straight code.
    fn join_sides(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.function[block].terminator.clone() else { return false };
        let beyond = |edge: &Edge| match &self.function[edge.block].terminator {
            Terminator::Jump(onward) if self.is_short_side(edge) => onward.clone(),
            _ => edge.clone(),
        };
        let [yes, no] = [beyond(&edges[0]), beyond(&edges[1])];
        if yes.block != no.block || self.selects_needed(&yes, &no) > MAX_SELECTS {
            return false;
        }
        let loc = self.function[block].loc;
        for side in edges.into_iter().filter(|side| side.block != yes.block) {
            absorb(self.function, block, side);
        }
        let edge = self.select_edge(block, loc, condition, &yes, &no);
        self.function[block].terminator = Terminator::Jump(edge.clone());
        // Merging now lets the branch around this one see a single block. A long chain is left to the `cfg` pass.
        if self.edges_to[edge.block] == 1
            && edge.block != block
            && self.function[edge.block].insts.len() <= 4 * MAX_SIDE_COST
        {
            absorb(self.function, block, edge);
        }
        true
    }

    /// `if (a) { if (b) X }`, with one place to go otherwise, becomes `if (a & b) X`.
    fn join_conditions(&mut self, block: Block) -> bool {
        let Terminator::Branch(outer, edges) = self.function[block].terminator.clone() else { return false };
        for (side, [inward, outward]) in [[&edges[0], &edges[1]], [&edges[1], &edges[0]]].into_iter().enumerate() {
            let Terminator::Branch(inner, onward) = self.function[inward.block].terminator.clone() else { continue };
            let Some(common) = onward.iter().position(|edge| edge.block == outward.block) else { continue };
            let too_many_selects = self.selects_needed(&onward[common], outward) > 2;
            if inward.block == block
                || onward[0].block == onward[1].block
                || too_many_selects
                || unlikely_successor(self.function, inward.block).is_some()
                || !self.is_short_side(inward)
            {
                continue;
            }
            let loc = self.function[block].loc;
            absorb(self.function, block, inward.clone());
            let mut b = Builder::at_end(self.function, block);
            let enters = if side == 0 { outer } else { b.not(outer) };
            let continues = if common == 1 { inner } else { b.not(inner) };
            let both = b.and(enters, continues);
            let otherwise = self.select_edge(block, loc, enters, &onward[common], outward);
            self.function[block].terminator = Terminator::Branch(both, [onward[1 - common].clone(), otherwise]);
            return true;
        }
        false
    }
}
