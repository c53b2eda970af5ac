//! Brings the lanes of a warp back together after they part, and tells where they are certainly together.
//!
//! Lanes meet as early as they can: at each block where paths join, and after each loop. The *region* of such a block
//! is everything between its dominator and itself. If lanes can part there, they sign up for a barrier (`BSSY`) on
//! entering the region, wait for it (`BSYNC`) at the block, and withdraw (`BREAK`) if they leave by another way.
//! Within a cycle that has several entries they do not meet, but they do after it.
//!
//! Barriers only make code fast. Operations that need the warp together get a `WARPSYNC` unless it certainly is.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use warpc_ir::analysis::{Cfg, Divergence, DomTree, Loops};
use warpc_ir::{self as ir, Block, Edge, Function, Inst, Intrinsic, Op, Ordering, Terminator};

use crate::target::{CONVERGENCE_BARRIERS, FIRST_PRESERVED_BARRIER};

/// Lanes do not wait for each other before this many instructions if they meet right after them.
const SHORT_BLOCK: usize = 16;
/// Likewise at a join, which several groups of lanes may each have to run.
const SHORT_JOIN: usize = 3;
const SHORT_REGION: usize = 100;

#[derive(Clone, Default)]
pub struct BlockPlan {
    pub joins: Option<u8>,
    pub forks: SmallVec<[(u8, Block); 1]>,
    /// For each edge, the barriers to withdraw from.
    pub breaks: [u16; 2],
    pub yields: bool,
    /// The barriers that lanes in the block have signed up for.
    inside: u16,
    /// No divergent branch decides whether the block runs.
    is_common: bool,
}

pub struct Convergence {
    pub blocks: SecondaryMap<Block, BlockPlan>,
    /// Lanes that have passed a barrier are together. That fails once some can yield their turn, or withdraw.
    barriers_are_reliable: bool,
    /// The operations whose lanes may meet from different instructions.
    scattered: FxHashSet<Inst>,
    is_kernel: bool,
}

struct Planner<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    plan: Convergence,
    /// The blocks at whose end lanes may part, and not yet meet again.
    parts: SecondaryMap<Block, bool>,
    /// The join whose region was last found to hold each block.
    region_of: SecondaryMap<Block, Option<Block>>,
    regions: Vec<Region>,
    last_barrier: u8,
}

struct Region {
    /// The fork, then the blocks on the paths from it to the join.
    blocks: Vec<Block>,
    join: Block,
    /// The edges that leave it for somewhere else, each as a block and an index.
    breaks: Vec<(Block, usize)>,
}

fn has(function: &Function, block: Block, test: impl Fn(Op) -> bool) -> bool {
    function[block].insts.iter().any(|&inst| test(function[inst].op))
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::CallIndirect)
}

/// Whether a loop around the operation may be waiting for another lane.
fn may_poll(op: Op) -> bool {
    match op {
        Op::Load(access) => access.ordering != Ordering::Weak || !access.is_simple(),
        Op::Atomic(..) | Op::Intrinsic(Intrinsic::NanoSleep) => true,
        _ => is_call(op),
    }
}

impl Convergence {
    pub fn plan(
        function: &Function,
        cfg: &Cfg,
        dominators: &DomTree,
        loops: &Loops,
        divergence: &Divergence,
        is_cold: &SecondaryMap<Block, bool>,
        scattered: FxHashSet<Inst>,
    ) -> Self {
        let mut plan = Convergence {
            blocks: SecondaryMap::new(),
            barriers_are_reliable: function.is_kernel && !loops.has_irreducible_cycle() && scattered.is_empty(),
            scattered,
            is_kernel: function.is_kernel,
        };
        let mut parts = SecondaryMap::new();
        for &block in cfg.order() {
            parts[block] = divergence.is_divergent_branch(block);
            plan.blocks[block].is_common = divergence.is_converged(block);
        }
        plan.find_yields(function, cfg, loops);
        plan.find_waits(function, cfg);
        let mut planner = Planner {
            function,
            cfg,
            plan,
            parts,
            region_of: SecondaryMap::new(),
            regions: Vec::new(),
            last_barrier: 0,
        };
        planner.find_regions(dominators, loops);
        planner.number_regions(loops, is_cold);
        planner.plan
    }

