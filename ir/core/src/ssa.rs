//! SSA construction, after Cytron et al., "Efficiently Computing Static Single Assignment Form" (1991).
//!
//! Reads and writes of variables are recorded block by block, with the blocks in any order. Nothing is resolved until
//! the graph is complete, and only the block parameters that some read needs are made.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Cfg, DomTree, Visit};
use crate::{Block, Function, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

struct VariableData {
    ty: Type,
    written_in: SmallVec<[Block; 2]>,
    /// The blocks that read it before any write of theirs, with the placeholder that they were given.
    reads: SmallVec<[(Block, Value); 2]>,
}

#[derive(Default)]
pub struct SsaBuilder {
    variables: PrimaryMap<Variable, VariableData>,
    /// The latest value in each block, and whether the block wrote it.
    latest: FxHashMap<(Variable, Block), (Value, bool)>,
}

/// What a variable holds at some point.
#[derive(Clone, Copy)]
enum Source {
    Unwritten,
    Value(Value),
    Join(usize),
}

/// A block parameter that may turn out to be needed.
struct Join {
    variable: Variable,
    block: Block,
    /// What arrives from each predecessor.
    inputs: SmallVec<[(Block, Source); 2]>,
    param: Option<Value>,
}

/// What the walk over the dominator tree does in one block.
#[derive(Clone, Default)]
struct Events {
    joins: Vec<usize>,
    reads: Vec<(Variable, Value)>,
    writes: Vec<(Variable, Value)>,
}

impl SsaBuilder {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.variables.push(VariableData { ty, written_in: SmallVec::new(), reads: SmallVec::new() })
    }

    pub fn ty(&self, variable: Variable) -> Type {
        self.variables[variable].ty
    }

    /// Within one block, reads and writes must be recorded in program order.
    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        if !matches!(self.latest.insert((variable, block), (value, true)), Some((_, true))) {
            self.variables[variable].written_in.push(block);
        }
    }

    pub fn read(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let data = &mut self.variables[variable];
        let expose = || {
            let placeholder = function.placeholder(data.ty);
            data.reads.push((block, placeholder));
            (placeholder, false)
        };
        self.latest.entry((variable, block)).or_insert_with(expose).0
    }

    /// Connects every read to the writes that reach it. Also removes unreachable blocks and resolves aliases.
    pub fn finish(self, function: &mut Function) {
        function.remove_unreachable_blocks();
        if self.variables.values().any(|variable| !variable.reads.is_empty()) {
            let cfg = Cfg::new(function);
            let dominators = DomTree::new(&cfg);
            let (events, mut joins) = self.place_joins(function, &cfg, &dominators);
            let reads = self.rename(&cfg, &dominators, &events, &mut joins);
            self.materialize(function, reads, joins);
        }
        function.resolve_aliases();
    }

    fn place_joins(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        dominators: &DomTree,
    ) -> (SecondaryMap<Block, Events>, Vec<Join>) {
        let frontiers = dominators.frontiers(cfg);
        let mut events = SecondaryMap::<Block, Events>::new();
        let mut joins = Vec::new();
        let mut joined = SecondaryMap::<Block, Option<Variable>>::new();
        for (variable, data) in self.variables.iter().filter(|(_, data)| !data.reads.is_empty()) {
            let reads = data.reads.iter().copied().filter(|&(block, _)| cfg.is_reachable(block));
            let mut pending = data.written_in.clone();
            pending.retain(|block| cfg.is_reachable(*block));

            // Most variables are written once, above all their reads.
            if let [only] = pending[..]
                && reads.clone().all(|(block, _)| dominators.strictly_dominates(only, block))
            {
                reads.for_each(|(_, placeholder)| function.replace(placeholder, self.latest[&(variable, only)].0));
                continue;
            }
            reads.for_each(|(block, placeholder)| events[block].reads.push((variable, placeholder)));
            for &block in &pending {
                events[block].writes.push((variable, self.latest[&(variable, block)].0));
            }
            while let Some(written) = pending.pop() {
                for &block in &frontiers[written] {
                    if joined[block].replace(variable) != Some(variable) {
                        events[block].joins.push(joins.len());
                        joins.push(Join { variable, block, inputs: SmallVec::new(), param: None });
                        pending.push(block);
                    }
                }
            }
        }
        (events, joins)
    }

    /// Finds the source of each placeholder, and the inputs of each join.
    fn rename(
        &self,
        cfg: &Cfg,
        dominators: &DomTree,
        events: &SecondaryMap<Block, Events>,
        joins: &mut [Join],
    ) -> Vec<(Value, Source)> {
        let mut current = SecondaryMap::<Variable, Source>::with_default(Source::Unwritten);
        let mut shadowed: Vec<(Variable, Source)> = Vec::new();
        let mut reads = Vec::new();
        for visit in dominators.walk() {
            match visit {
                Visit::Enter(block) => {
                    for &index in &events[block].joins {
                        let variable = joins[index].variable;
                        shadowed.push((variable, std::mem::replace(&mut current[variable], Source::Join(index))));
                    }
                    reads.extend(events[block].reads.iter().map(|&(variable, read)| (read, current[variable])));
                    for &(variable, value) in &events[block].writes {
                        shadowed.push((variable, std::mem::replace(&mut current[variable], Source::Value(value))));
                    }
                    for &index in cfg.successors(block).iter().flat_map(|&next| &events[next].joins) {
                        let input = (block, current[joins[index].variable]);
                        joins[index].inputs.push(input);
                    }
                }
                Visit::Leave(block) => {
                    let start = shadowed.len() - events[block].joins.len() - events[block].writes.len();
                    shadowed.drain(start..).rev().for_each(|(variable, source)| current[variable] = source);
                }
            }
        }
        reads
    }

    fn materialize(&self, function: &mut Function, reads: Vec<(Value, Source)>, mut joins: Vec<Join>) {
        let mut needed: Vec<usize> = Vec::new();
        for (placeholder, source) in reads {
            let value = value_of(function, function.ty(placeholder), source, &mut joins, &mut needed);
            function.replace(placeholder, value);
        }
        // Arguments are appended in the order in which the parameters were made.
        let mut next = 0;
        while let Some(&index) = needed.get(next) {
            next += 1;
            let (block, ty) = (joins[index].block, self.ty(joins[index].variable));
            for (predecessor, source) in std::mem::take(&mut joins[index].inputs) {
                let value = value_of(function, ty, source, &mut joins, &mut needed);
                function.add_argument(predecessor, block, value);
            }
        }
    }
}

fn value_of(function: &mut Function, ty: Type, source: Source, joins: &mut [Join], needed: &mut Vec<usize>) -> Value {
    match source {
        Source::Unwritten => function.undef(ty),
        Source::Value(value) => value,
        Source::Join(index) => {
            let block = joins[index].block;
            *joins[index].param.get_or_insert_with(|| {
                needed.push(index);
                function.add_block_param(block, ty)
            })
        }
    }
}
