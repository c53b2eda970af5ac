//! Makes a second version of a loop or block for launches whose arguments are aligned.
//!
//! Neighbouring accesses can be joined only if their address is a multiple of the joined size. That often hangs on a
//! kernel's arguments: its pointers, and the lengths of its rows. These are nearly always multiples of 16 bytes, but
//! nothing promises it. So the kernel tests them, and keeps the code as it was for the other case. Every thread
//! decides alike, so convergent operations may be copied.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Cfg, Divergence, DomTree, KnownBits, Loops, cold_blocks, split_offset};
use warpc_ir::*;

use crate::clone::{self, Copy, Region, Repair};
use crate::loops::funnel;

/// Each access saved pays for copying this much of a loop, or of a block outside loops.
const LOOP_COST_PER_ACCESS: usize = 24;
const BLOCK_COST_PER_ACCESS: usize = 12;
/// In a loop whose lanes each read a row of their own, every access occupies the cache for many cycles.
const SCATTERED_COST_PER_ACCESS: usize = 176;
const MAX_COST: usize = 1500;
/// The most values to look at for one address.
const MAX_STEPS: usize = 64;
/// The most operations between a tested value and the arguments.
const MAX_DEPTH: u32 = 4;

/// Values that are fixed for a launch, each with how many of its low bits must be zero.
pub type Conditions = BTreeMap<Value, u32>;

/// Accesses of one block that could be joined under some conditions.
pub struct Wish {
    pub block: Block,
    pub conditions: Conditions,
    /// The first part of each joined access, with the alignment that it then has.
    pub alignments: Vec<(Inst, u8)>,
    pub accesses_saved: usize,
}

/// Traces an address back to the arguments that decide its alignment.
pub struct Tracer<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub known: &'a KnownBits,
}

#[derive(Clone, Default)]
struct Proof {
    conditions: Conditions,
    /// Block parameters that are taken to be aligned while their arguments are looked at.
    assumed: FxHashSet<(Value, u32)>,
}

impl Tracer<'_> {
    /// Conditions under which the low `bits` of a value are zero.
    pub fn conditions_for(&self, value: Value, bits: u32) -> Option<Conditions> {
        let (mut proof, mut steps) = (Proof::default(), MAX_STEPS);
        self.prove(value, bits, &mut proof, &mut steps).then_some(proof.conditions)
    }

    fn zeros(&self, value: Value) -> u32 {
        self.known.get(self.function, value).trailing_zeros()
    }

    fn prove(&self, value: Value, bits: u32, proof: &mut Proof, steps: &mut usize) -> bool {
        if self.zeros(value) >= bits {
            return true;
        }
        if *steps == 0 || self.function.is_literal(value) || self.function.ty(value).bits() < 32 {
            return false;
        }
        *steps -= 1;
        let mut all = |values: &[Value]| values.iter().all(|&value| self.prove(value, bits, proof, steps));
        match self.function.producer(value).map(|inst| (inst.op, &inst.args[..])) {
            Some((Op::Add | Op::Sub | Op::PtrAdd | Op::Extend(_) | Op::Trunc, args)) => all(args),
            Some((Op::ToGeneric(Space::Global) | Op::FromGeneric(Space::Global), args)) => all(args),
            Some((Op::Select, args)) => all(&args[1..]),
            Some((Op::Shl, &[shifted, amount])) if let Some(amount) = self.function.as_const(amount) => {
                self.prove(shifted, bits.saturating_sub(amount.min(64) as u32), proof, steps)
            }
            Some((Op::Mul, &[a, b])) => [(b, a), (a, b)].into_iter().any(|(factor, other)| {
                let mut attempt = proof.clone();
                let holds = self.prove(factor, bits.saturating_sub(self.zeros(other)), &mut attempt, steps);
                if holds {
                    *proof = attempt;
                }
                holds
            }),
            _ if is_fixed(self.function, value, MAX_DEPTH) => {
                let needed = proof.conditions.entry(value).or_default();
                *needed = bits.max(*needed);
                true
            }
            _ => self.prove_for_arguments(value, bits, proof, steps),
        }
    }

    fn prove_for_arguments(&self, param: Value, bits: u32, proof: &mut Proof, steps: &mut usize) -> bool {
        let ValueDef::Param(block) = self.function.def(param) else { return false };
        let Some(index) = self.function[block].params.iter().position(|&known| known == param) else { return false };
        let edges = self.cfg.predecessors(block).iter().flat_map(|&from| self.function[from].terminator.edges());
        !proof.assumed.insert((param, bits))
            || edges.filter(|edge| edge.block == block).all(|edge| self.prove(edge.args[index], bits, proof, steps))
    }
}

/// Whether a kernel computes the value from its arguments alone, in a way that may be repeated anywhere.
fn is_fixed(function: &Function, value: Value, depth: u32) -> bool {
    let is_argument = |value| function.def(value) == ValueDef::Param(function.entry());
    let Some(inst) = function.producer(value) else { return is_argument(value) || function.as_const(value).is_some() };
    match inst.op {
        _ if inst.results.len() > 1 => false,
        Op::Load(access) => access.space == Space::Param && is_argument(split_offset(function, inst.args[0]).0),
        Op::Div(_) | Op::Rem(_) | Op::Intrinsic(_) => false,
        op => {
            let has_fixed_operands = || inst.args.iter().all(|&arg| is_fixed(function, arg, depth - 1));
            op.is_speculatable() && !inst.args.is_empty() && depth > 0 && has_fixed_operands()
        }
    }
}

