//! Gives lanes single places at which to meet, and orders the blocks.

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Cfg, DomTree, Loops};
use warpc_ir::{Block, Edge, Function, Op, Terminator, Value};

use super::Guards;

pub fn unify_returns(function: &mut Function) {
    let is_return = |block: &Block| matches!(function[*block].terminator, Terminator::Return(_));
    let returns: Vec<Block> = function.layout.iter().copied().filter(is_return).collect();
    if function.is_kernel || returns.len() < 2 {
        return;
    }
    let last = function.new_block();
    function.layout.push(last);
    let params = function.returns.clone().into_iter().map(|ty| function.add_block_param(last, ty)).collect();
    function[last].terminator = Terminator::Return(params);
    for block in returns {
        function[block].terminator = Terminator::Jump(Edge::new(last, function[block].terminator.operands()));
    }
}

/// Gives each loop one latch, and a preheader that leads nowhere else.
pub fn simplify_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &DomTree::new(&cfg));
    for id in loops.inner_first() {
        let (header, latches) = (loops[id].header, &loops[id].latches);
        let entries: Vec<Block> =
            cfg.predecessors(header).iter().copied().filter(|&from| !loops.contains(id, from)).collect();
        if entries.len() > 1 || function[entries[0]].terminator.edges().len() > 1 {
            function.funnel(&entries, header);
        }
        if latches.len() > 1 {
            function.funnel(latches, header);
        }
    }
}

/// Reverse postorder, except that the blocks of each loop stay together, and cold ones go last.
pub fn order(cfg: &Cfg, loops: &Loops, is_cold: &SecondaryMap<Block, bool>) -> Vec<Block> {
    let mut keys = SecondaryMap::<Block, Vec<u32>>::new();
    for &block in cfg.order() {
        keys[block] = loops.enclosing(block).map(|id| cfg.position(loops[id].header)).collect();
        keys[block].reverse();
        keys[block].push(cfg.position(block));
    }
    let mut order = cfg.order().to_vec();
    order.sort_by_key(|&block| (is_cold[block], &keys[block]));
    order
}

/// Moves into a cold block whatever only that block needs, and out of a loop the comparisons that only later code needs.
pub fn sink_into_colder_blocks(
    function: &mut Function,
    order: &[Block],
    is_cold: &SecondaryMap<Block, bool>,
    loops: &Loops,
    guards: &Guards,
) {
    // For each value, the one block that uses it, or the entry if there are several. Users come first in this walk.
    let mut users = SecondaryMap::<Value, Option<Block>>::new();
    let entry = function.entry();
    let note = |users: &mut SecondaryMap<Value, Option<Block>>, value: Value, block: Block| {
        users[value] = Some(if users[value].is_none_or(|known| known == block) { block } else { entry });
    };
    for &block in order {
        function[block].terminator.uses().for_each(|value| note(&mut users, value, block));
    }
    for &block in order.iter().rev() {
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            let home = match function[inst].results[..] {
                [result] if function[inst].op.is_speculatable() && !is_cold[block] => {
                    let is_test = matches!(function[inst].op, Op::ICmp(_));
                    let is_outside = |user| user != entry && loops.depth(user) < loops.depth(block);
                    users[result].filter(|&user| is_cold[user] || (is_test && is_outside(user)))
                }
                _ => None,
            };
            function[inst].args.iter().for_each(|&arg| note(&mut users, arg, home.unwrap_or(block)));
            guards[inst].into_iter().for_each(|(condition, _)| note(&mut users, condition, block));
            match home {
                Some(home) => function[home].insts.insert(0, inst),
                None => kept.push(inst),
            }
        }
        kept.reverse();
        function[block].insts = kept;
    }
}
