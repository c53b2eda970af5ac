//! Which blocks seldom run.

use cranelift_entity::SecondaryMap;

use super::{Cfg, DomTree};
use crate::*;

/// How deep to look into a condition's logic for a hint.
const MAX_DEPTH: u32 = 4;

/// Whether the `unlikely` intrinsic says that `condition` seldom has this outcome.
fn is_seldom(function: &Function, condition: Value, outcome: bool, depth: u32) -> bool {
    let Some(inst) = function.producer(function.resolve(condition)).filter(|_| depth < MAX_DEPTH) else { return false };
    let seldom = |&arg: &Value| is_seldom(function, arg, outcome, depth + 1);
    match (inst.op, outcome) {
        (Op::Intrinsic(Intrinsic::Unlikely), _) => outcome,
        (Op::Xor, _) if function.as_const(inst.args[1]) == Some(1) => {
            is_seldom(function, inst.args[0], !outcome, depth + 1)
        }
        (Op::And, true) | (Op::Or, false) => inst.args.iter().any(seldom),
        (Op::And, false) | (Op::Or, true) => inst.args.iter().all(seldom),
        _ => false,
    }
}

/// The successor of a block that its branch is unlikely to choose.
pub fn unlikely_successor(function: &Function, block: Block) -> Option<Block> {
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
    let edge = edges.iter().zip([true, false]).find(|&(_, outcome)| is_seldom(function, *condition, outcome, 0));
    edge.map(|(edge, _)| edge.block)
}

/// The blocks behind an unlikely branch, and those that end in a trap.
pub fn cold_blocks(function: &Function, cfg: &Cfg, dominators: &DomTree) -> SecondaryMap<Block, bool> {
    let mut is_cold = SecondaryMap::new();
    for &block in &cfg.order()[1..] {
        let is_hinted = matches!(cfg.predecessors(block), &[from] if unlikely_successor(function, from) == Some(block));
        is_cold[block] = is_hinted
            || matches!(function[block].terminator, Terminator::Trap | Terminator::Unreachable)
            || dominators.parent(block).is_some_and(|parent| is_cold[parent]);
    }
    is_cold
}
