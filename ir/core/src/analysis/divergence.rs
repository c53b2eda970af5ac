//! Which values may differ between the lanes of a warp, and why.
//!
//! Follows Rosemann, Moll and Hack, "An Abstract Interpretation for SPMD Divergence on Reducible Control Flow Graphs"
//! (2021). A value is uniform if all lanes that compute it together, in the same iteration of every loop around it,
//! get the same bits. Divergence spreads in three ways:
//!
//! ```text
//!   data            join                 temporal
//!   x = tid.x       branch x             loop: i = i + 1
//!   y = x + 1        /     \                   branch x < i, loop, done
//!                 (1)       (2)          done: y = i * 2
//!                    ^b(y)
//! ```
//!
//! The paper leaves out cycles with several entries. There, one divergent branch makes every join divergent.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::{Cfg, DomTree, Loop, Loops, Use, Uses};
use crate::*;

/// The first cause found for a value's divergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The operation itself: a thread index, an atomic, a call, a load from the thread's own stack.
    Source,
    /// A parameter of a function that is not a kernel.
    Argument,
    /// It is computed from, or passed, this divergent value.
    Data(Value),
    /// Lanes that parted at this block's branch meet here with different values.
    Join(Block),
    /// It uses this value, which is uniform inside the loop with this header, but lanes leave that at different times.
    Temporal(Value, Block),
    /// Lanes that parted at this block's branch may enter a cycle at different places.
    Irreducible(Block),
}

pub struct Divergence {
    values: SecondaryMap<Value, Option<Reason>>,
    pub(super) branches: SecondaryMap<Block, Option<Reason>>,
    /// For each block that some lanes may run while others are elsewhere, the branch to blame.
    pub(super) partial: SecondaryMap<Block, Option<Block>>,
    /// For a uniform value, the innermost loop around it that lanes leave at different times.
    confined_to: SecondaryMap<Value, Option<Loop>>,
    loops: Loops,
}

impl Divergence {
    pub fn new(function: &Function) -> Divergence {
        let cfg = Cfg::new(function);
        let result = Divergence {
            values: SecondaryMap::new(),
            branches: SecondaryMap::new(),
            partial: SecondaryMap::new(),
            confined_to: SecondaryMap::new(),
            loops: Loops::new(&cfg, &DomTree::new(&cfg)),
        };
        let mut solver = Solver {
            function,
            uses: Uses::new(function),
            cfg,
            result,
            pending_values: Vec::new(),
            pending_branches: Vec::new(),
            joins: SecondaryMap::new(),
            divergent_loops: SecondaryMap::new(),
        };
        solver.solve();
        solver.find_partial_blocks();
        solver.result
    }

    /// Whether the value is uniform where it is defined. See also [`is_uniform_at`](Divergence::is_uniform_at).
    pub fn is_uniform(&self, value: Value) -> bool {
        self.values[value].is_none()
    }

    /// Whether the lanes that run `block` together all hold the same `value`.
    pub fn is_uniform_at(&self, value: Value, block: Block) -> bool {
        self.is_uniform(value) && self.confined_to[value].is_none_or(|id| self.loops.contains(id, block))
    }

    pub fn reason(&self, value: Value) -> Option<Reason> {
        self.values[value]
    }

    /// Whether lanes may take different edges from the block.
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.branches[block].is_some()
    }

    /// Whether all lanes that entered the function and have not exited run the block together, provided that they
    /// reconverge at the post-dominator of each divergent branch.
    pub fn is_converged(&self, block: Block) -> bool {
        self.partial[block].is_none()
    }
}

struct Solver<'a> {
    function: &'a Function,
    cfg: Cfg,
    uses: Uses,
    result: Divergence,
    pending_values: Vec<Value>,
    pending_branches: Vec<Block>,
    joins: SecondaryMap<Block, bool>,
    divergent_loops: SecondaryMap<Loop, bool>,
}

