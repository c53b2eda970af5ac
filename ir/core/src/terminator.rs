//! How a block ends.

use crate::{Block, Value, Values};

/// A transfer of control, with a value for each of the block's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Edge {
        Edge { block, args: args.into() }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge::new(block, &[])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the `i1` is true. Both edges may lead to one block.
    Branch(Value, [Edge; 2]),
    /// In a kernel, this ends the thread.
    Return(Values),
    /// Ends the thread, from any function.
    Exit,
    /// Aborts the launch.
    Trap,
    /// A correct program never gets here.
    #[default]
    Unreachable,
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.block)
    }

    /// The condition or the returned values, but not the arguments of edges.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            _ => &[],
        }
    }

    /// The operands, then the arguments of the edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Terminator::Branch(condition, _) => *condition = map(*condition),
            Terminator::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
            _ => {}
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}
