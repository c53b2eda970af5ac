//! Lets a scheduler from outside this crate order each block.

use std::fmt::Debug;

use warpc_sass_isa::Op;

use super::graph::Graph;
use crate::mir::Inst;

/// One instruction of a block.
pub struct Step {
    /// `None` for a call, or for a function's entry or return.
    pub op: Option<Op>,
    /// The steps that must follow it, each with the cycles by which it should.
    pub successors: Vec<(u32, u32)>,
    /// The cycles from its issue to the end of the block, along the longest chain.
    pub height: u32,
    pub is_far_load: bool,
    /// How many general registers it starts to occupy.
    pub defines: u32,
    /// Numbers for the general registers that it reads and that die in this block.
    pub uses: Vec<u32>,
}

pub trait Orderer: Send + Sync + Debug {
    /// Every step's index once, with each before its successors.
    fn order(&self, steps: &[Step], live_at_entry: u32, register_budget: u32) -> Vec<u32>;
}

pub(super) fn order(orderer: &dyn Orderer, graph: &Graph, insts: &[Inst], register_budget: u32) -> Vec<u32> {
    let steps = graph.nodes.iter().map(|node| Step {
        op: insts[node.inst as usize].op(),
        successors: node.successors.to_vec(),
        height: node.height,
        is_far_load: node.is_far_load,
        defines: node.defines[0] as u32,
        uses: node.uses.iter().copied().filter(|&value| graph.values[value as usize].class == 0).collect(),
    });
    orderer.order(&steps.collect::<Vec<_>>(), graph.entry_pressure[0].max(0) as u32, register_budget)
}
