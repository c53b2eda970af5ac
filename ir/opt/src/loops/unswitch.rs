//! Takes a uniform, invariant branch out of a small loop, by making one loop for each outcome.
//!
//! Each of the two may then be simple enough to unroll.

use warpc_ir::analysis::{Divergence, Loop, unlikely_successor};
use warpc_ir::*;

use super::Nest;
use crate::Context;
use crate::clone::{self, Copy, Region, Repair};

/// The most that a loop may cost. In a larger one a branch is a small part of the work.
const MAX_COST: usize = 100;

pub fn run(function: &mut Function, context: Context) -> bool {
    if context.options.level < 2 {
        return false;
    }
    let Some(nest) = Nest::new(function) else { return false };
    let mut divergence = None;
    let mut choices = Vec::new();
    for id in nest.loops.inner_first().filter(|&id| nest.loops[id].is_innermost) {
        let blocks = &nest.loops[id].blocks;
        let mut conditions = blocks.iter().filter_map(|&block| invariant_condition(function, &nest, id, block));
        // Lanes that disagreed would run both loops, one after the other.
        let is_uniform = |&condition: &Value| {
            divergence.get_or_insert_with(|| Divergence::new(function)).is_uniform_at(condition, blocks[0])
        };
        if clone::cost(function, blocks) <= MAX_COST && !clone::is_convergent(function, blocks) {
            choices.extend(conditions.find(is_uniform).map(|condition| (id, condition)));
        }
    }
    if choices.is_empty() {
        return false;
    }
    let mut repair = Repair::new(function);
    for (id, condition) in choices {
        repair.add(&nest.loops[id].blocks, vec![split(function, &nest, id, condition)]);
    }
    repair.finish(function)
}

fn invariant_condition(function: &Function, nest: &Nest, id: Loop, block: Block) -> Option<Value> {
    let Terminator::Branch(condition, _) = function[block].terminator else { return None };
    let is_candidate = nest.is_invariant(id, condition) && !function.is_literal(condition);
    (is_candidate && unlikely_successor(function, block).is_none()).then_some(condition)
}

/// Keeps the loop for when the condition holds, and gives the copy that runs otherwise.
fn split(function: &mut Function, nest: &Nest, id: Loop, condition: Value) -> Copy {
    let (header, preheader) = (nest.loops[id].header, nest.preheader(id));
    let inside = |block: Block| nest.loops.contains(id, block);
    let copy = Copy::make(function, &Region { source: None, entry: header, inside: &inside }, &[]);
    function[copy.entry()].unroll = function[header].unroll;
    for &(original, block) in &copy.blocks {
        function.redirect(block, header, copy.entry());
        decide(function, original, condition, true);
        decide(function, block, condition, false);
    }
    let args = function.arguments(preheader, header).unwrap_or_default();
    Builder::at_end(function, preheader).branch(condition, Edge::new(header, &args), Edge::new(copy.entry(), &args));
    copy
}

fn decide(function: &mut Function, block: Block, condition: Value, holds: bool) {
    let known = function.constant(Type::I1, holds.into());
    function[block].terminator.map_uses(|value| if value == condition { known } else { value });
}
