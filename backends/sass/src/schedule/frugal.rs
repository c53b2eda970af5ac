//! Looks for an order of a block that needs fewer registers than the one it came in.
//!
//! Two moves do most of the good: an instruction that takes up registers waits until something needs its result, and
//! one that frees registers runs as soon as it can.

use smallvec::SmallVec;

use super::graph::Graph;

struct Walk<'a> {
    graph: &'a Graph,
    predecessors: &'a [SmallVec<[u32; 4]>],
    is_eager: bool,
    order: Vec<u32>,
    is_done: Vec<bool>,
    /// For each instruction its unscheduled predecessors, and for each dying value its unscheduled users.
    waiting: Vec<u32>,
    users: Vec<u32>,
    live: [i32; 2],
    peak: [i32; 2],
}

pub fn better_order(graph: &Graph) -> Option<Vec<u32>> {
    let mut predecessors = vec![SmallVec::new(); graph.nodes.len()];
    for (index, node) in (0..).zip(&graph.nodes) {
        node.successors.iter().for_each(|&(next, _)| predecessors[next as usize].push(index));
    }
    let walks = [false, true].map(|is_eager| {
        let live = graph.entry_pressure.map(i32::from);
        let mut walk = Walk {
            graph,
            predecessors: &predecessors,
            is_eager,
            order: Vec::with_capacity(graph.nodes.len()),
            is_done: vec![false; graph.nodes.len()],
            waiting: graph.nodes.iter().map(|node| node.predecessors).collect(),
            users: graph.values.iter().map(|value| value.users.len() as u32).collect(),
            live,
            peak: live,
        };
        walk.run();
        walk
    });
    let predicates =
        graph.pressure.iter().map(|pressure| i32::from(pressure[1])).fold(crate::target::PREDICATES as i32, i32::max);
    let best = walks.into_iter().filter(|walk| walk.peak[1] <= predicates).min_by_key(|walk| walk.peak[0])?;
    (best.peak[0] < graph.peak() as i32).then_some(best.order)
}

impl Walk<'_> {
    /// What an instruction would add to the general registers in use, if it ran now.
    fn growth(&self, index: usize) -> i32 {
        let node = &self.graph.nodes[index];
        let dies = |&&value: &&u32| self.users[value as usize] == 1 && self.graph.values[value as usize].class == 0;
        i32::from(node.defines[0]) - node.uses.iter().filter(dies).count() as i32
    }

    fn run(&mut self) {
        for (index, node) in self.graph.nodes.iter().enumerate() {
            // Of an instruction with a single input that is itself waiting, nothing is gained by hurrying either.
            let relays = node.uses.len() <= 1 && self.waiting[index] > 0;
            let can_wait = node.defines[0] > 0 && (self.growth(index) > 0 || relays);
            if !can_wait {
                self.demand(index);
            }
        }
        (0..self.graph.nodes.len()).for_each(|index| self.demand(index));
    }

    /// Schedules an instruction, after whatever it depends on.
    fn demand(&mut self, index: usize) {
        let mut pending = SmallVec::<[(usize, usize); 16]>::from_slice(&[(index, 0)]);
        while let Some((index, next)) = pending.pop() {
            match self.predecessors[index].get(next) {
                _ if self.is_done[index] => {}
                Some(&before) => pending.extend([(index, next + 1), (before as usize, 0)]),
                None => self.place(index),
            }
        }
    }

    fn place(&mut self, index: usize) {
        let mut candidates = SmallVec::<[usize; 8]>::new();
        let mut next = Some(index);
        while let Some(index) = next {
            let node = &self.graph.nodes[index];
            self.is_done[index] = true;
            self.order.push(index as u32);
            for &number in &node.uses {
                let (value, users) = (&self.graph.values[number as usize], &mut self.users[number as usize]);
                *users -= 1;
                self.live[value.class] -= i32::from(*users == 0);
                if *users == 1 {
                    candidates.extend(value.users.iter().map(|&user| user as usize).rfind(|&user| !self.is_done[user]));
                }
            }
            self.live = [0, 1].map(|class| self.live[class] + i32::from(node.defines[class]));
            self.peak = [0, 1].map(|class| self.peak[class].max(self.live[class]));
            for &(successor, _) in &node.successors {
                self.waiting[successor as usize] -= 1;
                candidates.push(successor as usize);
            }
            let frees = |index: usize| !self.is_done[index] && self.waiting[index] == 0 && self.growth(index) <= 0;
            let takes_predicate = |index: usize| self.graph.nodes[index].defines[1] > 0;
            next = std::iter::from_fn(|| candidates.pop())
                .find(|&index| self.is_eager && frees(index) && !takes_predicate(index));
        }
    }
}
