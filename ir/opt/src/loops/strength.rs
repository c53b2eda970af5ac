//! Strength reduction: an address such as `&b[i * n + j]` becomes a pointer that each iteration advances.
//!
//! The GPU scales an index by a constant for free, so this pays only where the counter is multiplied by a variable.

use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Loop, split_offset};
use warpc_ir::*;

use super::Nest;
use crate::Context;

/// Each new pointer holds up to four registers, with its step.
const MAX_POINTERS: usize = 4;
const MAX_DEPTH: u32 = 8;

pub fn run(function: &mut Function, _: Context) -> bool {
    let Some(nest) = Nest::new(function) else { return false };
    let mut changed = false;
    for id in nest.loops.inner_first().filter(|&id| nest.loops[id].is_innermost) {
        let blocks = nest.loops[id].blocks.iter().filter(|&&block| nest.dominators.dominates(block, nest.latch(id)));
        let accesses =
            blocks.flat_map(|&block| &function[block].insts).filter(|&&inst| function[inst].op.access().is_some());
        let mut candidates = Vec::new();
        for &inst in accesses {
            let (base, _) = split_offset(function, function[inst].args[0]);
            if let Some(form) = Affine::of(function, &nest, id, base, None, 0).filter(Affine::has_product) {
                candidates.push((inst, base, form));
            }
        }
        if candidates.iter().map(|(_, base, _)| base).collect::<rustc_hash::FxHashSet<_>>().len() > MAX_POINTERS {
            continue;
        }
        let mut pointers = FxHashMap::default();
        for (inst, base, form) in candidates {
            let pointer = *pointers.entry(base).or_insert_with(|| add_pointer(function, &nest, id, base, &form));
            let (ty, offset) = (function.ty(base), split_offset(function, function[inst].args[0]).1);
            let offset = function.constant(ty, offset as u64);
            let sum = function.new_inst(Op::PtrAdd, &[pointer, offset], &[ty], function[inst].loc);
            function[nest.loops[id].header].insts.insert(0, sum);
            function[inst].args[0] = function[sum].results[0];
            changed = true;
        }
    }
    changed
}

fn add_pointer(function: &mut Function, nest: &Nest, id: Loop, base: Value, form: &Affine) -> Value {
    let (ty, header) = (function.ty(base), nest.loops[id].header);
    let (start, step) = form.build(&mut Builder::at_end(function, nest.preheader(id)), ty);
    let pointer = function.add_block_param(header, ty);
    let next = Builder::at_end(function, nest.latch(id)).ptr_add(pointer, step);
    function.add_argument(nest.preheader(id), header, start);
    function.add_argument(nest.latch(id), header, next);
    pointer
}

/// An expression that grows by the same amount in every iteration. Leaves are extended to the address's width.
enum Affine {
    Invariant(Value, Sign),
    Counter {
        start: Value,
        step: Value,
        sign: Sign,
    },
    /// An add, subtract or `ptradd`.
    Sum(Op, Box<[Affine; 2]>),
    /// A multiply or left shift by an invariant.
    Scaled {
        op: Op,
        inner: Box<Affine>,
        factor: Value,
        sign: Sign,
        is_variable: bool,
    },
}

impl Affine {
    /// `extension` says how the value is widened on its way into the address, if it is.
    fn of(
        function: &Function,
        nest: &Nest,
        id: Loop,
        value: Value,
        extension: Option<Sign>,
        depth: u32,
    ) -> Option<Affine> {
        let sign = extension.unwrap_or(Sign::Signed);
        let is_exact = |flags: Flags| extension.is_none_or(|sign| flags.contains(Flags::no_wrap(sign)));
        if nest.is_invariant(id, value) {
            return Some(Affine::Invariant(value, sign));
        }
        if let Some(counter) = nest.counter(function, id, value) {
            return is_exact(counter.flags).then_some(Affine::Counter {
                start: counter.start,
                step: counter.step,
                sign,
            });
        }
        let inst = function.producer(value).filter(|_| depth < MAX_DEPTH)?;
        let operand = |index: usize, extension| Affine::of(function, nest, id, inst.args[index], extension, depth + 1);
        match inst.op {
            Op::Extend(sign) if extension.is_none() && function.ty(inst.args[0]) == Type::I32 => operand(0, Some(sign)),
            _ if !is_exact(inst.flags) => None,
            Op::Add | Op::Sub | Op::PtrAdd => {
                Some(Affine::Sum(inst.op, Box::new([operand(0, extension)?, operand(1, extension)?])))
            }
            Op::Mul | Op::Shl => {
                let varying = usize::from(inst.op == Op::Mul && nest.is_invariant(id, inst.args[0]));
                let factor = Some(inst.args[1 - varying]).filter(|&factor| nest.is_invariant(id, factor))?;
                let inner = Box::new(operand(varying, extension)?);
                Some(Affine::Scaled { op: inst.op, inner, factor, sign, is_variable: !function.is_literal(factor) })
            }
            _ => None,
        }
    }

    fn has_product(&self) -> bool {
        match self {
            Affine::Invariant(..) | Affine::Counter { .. } => false,
            Affine::Sum(_, parts) => parts.iter().any(Affine::has_product),
            Affine::Scaled { inner, is_variable, .. } => *is_variable || inner.has_product(),
        }
    }

    /// Its value in the first iteration, and its step.
    fn build(&self, b: &mut Builder, ty: Type) -> (Value, Value) {
        match *self {
            Affine::Invariant(value, sign) => (b.resize(sign, ty, value), b.int(ty, 0)),
            Affine::Counter { start, step, sign } => (b.resize(sign, ty, start), b.resize(sign, ty, step)),
            Affine::Sum(op, ref parts) => {
                let (left, right) = (parts[0].build(b, ty), parts[1].build(b, ty));
                (b.binary(op, left.0, right.0), b.binary(if op == Op::Sub { op } else { Op::Add }, left.1, right.1))
            }
            Affine::Scaled { op, ref inner, factor, sign, .. } => {
                let (start, step) = inner.build(b, ty);
                let factor = if op == Op::Mul { b.resize(sign, ty, factor) } else { factor };
                (b.binary(op, start, factor), b.binary(op, step, factor))
            }
        }
    }
}
