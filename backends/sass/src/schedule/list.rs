//! List scheduling within a register budget.
//!
//! A greedy scheduler can hoist so much that it cannot finish within its budget. This one always knows the pressure
//! that finishing in the original order would meet, and moves an instruction up only if that still fits.

use warpc_sass_isa::timing::PIPES;

use super::graph::{Graph, Pressure};

/// How far beyond the first unscheduled instruction the scheduler looks.
const WINDOW: usize = 256;

pub struct Schedule {
    pub order: Vec<u32>,
    /// For a warp that runs alone.
    pub cycles: u32,
    /// The most general registers in use.
    pub peak: i16,
}

#[derive(Clone, Copy)]
struct Slot {
    /// What scheduling it now would add to the pressure.
    growth: Pressure,
    /// Its unscheduled predecessors, or [`Slot::DONE`].
    waiting: u32,
    ready_at: u32,
    priority: u32,
    pipe: u8,
}

impl Slot {
    const DONE: u32 = u32::MAX;
}

struct Scheduler<'a> {
    graph: &'a Graph,
    budget: Pressure,
    avoids_stalls: bool,
    slots: Vec<Slot>,
    /// For each class, the pressure after each instruction if the unscheduled ones keep their order. That of a
    /// scheduled one is far below zero. Plain arrays let the scans over them use vector instructions.
    pressures: [Vec<i16>; 2],
    /// For each dying value, how many of its users remain, and one more than the place in its list of the last.
    users: Vec<(u32, u32)>,
    /// The first unscheduled instruction.
    first: usize,
    /// The unscheduled instructions that wait for no other, one bit each.
    ready: Vec<u64>,
    live: Pressure,
    now: u32,
    pipes_free: [u32; PIPES],
}

/// Far loads get the first claim on the budget. Otherwise, whatever could fill a short stall would use it up.
pub fn schedule(graph: &Graph, budget: Pressure) -> Schedule {
    let by_height = |graph: &Graph| {
        let heights: Vec<u32> = graph.nodes.iter().map(|node| node.height).collect();
        let schedule = run(graph, budget, &heights, true);
        Schedule { order: graph.insts_of(schedule.order), ..schedule }
    };
    if graph.nodes.iter().filter(|node| node.is_far_load).count() < 2 {
        return by_height(graph);
    }
    let loads_first = run(graph, budget, &urgencies(graph), false).order;
    by_height(&graph.reordered(&loads_first))
}

/// Ranks each instruction by the first far load that it leads to. A load that waits for another ranks below all that
/// do not.
fn urgencies(graph: &Graph) -> Vec<u32> {
    let mut levels = vec![0u32; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        for &(next, _) in &node.successors {
            levels[next as usize] = levels[next as usize].max(levels[index] + u32::from(node.is_far_load));
        }
    }
    let mut urgencies = vec![0; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        let own = if node.is_far_load { !(levels[index].min(0xfe) << 24 | index as u32) } else { 0 };
        urgencies[index] = node.successors.iter().map(|&(next, _)| urgencies[next as usize]).fold(own, u32::max);
    }
    urgencies
}

fn run(graph: &Graph, budget: Pressure, priorities: &[u32], avoids_stalls: bool) -> Schedule {
    let slots = graph.nodes.iter().zip(priorities).map(|(node, &priority)| Slot {
        growth: node.defines,
        waiting: node.predecessors,
        ready_at: 0,
        priority,
        pipe: node.pipe as u8,
    });
    let mut scheduler = Scheduler {
        graph,
        budget,
        avoids_stalls,
        slots: slots.collect(),
        pressures: [0, 1].map(|class| graph.pressure.iter().map(|pressure| pressure[class]).collect()),
        users: graph.values.iter().map(|value| (value.users.len() as u32, value.users.len() as u32)).collect(),
        first: 0,
        ready: vec![0; graph.nodes.len().div_ceil(64)],
        live: graph.entry_pressure,
        now: 0,
        pipes_free: [0; PIPES],
    };
    for (index, node) in graph.nodes.iter().enumerate() {
        scheduler.ready[index / 64] |= u64::from(node.predecessors == 0) << (index % 64);
    }
    for value in graph.values.iter().filter(|value| value.users.len() == 1) {
        scheduler.slots[value.users[0] as usize].growth[value.class] -= 1;
    }
    let mut schedule = Schedule { order: Vec::with_capacity(graph.nodes.len()), cycles: 0, peak: scheduler.live[0] };
    while scheduler.first < graph.nodes.len() {
        let next = scheduler.choose();
        scheduler.issue(next);
        schedule.order.push(next as u32);
        schedule.peak = schedule.peak.max(scheduler.live[0]);
        let tail = if graph.nodes[next].successors.is_empty() { graph.nodes[next].height } else { 0 };
        schedule.cycles = schedule.cycles.max(scheduler.now + tail);
    }
    schedule
}

