//! The dependencies between the instructions of one block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpc_ir::Space;
use warpc_ir::analysis::{Aliases, Location};
use warpc_sass_isa::timing::{self, Port};
use warpc_sass_isa::{File, Op, Opcode};

use crate::mir::{Block, BlockId, Effect, Function, Inst, Reg};

/// Beyond this many accesses since the last fence, the next one acts as a fence, which bounds the alias queries.
const MAX_TRACKED_ACCESSES: usize = 128;
/// From a predicate's write to a branch on it.
const BRANCH_LATENCY: u32 = 13;

const FAR_LATENCY: u32 = 100;

/// A count of general registers and one of predicates.
pub type Pressure = [i16; 2];

pub fn class(file: File) -> usize {
    usize::from(file == File::Predicate)
}

#[derive(Clone, Default)]
pub struct Node {
    /// Where its instruction stands in the block.
    pub inst: u32,
    /// Each with the cycles that it must follow by.
    pub successors: SmallVec<[(u32, u32); 4]>,
    pub predecessors: u32,
    /// The cycles from its issue to the end of the block, along the longest chain.
    pub height: u32,
    pub pipe: usize,
    pub busy: u32,
    /// It loads from memory outside the multiprocessor.
    pub is_far_load: bool,
    /// The registers that it starts to occupy.
    pub defines: Pressure,
    /// The values that it uses and that die in this block, as indices into [`Graph::values`].
    pub uses: SmallVec<[u32; 4]>,
}

pub struct DyingValue {
    pub class: usize,
    /// In their original order.
    pub users: SmallVec<[u32; 4]>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<DyingValue>,
    pub entry_pressure: Pressure,
    /// The pressure after each instruction, in the original order.
    pub pressure: Vec<Pressure>,
}

/// What one block knows of a register. It is stale unless `stamp` is the current one.
#[derive(Clone, Copy, Default)]
struct Fact {
    stamp: u32,
    definition: Option<u32>,
    lives_out: bool,
    value: Option<u32>,
}

pub struct Builder<'a> {
    aliases: &'a Aliases,
    facts: SecondaryMap<Reg, Fact>,
    /// Counts the graphs built.
    stamp: u32,
}

fn op_of(inst: &Inst) -> Op {
    inst.op().unwrap_or(Opcode::Mov.into())
}

impl Graph {
    /// The most general registers that the original order needs.
    pub fn peak(&self) -> u32 {
        self.pressure.iter().fold(self.entry_pressure[0], |peak, pressure| peak.max(pressure[0])).max(0) as u32
    }

    /// Turns an order of nodes into one of the block's instructions.
    pub fn insts_of(&self, order: Vec<u32>) -> Vec<u32> {
        order.into_iter().map(|index| self.nodes[index as usize].inst).collect()
    }

    /// The same graph with another order, which must respect the dependencies, as its original one.
    pub fn reordered(&self, order: &[u32]) -> Graph {
        let mut places = vec![0; order.len()];
        (0..).zip(order).for_each(|(place, &index)| places[index as usize] = place);
        let mut nodes: Vec<Node> = order.iter().map(|&index| self.nodes[index as usize].clone()).collect();
        nodes.iter_mut().flat_map(|node| &mut node.successors).for_each(|(next, _)| *next = places[*next as usize]);
        let mut values: Vec<DyingValue> =
            self.values.iter().map(|value| DyingValue { class: value.class, users: SmallVec::new() }).collect();
        let (mut live, mut pressure) = (self.entry_pressure, Vec::with_capacity(order.len()));
        for (index, node) in (0..).zip(&nodes) {
            for &number in &node.uses {
                let value = &mut values[number as usize];
                value.users.push(index);
                live[value.class] = live[value.class]
                    .saturating_sub(i16::from(value.users.len() == self.values[number as usize].users.len()));
            }
            live = [0, 1].map(|class| live[class].saturating_add(node.defines[class]));
            pressure.push(live);
        }
        Graph { nodes, values, entry_pressure: self.entry_pressure, pressure }
    }