    fn find_yields(&mut self, function: &Function, cfg: &Cfg, loops: &Loops) {
        let uses = function.use_counts();
        for &block in cfg.order() {
            // What is read but never looked at cannot end a loop.
            let polls = function[block].insts.iter().map(|&inst| &function[inst]).any(|inst| {
                may_poll(inst.op) && (inst.results.is_empty() || inst.results.iter().any(|&result| uses[result] > 0))
            });
            let polls = polls && super::retries::swap_of(function, block).is_none();
            self.blocks[block].yields = polls && (loops.depth(block) > 0 || loops.has_irreducible_cycle());
            // Lanes with different textures take turns.
            let takes_turns = function[block].insts.iter().map(|&inst| &function[inst]).any(|inst| {
                matches!(inst.op, Op::Intrinsic(intrinsic) if intrinsic.info().ptx.starts_with("tex"))
                    && !function[function.entry()].params.contains(&inst.args[0])
            });
            self.barriers_are_reliable &= !self.blocks[block].yields && !takes_turns && !has(function, block, is_call);
        }
    }

    /// Lanes that wait at a warp operation let the others pass barriers without them.
    fn find_waits(&mut self, function: &Function, cfg: &Cfg) {
        for &block in cfg.order() {
            for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
                let Op::Intrinsic(intrinsic) = inst.op else { continue };
                if inst.op.convergence() == ir::Convergence::Masked || intrinsic == Intrinsic::BarrierUnaligned {
                    let is_whole_warp =
                        inst.args.last().and_then(|&mask| function.as_const(mask)) == Some(u32::MAX.into());
                    let takes_turns = !is_whole_warp && intrinsic.info().ptx.starts_with("redux");
                    self.barriers_are_reliable &= self.blocks[block].is_common && !takes_turns;
                }
            }
        }
    }

    /// Whether all lanes of the warp that have not exited run the block together.
    pub fn is_together(&self, block: Block) -> bool {
        self.barriers_are_reliable && self.blocks[block].is_common && self.blocks[block].inside == 0
    }

    /// Whether the lanes of a warp operation may meet others that are at another instruction.
    pub fn is_scattered(&self, inst: Inst) -> bool {
        !self.is_kernel || self.scattered.contains(&inst)
    }
}

/// The blocks of cycles that have several entries, with the blocks that lead into them from the side.
fn tangled_blocks(cfg: &Cfg, dominators: &DomTree) -> SecondaryMap<Block, bool> {
    let mut is_tangled = SecondaryMap::new();
    for &entry in cfg.order() {
        let is_later = |block: &&Block| cfg.position(**block) >= cfg.position(entry);
        let retreating = cfg.predecessors(entry).iter().filter(is_later);
        let mut pending: Vec<Block> = retreating.copied().filter(|&from| !dominators.dominates(entry, from)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_tangled[block], true) {
                pending.extend(cfg.predecessors(block).iter().filter(is_later));
            }
        }
    }
    is_tangled
}