impl Solver<'_> {
    fn solve(&mut self) {
        let function = self.function;
        if !function.is_kernel {
            function[function.entry()].params.iter().for_each(|&param| self.mark(param, Reason::Argument));
        }
        for inst in function.all_insts().filter(|&inst| is_source(function, &function[inst])) {
            function[inst].results.iter().for_each(|&result| self.mark(result, Reason::Source));
        }
        loop {
            if let Some(value) = self.pending_values.pop() {
                for index in 0..self.uses.of(value).len() {
                    self.taint(self.uses.of(value)[index], value, Reason::Data(value));
                }
            } else if let Some(branch) = self.pending_branches.pop() {
                if self.result.loops.has_irreducible_cycle() {
                    self.give_up_on_control(branch);
                } else {
                    let edges = function[branch].terminator.successors().collect();
                    self.follow_paths(branch, self.result.loops.innermost(branch), edges);
                }
            } else {
                return;
            }
        }
    }

    fn mark(&mut self, value: Value, reason: Reason) {
        if self.result.values[value].is_none() {
            self.result.values[value] = Some(reason);
            self.pending_values.push(value);
        }
    }

    /// Passes on the divergence of `value` at one of its uses.
    fn taint(&mut self, user: Use, value: Value, reason: Reason) {
        let function = self.function;
        match user {
            Use::Inst(_, inst) if depends_on(function, &function[inst], value) => {
                function[inst].results.iter().for_each(|&result| self.mark(result, reason));
            }
            Use::Argument(_, param) => self.mark(param, reason),
            Use::Terminator(block)
                if function[block].terminator.edges().len() > 1 && !self.result.is_divergent_branch(block) =>
            {
                self.result.branches[block] = Some(reason);
                self.pending_branches.push(block);
            }
            _ => {}
        }
    }

    /// Gives each of the `starts` a label and spreads the labels forwards within one iteration of the loop `around`.
    /// Where two labels meet, lanes join.
    fn follow_paths(&mut self, branch: Block, around: Option<Loop>, starts: Vec<Block>) {
        let header = around.map(|id| self.result.loops[id].header);
        let mut frontier: BTreeMap<u32, usize> = BTreeMap::new();
        let (mut next_iteration, mut leaves_loop) = (None, false);
        let mut arrivals: Vec<(Block, usize)> = starts.into_iter().zip(0..).collect();
        let mut labels = arrivals.len();
        loop {
            for (block, label) in std::mem::take(&mut arrivals) {
                let known = if is_dead_end(self.function, block) {
                    continue;
                } else if Some(block) == header {
                    next_iteration.get_or_insert(label)
                } else if around.is_some_and(|id| !self.result.loops.contains(id, block)) {
                    leaves_loop = true;
                    continue;
                } else {
                    frontier.entry(self.cfg.position(block)).or_insert(label)
                };
                if *known != label {
                    *known = labels;
                    labels += 1;
                    self.mark_join(block, Reason::Join(branch));
                }
            }
            let all_met = frontier.len() == 1 && next_iteration.is_none() && !leaves_loop;
            let Some((position, label)) = frontier.pop_first().filter(|_| !all_met) else { break };
            let successors = self.cfg.successors(self.cfg.order()[position as usize]).iter();
            let forward =
                successors.filter(|&&next| self.cfg.position(next) > position || !self.is_inner(next, around));
            arrivals.extend(forward.map(|&next| (next, label)));
        }
        if let Some(id) = around.filter(|_| leaves_loop) {
            self.mark_loop(branch, id);
        }
    }

    /// Whether `header` heads a loop strictly inside `around`.
    fn is_inner(&self, header: Block, around: Option<Loop>) -> bool {
        self.result.loops.depth(header) > around.map_or(0, |id| self.result.loops[id].depth)
    }

    fn mark_join(&mut self, block: Block, reason: Reason) {
        if std::mem::replace(&mut self.joins[block], true) {
            return;
        }
        let function = self.function;
        let edges = self.cfg.predecessors(block).iter().flat_map(|&from| function[from].terminator.edges());
        let incoming: Vec<&Edge> = edges.filter(|edge| edge.block == block).collect();
        for (index, &param) in function[block].params.iter().enumerate() {
            if incoming.iter().any(|edge| edge.args[index] != incoming[0].args[index]) {
                self.mark(param, reason);
            }
        }
    }

    /// Lanes leave the loop in different iterations, and perhaps by different exits.
    fn mark_loop(&mut self, branch: Block, id: Loop) {
        if !self.confine_values(id) {
            return;
        }
        let loops = &self.result.loops;
        let edges = loops[id].blocks.iter().flat_map(|&block| self.function[block].terminator.successors());
        let exits = edges.filter(|&to| !loops.contains(id, to)).collect();
        self.follow_paths(branch, loops[id].parent, exits);
    }

    /// Makes the loop's values divergent outside it, and says whether that is news.
    fn confine_values(&mut self, id: Loop) -> bool {
        if std::mem::replace(&mut self.divergent_loops[id], true) {
            return false;
        }
        let (function, loops) = (self.function, &self.result.loops);
        let mut escapes = Vec::new();
        for value in loops[id].blocks.iter().flat_map(|&block| function.values_of(block)) {
            if self.result.confined_to[value].is_none_or(|known| loops[known].depth < loops[id].depth) {
                self.result.confined_to[value] = Some(id);
            }
            for &user in self.uses.of(value) {
                let place = match user {
                    Use::Argument(_, param) if let ValueDef::Param(block) = function.def(param) => block,
                    _ => user.block(),
                };
                if !loops.contains(id, place) {
                    escapes.push((user, value));
                }
            }
        }
        let header = loops[id].header;
        for (user, value) in escapes {
            self.taint(user, value, Reason::Temporal(value, header));
        }
        true
    }

    /// Only parameters and loads can change from one trip round a cycle to the next, so all of them diverge.
    fn give_up_on_control(&mut self, branch: Block) {
        let function = self.function;
        if std::mem::replace(&mut self.joins[function.entry()], true) {
            return;
        }
        for &block in &function.layout[1..] {
            let changing = function[block].insts.iter().filter(|&&inst| !function[inst].op.is_speculatable());
            for &value in function[block].params.iter().chain(changing.flat_map(|&inst| &function[inst].results)) {
                self.mark(value, Reason::Irreducible(branch));
            }
        }
    }

    fn find_partial_blocks(&mut self) {
        let post_dominators = DomTree::post(self.function, &self.cfg);
        for &branch in self.cfg.order() {
            let successors = self.cfg.successors(branch);
            // A branch within a partial region stays within it.
            if !self.result.is_divergent_branch(branch) || self.result.partial[branch].is_some() {
                continue;
            }
            let ends_lanes = successors.iter().any(|&next| is_dead_end(self.function, next));
            let mut pending = successors.to_vec();
            pending.retain(|&next| !ends_lanes || is_dead_end(self.function, next));
            let mut seen = rustc_hash::FxHashSet::default();
            while let Some(block) = pending.pop() {
                if (ends_lanes || Some(block) != post_dominators.parent(branch)) && seen.insert(block) {
                    self.result.partial[block].get_or_insert(branch);
                    pending.extend(self.cfg.successors(block));
                }
            }
        }
    }
}

