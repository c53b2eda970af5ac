//! Replaces short branches by guarded instructions.
//!
//! Both arms join the block that branched. Their pure instructions simply run, those that touch memory get a guard,
//! and the values that the arms passed on become selections. The larger block can then overlap its loads.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::{Cfg, Divergence, uniform_switches, unlikely_successor};
use warpc_ir::{
    Block, Edge, Function, Inst, InstData, Intrinsic, Op, Ordering, Space, Terminator, Type, Value, Values,
};

use super::{Guard, Guards};

/// Roughly the instructions that a warp may as well issue, rather than branch and reconverge.
const BUDGET: u32 = 14;
/// Each load in an arm raises that by this much, since it can then overlap with those around the branch.
const LOAD_BONUS: u32 = 6;
/// Lanes that disagree make the warp issue both arms anyway.
const DIVERGENT_BUDGET: u32 = 32;
const LARGEST_BUDGET: u32 = 64;
/// In a step of a reduction or scan in shared memory, most warps skip the work, and there is nothing to overlap with.
const SHARED_STEP_BUDGET: u32 = 7;

struct Flattener<'a> {
    function: &'a mut Function,
    guards: &'a mut Guards,
    /// How many edges lead to each block.
    entries: SecondaryMap<Block, u32>,
    /// The blocks that end in a divergent choice between two arms.
    is_divergent_choice: SecondaryMap<Block, bool>,
    /// The atomics on an integer at a uniform address. One lane does them for all, after work that is best skipped.
    aggregated: FxHashSet<Inst>,
    /// The pairs of guards that have been joined for the current branch.
    joined: FxHashMap<(Guard, Guard), Value>,
}

pub fn flatten_branches(function: &mut Function, guards: &mut Guards) {
    let cfg = Cfg::new(function);
    let entries = function.edge_counts();
    let (mut is_divergent_choice, mut divergence) = (SecondaryMap::new(), None);
    for &block in cfg.order() {
        let is_arm = |&arm: &Block| entries[arm] == 1 && !function[arm].insts.is_empty();
        is_divergent_choice[block] = matches!(cfg.successors(block), [first, second] if is_arm(first) && is_arm(second))
            && divergence.get_or_insert_with(|| Divergence::new(function)).is_divergent_branch(block);
    }
    let is_aggregated = |&inst: &Inst| {
        let InstData { op, args, .. } = &function[inst];
        matches!(op, Op::Atomic(..))
            && function.ty(args[1]).is_int()
            && divergence.get_or_insert_with(|| Divergence::new(function)).is_uniform(args[0])
    };
    let aggregated = function.all_insts().filter(is_aggregated).collect();
    let kept = uniform_switches(function, &cfg);
    let mut flattener =
        Flattener { function, guards, entries, is_divergent_choice, aggregated, joined: FxHashMap::default() };
    // Inner branches go first. Blocks merge forwards, so that a long chain of them is not copied again and again.
    for &block in cfg.order().iter().rev().filter(|block| !kept.contains(block)) {
        flattener.flatten(block);
    }
    for &block in cfg.order() {
        flattener.absorb_successors(block);
    }
    function.remove_unreachable_blocks();
    guards.values_mut().flatten().for_each(|(condition, _)| *condition = function.resolve(*condition));
    function.resolve_aliases();
}

fn is_async_copy(op: Op) -> bool {
    use Intrinsic::{CopyAsync4, CopyAsync8, CopyAsync16, CopyAsync16Bypass};
    matches!(op, Op::Intrinsic(CopyAsync4 | CopyAsync8 | CopyAsync16 | CopyAsync16Bypass))
}

