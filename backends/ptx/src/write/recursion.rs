//! Keeps ptxas from trusting that lanes return from a recursive function together.
//!
//! It takes that for granted unless the function can wait for other lanes, and then keeps the caller's values in
//! uniform registers. Lanes that recurse to different depths do not always return together, and spoil those values.

use warpc_ir::analysis::CallGraph;
use warpc_ir::{Builder, Function, Intrinsic, Module};

pub fn allow_for_scattered_returns(module: &mut Module) {
    let calls = CallGraph::new(module);
    for (id, function) in &mut module.functions {
        if calls.is_recursive(id) {
            start_with_a_wait(function);
        }
    }
}

/// The lanes wait only for those that are with them already, so nothing changes but ptxas's opinion.
fn start_with_a_wait(function: &mut Function) {
    let entry = function.entry();
    let work = std::mem::take(&mut function[entry].insts);
    let mut b = Builder::at_end(function, entry);
    let present = b.intrinsic(Intrinsic::ActiveMask, &[]);
    b.intrinsic(Intrinsic::SyncWarp, &present);
    function[entry].insts.extend(work);
}
