//! Tidies the control-flow graph.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use warpc_ir::analysis::{Cfg, DomTree, Loops};
use warpc_ir::*;

use crate::Context;
use crate::dce::Incoming;

pub fn run(function: &mut Function, _: Context) -> bool {
    if function.layout.len() == 1 {
        return false;
    }
    let mut changed = decide_branches(function);
    changed |= function.remove_unreachable_blocks();
    changed |= remove_needless_params(function);
    changed |= merge_blocks(function);
    if skip_empty_blocks(function) {
        decide_branches(function);
        function.remove_unreachable_blocks();
        merge_blocks(function);
        changed = true;
    }
    changed
}

fn decide_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let Terminator::Branch(condition, edges) = &function[block].terminator else { continue };
        let is_impossible = |edge: &Edge| {
            function[edge.block].insts.is_empty() && function[edge.block].terminator == Terminator::Unreachable
        };
        let taken = match function.as_const(*condition) {
            Some(bit) => usize::from(bit == 0),
            None if edges[0] == edges[1] || is_impossible(&edges[1]) => 0,
            None if is_impossible(&edges[0]) => 1,
            None => continue,
        };
        function[block].terminator = Terminator::Jump(edges[taken].clone());
        changed = true;
    }
    changed
}

/// A parameter that only ever receives one value, or itself, is that value.
fn remove_needless_params(function: &mut Function) -> bool {
    let incoming = Incoming::new(function);
    let mut pending: Vec<Value> =
        function.layout[1..].iter().flat_map(|&block| &function[block].params).rev().copied().collect();
    // For each parameter, those that were last seen to differ from the rest by it.
    let mut users = FxHashMap::<Value, SmallVec<[Value; 2]>>::default();

    let mut removed = FxHashSet::default();
    while let Some(param) = pending.pop() {
        let mut others = incoming.of(param).map(|arg| function.resolve(arg)).filter(|&arg| arg != param);
        let Some(first) = others.next().filter(|_| !removed.contains(&param)) else { continue };
        if let Some(second) = others.find(|&other| other != first) {
            let witnesses =
                [first, second].into_iter().filter(|&value| matches!(function.def(value), ValueDef::Param(_)));
            witnesses.for_each(|witness| users.entry(witness).or_default().push(param));
        } else {
            drop(others);
            removed.insert(param);
            function.replace(param, first);
            pending.extend(users.remove(&param).unwrap_or_default());
        }
    }
    function.resolve_aliases();
    !removed.is_empty() && crate::dce::remove_params(function, |param| removed.contains(&param))
}

/// Appends a block to its only predecessor, if that has no other successor.
fn merge_blocks(function: &mut Function) -> bool {
    let counts = function.edge_counts();
    let mut merged = SecondaryMap::<Block, bool>::new();
    let before = function.layout.len();
    for position in 0..before {
        let block = function.layout[position];
        while !merged[block]
            && let Terminator::Jump(edge) = &function[block].terminator
            && counts[edge.block] == 1
            && edge.block != block
        {
            merged[edge.block] = true;
            absorb(function, block, edge.clone());
        }
    }
    function.layout.retain(|&block| !merged[block]);
    function.resolve_aliases();
    function.layout.len() != before
}

/// Moves the code at the end of `edge` into `block`, which takes over its terminator.
pub fn absorb(function: &mut Function, block: Block, edge: Edge) {
    let next = std::mem::take(&mut function[edge.block]);
    next.params.iter().zip(edge.args).for_each(|(&param, arg)| function.replace(param, arg));
    let data = &mut function[block];
    data.insts.extend(next.insts);
    (data.terminator, data.loc) = (next.terminator, next.loc);
}

/// An empty block before a loop's header stays if lanes join there, since that is where they reconverge.
fn skip_empty_blocks(function: &mut Function) -> bool {
    let is_empty = |block: Block| function[block].insts.is_empty() && function[block].params.is_empty();
    if !function.layout[1..].iter().any(|&block| is_empty(block) && function[block].terminator.edges().len() == 1) {
        return false;
    }
    let cfg = Cfg::new(function);
    let is_header = |block: Block| cfg.is_cycle_entry(block);
    let mut shortcuts = SecondaryMap::<Block, Option<Edge>>::new();
    for &block in cfg.order()[1..].iter().rev() {
        if let Terminator::Jump(edge) = &function[block].terminator
            && is_empty(block)
            && !is_header(block)
            && (cfg.predecessors(block).len() == 1 || !is_header(edge.block))
        {
            shortcuts[block] =
                shortcuts[edge.block].clone().filter(|next| !is_header(next.block)).or(Some(edge.clone()));
        }
    }
    let mut changed = false;
    for &block in cfg.order() {
        for edge in function[block].terminator.edges_mut() {
            if let Some(shortcut) = &shortcuts[edge.block] {
                *edge = shortcut.clone();
                changed = true;
            }
        }
    }
    changed
}

/// Where a block only branches on its parameter, an edge that passes a constant goes straight on.
///
/// The lanes on that edge then no longer meet the others in the block, so nothing that the branch controls may be
/// convergent.
pub fn thread_jumps(function: &mut Function, _: Context) -> bool {
    let is_candidate = |block: &Block| match (&function[*block].terminator, &function[*block].params[..]) {
        (Terminator::Branch(condition, _), [param]) => condition == param && function[*block].insts.is_empty(),
        _ => false,
    };
    let candidates: Vec<Block> = function.layout[1..].iter().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return false;
    }
    let (cfg, uses) = (Cfg::new(function), function.use_counts());
    let (dominators, post_dominators) = (DomTree::new(&cfg), DomTree::post(function, &cfg));
    let mut changed = false;
    for block in candidates {
        let Terminator::Branch(condition, onward) = function[block].terminator.clone() else { continue };
        let is_header = cfg.predecessors(block).iter().any(|&from| dominators.dominates(block, from));
        if uses[condition] > 1 || is_header || controls_convergent_code(function, block, post_dominators.parent(block))
        {
            continue;
        }
        for &from in cfg.predecessors(block) {
            let mut terminator = std::mem::take(&mut function[from].terminator);
            for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.block == block) {
                if let Some(bit) = function.as_const(edge.args[0]) {
                    *edge = onward[usize::from(bit == 0)].clone();
                    changed = true;
                }
            }
            function[from].terminator = terminator;
        }
    }
    function.remove_unreachable_blocks();
    changed
}

/// Whether a convergent operation lies between a branch and its join. A long way there counts as yes.
fn controls_convergent_code(function: &Function, branch: Block, join: Option<Block>) -> bool {
    const MAX_BLOCKS: usize = 64;
    let mut seen = FxHashSet::default();
    let mut pending: Vec<Block> = function[branch].terminator.successors().collect();
    while let Some(block) = pending.pop() {
        if Some(block) != join && seen.insert(block) {
            if seen.len() > MAX_BLOCKS || crate::clone::is_convergent(function, &[block]) {
                return true;
            }
            pending.extend(function[block].terminator.successors());
        }
    }
    false
}

/// Reverse postorder, with each loop's blocks gathered at its header.
pub fn lay_out(function: &mut Function, _: Context) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &DomTree::new(&cfg));
    let mut order = cfg.order().to_vec();
    order.sort_by_cached_key(|&block| {
        let headers = loops.enclosing(block).map(|id| loops[id].header);
        let mut key: SmallVec<[u32; 4]> =
            std::iter::once(block).chain(headers).map(|block| cfg.position(block)).collect();
        key.reverse();
        key
    });
    let changed = order != function.layout;
    function.layout = order;
    changed
}
