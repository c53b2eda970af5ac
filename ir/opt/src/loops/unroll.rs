//! Loop unrolling.
//!
//! Full unrolling peels every iteration, which is right whatever the trip count turns out to be; the loop that is
//! left over then becomes unreachable. Partial unrolling puts a loop that does several iterations at a time before
//! the original, which does the rest.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warpc_ir::analysis::{Divergence, Loop};
use warpc_ir::*;

use super::Nest;
use super::exit_test::ExitTest;
use super::strides::Strides;
use super::trip_count::trip_count;
use crate::clone::{self, Copy, Region, Repair};
use crate::{Context, Goal};

/// The most that a loop may cost once it is unrolled unasked.
const AUTOMATIC_BUDGET: usize = 600;
/// Likewise, if its counter decides things, so that each copy is simpler than the loop.
const STEERED_BUDGET: usize = 1200;
/// Likewise, if it indexes a stack slot, which unrolling may turn into registers.
const SLOT_BUDGET: usize = 4000;
/// Likewise, if a pragma asks for it.
const REQUESTED_BUDGET: usize = 200_000;
/// The most that one iteration may cost, if the loop is unrolled only to bring its neighbouring loads together.
const STREAM_BUDGET: usize = 128;
/// What remains after a loop that is unrolled further than this runs this many iterations at a time.
const REST_FACTOR: u32 = 4;
/// The most iterations to unroll.
const MAX_TRIPS: usize = 16_384;
/// No loop is unrolled in a function that has grown to this many instructions.
const MAX_FUNCTION_SIZE: usize = 500_000;

pub fn fully(function: &mut Function, context: Context) -> bool {
    let Some(nest) = Nest::new(function) else { return false };
    let mut repair = Repair::new(function);
    let mut holds_unrolled = SecondaryMap::<Loop, bool>::new();
    let mut size = function.inst_count();
    for id in nest.loops.inner_first() {
        // A loop around an unrolled one waits for the next round, when its true size is known.
        let trips = if holds_unrolled[id] { None } else { worthwhile_trips(function, &nest, id, context) };
        let growth = trips.map(|trips| trips * clone::cost(function, &nest.loops[id].blocks));
        if let Some(trips) = trips.filter(|_| size + growth.unwrap_or(0) <= MAX_FUNCTION_SIZE) {
            size += growth.unwrap_or(0);
            let header = nest.loops[id].header;
            let copies = chain(function, &nest, id, nest.preheader(id), trips, true);
            function[header].unroll = Unroll::Count(1);
            repair.add(&nest.loops[id].blocks, copies);
            holds_unrolled[id] = true;
        }
        if let Some(parent) = nest.loops[id].parent {
            holds_unrolled[parent] |= holds_unrolled[id];
        }
    }
    repair.finish(function)
}

fn worthwhile_trips(function: &Function, nest: &Nest, id: Loop, context: Context) -> Option<usize> {
    let data = &nest.loops[id];
    let cost = clone::cost(function, &data.blocks).max(1);
    // The header may run once more than the body.
    let limit = match function[data.header].unroll {
        Unroll::Full => REQUESTED_BUDGET / cost,
        Unroll::Count(0 | 1) => 0,
        Unroll::Count(count) => (count as usize).min(REQUESTED_BUDGET / cost),
        Unroll::Auto if context.options.level < 2 => 1,
        Unroll::Auto if indexes_slot(function, &data.blocks) => (SLOT_BUDGET / cost).clamp(1, 256),
        Unroll::Auto => {
            let lasting = cost.saturating_sub(Strides::of(function, nest, id).shared_cost);
            let budget = if is_steered(function, nest, id) { STEERED_BUDGET } else { AUTOMATIC_BUDGET };
            (budget / lasting.max(cost / 2).max(1)).clamp(1, 64)
        }
    };
    trip_count(function, nest, id, if limit == 0 { 0 } else { limit.min(MAX_TRIPS) + 1 })
}

