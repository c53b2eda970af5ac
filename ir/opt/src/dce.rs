//! Dead-code elimination: marks what effects and branches need, and sweeps the rest, block parameters included.

use cranelift_entity::SecondaryMap;

use warpc_ir::*;

use crate::Context;

/// The arguments that each block parameter receives.
pub struct Incoming(Vec<(Value, Value)>);

impl Incoming {
    pub fn new(function: &Function) -> Incoming {
        let mut pairs = Vec::with_capacity(4 * function.layout.len());
        for edge in function.layout.iter().flat_map(|&block| function[block].terminator.edges()) {
            pairs.extend(function[edge.block].params.iter().copied().zip(edge.args.iter().copied()));
        }
        pairs.sort_unstable();
        Incoming(pairs)
    }

    pub fn of(&self, param: Value) -> impl Iterator<Item = Value> + '_ {
        let rest = &self.0[self.0.partition_point(|&(earlier, _)| earlier < param)..];
        rest.iter().take_while(move |&&(same, _)| same == param).map(|&(_, arg)| arg)
    }
}

pub fn run(function: &mut Function, _: Context) -> bool {
    let live = Marker::find_live(function);
    let mut changed = remove_params(function, |param| !live[param]);
    for &block in &function.layout {
        let (insts, table) = (&mut function.blocks[block].insts, &function.insts);
        let before = insts.len();
        insts.retain(|&inst| is_needed(&table[inst], &live));
        changed |= insts.len() != before;
    }
    function.compact();
    changed
}

fn is_needed(inst: &InstData, live: &SecondaryMap<Value, bool>) -> bool {
    inst.results.iter().any(|&result| live[result]) || !inst.op.is_removable()
}

/// Marks in one walk from the end, which reads memory in order. Following operands instead misses the cache in a large
/// function, so it is left for values that turn out live after the walk has passed them.
struct Marker {
    live: SecondaryMap<Value, bool>,
    passed: SecondaryMap<Value, bool>,
    late: Vec<Value>,
}

impl Marker {
    fn find_live(function: &Function) -> SecondaryMap<Value, bool> {
        let incoming = Incoming::new(function);
        let mut none = SecondaryMap::new();
        none.resize(function.value_count());
        let mut marker = Marker { live: none.clone(), passed: none, late: Vec::new() };

        marker.mark_all(&function[function.entry()].params);
        for block in function.layout.iter().rev().map(|&block| &function[block]) {
            marker.mark_all(block.terminator.operands());
            for inst in block.insts.iter().rev().map(|&inst| &function[inst]) {
                inst.results.iter().for_each(|&result| marker.passed[result] = true);
                if is_needed(inst, &marker.live) {
                    marker.mark_all(&inst.args);
                }
            }
            for &param in &block.params {
                marker.passed[param] = true;
                if marker.live[param] {
                    incoming.of(param).for_each(|arg| marker.mark(arg));
                }
            }
        }
        while let Some(value) = marker.late.pop() {
            match function.def_inst(value) {
                Some(inst) => marker.mark_all(&function[inst].args),
                None => incoming.of(value).for_each(|arg| marker.mark(arg)),
            }
        }
        marker.live
    }

    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value], true) && self.passed[value] {
            self.late.push(value);
        }
    }

    fn mark_all(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.mark(value));
    }
}

/// Removes block parameters together with their arguments, and says whether there were any.
pub fn remove_params(function: &mut Function, unwanted: impl Fn(Value) -> bool) -> bool {
    if !function.layout.iter().flat_map(|&block| &function[block].params).any(|&param| unwanted(param)) {
        return false;
    }
    for &block in &function.layout {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| !unwanted(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    for &block in &function.layout {
        function.blocks[block].params.retain(|param| !unwanted(*param));
    }
    true
}
