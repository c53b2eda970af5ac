//! Finds the warp operations whose lanes may meet from different instructions.
//!
//! A lane at `shfl.sync` waits until the lanes of its mask run *any* shuffle of that kind with that mask. Below, the
//! low lanes at A meet the high lanes at B, although no branch decides who runs B:
//!
//! ```text
//!   if (is_low) A;    B;    if (!is_low) C;
//! ```
//!
//! Machine code needs a slow form for that, so we prove where we can that lanes keep in step:
//!
//! - No meeting spans a barrier of the block, so barriers cut the function into *phases*.
//! - A phase begins in step, and stays so while every lane that a mask names certainly comes to its instruction.
//! - The rest of the phase is safe if it is one *sequence*: a lane runs all of it or none, with one mask.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Cfg, Divergence, DomTree, Loops};
use warpc_ir::{Block, Convergence, Function, Inst, InstData, Intrinsic, Module, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mask {
    Known(u32),
    Unknown(Value),
}

#[derive(Clone, Copy)]
struct Site {
    inst: Inst,
    block: Block,
    phase: usize,
    /// A call has none, and stands for whatever its callee does.
    operation: Option<(Intrinsic, Mask)>,
}

pub struct Meetings<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a DomTree,
    pub loops: &'a Loops,
    pub divergence: &'a Divergence,
}

/// The kind and the mask of an operation at which lanes wait for each other.
fn operation(function: &Function, inst: &InstData) -> Option<(Intrinsic, Mask)> {
    match inst.op {
        Op::Intrinsic(Intrinsic::BarrierUnaligned) => Some((Intrinsic::BarrierUnaligned, Mask::Known(u32::MAX))),
        Op::Intrinsic(intrinsic) if intrinsic.info().convergence == Convergence::Masked => {
            let mask = *inst.args.last()?;
            Some((intrinsic, function.as_const(mask).map_or(Mask::Unknown(mask), |bits| Mask::Known(bits as u32))))
        }
        _ => None,
    }
}

/// Follows links to the number that stands for a whole phase, and shortens the way for the next time.
fn representative(links: &mut [usize], mut phase: usize) -> usize {
    while links[phase] != phase {
        links[phase] = links[links[phase]];
        phase = links[phase];
    }
    phase
}

impl Meetings<'_> {
    /// The operations of a kernel that may meet lanes at another instruction.
    pub fn scattered(&self) -> FxHashSet<Inst> {
        let function = self.function;
        let mut scattered = FxHashSet::default();
        if !function.all_insts().any(|inst| operation(function, &function[inst]).is_some()) {
            return scattered;
        }
        let sites = self.sites();
        let mut kinds: Vec<Intrinsic> = Vec::new();
        for (kind, _) in sites.iter().filter_map(|site| site.operation) {
            kinds.extend((!kinds.contains(&kind)).then_some(kind));
        }
        let (cycles, mut post_dominators) = (self.cfg.cyclic_ranges(), None);
        for kind in kinds {
            let calls_count = sites.iter().any(|site| site.operation.is_none()) && self.is_in_a_callee(kind);
            let is_of_kind = |site: &&Site| site.operation.map_or(calls_count, |(other, _)| other == kind);
            let of_kind: Vec<Site> = sites.iter().filter(is_of_kind).copied().collect();
            for phase in of_kind.chunk_by(|a, b| a.phase == b.phase) {
                let rest = self.out_of_step(phase, &cycles);
                if !rest.windows(2).all(|pair| self.are_in_sequence(pair[0], pair[1], &mut post_dominators)) {
                    scattered.extend(rest.iter().filter(|site| site.operation.is_some()).map(|site| site.inst));
                }
            }
        }
        scattered
    }

    /// The warp operations and calls, by phase and then in reverse postorder.
    fn sites(&self) -> Vec<Site> {
        use Intrinsic::{Barrier, BarrierAnd, BarrierCount, BarrierOr};
        let function = self.function;
        // The start of each block and the code after each barrier begin as phases of their own, and edges join them.
        let mut links: Vec<usize> = (0..function.blocks.len()).collect();
        let mut sites = Vec::new();
        for &block in self.cfg.order() {
            let mut phase = block.index();
            for &inst in &function[block].insts {
                let operation = operation(function, &function[inst]);
                match function[inst].op {
                    Op::Intrinsic(Barrier | BarrierCount | BarrierAnd | BarrierOr) => {
                        phase = links.len();
                        links.push(phase);
                    }
                    Op::Call(_) | Op::CallIndirect => sites.push(Site { inst, block, phase, operation }),
                    _ => sites.extend(operation.is_some().then_some(Site { inst, block, phase, operation })),
                }
            }
            for &next in self.cfg.successors(block).iter().filter(|&&next| !function.only_leaves(next)) {
                let joined = representative(&mut links, next.index());
                links[joined] = representative(&mut links, phase);
            }
        }
        for site in &mut sites {
            site.phase = representative(&mut links, site.phase);
        }
        sites.sort_by_key(|site| site.phase);
        sites
    }

    fn is_in_a_callee(&self, kind: Intrinsic) -> bool {
        let mut callees = self.module.functions.values().filter(|function| !function.is_kernel);
        callees.any(|callee| callee.all_insts().any(|inst| callee[inst].op == Op::Intrinsic(kind)))
    }

    /// The sites of a phase from the first at which lanes may be missing, or from the start of a cycle around that.
    fn out_of_step<'s>(&self, phase: &'s [Site], cycles: &[Range<usize>]) -> &'s [Site] {
        let Some(first) = phase.iter().position(|&site| !self.is_attended(site)) else { return &[] };
        let position = |site: &Site| self.cfg.position(site.block) as usize;
        let cycle = cycles.iter().find(|range| range.contains(&position(&phase[first])));
        &phase[cycle.map_or(first, |cycle| phase.partition_point(|site| position(site) < cycle.start))..]
    }

    /// Whether all the lanes that the mask names come here with that mask, provided that they have been in step.
    fn is_attended(&self, site: Site) -> bool {
        let is_common = self.divergence.is_converged(site.block);
        match site.operation {
            None => false,
            Some((_, Mask::Known(_))) => is_common,
            Some((_, Mask::Unknown(mask))) => match self.function.producer(mask).map(|inst| inst.op) {
                // Lanes that were together earlier in the block have had no way to part.
                Some(Op::Intrinsic(Intrinsic::ActiveMask)) => self.function.values_of(site.block).any(|it| it == mask),
                _ => is_common && self.divergence.is_uniform_at(mask, site.block),
            },
        }
    }

    /// Whether a lane runs `second` once after each time that it runs `first`, with the same mask, and never else.
    fn are_in_sequence(&self, first: Site, second: Site, post_dominators: &mut Option<DomTree>) -> bool {
        if first.operation.is_none() || first.operation != second.operation {
            return false;
        }
        if first.block == second.block {
            return true;
        }
        let post_dominators = post_dominators.get_or_insert_with(|| DomTree::post(self.function, self.cfg));
        // A cycle with two entries is no loop, and could repeat just one of them.
        !self.loops.has_irreducible_cycle()
            && self.loops.innermost(first.block) == self.loops.innermost(second.block)
            && self.dominators.dominates(first.block, second.block)
            && post_dominators.dominates(second.block, first.block)
    }
}
