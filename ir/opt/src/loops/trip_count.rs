//! Finds how often a loop runs by running the part of it that decides.

use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::{Loop, split_offset};
use warpc_ir::*;

use super::Nest;

/// A number, or an offset from some value that the loop does not change.
#[derive(Clone, Copy)]
struct Known {
    base: Option<Value>,
    bits: u64,
}

/// The most instructions that an exit's condition may depend on.
const MAX_SLICE: usize = 32;
/// The greatest cap on a variable bound that is taken for the bound. Every copy of such a loop keeps its test.
const MAX_CAP: u64 = 8;

/// The most times that the loop's header can run, if that is at most `limit`. Other exits may cut it short.
pub fn trip_count(function: &Function, nest: &Nest, id: Loop, limit: usize) -> Option<usize> {
    let exits = nest.loops.exits(id, &nest.cfg);
    let every_iteration = exits
        .filter(|&(from, _)| nest.loops.innermost(from) == Some(id) && nest.dominators.dominates(from, nest.latch(id)));
    every_iteration.take(4).filter_map(|(from, to)| count_until_exit(function, nest, id, from, to, limit)).min()
}

fn count_until_exit(function: &Function, nest: &Nest, id: Loop, from: Block, to: Block, limit: usize) -> Option<usize> {
    let Terminator::Branch(mut condition, ref edges) = function[from].terminator else { return None };
    let (header, leaves_on) = (nest.loops[id].header, u64::from(edges[0].block == to));
    let (starts, nexts) =
        (function.arguments(nest.preheader(id), header)?, function.arguments(nest.latch(id), header)?);
    // In `i < 8 && more`, the first test alone bounds the loop.
    let mut alternatives = Vec::new();
    loop {
        match function.producer(condition).filter(|inst| inst.op == if leaves_on == 0 { Op::And } else { Op::Or }) {
            Some(both) if alternatives.len() < 4 => {
                alternatives.push(both.args[1]);
                condition = both.args[0];
            }
            _ => break alternatives.push(condition),
        }
    }
    let run = |condition: Value| {
        let slice = Slice::of(function, nest, id, condition, &nexts)?;
        let mut values = FxHashMap::default();
        let mut incoming: Vec<Known> =
            slice.params.iter().map(|&index| lookup(function, &values, starts[index])).collect();
        for trips in 1..=limit {
            values.extend(slice.params.iter().map(|&index| function[header].params[index]).zip(incoming));
            for &inst in &slice.insts {
                values.insert(function[inst].results[0], step(function, &values, &function[inst])?);
            }
            match lookup(function, &values, condition) {
                Known { base: None, bits } if bits == leaves_on => return Some(trips),
                Known { base: None, .. } => {}
                _ => return None,
            }
            incoming = slice.params.iter().map(|&index| lookup(function, &values, nexts[index])).collect();
        }
        None
    };
    alternatives.into_iter().filter_map(run).min()
}

/// What a condition depends on within the loop.
struct Slice {
    /// Indices among the header's parameters.
    params: Vec<usize>,
    /// In an order in which they can run.
    insts: Vec<Inst>,
}

impl Slice {
    fn of(function: &Function, nest: &Nest, id: Loop, condition: Value, nexts: &[Value]) -> Option<Slice> {
        let header = nest.loops[id].header;
        let mut slice = Slice { params: Vec::new(), insts: Vec::new() };
        let mut seen = FxHashSet::default();
        let (mut roots, mut stack) = (vec![condition], Vec::new());
        while let Some((value, ready)) = stack.pop().or_else(|| Some((roots.pop()?, false))) {
            if !ready && (nest.is_invariant(id, value) || !seen.insert(value)) {
                continue;
            }
            match function.def(value) {
                _ if seen.len() > MAX_SLICE => return None,
                ValueDef::Result(inst, _) if ready => slice.insts.push(inst),
                ValueDef::Result(inst, _)
                    if function[inst].op.is_speculatable() && function[inst].results.len() == 1 =>
                {
                    stack.push((value, true));
                    stack.extend(function[inst].args.iter().map(|&arg| (arg, false)));
                }
                _ => {
                    let index = function[header].params.iter().position(|&param| param == value)?;
                    slice.params.push(index);
                    roots.push(nexts[index]);
                }
            }
        }
        Some(slice)
    }
}

fn lookup(function: &Function, values: &FxHashMap<Value, Known>, value: Value) -> Known {
    if let Some(bits) = function.as_const(value) {
        return Known { base: None, bits };
    }
    values.get(&value).copied().unwrap_or_else(|| {
        // A loop up to `min(n, 4)` runs no longer than one up to 4. Other uses of a minimum may be counted wrongly,
        // but the unrolled code is still right: it falls into the loop.
        let minimum = function.producer(value).filter(|inst| matches!(inst.op, Op::Min(_)));
        if let Some(bits) = minimum.and_then(|minimum| function.as_const(minimum.args[1]))
            && bits <= MAX_CAP
        {
            return Known { base: None, bits };
        }
        let sum = function.producer(value).filter(|sum| sum.op == Op::Add);
        let (base, offset) = sum
            .and_then(|sum| Some((sum.args[0], function.as_signed(sum.args[1])?)))
            .unwrap_or_else(|| split_offset(function, value));
        Known { base: Some(base), bits: offset as u64 & function.ty(value).mask() }
    })
}

fn step(function: &Function, values: &FxHashMap<Value, Known>, inst: &InstData) -> Option<Known> {
    let args: smallvec::SmallVec<[Known; 3]> = inst.args.iter().map(|&arg| lookup(function, values, arg)).collect();
    let (op, base) = match (inst.op, &args[..]) {
        _ if args.iter().all(|arg| arg.base.is_none()) => (inst.op, None),
        (Op::Add | Op::PtrAdd, [a, Known { base: None, .. }]) => (inst.op, a.base),
        // This assumes that neither wraps. If one does, the unrolled code is still right: it falls into the loop.
        (Op::ICmp(cond), [a, b]) if a.base == b.base => (Op::ICmp(cond.with_sign(Sign::Signed)), None),
        _ => return None,
    };
    let bits: smallvec::SmallVec<[u64; 3]> = args.iter().map(|arg| arg.bits).collect();
    let [bits, _] = eval::evaluate(op, function.ty(*inst.args.first()?), function.ty(inst.results[0]), &bits)?;
    Some(Known { base, bits })
}
