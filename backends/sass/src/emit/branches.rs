//! Removes the blocks that allocation left empty, or nearly so.

use cranelift_entity::SecondaryMap;
use warpc_sass_isa::Opcode;

use crate::mir::{Action, Block, BlockId, Function, Inst, Operand};

/// A branch's own block does up to this many of an edge's moves, under the branch's condition.
const MAX_GUARDED_MOVES: usize = 6;

/// Whether an edge to the block may as well be an `EXIT`.
pub fn is_exit(block: &Block) -> bool {
    block.joins.is_none() && matches!(&block.insts[..], [only] if only.is(Opcode::Exit))
}

/// Whether the block does nothing but run its instructions and go on.
fn is_passage(block: &Block) -> bool {
    block.joins.is_none()
        && block.forks.is_empty()
        && !block.yields
        && matches!(&block.edges[..], [edge] if edge.breaks == 0)
}

fn count_entries(function: &Function) -> SecondaryMap<BlockId, u32> {
    let mut entries = SecondaryMap::new();
    function.ordered_blocks().flat_map(|(_, block)| &block.edges).for_each(|edge| entries[edge.block] += 1);
    entries
}

/// Appends a guarded move, unless the other edge has just set the register to the same value.
fn add_move(insts: &mut Vec<Inst>, inst: Inst) {
    let (to, from) = (inst.results[0], inst.sources[0]);
    let moves = insts
        .iter_mut()
        .rev()
        .take_while(|other| other.is(Opcode::Mov) && other.is_guarded())
        .take(2 * MAX_GUARDED_MOVES);
    let touches = |other: &&mut Inst| [to, from].contains(&other.results[0]) || other.sources[0] == to;
    match moves.into_iter().find(touches) {
        Some(twin) if (twin.results[0], twin.sources[0], twin.guard) == (to, from, inst.guard.negated()) => {
            twin.guard = Operand::TRUE;
        }
        _ => insts.push(inst),
    }
}

pub fn simplify(function: &mut Function) {
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| {
            inst.action != Action::Copy && !(inst.is(Opcode::Mov) && inst.results[0] == inst.sources[0])
        });
    }
    let entries = count_entries(function);
    // Backwards, so that a passage's own edge has been shortened already.
    for id in function.layout.clone().into_iter().rev() {
        for index in 0..function.blocks[id].edges.len() {
            let next = function.blocks[id].edges[index].block;
            let passage = &function.blocks[next];
            let has_few_moves = passage.insts.len() <= MAX_GUARDED_MOVES
                && passage.insts.iter().all(|inst| inst.is(Opcode::Mov) && !inst.is_guarded());
            let guard = function.blocks[id].condition.filter(|_| entries[next] == 1 && has_few_moves);
            if !is_passage(passage) || (!passage.insts.is_empty() && guard.is_none()) {
                continue;
            }
            function.blocks[id].edges[index].block = passage.edges[0].block;
            for mut inst in std::mem::take(&mut function.blocks[next].insts) {
                inst.guard = guard.map_or(inst.guard, |guard| guard.negated_if(index == 1));
                add_move(&mut function.blocks[id].insts, inst);
            }
        }
    }
    let mut is_reached = SecondaryMap::<BlockId, bool>::new();
    let mut pending = vec![function.layout[0]];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            let successors = function.blocks[id].edges.iter().map(|edge| edge.block);
            pending.extend(successors.filter(|&next| !is_exit(&function.blocks[next])));
        }
    }
    function.layout.retain(|&id| is_reached[id]);
}