/// Computes a fixed value again, without the promises that held where it was.
fn repeat(b: &mut Builder, value: Value) -> Value {
    let Some(InstData { op, args, .. }) = b.function.producer(value).cloned() else { return value };
    let args: Values = args.iter().map(|&arg| repeat(b, arg)).collect();
    b.op(op, b.ty(value), &args)
}

/// Grants the wishes that are worth a copy, and says whether there were any.
pub fn grant(function: &mut Function, cfg: &Cfg, wishes: Vec<Wish>) -> bool {
    let dominators = DomTree::new(cfg);
    let loops = Loops::new(cfg, &dominators);
    let is_cold = cold_blocks(function, cfg, &dominators);
    let innermost = |block: Block| loops.innermost(block).filter(|&id| loops[id].is_innermost);
    let mut by_entry = BTreeMap::<Block, Vec<Wish>>::new();
    for wish in wishes.into_iter().filter(|wish| !is_cold[wish.block]) {
        by_entry.entry(innermost(wish.block).map_or(wish.block, |id| loops[id].header)).or_default().push(wish);
    }

    let mut regions = Vec::new();
    let mut divergence = None;
    for (entry, wishes) in by_entry {
        let blocks = innermost(entry).map_or(vec![entry], |id| loops[id].blocks.clone());
        let saved: usize = wishes.iter().map(|wish| wish.accesses_saved).sum();
        let budget = match loops.innermost(entry) {
            Some(_) => saved * LOOP_COST_PER_ACCESS,
            None => saved.saturating_sub(2) * BLOCK_COST_PER_ACCESS,
        };
        let cost = clone::cost(function, &blocks);
        let is_scattered = |&(inst, _): &(Inst, u8)| {
            function[inst].op.access().is_some_and(|access| access.space <= Space::Global)
                && !divergence.get_or_insert_with(|| Divergence::new(function)).is_uniform(function[inst].args[0])
        };
        let is_worthwhile = cost <= budget
            || (innermost(entry).is_some()
                && cost <= saved * SCATTERED_COST_PER_ACCESS
                && wishes.iter().flat_map(|wish| &wish.alignments).any(is_scattered));
        if is_worthwhile && cost <= MAX_COST {
            regions.push((innermost(entry).is_some(), blocks, wishes));
        }
    }

    if regions.is_empty() {
        return false;
    }
    give_blocks_their_own_offsets(function);

    // Each region gets a block of its own before it, for the test. Loops go first, while `cfg` knows their edges.
    regions.sort_by_key(|&(is_loop, ..)| !is_loop);
    let mut gates = Vec::new();
    for (is_loop, blocks, _) in &mut regions {
        gates.push(if *is_loop {
            let outside = cfg.predecessors(blocks[0]).iter().copied().filter(|from| !blocks.contains(from));
            funnel(function, &outside.collect::<Vec<_>>(), blocks[0])
        } else {
            let gate = blocks[0];
            blocks[0] = move_to_new_block(function, gate);
            gate
        });
    }
    let mut repair = Repair::new(function);
    for (gate, (_, blocks, wishes)) in gates.into_iter().zip(regions) {
        let fallback = specialize(function, gate, &blocks, &wishes);
        repair.add(&blocks, vec![fallback]);
    }
    repair.finish(function)
}

/// An address that both versions pass on takes registers, and hides its constant offset. So only the base is shared.
fn give_blocks_their_own_offsets(function: &mut Function) {
    let homes = function.def_blocks();
    for block in function.layout.clone() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut b = Builder::at_end(function, block);
        for inst in insts {
            let InstData { op, ref args, loc, .. } = b.function[inst];
            if op.access().is_some() && homes[args[0]] != Some(block) {
                let (base, offset) = split_offset(b.function, args[0]);
                b.loc = loc;
                b.function[inst].args[0] = b.offset(base, offset);
            }
            b.append(inst);
        }
    }
}

/// Leaves a block with its parameters and a jump to the rest.
fn move_to_new_block(function: &mut Function, block: Block) -> Block {
    let rest = function.new_block();
    function.layout.push(rest);
    function[rest].insts = std::mem::take(&mut function[block].insts);
    function[rest].terminator = std::mem::replace(&mut function[block].terminator, Terminator::Jump(rest.into()));
    function[rest].loc = function[block].loc;
    rest
}

/// Makes `gate` choose between the blocks, now with their alignments, and a copy of them as they were.
fn specialize(function: &mut Function, gate: Block, blocks: &[Block], wishes: &[Wish]) -> Copy {
    let entry = blocks[0];
    let fallback = Copy::make(function, &Region { source: None, entry, inside: &|block| blocks.contains(&block) }, &[]);
    for &(_, block) in &fallback.blocks {
        function.redirect(block, entry, fallback.entry());
    }
    function[fallback.entry()].unroll = function[entry].unroll;
    for &(inst, align) in wishes.iter().flat_map(|wish| &wish.alignments) {
        function[inst].op.access_mut().into_iter().for_each(|access| access.align = align);
    }

    let args = function.arguments(gate, entry).unwrap_or_default();
    let mut b = Builder::at_end(function, gate);
    let mut excess = b.i32(0);
    for (&value, &bits) in wishes.iter().flat_map(|wish| &wish.conditions) {
        let value = repeat(&mut b, value);
        let word = b.extract(Type::I32, value, 0);
        let low = b.binary_imm(Op::And, word, (1 << bits) - 1);
        excess = b.or(excess, low);
    }
    let is_aligned = b.icmp_imm(IntCond::Eq, excess, 0);
    b.branch(is_aligned, Edge::new(entry, &args), Edge::new(fallback.entry(), &args));
    fallback
}