/// Lanes that get here do nothing more, so they cannot make the others diverge.
fn is_dead_end(function: &Function, block: Block) -> bool {
    function.only_leaves(block) && function[block].params.is_empty()
}

fn is_source(function: &Function, inst: &InstData) -> bool {
    match inst.op {
        Op::Load(access) => {
            access.space == Space::Local || (access.space == Space::Generic && access.cache != Cache::ReadOnly)
        }
        Op::Atomic(..) | Op::Call(_) | Op::CallIndirect | Op::Asm(_) | Op::ToGeneric(Space::Local) => true,
        Op::Intrinsic(intrinsic) => intrinsic.info().uniformity == Uniformity::Never && !is_broadcast(function, inst),
        _ => false,
    }
}

/// A shuffle in which every lane reads the lane that its second operand names, across the whole warp.
fn is_broadcast(function: &Function, inst: &InstData) -> bool {
    inst.op == Intrinsic::ShuffleIdx.into() && function.as_const(inst.args[2]) == Some(31)
}

/// Whether the results differ between lanes if the operand `value` does.
fn depends_on(function: &Function, inst: &InstData, value: Value) -> bool {
    let Op::Intrinsic(intrinsic) = inst.op else { return true };
    match intrinsic.info().uniformity {
        Uniformity::Always => false,
        Uniformity::Mask => inst.args.last() == Some(&value),
        _ if is_broadcast(function, inst) => inst.args[1..].contains(&value),
        _ => true,
    }
}