/// The places of a word's ones, lowest first.
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

impl Scheduler<'_> {
    fn start(&self, slot: &Slot) -> u32 {
        slot.ready_at.max(self.now).max(self.pipes_free[usize::from(slot.pipe)])
    }

    /// Of the instructions that can start soonest, the one with the highest priority.
    fn choose(&self) -> usize {
        let rank = |slot: &Slot| {
            u64::from(if self.avoids_stalls { self.start(slot) } else { 0 }) << 32 | u64::from(!slot.priority)
        };
        let mut best = (rank(&self.slots[self.first]), self.first);
        // For each class, the highest pressure before some place. It is brought up to date only when it matters.
        let mut highest = self.live.map(|live| (live, self.first));
        let end = self.slots.len().min(self.first + WINDOW);
        for word in self.first / 64..end.div_ceil(64) {
            for index in set_bits(self.ready[word]).map(|bit| 64 * word + bit).take_while(|&index| index < end) {
                let slot = &self.slots[index];
                let mut fits = |class: usize| {
                    let (pressure, place) = &mut highest[class];
                    *pressure = self.pressures[class][*place..index].iter().copied().fold(*pressure, i16::max);
                    *place = index;
                    *pressure <= self.budget[class] - slot.growth[class]
                };
                if rank(slot) < best.0 && (0..2).all(|class| slot.growth[class] <= 0 || fits(class)) {
                    best = (rank(slot), index);
                }
            }
        }
        best.1
    }

    fn adjust(&mut self, from: usize, to: usize, class: usize, change: i16) {
        for pressure in &mut self.pressures[class][from..to] {
            *pressure = pressure.saturating_add(change);
        }
    }

    fn issue(&mut self, index: usize) {
        let (node, slot) = (&self.graph.nodes[index], self.slots[index]);
        let cycle = self.start(&slot);
        (self.now, self.pipes_free[node.pipe]) = (cycle + 1, cycle + node.busy);
        self.slots[index].waiting = Slot::DONE;
        self.ready[index / 64] &= !(1 << (index % 64));
        for &(successor, cycles) in &node.successors {
            let next = &mut self.slots[successor as usize];
            (next.waiting, next.ready_at) = (next.waiting - 1, next.ready_at.max(cycle + cycles));
            self.ready[successor as usize / 64] |= u64::from(next.waiting == 0) << (successor % 64);
        }
        for class in 0..2 {
            self.pressures[class][index] = i16::MIN;
            self.live[class] = self.live[class].saturating_add(slot.growth[class]);
            if node.defines[class] > 0 {
                self.adjust(self.first, index, class, node.defines[class]);
            }
        }
        for &value in &node.uses {
            self.release(value as usize, index);
        }
        while self.slots.get(self.first).is_some_and(|slot| slot.waiting == Slot::DONE) {
            self.first += 1;
        }
    }

    /// Notes that the instruction at `index` no longer needs a value.
    fn release(&mut self, number: usize, index: usize) {
        let value = &self.graph.values[number];
        let (remaining, end) = (self.users[number].0 - 1, self.users[number].1 as usize);
        let last = value.users[..end].iter().rposition(|&user| self.slots[user as usize].waiting != Slot::DONE);
        self.users[number] = (remaining, last.map_or(0, |last| last as u32 + 1));
        let last_user = last.map(|last| value.users[last] as usize);
        if value.users[end - 1] as usize == index {
            self.adjust(last_user.unwrap_or(self.first), index, value.class, -1);
        }
        if let (1, Some(user)) = (remaining, last_user) {
            self.slots[user].growth[value.class] -= 1;
        }
    }
}
