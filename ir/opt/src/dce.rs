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
    let incoming = Incoming::new(function);
    let mut pending: Vec<Value> = Vec::with_capacity(64);
    for &block in &function.layout {
        for inst in function[block].insts.iter().map(|&inst| &function[inst]).filter(|inst| !inst.op.is_removable()) {
            pending.extend(&inst.args);
        }
        pending.extend(function[block].terminator.operands());
    }
    pending.extend(&function[function.entry()].params);

    let mut live = SecondaryMap::<Value, bool>::new();
    live.resize(function.value_count());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            match function.def(value) {
                ValueDef::Result(inst, _) => pending.extend(function[inst].args.iter().filter(|&&arg| !live[arg])),
                ValueDef::Param(_) => pending.extend(incoming.of(value)),
                _ => {}
            }
        }
    }

    let mut changed = remove_params(function, |param| !live[param]);
    for &block in &function.layout {
        let (insts, table) = (&mut function.blocks[block].insts, &function.insts);
        let before = insts.len();
        insts.retain(|&inst| !table[inst].op.is_removable() || table[inst].results.iter().any(|&result| live[result]));
        changed |= insts.len() != before;
    }
    changed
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
