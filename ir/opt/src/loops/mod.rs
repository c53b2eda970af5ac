//! Passes over loops, and the shape that they all rely on.

pub mod accumulate;
mod exit_test;
pub mod hoist;
pub mod regroup;
pub mod rotate;
pub mod strength;
mod strides;
mod trip_count;
pub mod unroll;
pub mod unswitch;
pub mod untangle;

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Cfg, DomTree, Loop, Loops};
use warpc_ir::*;

/// The loops of a function in which each has a preheader, which only jumps to it, and one back edge.
pub struct Nest {
    pub cfg: Cfg,
    pub dominators: DomTree,
    pub loops: Loops,
    pub def_blocks: SecondaryMap<Value, Option<Block>>,
}

/// A parameter of a loop's header to which each iteration adds an invariant step.
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Value,
    pub step: Value,
    /// The sum that goes round the back edge.
    pub next: Value,
    pub flags: Flags,
}

impl Nest {
    /// Brings the loops into shape. `None` if there are none.
    pub fn new(function: &mut Function) -> Option<Nest> {
        if function.layout.len() == 1 {
            return None;
        }
        let cfg = Cfg::new(function);
        let dominators = DomTree::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        if loops.is_empty() {
            return None;
        }
        let blocks = function.layout.len();
        for id in loops.inner_first() {
            let (header, latches) = (loops[id].header, &loops[id].latches);
            let entries: Vec<Block> =
                cfg.predecessors(header).iter().copied().filter(|from| !latches.contains(from)).collect();
            if entries.len() > 1 || function[entries[0]].terminator.edges().len() > 1 {
                funnel(function, &entries, header);
            }
            if latches.len() > 1 || function.edges_between(latches[0], header).count() > 1 {
                funnel(function, latches, header);
            }
        }
        if function.layout.len() > blocks {
            return Nest::new(function);
        }
        Some(Nest { cfg, dominators, loops, def_blocks: function.def_blocks() })
    }

    pub fn latch(&self, id: Loop) -> Block {
        self.loops[id].latches[0]
    }

    /// The header's first predecessor, since the latch comes later in reverse postorder.
    pub fn preheader(&self, id: Loop) -> Block {
        self.cfg.predecessors(self.loops[id].header)[0]
    }

    /// Values made since the analysis count as invariant, as those built in a preheader are.
    pub fn is_invariant(&self, id: Loop, value: Value) -> bool {
        self.def_blocks[value].is_none_or(|block| !self.loops.contains(id, block))
    }

    pub fn counter(&self, function: &Function, id: Loop, param: Value) -> Option<Counter> {
        let header = self.loops[id].header;
        let index = function[header].params.iter().position(|&known| known == param)?;
        let next = function.arguments(self.latch(id), header)?[index];
        let sum = function.producer(next).filter(|sum| matches!(sum.op, Op::Add | Op::PtrAdd))?;
        let step = sum.args[1 - sum.args.iter().position(|&arg| arg == param)?];
        let start = function.arguments(self.preheader(id), header)?[index];
        self.is_invariant(id, step).then_some(Counter { start, step, next, flags: sum.flags })
    }
}

/// Like [`Function::funnel`]. With one way in, the new block has no parameters, so that passes see the arguments.
pub fn funnel(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let block = function.funnel(sources, target);
    function[block].loc = function[sources[0]].loc;
    if let [source] = *sources
        && function.edges_between(source, block).count() == 1
    {
        let args = function.edges_between(source, block).flat_map(|edge| std::mem::take(&mut edge.args)).collect();
        function[block].params.clear();
        function[block].terminator = Terminator::Jump(Edge { block: target, args });
    }
    block
}