/// Whether a selection, a division or a branch within the loop depends on nothing but its counters.
fn is_steered(function: &Function, nest: &Nest, id: Loop) -> bool {
    let is_known = |&param: &Value| {
        let counter = nest.counter(function, id, param);
        counter.is_some_and(|counter| function.is_literal(counter.start) && function.is_literal(counter.step))
    };
    let data = &nest.loops[id];
    let mut known: FxHashSet<Value> = function[data.header].params.iter().copied().filter(is_known).collect();
    for &block in &data.blocks {
        for &inst in &function[block].insts {
            let InstData { op, args, results, .. } = &function[inst];
            let folds = op.is_speculatable() && args.iter().all(|arg| known.contains(arg) || function.is_literal(*arg));
            match op {
                Op::Select if known.contains(&args[0]) => return true,
                Op::Div(_) | Op::Rem(_) | Op::FDiv(_) if known.contains(&args[1]) || folds => return true,
                _ if folds && !args.is_empty() => known.extend(results),
                _ => {}
            }
        }
        if let Terminator::Branch(condition, edges) = &function[block].terminator
            && known.contains(condition)
            && edges.iter().all(|edge| nest.loops.contains(id, edge.block))
        {
            return true;
        }
    }
    false
}

fn indexes_slot(function: &Function, blocks: &[Block]) -> bool {
    let mut insts = blocks.iter().flat_map(|&block| &function[block].insts);
    insts.any(|&inst| function[inst].op.access().is_some_and(|access| access.space == Space::Local))
}

/// Makes the edge from `from` to the header run through `count` copies of the loop's body first. With `exact`, the
/// first copy is reached by that edge alone, so its constant arguments are folded.
fn chain(function: &mut Function, nest: &Nest, id: Loop, mut from: Block, count: usize, mut exact: bool) -> Vec<Copy> {
    let header = nest.loops[id].header;
    let inside = |block: Block| nest.loops.contains(id, block);
    let mut copies = Vec::new();
    while copies.len() < count
        && let Some(args) = function.arguments(from, header)
    {
        let copy = Copy::make(
            function,
            &Region { source: None, entry: header, inside: &inside },
            if exact { &args } else { &[] },
        );
        function.redirect(from, header, copy.entry());
        let latch = copy.block(nest.latch(id));
        copies.push(copy);
        let Some(latch) = latch else { break };
        (from, exact) = (latch, true);
    }
    copies
}

pub fn partly(function: &mut Function, context: Context) -> bool {
    // The second round is for what a much unrolled loop leaves over.
    let changed = partly_once(function, context);
    if changed && function.layout.iter().any(|&block| function[block].unroll == Unroll::Count(REST_FACTOR)) {
        partly_once(function, context);
    }
    changed
}

fn partly_once(function: &mut Function, context: Context) -> bool {
    let Some(nest) = Nest::new(function) else { return false };
    let mut repair = Repair::new(function);
    let innermost = || nest.loops.inner_first().filter(|&id| nest.loops[id].is_innermost);
    let is_any_convergent = innermost().any(|id| clone::is_convergent(function, &nest.loops[id].blocks));
    let divergence = is_any_convergent.then(|| Divergence::new(function));
    for id in innermost() {
        let Some(test) = ExitTest::of(function, &nest, id) else { continue };
        let Some(mut factor) = factor(function, &nest, id, &test, context) else { continue };
        let (header, blocks) = (nest.loops[id].header, &nest.loops[id].blocks);
        let trips = trip_count(function, &nest, id, 1024).filter(|_| test.is_constant(function));
        if function[header].unroll == Unroll::Auto {
            factor = trips
                .and_then(|trips| (factor / 2 + 1..=factor).rev().find(|&factor| trips % factor == 0))
                .unwrap_or(factor);
        }
        let divides = trips.is_some_and(|trips| trips % factor == 0);
        let allows = |divergence: &Divergence| allows_remainder(function, blocks, &test, divergence);
        if divides || divergence.as_ref().is_none_or(allows) {
            repair.add(blocks, unroll_by(function, &nest, id, &test, factor, divides));
        }
    }
    repair.finish(function)
}

/// With a remainder, lanes whose counts differ may be in different loops in one iteration. Says whether the loop's warp
/// operations can bear that, and gain from their copies.
fn allows_remainder(function: &Function, blocks: &[Block], test: &ExitTest, divergence: &Divergence) -> bool {
    let ops = || blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| function[inst].op);
    let is_in_step = test.is_uniform(divergence, blocks[0]);
    let waits_for_memory = ops().any(|op| matches!(op, Op::Load(access) if access.space <= Space::Global));
    ops().all(|op| match op.convergence() {
        Convergence::Free => true,
        // Lanes may meet at different copies. Unless the whole warp keeps in step, that takes a slower form.
        Convergence::Masked if waits_for_memory && op.effect() != Effect::Clobbers => true,
        Convergence::Masked => is_in_step && divergence.is_converged(blocks[0]),
        // Nothing overlaps across a barrier.
        _ => is_in_step && op.effect() != Effect::Clobbers,
    })
}

