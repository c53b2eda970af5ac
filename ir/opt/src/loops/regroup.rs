//! Regroups a chain of `and`, `or` or `xor` so that the operands which a loop does not change meet first.
//!
//! Their part of the chain can then be hoisted. The bounds tests of a convolution are the usual case.

use cranelift_entity::SecondaryMap;
use warpc_ir::*;

use super::Nest;
use crate::Context;

const MAX_OPERANDS: usize = 16;

pub fn run(function: &mut Function, _: Context) -> bool {
    let has_link = |inst: Inst| function[inst].args.iter().any(|&arg| is_link(function, function[inst].op, arg));
    if !function.all_insts().any(|inst| is_logic(function[inst].op) && has_link(inst)) {
        return false;
    }
    let Some(nest) = Nest::new(function) else { return false };
    let uses = function.use_counts();
    let depth_of = |value: Value| nest.def_blocks[value].map_or(0, |block| nest.loops.depth(block));
    let mut is_inner = SecondaryMap::<Inst, bool>::new();
    let mut changed = false;
    for &block in nest.cfg.order().iter().filter(|&&block| nest.loops.depth(block) > 0) {
        // Backwards, so that the end of each chain is met first.
        let mut chains = Vec::new();
        for &inst in function[block].insts.iter().rev().filter(|&&inst| is_logic(function[inst].op)) {
            if is_inner[inst] {
                continue;
            }
            let is_own = |&value: &Value| {
                uses[value] == 1 && nest.def_blocks[value] == Some(block) && is_link(function, function[inst].op, value)
            };
            let mut operands = function[inst].args.clone();
            while operands.len() < MAX_OPERANDS
                && let Some(index) = operands.iter().position(is_own)
                && let Some(link) = function.def_inst(operands.remove(index))
            {
                is_inner[link] = true;
                operands.extend_from_slice(&function[link].args);
            }
            // A constant costs nothing where it is.
            let is_outer = |&&value: &&Value| depth_of(value) < nest.loops.depth(block) && !function.is_literal(value);
            if operands.len() > 2 && operands.iter().filter(is_outer).count() > 1 {
                operands.sort_by_key(|&value| depth_of(value));
                chains.push((inst, operands));
            }
        }
        changed |= !chains.is_empty();
        rebuild(function, block, chains);
    }
    changed
}

fn is_logic(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor)
}

fn is_link(function: &Function, op: Op, value: Value) -> bool {
    function.producer(value).is_some_and(|inst| inst.op == op)
}

/// Gives the end of each chain these operands, in order. The chains are listed last first. Their old links are left dead.
fn rebuild(function: &mut Function, block: Block, mut chains: Vec<(Inst, Values)>) {
    if chains.is_empty() {
        return;
    }
    let insts = std::mem::take(&mut function[block].insts);
    let mut b = Builder::at_end(function, block);
    for inst in insts {
        if let Some((_, operands)) = chains.pop_if(|(end, _)| *end == inst)
            && let [first, ref middle @ .., last] = operands[..]
        {
            let op = b.function[inst].op;
            b.loc = b.function[inst].loc;
            let rest = middle.iter().fold(first, |chain, &operand| b.binary(op, chain, operand));
            b.function[inst].args = Values::from_slice(&[rest, last]);
        }
        b.append(inst);
    }
}