    fn order(&mut self, first: u32, second: u32, cycles: u32) {
        self.nodes[first as usize].successors.push((second, cycles));
        self.nodes[second as usize].predecessors += 1;
    }
}

impl<'a> Builder<'a> {
    pub fn new(function: &Function, aliases: &'a Aliases) -> Builder<'a> {
        let mut facts = SecondaryMap::new();
        facts.resize(function.regs.len());
        Builder { aliases, facts, stamp: 0 }
    }

    fn fact(&mut self, reg: Reg) -> &mut Fact {
        let fact = &mut self.facts[reg];
        if fact.stamp != self.stamp {
            *fact = Fact { stamp: self.stamp, ..Fact::default() };
        }
        fact
    }

    pub fn build(&mut self, function: &Function, id: BlockId, live_out: &[Reg]) -> Graph {
        self.stamp += 1;
        let block = &function.blocks[id];
        let nodes = (0..).zip(&block.insts).map(|(index, inst)| {
            let (pipe, busy) = timing::throughput(function.arch, op_of(inst));
            Node {
                inst: index,
                pipe,
                busy,
                is_far_load: timing::typical_latency(function.arch, op_of(inst)) >= FAR_LATENCY
                    && inst.defs().next().is_some(),
                ..Node::default()
            }
        });
        let mut graph =
            Graph { nodes: nodes.collect(), values: Vec::new(), entry_pressure: [0; 2], pressure: Vec::new() };
        let mut exit_pressure: Pressure = [0; 2];
        for reg in live_out.iter().copied().chain(block.exit_uses()) {
            let count = &mut exit_pressure[class(function.file(reg))];
            *count = count.saturating_add(i16::from(!std::mem::replace(&mut self.fact(reg).lives_out, true)));
        }
        self.add_data_dependencies(function, id, &mut graph);
        self.add_effect_dependencies(block, &mut graph);
        self.keep_loop_values_apart(function, id, &mut graph);
        self.measure(function, id, exit_pressure, &mut graph);
        graph
    }

    fn add_data_dependencies(&mut self, function: &Function, id: BlockId, graph: &mut Graph) {
        let insts = &function.blocks[id].insts;
        for (index, inst) in (0..).zip(insts) {
            for reg in inst.uses() {
                let file = function.file(reg);
                let fact = self.fact(reg);
                if let Some(definition) = fact.definition {
                    let writer = op_of(&insts[definition as usize]);
                    let reader =
                        Port { is_guard: inst.guard.reg() == Some(reg), ..Port::of(function.arch, op_of(inst), file) };
                    let cycles = match writer.unit().has_variable_latency() {
                        true => timing::typical_latency(function.arch, writer),
                        false => timing::read_after_write(Port::of(function.arch, writer, file), reader),
                    };
                    graph.order(definition, index, cycles);
                }
                if !fact.lives_out {
                    let value = *fact.value.get_or_insert_with(|| {
                        graph.values.push(DyingValue { class: class(file), users: SmallVec::new() });
                        graph.values.len() as u32 - 1
                    });
                    let users = &mut graph.values[value as usize].users;
                    if users.last() != Some(&index) {
                        users.push(index);
                        graph.nodes[index as usize].uses.push(value);
                    }
                }
            }
            inst.defs().for_each(|reg| self.fact(reg).definition = Some(index));
        }
    }

    fn may_overlap(&self, read: Option<Location>, written: Location) -> bool {
        read.map_or(matches!(written.space, Space::Shared | Space::Generic), |read| {
            self.aliases.may_alias(read, written)
        })
    }

    fn add_effect_dependencies(&self, block: &Block, graph: &mut Graph) {
        let (mut wall, mut fence, mut observable) = (None::<u32>, None, None);
        let (mut reads, mut writes) = (Vec::new(), Vec::<(u32, Location)>::new());
        for (index, inst) in (0..).zip(&block.insts) {
            let mut after =
                |earlier: Option<u32>| earlier.into_iter().for_each(|earlier| graph.order(earlier, index, 1));
            after(wall);
            let is_crowded = reads.len() + writes.len() >= MAX_TRACKED_ACCESSES;
            match inst.effect {
                Effect::None => {}
                Effect::Reads(place) => {
                    after(fence);
                    for &(at, _) in writes.iter().filter(|(_, other)| self.may_overlap(place, *other)) {
                        after(Some(at));
                    }
                    reads.push((index, place));
                }
                Effect::Writes(place) | Effect::Updates(place) if !is_crowded => {
                    after(fence);
                    if matches!(inst.effect, Effect::Updates(_)) {
                        after(observable.replace(index));
                    }
                    for &(at, _) in reads.iter().filter(|(_, other)| self.may_overlap(*other, place)) {
                        after(Some(at));
                    }
                    for &(at, _) in writes.iter().filter(|(_, other)| self.may_overlap(Some(*other), place)) {
                        after(Some(at));
                    }
                    writes.push((index, place));
                }
                Effect::Observable => after(observable.replace(index)),
                Effect::Writes(_) | Effect::Updates(_) | Effect::Fence => {
                    after(fence.replace(index));
                    after(observable.replace(index));
                    reads.drain(..).for_each(|(at, _)| after(Some(at)));
                    writes.drain(..).for_each(|(at, _)| after(Some(at)));
                }
                Effect::Wall => {
                    (wall.map_or(0, |wall| wall + 1)..index).for_each(|at| after(Some(at)));
                    (wall, fence, observable) = (Some(index), None, None);
                    reads.clear();
                    writes.clear();
                }
            }
        }
    }

    /// A value that an edge passes to a parameter can share its register only if it is made after the old value's uses.
    fn keep_loop_values_apart(&mut self, function: &Function, id: BlockId, graph: &mut Graph) {
        for edge in &function.blocks[id].edges {
            for (arg, &param) in edge.args.iter().zip(&function.blocks[edge.block].params) {
                let definition = arg.reg().and_then(|reg| self.fact(reg).definition);
                if let (Some(definition), Some(old)) = (definition, self.fact(param).value) {
                    for user in graph.values[old as usize].users.clone().into_iter().filter(|&user| user < definition) {
                        graph.order(user, definition, 0);
                    }
                }
            }
        }
    }

    /// Finds heights and pressures.
    fn measure(&mut self, function: &Function, id: BlockId, mut live: Pressure, graph: &mut Graph) {
        let block = &function.blocks[id];
        graph.pressure = vec![[0; 2]; block.insts.len()];
        for (index, inst) in block.insts.iter().enumerate().rev() {
            let mut height = 1;
            for reg in inst.defs() {
                let fact = *self.fact(reg);
                graph.nodes[index].defines[class(function.file(reg))] +=
                    i16::from(fact.lives_out || fact.value.is_some());
                if fact.lives_out {
                    let is_condition = block.condition.is_some_and(|condition| condition.reg() == Some(reg));
                    height = height.max(if is_condition {
                        BRANCH_LATENCY
                    } else {
                        timing::typical_latency(function.arch, op_of(inst))
                    });
                }
            }
            let through =
                graph.nodes[index].successors.iter().map(|&(next, cycles)| graph.nodes[next as usize].height + cycles);
            graph.nodes[index].height = through.fold(height, u32::max);
            graph.pressure[index] = live;
            let node = &graph.nodes[index];
            live = [0, 1].map(|class| live[class].saturating_sub(node.defines[class]));
            for value in node.uses.iter().map(|&value| &graph.values[value as usize]) {
                live[value.class] =
                    live[value.class].saturating_add(i16::from(value.users.last() == Some(&(index as u32))));
            }
        }
        graph.entry_pressure = live;
    }
}
