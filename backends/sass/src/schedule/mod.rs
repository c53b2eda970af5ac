//! Orders each block's instructions to hide latency, and chooses how many registers to spend on that.
//!
//! More registers let loads start earlier but leave room for fewer warps. The function is scheduled for a few of the
//! register counts at which occupancy steps down, and a simple model of both effects picks among them.

mod custom;
mod frugal;
mod graph;
mod list;
mod literals;

use warpc_ir::analysis::Aliases;
use warpc_sass_isa::Arch;
use warpc_sass_isa::timing::PIPES;

use crate::mir::{Function, Inst, Liveness};
use crate::target::{self, HIDDEN_REGISTERS, OCCUPANCY_STEPS, PREDICATES};
pub use custom::{Orderer, Step};
use graph::Graph;
use list::Schedule;

/// The stack pointer, and a little room for the gaps that aligned tuples leave.
const OVERHEAD: u32 = HIDDEN_REGISTERS + 2;
const MAX_CANDIDATES: usize = 4;
/// More registers must promise at least this much.
const WORTHWHILE: f32 = 0.97;
/// The block size to assume when a kernel does not say.
const USUAL_THREADS: u32 = 256;

/// What limits a function's registers and its kernel's occupancy.
#[derive(Clone, Copy)]
pub struct Limits {
    pub arch: Arch,
    /// The most registers that may be declared.
    pub registers: u32,
    pub threads: Option<u32>,
    pub shared_bytes: u32,
}

pub struct Scheduler {
    /// In layout order, each with its frequency.
    graphs: Vec<(Graph, f32)>,
}

/// An order for every block, and the registers that the allocator should aim at.
pub struct Plan {
    pub registers: u32,
    schedules: Vec<Schedule>,
}

impl Scheduler {
    /// Each crowded block starts from an order that needs few registers, which scheduling can always fall back on.
    pub fn new(function: &Function, aliases: &Aliases) -> Scheduler {
        let liveness = Liveness::new(function);
        let mut builder = graph::Builder::new(function, aliases);
        let mut graphs = Vec::new();
        for &id in &function.layout {
            let mut graph = builder.build(function, id, &liveness.live_out[id]);
            let is_crowded = graph.peak() + OVERHEAD > OCCUPANCY_STEPS[0];
            if let Some(order) = is_crowded.then(|| frugal::better_order(&graph)).flatten() {
                graph = graph.reordered(&order);
            }
            graphs.push((graph, function.blocks[id].frequency));
        }
        Scheduler { graphs }
    }

    /// Schedules for `registers`, leaving `spare` of them unused.
    pub fn plan(&self, registers: u32, spare: u32) -> Plan {
        let budget = [registers.saturating_sub(OVERHEAD + spare) as i16, PREDICATES as i16 - 1];
        Plan { registers, schedules: self.graphs.iter().map(|(graph, _)| list::schedule(graph, budget)).collect() }
    }

    /// Puts the function in the order that someone else chooses.
    pub fn defer_to(&self, orderer: &dyn Orderer, function: &mut Function, registers: u32) {
        for (&id, (graph, _)) in function.layout.iter().zip(&self.graphs) {
            let insts = &mut function.blocks[id].insts;
            let order = custom::order(orderer, graph, insts, registers.saturating_sub(OVERHEAD));
            reorder(insts, &graph.insts_of(order));
        }
    }

    /// The time that a warp's work takes a scheduler which has others to switch to.
    fn cost(&self, plan: &Plan, limits: Limits) -> f32 {
        let warps = target::resident_warps(
            limits.arch,
            plan.registers,
            limits.threads.unwrap_or(USUAL_THREADS),
            limits.shared_bytes,
        );
        let block_cost = |((graph, frequency), schedule): (&(Graph, f32), &Schedule)| {
            let mut busy = [0; PIPES];
            graph.nodes.iter().for_each(|node| busy[node.pipe] += node.busy);
            let issue = busy.into_iter().fold(graph.nodes.len() as u32, u32::max);
            (frequency * issue as f32, frequency * schedule.cycles as f32)
        };
        let costs = self.graphs.iter().zip(&plan.schedules).map(block_cost);
        let (issue, latency) = costs.fold((0f32, 0f32), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
        let exposed = latency / warps;
        (issue * issue + exposed * exposed).sqrt()
    }

    pub fn best_plan(&self, limits: Limits) -> Plan {
        let least = self.graphs.iter().map(|(graph, _)| graph.peak()).max().unwrap_or(0) + OVERHEAD - 1;
        // A kernel without bounds must still launch with as many threads as its own needs would allow.
        let largest_launch =
            [1024, 512].map(|threads| target::registers_to_fit(threads, 1)).into_iter().find(|&cap| cap >= least);
        let most = largest_launch
            .filter(|_| limits.threads.is_none())
            .map_or(limits.registers, |cap| cap.min(limits.registers));
        let mut steps = OCCUPANCY_STEPS.into_iter().filter(|&step| step >= least && step < most).chain([most]);

        let mut best = self.plan(steps.next().unwrap_or(most), 0);
        let mut best_cost = self.cost(&best, limits);
        let mut is_constrained = best.is_constrained();
        for registers in steps.take(MAX_CANDIDATES - 1) {
            if !is_constrained {
                break;
            }
            let plan = self.plan(registers, 0);
            let cost = self.cost(&plan, limits);
            is_constrained = plan.is_constrained();
            if cost < best_cost * WORTHWHILE {
                (best, best_cost) = (plan, cost);
            }
        }
        best
    }
}

impl Plan {
    /// Whether more registers might give a different schedule.
    pub fn is_constrained(&self) -> bool {
        self.spare_registers() < 4
    }

    fn spare_registers(&self) -> u32 {
        let peak = self.schedules.iter().map(|schedule| schedule.peak as u32).max().unwrap_or(0);
        self.registers.saturating_sub(peak + OVERHEAD)
    }

    /// Puts the function, as the scheduler saw it, in this order.
    pub fn apply(&self, mut function: Function) -> Function {
        for (&id, schedule) in function.layout.iter().zip(&self.schedules) {
            reorder(&mut function.blocks[id].insts, &schedule.order);
        }
        literals::hoist(&mut function, self.spare_registers().saturating_sub(1) as usize);
        function
    }
}

/// Works in place, since instructions are large.
fn reorder(insts: &mut [Inst], order: &[u32]) {
    let mut is_placed = vec![false; order.len()];
    for start in 0..order.len() {
        let mut place = start;
        while !std::mem::replace(&mut is_placed[place], true) && order[place] as usize != start {
            insts.swap(place, order[place] as usize);
            place = order[place] as usize;
        }
    }
}