impl Flattener<'_> {
    /// About how many instructions `inst` takes, or `None` if it cannot be taken out of its branch.
    fn cost(&self, inst: Inst) -> Option<u32> {
        let data = &self.function[inst];
        let is_wide = data.results.first().is_some_and(|&result| self.function.ty(result).bits() == 64);
        Some(match data.op {
            Op::Atomic(..) if self.aggregated.contains(&inst) => return None,
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) if access.ordering <= Ordering::Relaxed => 1,
            op if is_async_copy(op) => 2,
            op if !op.is_speculatable() => return None,
            Op::Bitcast | Op::Trunc | Op::Pack | Op::Extend(_) | Op::FNeg | Op::FAbs | Op::GlobalAddr(_) => 0,
            Op::ToGeneric(_) | Op::FromGeneric(_) | Op::SlotAddr(_) => 0,
            Op::PtrAdd if self.function.is_literal(data.args[1]) => 0,
            Op::PtrAdd | Op::Shl => 1,
            Op::Mul if is_wide => 4,
            Op::MulHi(_) if is_wide => 12,
            Op::Intrinsic(Intrinsic::RcpHigh | Intrinsic::RsqrtHigh) => return None,
            Op::Intrinsic(_) | Op::FConvert(_) | Op::FloatToInt(..) | Op::IntToFloat(..) | Op::FRound(_) => 4,
            _ => 1 + u32::from(is_wide),
        })
    }

    /// The short chain of blocks that only this edge leads to, and the edge that leaves it.
    fn arm(&self, edge: &Edge) -> (Vec<Block>, Edge) {
        let (mut blocks, mut edge) = (Vec::new(), edge);
        while self.entries[edge.block] == 1 && blocks.len() <= BUDGET as usize {
            let Terminator::Jump(next) = &self.function[edge.block].terminator else { break };
            blocks.push(edge.block);
            edge = next;
        }
        (blocks, edge.clone())
    }

    /// Whether an arm works only on shared memory, and a barrier is next.
    fn is_shared_step(&self, block: Block, arms: impl Iterator<Item = Block>, join: Block) -> bool {
        let ops = |block: Block| self.function[block].insts.iter().map(|&inst| self.function[inst].op);
        let mut accesses = arms.flat_map(ops).filter(|op| !op.is_speculatable()).peekable();
        let is_shared = |op: Op| op.access().is_some_and(|access| access.space == Space::Shared);
        let next_trip = self.function[join].terminator.successors().filter(|&next| next == block);
        let mut onward = ops(join).chain(next_trip.flat_map(ops));
        accesses.peek().is_some()
            && accesses.all(is_shared)
            && onward.find(|op| !op.is_speculatable()) == Some(Op::Intrinsic(Intrinsic::Barrier))
    }

    fn is_worthwhile(&self, blocks: impl Iterator<Item = Block>, mut budget: u32, limit: u32) -> bool {
        let mut cost = 0;
        for inst in blocks.flat_map(|block| &self.function[block].insts) {
            match self.cost(*inst) {
                Some(more) if cost + more <= limit => cost += more,
                _ => return false,
            }
            let is_load = |inst: &InstData| matches!(inst.op, Op::Load(_));
            let data = &self.function[*inst];
            budget += if is_load(data) || is_async_copy(data.op) { LOAD_BONUS } else { 0 };
            // Loaded values that wait for a branch all need registers at once.
            let loaded = data
                .args
                .iter()
                .filter_map(|&arg| self.function.def_inst(arg))
                .filter(|&def| is_load(&self.function[def]));
            budget += u32::from(loaded.count() > 1);
        }
        cost <= budget
    }

    fn append(&mut self, block: Block, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = self.function.new_inst(op, args, &[ty], self.function[block].loc);
        self.function[block].insts.push(inst);
        self.function[inst].results[0]
    }

    fn holds(&mut self, block: Block, (condition, wanted): Guard) -> Value {
        let yes = self.function.constant(Type::I1, 1);
        if wanted { condition } else { self.append(block, Op::Xor, &[condition, yes], Type::I1) }
    }

    /// Takes the instructions of the block that an edge leads to, and gives its terminator.
    fn take(&mut self, edge: &Edge) -> (Vec<Inst>, Terminator) {
        let taken = std::mem::take(&mut self.function[edge.block]);
        for (&param, &arg) in taken.params.iter().zip(&edge.args) {
            self.function.replace(param, arg);
        }
        (taken.insts, taken.terminator)
    }

    fn flatten(&mut self, block: Block) {
        let Terminator::Branch(condition, edges) = self.function[block].terminator.clone() else { return };
        let arms = [self.arm(&edges[0]), self.arm(&edges[1])];
        let join = arms[0].1.block;
        let budget = match unlikely_successor(self.function, block) {
            Some(_) => 0,
            None if self.is_divergent_choice[block] => DIVERGENT_BUDGET,
            None => BUDGET,
        };
        let blocks = || arms.iter().flat_map(|(blocks, _)| blocks).copied();
        let is_step = || !self.is_divergent_choice[block] && self.is_shared_step(block, blocks(), join);
        let limit = || if is_step() { SHARED_STEP_BUDGET } else { LARGEST_BUDGET };
        if join != arms[1].1.block || !self.is_worthwhile(blocks(), budget, limit()) {
            return;
        }
        self.joined.clear();
        for ((blocks, _), (edge, wanted)) in arms.iter().zip(edges.into_iter().zip([true, false])) {
            let mut way_in = Terminator::Jump(edge);
            for _ in blocks {
                let insts;
                (insts, way_in) = self.take(&way_in.edges()[0].clone());
                insts.into_iter().for_each(|inst| self.lift(block, inst, (condition, wanted)));
            }
        }
        let mut args = Values::new();
        for (&a, &b) in arms[0].1.args.iter().zip(&arms[1].1.args) {
            let (a, b) = (self.function.resolve(a), self.function.resolve(b));
            args.push(if a == b { a } else { self.choose(block, condition, [a, b]) });
        }
        self.function[block].terminator = Terminator::Jump(Edge::new(join, &args));
        self.entries[join] -= 1;
    }

    fn lift(&mut self, block: Block, inst: Inst, outer: Guard) {
        if !self.function[inst].op.is_speculatable() {
            let inner = self.guards[inst];
            self.guards[inst] = Some(inner.map_or(outer, |inner| (self.both(block, outer, inner), true)));
        }
        self.function[block].insts.push(inst);
    }

    /// A predicate that says whether both guards hold.
    fn both(&mut self, block: Block, outer: Guard, inner: Guard) -> Value {
        if let Some(&known) = self.joined.get(&(outer, inner)) {
            return known;
        }
        let operands = [self.holds(block, outer), self.holds(block, inner)];
        let predicate = self.append(block, Op::And, &operands, Type::I1);
        self.joined.insert((outer, inner), predicate);
        predicate
    }

    /// Chooses between what two arms pass on. A variable that only one of several nested arms sets takes one choice.
    fn choose(&mut self, block: Block, condition: Value, values: [Value; 2]) -> Value {
        let ty = self.function.ty(values[0]);
        for (changed, kept, wanted) in [(values[0], values[1], true), (values[1], values[0], false)] {
            let Some(inner) = self.function.producer(changed).filter(|inner| inner.op == Op::Select) else { continue };
            let [inner, yes, no] = [0, 1, 2].map(|index| self.function.resolve(inner.args[index]));
            if kept == yes || kept == no {
                let is_set = self.both(block, (condition, wanted), (inner, kept == no));
                return self.append(block, Op::Select, &[is_set, if kept == no { yes } else { no }, kept], ty);
            }
        }
        self.append(block, Op::Select, &[condition, values[0], values[1]], ty)
    }

    fn absorb_successors(&mut self, block: Block) {
        while let Terminator::Jump(edge) = self.function[block].terminator.clone()
            && self.entries[edge.block] == 1
        {
            let (insts, terminator) = self.take(&edge);
            self.function[block].insts.extend(insts);
            self.function[block].terminator = terminator;
        }
    }
}