impl Planner<'_> {
    fn find_regions(&mut self, dominators: &DomTree, loops: &Loops) {
        let (function, cfg) = (self.function, self.cfg);
        let is_tangled =
            if loops.has_irreducible_cycle() { tangled_blocks(cfg, dominators) } else { SecondaryMap::new() };
        for &join in cfg.order().iter().filter(|&&join| !is_tangled[join]) {
            // Lanes sign up once, before any cycle that they leave on their way to the join.
            let before_cycle = |fork: Block| match loops.innermost(fork).filter(|&id| !loops.contains(id, join)) {
                Some(id) => Some(cfg.predecessors(loops[id].header)[0]),
                None => dominators.parent(fork).filter(|_| is_tangled[fork]),
            };
            let Some(mut fork) = dominators.parent(join) else { continue };
            let is_loop_exit = before_cycle(fork).is_some();
            while let Some(earlier) = before_cycle(fork) {
                fork = earlier;
            }
            let is_header = loops.innermost(join).is_some_and(|id| loops[id].header == join);
            let is_meeting = match cfg.predecessors(join).len() {
                1 => is_loop_exit && !self.soon_meets(join, SHORT_BLOCK),
                _ => !self.soon_meets(join, SHORT_JOIN),
            };
            if is_meeting && !is_header && !function.only_leaves(join) {
                self.plan_region(fork, join);
            }
        }
    }

    fn number_regions(&mut self, loops: &Loops, is_cold: &SecondaryMap<Block, bool>) {
        let function = self.function;
        // Outer regions end later, and matter more.
        let mut is_covered = SecondaryMap::<Block, bool>::new();
        for region in std::mem::take(&mut self.regions).iter().rev() {
            let (fork, inner) = (region.blocks[0], &region.blocks[1..]);
            // The few lanes that take a cold path may as well catch up at the end of a short region around it.
            if is_covered[fork]
                && is_covered[region.join]
                && inner.iter().all(|&block| is_cold[block] || function[block].insts.is_empty())
                && inner.iter().any(|&block| is_cold[block])
            {
                continue;
            }
            let hot = || inner.iter().filter(|&&block| !is_cold[block]);
            let is_short = hot().map(|&block| function[block].insts.len()).sum::<usize>() <= SHORT_REGION
                && hot().all(|&block| {
                    loops.innermost(block) == loops.innermost(fork) && !has(function, block, Op::is_convergent)
                });
            let is_numbered = self.number(region);
            inner.iter().for_each(|&block| is_covered[block] = is_short && is_numbered);
        }
    }

    /// Whether a block has at most `within` instructions, and leads straight to another join.
    fn soon_meets(&self, block: Block, within: usize) -> bool {
        let (data, cfg) = (&self.function[block], self.cfg);
        let Terminator::Jump(Edge { block: next, .. }) = data.terminator else { return false };
        let forward = cfg.predecessors(next).iter().filter(|&&from| cfg.position(from) < cfg.position(next));
        forward.count() > 1 && data.insts.len() <= within && !has(self.function, block, Op::is_convergent)
    }

    fn region(&mut self, fork: Block, join: Block) -> Vec<Block> {
        let mut region = vec![fork];
        self.region_of[fork] = Some(join);
        let mut pending = self.cfg.predecessors(join).to_vec();
        while let Some(block) = pending.pop() {
            if self.region_of[block].replace(join) != Some(join) {
                region.push(block);
                pending.extend(self.cfg.predecessors(block));
            }
        }
        region
    }

    fn plan_region(&mut self, fork: Block, join: Block) {
        let region = self.region(fork, join);
        let (function, region_of) = (self.function, &self.region_of);
        let stays = |block: Block| block == join || (block != fork && region_of[block] == Some(join));
        let splits = |&block: &Block| self.parts[block] && self.cfg.successors(block).iter().all(|&next| stays(next));
        let calls_anywhere = |&block: &Block| has(function, block, |op| op == Op::CallIndirect);
        // Lanes could come to a join that lies in its own region twice, having signed up once.
        if region_of[join] == Some(join) || (!region.iter().any(splits) && !region[1..].iter().any(calls_anywhere)) {
            return;
        }
        let mut breaks = Vec::new();
        for &block in &region {
            let leaves = |&(_, next): &(usize, Block)| !stays(next) && !function.only_leaves(next);
            let before = breaks.len();
            breaks.extend(
                function[block].terminator.successors().enumerate().filter(leaves).map(|(edge, _)| (block, edge)),
            );
            self.parts[block] = breaks.len() > before;
        }
        self.regions.push(Region { blocks: region, join, breaks });
    }

    /// Gives a region a barrier that no region around it has. If there is none, lanes meet only further out.
    fn number(&mut self, region: &Region) -> bool {
        let (function, plans) = (self.function, &mut self.plan.blocks);
        let (fork, inner) = (region.blocks[0], &region.blocks[1..]);
        let mut taken = region.blocks.iter().fold(0, |taken, &block| {
            plans[block].forks.iter().fold(taken | plans[block].inside, |taken, (barrier, _)| taken | 1 << barrier)
        });
        let preserved = u16::MAX << FIRST_PRESERVED_BARRIER;
        if inner.iter().any(|&block| has(function, block, is_call)) {
            taken |= !preserved;
        } else if !function.is_kernel && taken | preserved != u16::MAX {
            taken |= preserved;
        }
        // Taking barriers in turn keeps those of lanes on different paths apart.
        let mut candidates = (1..=CONVERGENCE_BARRIERS).map(|step| (self.last_barrier + step) % CONVERGENCE_BARRIERS);
        let Some(barrier) = candidates.find(|barrier| taken >> barrier & 1 == 0) else {
            self.plan.barriers_are_reliable = false;
            return false;
        };
        // On an H100, lanes that wait here for others that withdraw can miss the barrier further out.
        self.plan.barriers_are_reliable &= region.breaks.is_empty();
        self.last_barrier = barrier;
        plans[fork].forks.push((barrier, region.join));
        plans[region.join].joins = Some(barrier);
        inner.iter().for_each(|&block| plans[block].inside |= 1 << barrier);
        region.breaks.iter().for_each(|&(block, edge)| plans[block].breaks[edge] |= 1 << barrier);
        true
    }
}
