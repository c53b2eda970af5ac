//! Gives each cycle one entry. ptxas can miscompile a loop around a cycle that has several.
//!
//! Every edge to one of the entries goes to a new header instead, with a number that says which was meant. What
//! dominated one entry dominated them all, so no other value needs a parameter.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::analysis::{Cfg, DomTree, Loops};
use warpc_ir::*;

use crate::Context;

pub fn run(function: &mut Function, _: Context) -> bool {
    let cfg = Cfg::new(function);
    if cfg.cyclic_ranges().is_empty() || !Loops::new(&cfg, &DomTree::new(&cfg)).has_irreducible_cycle() {
        return false;
    }
    // Only edges to entries change, and no inner cycle has those, so `cfg` stays good enough throughout.
    let mut regions = vec![cfg.order().to_vec()];
    while let Some(region) = regions.pop() {
        for cycle in largest_cycles(&cfg, &region) {
            let members: FxHashSet<Block> = cycle.iter().copied().collect();
            let is_entry = |&block: &Block| cfg.predecessors(block).iter().any(|from| !members.contains(from));
            let (entries, inner): (Vec<Block>, Vec<Block>) = cycle.into_iter().partition(is_entry);
            if entries.len() > 1 {
                add_header(function, &cfg, &entries);
            }
            regions.push(inner);
        }
    }
    true
}

/// The strongly connected parts of a region that have more than one block.
fn largest_cycles(cfg: &Cfg, region: &[Block]) -> Vec<Vec<Block>> {
    let mut graph = DiGraph::<Block, ()>::new();
    let nodes: FxHashMap<Block, NodeIndex> = region.iter().map(|&block| (block, graph.add_node(block))).collect();
    for &block in region {
        for &next in cfg.successors(block).iter().filter_map(|next| nodes.get(next)) {
            graph.add_edge(nodes[&block], next, ());
        }
    }
    let components = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1);
    components.map(|component| component.into_iter().map(|node| graph[node]).collect()).collect()
}

fn add_header(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = function.new_block();
    let choice = function.add_block_param(header, Type::I32);
    // The entries share parameters: the nth of a type serves each as its nth of that type.
    let mut shared = FxHashMap::<(Type, usize), usize>::default();
    let mut places: Vec<Vec<usize>> = Vec::new();
    for &entry in entries {
        let mut counts = FxHashMap::<Type, usize>::default();
        let params = function[entry].params.clone();
        let place_of = |param: Value| {
            let ty = function.ty(param);
            let nth = *counts.entry(ty).and_modify(|count| *count += 1).or_default();
            *shared.entry((ty, nth)).or_insert_with(|| {
                function.add_block_param(header, ty);
                function[header].params.len() - 1
            })
        };
        places.push(params.into_iter().map(place_of).collect());
    }

    let params = function[header].params.clone();
    let unused: Values = params.iter().map(|&param| function.undef(function.ty(param))).collect();
    let mut onward = Vec::new();
    for ((number, &entry), places) in (0..).zip(entries).zip(&places) {
        let number = function.constant(Type::I32, number);
        for &from in cfg.predecessors(entry) {
            for edge in function.edges_between(from, entry) {
                let mut args = unused.clone();
                args[0] = number;
                places.iter().zip(&edge.args).for_each(|(&place, &arg)| args[place] = arg);
                *edge = Edge { block: header, args };
            }
        }
        onward.push(Edge { block: entry, args: places.iter().map(|&place| params[place]).collect() });
    }
    function[header].loc = function[entries[0]].loc;
    dispatch(function, header, choice, 0, &onward);
}

/// Fills `block` with a binary search among two or more edges, whose numbers count from `first`.
fn dispatch(function: &mut Function, block: Block, choice: Value, first: usize, edges: &[Edge]) {
    function.layout.push(block);
    let (low, high) = edges.split_at(edges.len() / 2);
    let [to_low, to_high] = [(first, low), (first + low.len(), high)].map(|(first, half)| match half {
        [edge] => edge.clone(),
        _ => {
            let next = function.new_block();
            function[next].loc = function[block].loc;
            dispatch(function, next, choice, first, half);
            next.into()
        }
    });
    let mut b = Builder::at_end(function, block);
    let is_low = b.icmp_imm(IntCond::Ult, choice, (first + low.len()) as i64);
    b.branch(is_low, to_low, to_high);
}
