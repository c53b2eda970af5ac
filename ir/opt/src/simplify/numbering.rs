//! The table of value numbering: where each pure operation was last computed.
//!
//! Most operations are the first to use their newest operand, which was made just before them. So they are filed under
//! that operand, and a large function walks through its table in order instead of missing the cache at every step.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use warpc_ir::{Block, Function, Inst, Op, Type, Value};

/// A pure operation with one result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    /// Packed, to keep the table small.
    pub args: [PackedOption<Value>; 3],
}

impl Node {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Node {
        Node { op, ty, args: [0, 1, 2].map(|index| args.get(index).copied().into()) }
    }

    fn newest_operand(&self) -> Option<Value> {
        self.args.iter().filter_map(|arg| arg.expand()).max()
    }
}

/// Operands tell nodes apart so well that an operation's modifiers are not worth hashing.
impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.args[0].is_none() {
            return self.op.hash(state);
        }
        std::mem::discriminant(&self.op).hash(state);
        self.args.hash(state);
    }
}

type Place = (Inst, Block);

pub struct Numbering {
    /// For each value, where in `firsts` to find the first node that has it as its newest operand.
    first_user: SecondaryMap<Value, Option<u32>>,
    firsts: Vec<(Node, Place)>,
    others: FxHashMap<Node, Place>,
}

impl Numbering {
    pub fn new(function: &Function) -> Numbering {
        let mut first_user = SecondaryMap::new();
        first_user.resize(function.value_count());
        Numbering { first_user, firsts: Vec::with_capacity(function.inst_count()), others: FxHashMap::default() }
    }

    pub fn get(&self, node: Node) -> Option<Place> {
        if let Some(operand) = node.newest_operand() {
            let (first, place) = self.firsts[self.first_user[operand]? as usize];
            if first == node {
                return Some(place);
            }
        }
        self.others.get(&node).copied()
    }

    pub fn insert(&mut self, node: Node, place: Place) {
        if let Some(operand) = node.newest_operand() {
            let index = *self.first_user[operand].get_or_insert_with(|| {
                self.firsts.push((node, place));
                self.firsts.len() as u32 - 1
            });
            let first = &mut self.firsts[index as usize];
            if first.0 == node {
                first.1 = place;
                return;
            }
        }
        self.others.insert(node, place);
    }
}
