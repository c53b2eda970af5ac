//! Recognises the loop that updates shared memory with a compare-and-swap.
//!
//! Such a loop never waits for another lane, and a swap that fails without cause only repeats it. The hardware has a
//! faster swap for that case, which lets one of the lanes that name an address succeed and turns the others away.

use warpc_ir::{AtomicOp, Block, Function, Inst, IntCond, Op, Ordering, Space, Terminator};

/// The swap of a block that loads a value, computes another, swaps, and starts again if that failed.
pub fn swap_of(function: &Function, block: Block) -> Option<Inst> {
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
    let test = function.producer(*condition)?;
    let on_failure = match test.op {
        Op::ICmp(IntCond::Ne) => &edges[0],
        Op::ICmp(IntCond::Eq) => &edges[1],
        _ => return None,
    };
    if on_failure.block != block || !on_failure.args.is_empty() {
        return None;
    }
    let mut effects = function[block].insts.iter().copied().filter(|&inst| !function[inst].op.is_speculatable());
    let (load, swap) = (&function[effects.next()?], effects.next()?);
    let (Op::Load(_), Op::Atomic(AtomicOp::CompareExchange, access)) = (load.op, function[swap].op) else {
        return None;
    };
    let (address, expected, found) = (function[swap].args[0], function[swap].args[1], function[swap].results[0]);
    let is_retry = (access.space, access.ordering) == (Space::Shared, Ordering::Relaxed)
        && (load.args[0], load.results[0]) == (address, expected)
        && test.args.contains(&found)
        && test.args.contains(&expected);
    (is_retry && effects.next().is_none()).then_some(swap)
}
