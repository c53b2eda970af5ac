//! Turns `while (c) body` into `if (c) do body while (c)`.
//!
//! An iteration then takes one branch, and the body is known to run, so its loads can be hoisted.

use warpc_ir::*;

use super::{Nest, funnel};
use crate::Context;
use crate::clone::{self, Copy, Region, Repair};

/// The most code to repeat before the loop.
const MAX_HEADER_COST: usize = 24;

pub fn run(function: &mut Function, _: Context) -> bool {
    let Some(nest) = Nest::new(function) else { return false };
    let mut repair = Repair::new(function);
    // Outer loops first: an inner loop's preheader is then final before its edge is moved.
    for id in nest.loops.inner_first().rev() {
        let (header, preheader) = (nest.loops[id].header, nest.preheader(id));
        let leaves = |block: Block| nest.cfg.successors(block).iter().any(|&to| !nest.loops.contains(id, to));
        let inward = nest.cfg.successors(header).iter().copied().find(|&to| nest.loops.contains(id, to));
        let is_cheap =
            clone::cost(function, &[header]) <= MAX_HEADER_COST && !clone::is_convergent(function, &[header]);
        let Some(body) = inward.filter(|_| leaves(header) && !leaves(nest.latch(id)) && is_cheap) else { continue };

        let new_header = funnel(function, &[header], body);
        // The arguments now stand outside the old header, so the repair makes parameters of them.
        function[new_header].unroll = std::mem::take(&mut function[header].unroll);
        let args = function.arguments(preheader, header).unwrap_or_default();
        let guard = Copy::make(function, &Region { source: None, entry: header, inside: &|_| false }, &args);
        function.redirect(preheader, header, guard.entry());
        repair.add(&[header], vec![guard]);
    }
    repair.finish(function)
}
