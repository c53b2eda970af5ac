//! Fuses a multiplication into the additions that use it, where their flags allow.

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;
use warpc_ir::*;

use crate::Context;

/// A product, perhaps negated, that may be fused with an addition in this mode.
fn product(function: &Function, mut value: Value, mode: FloatMode) -> Option<(Value, bool)> {
    let negation = function.producer(value).filter(|inst| inst.op == Op::FNeg);
    value = negation.map_or(value, |inst| inst.args[0]);
    let inst = function.producer(value)?;
    let fusible = inst.op == Op::FMul(FloatMode { saturate: false, ..mode }) && inst.flags.contains(Flags::CONTRACT);
    fusible.then_some((value, negation.is_some()))
}

fn sum(inst: &InstData) -> Option<FloatMode> {
    match inst.op {
        Op::FAdd(mode) | Op::FSub(mode) if inst.flags.contains(Flags::CONTRACT) => Some(mode),
        _ => None,
    }
}

pub fn run(function: &mut Function, _: Context) -> bool {
    let mut fusible_uses = SecondaryMap::<Value, u32>::new();
    for inst in function.all_insts().map(|inst| &function[inst]) {
        let products = inst.args.iter().filter_map(|&arg| product(function, arg, sum(inst)?));
        products.for_each(|(value, _)| fusible_uses[value] += 1);
    }
    if fusible_uses.is_empty() {
        return false;
    }
    let uses = function.use_counts();
    Builder::rewrite(function, |b, inst| {
        let data = b.function[inst].clone();
        let mode = sum(&data)?;
        // A product that is needed anyway saves nothing. Of two, the one that is used less is likelier to go.
        let candidates =
            [0, 1].into_iter().filter_map(|side| Some((side, product(b.function, data.args[side], mode)?)));
        let worthwhile = candidates.filter(|(_, (value, _))| fusible_uses[*value] >= uses[*value]);
        let (side, (value, negated)) = worthwhile.min_by_key(|(_, (value, _))| uses[*value])?;
        let factors = b.function.producer(value)?.args.clone();
        let subtracts = matches!(data.op, Op::FSub(_));
        let mut signed = |value: Value, negate: bool| if negate { b.unary(Op::FNeg, value) } else { value };
        let args = [
            signed(factors[0], negated != (subtracts && side == 1)),
            factors[1],
            signed(data.args[1 - side], subtracts && side == 0),
        ];
        Some(smallvec![b.op(Op::Fma(mode), b.ty(value), &args)])
    });
    true
}
