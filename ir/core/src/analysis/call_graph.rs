//! Which functions call which.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{FuncId, Module, Op};

/// Only direct calls count.
pub struct CallGraph {
    bottom_up: Vec<FuncId>,
    recursive: SecondaryMap<FuncId, bool>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let node = |id: FuncId| NodeIndex::new(id.index());
        let mut graph = DiGraph::<(), ()>::new();
        module.functions.keys().for_each(|_| _ = graph.add_node(()));
        for (caller, function) in &module.functions {
            for inst in function.all_insts() {
                if let Op::Call(callee) = function[inst].op {
                    graph.add_edge(node(caller), node(callee), ());
                }
            }
        }

        let mut calls = CallGraph { bottom_up: Vec::new(), recursive: SecondaryMap::new() };
        for component in petgraph::algo::kosaraju_scc(&graph) {
            for &member in &component {
                let id = FuncId::new(member.index());
                calls.bottom_up.push(id);
                calls.recursive[id] = component.len() > 1 || graph.contains_edge(member, member);
            }
        }
        calls
    }

    /// Every function, after those it calls, except within a cycle.
    pub fn bottom_up(&self) -> &[FuncId] {
        &self.bottom_up
    }

    pub fn is_recursive(&self, function: FuncId) -> bool {
        self.recursive[function]
    }
}
