//! Recognises instructions that compute the same thing, for the passes that merge them across branches.

use warpc_ir::{Function, Inst, InstData, Op, Type, Values};

/// What equal instructions with one result have in common.
pub type Key = (Op, Type, Values);

pub fn key(function: &Function, inst: Inst) -> Key {
    let InstData { op, args, results, .. } = &function[inst];
    (*op, function.ty(results[0]), Values::from_slice(args))
}

/// Lets `kept` serve the uses of `twin` too, with only the promises that both made. The caller removes `twin`.
pub fn merge(function: &mut Function, kept: Inst, twin: Inst) {
    function[kept].flags = function[kept].flags & function[twin].flags;
    function.replace(function[twin].results[0], function[kept].results[0]);
}