fn factor(function: &Function, nest: &Nest, id: Loop, test: &ExitTest, context: Context) -> Option<usize> {
    let blocks = &nest.loops[id].blocks;
    let cost = clone::cost(function, blocks).max(1);
    let ops = || blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| function[inst].op);
    let sure: Vec<Block> =
        blocks.iter().copied().filter(|&block| nest.dominators.dominates(block, nest.latch(id))).collect();
    // Code that runs only sometimes takes room, but does less to hide the loop's own overhead.
    let work = (cost + clone::cost(function, &sure)) / 2;
    let strides = Strides::of(function, nest, id);
    let lasting = cost.saturating_sub(strides.shared_cost).max(1);

    let loads = ops().any(|op| matches!(op, Op::Load(_)));
    let may_leap = test.has_constant_step(function) && ops().filter(|op| matches!(op, Op::Load(_))).count() <= 2;
    let factor = match function[nest.loops[id].header].unroll {
        Unroll::Count(count) => (count as usize).min(REQUESTED_BUDGET / cost).min(1024),
        _ if context.options.level < 2 || context.options.goal == Goal::Simulator => 1,
        _ if (blocks.len() > 3 || work > 48)
            && cost <= STREAM_BUDGET
            && strides.reads_stream(function, blocks, &sure, may_leap) =>
        {
            4
        }
        _ if blocks.len() > 3 => 1,
        _ if lasting <= 10 && loads && test.is_constant(function) => 16,
        _ if lasting <= 4 && loads && test.has_constant_step(function) => 16,
        _ if lasting <= 8 && loads && test.has_constant_step(function) => 8,
        _ if work <= if loads { 48 } else { 16 } => 4,
        // A loop that strides by the number of threads seldom runs long.
        _ if !loads || !test.has_constant_step(function) => 1,
        _ if work <= 64 => 4,
        _ if cost <= 80 => 2,
        _ => 1,
    };
    (factor > 1).then_some(factor)
}

fn unroll_by(
    function: &mut Function,
    nest: &Nest,
    id: Loop,
    test: &ExitTest,
    factor: usize,
    divides: bool,
) -> Vec<Copy> {
    let (header, preheader) = (nest.loops[id].header, nest.preheader(id));
    let copies = chain(function, nest, id, preheader, factor, false);
    let latches: Vec<Block> = copies.iter().filter_map(|copy| copy.block(nest.latch(id))).collect();
    let (main, last) = (copies[0].entry(), latches[latches.len() - 1]);
    // Within the main loop the counter stays below the bound, so later passes may look through its extensions.
    for comparison in test.comparisons.iter().filter(|_| !divides) {
        for copy in &copies[..if comparison.caps_counter(function) { copies.len() - 1 } else { 0 }] {
            if let Some(sum) = function.def_inst(copy.value(comparison.counter.next)) {
                function[sum].flags = function[sum].flags | Flags::NUW;
            }
        }
    }
    for (&latch, next) in latches.iter().zip(&copies[1..]) {
        let args = function.arguments(latch, next.entry()).unwrap_or_default();
        function[latch].terminator = Terminator::Jump(Edge { block: next.entry(), args });
    }
    let leaves_many = function[header].unroll == Unroll::Auto && factor > REST_FACTOR as usize && !divides;
    function[main].unroll = Unroll::Count(1);
    function[header].unroll = Unroll::Count(if leaves_many { REST_FACTOR } else { 1 });
    if divides {
        function.redirect(last, header, main);
        return copies;
    }

    let args = function.arguments(preheader, main).unwrap_or_default();
    let mut b = Builder::at_end(function, preheader);
    let lookahead = test.look_ahead(&mut b, factor);
    let has_enough = lookahead.has_enough(&mut b, |counter| counter.start);
    let enter = b.and(lookahead.is_sound, has_enough);
    b.branch(enter, Edge::new(main, &args), Edge::new(header, &args));

    // When too few iterations remain, the original test decides between the original loop and the exit.
    let args = function.arguments(last, header).unwrap_or_default();
    let rest = function.new_block();
    function.layout.push(rest);
    function[rest].terminator = std::mem::take(&mut function[last].terminator);
    function[rest].loc = function[last].loc;
    let mut b = Builder::at_end(function, last);
    let has_enough = lookahead.has_enough(&mut b, |counter| copies[copies.len() - 1].value(counter.next));
    b.branch(has_enough, Edge::new(main, &args), rest);
    copies
}
