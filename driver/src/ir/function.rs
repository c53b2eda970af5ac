//! Reading a function. Everything handed out is a copy, so nothing borrows the function while it changes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use warpc_ir::InstData;

use super::value::Origin;
use super::{Type, Value};

/// Tells one function's values and blocks from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Owner(u32);

impl Owner {
    pub fn new() -> Owner {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A run of instructions with parameters, closed by a [`Terminator`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(super) Owner, pub(super) warpc_ir::Block);

/// A transfer of control.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// Where it leads.
    pub block: Block,
    /// A value for each of that block's parameters.
    pub arguments: Vec<Value>,
}

impl Block {
    /// An edge to this block. One without arguments is also `block.into()`.
    pub fn with(self, arguments: &[Value]) -> Edge {
        Edge { block: self, arguments: arguments.to_vec() }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        block.with(&[])
    }
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terminator {
    /// Always takes the edge.
    Jump(Edge),
    /// Takes the first edge if the condition is true, and otherwise the second.
    Branch(Value, [Edge; 2]),
    /// Leaves the function with these values. In a kernel, this ends the thread.
    Return(Vec<Value>),
    /// Ends the thread, from any function.
    Exit,
    /// Aborts the launch.
    Trap,
    /// A correct program never gets here.
    Unreachable,
}

impl Terminator {
    /// The ways on.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }
}

/// One operation, with its operands and results.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub(super) owner: Owner,
    pub(super) inner: InstData,
    op: String,
    operands: Vec<Value>,
    results: Vec<Value>,
}

impl Instruction {
    /// The operation with its modifiers, as the text form spells it: `add`, `icmp.slt`, `load.shared.align4`. Promises
    /// such as `.nsw` are left out, and so is the function or variable that it names.
    pub fn op(&self) -> &str {
        &self.op
    }

    /// What it reads.
    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    /// What it defines: none for a store, and several for a vector load.
    pub fn results(&self) -> &[Value] {
        &self.results
    }

    /// Whether `other` would do the same if it had the same operands. Unlike [`op`](Instruction::op), this minds result
    /// types, promises, and the function or variable that is named.
    pub fn is_same_operation(&self, other: &Instruction) -> bool {
        let types = |instruction: &Instruction| instruction.results.iter().map(|it| it.ty()).collect::<Vec<_>>();
        (self.inner.op, self.inner.flags) == (other.inner.op, other.inner.flags) && types(self) == types(other)
    }

    /// The source line that it came from.
    pub fn line(&self) -> Option<u32> {
        (!self.inner.loc.is_none()).then_some(self.inner.loc.line)
    }

    /// Whether it may run anywhere that its operands are available, however often.
    pub fn is_speculatable(&self) -> bool {
        self.inner.op.is_speculatable()
    }

    /// Whether it may go when nothing uses its results.
    pub fn is_removable(&self) -> bool {
        self.inner.op.is_removable()
    }

    /// Whether it depends on which lanes run it together, as a barrier or a shuffle does. A pass must not change which
    /// divergent branches control it.
    pub fn is_convergent(&self) -> bool {
        self.inner.op.is_convergent()
    }
}

/// A kernel or device function, as a [`Pass`](super::Pass) sees it.
#[derive(Debug)]
pub struct Function {
    pub(super) inner: warpc_ir::Function,
    pub(super) owner: Owner,
    pub(super) is_changed: bool,
    /// The first misuse.
    pub(super) mistake: OnceLock<String>,
}

impl Function {
    pub(super) fn new(inner: warpc_ir::Function) -> Function {
        Function { inner, owner: Owner::new(), is_changed: false, mistake: OnceLock::new() }
    }

    /// Its symbol.
    pub fn name(&self) -> &str {
        &self.inner.name
    }

    /// Whether the host can launch it.
    pub fn is_kernel(&self) -> bool {
        self.inner.is_kernel
    }

    /// In the order in which they are printed. The first is the entry, which has the function's parameters.
    pub fn blocks(&self) -> Vec<Block> {
        self.inner.layout.iter().map(|&block| Block(self.owner, block)).collect()
    }

    /// The values that edges to `block` give arguments for.
    pub fn parameters(&self, block: Block) -> Vec<Value> {
        self.export_all(&self.inner[self.import_block(block)].params)
    }

    /// In the order in which they run.
    pub fn instructions(&self, block: Block) -> Vec<Instruction> {
        self.inner[self.import_block(block)].insts.iter().map(|&inst| self.export_instruction(inst)).collect()
    }

    /// How `block` ends.
    pub fn terminator(&self, block: Block) -> Terminator {
        let edge = |edge: &warpc_ir::Edge| Block(self.owner, edge.block).with(&self.export_all(&edge.args));
        match &self.inner[self.import_block(block)].terminator {
            warpc_ir::Terminator::Jump(only) => Terminator::Jump(edge(only)),
            warpc_ir::Terminator::Branch(condition, edges) => {
                Terminator::Branch(self.export(*condition), edges.each_ref().map(edge))
            }
            warpc_ir::Terminator::Return(values) => Terminator::Return(self.export_all(values)),
            warpc_ir::Terminator::Exit => Terminator::Exit,
            warpc_ir::Terminator::Trap => Terminator::Trap,
            warpc_ir::Terminator::Unreachable => Terminator::Unreachable,
        }
    }

    /// The instruction that has `value` among its results. Constants and parameters have none.
    pub fn definition(&self, value: Value) -> Option<Instruction> {
        let Origin::Defined(owner, id) = value.origin else { return None };
        let inst = self.owns(owner).then(|| self.inner.def_inst(self.inner.resolve(id)))??;
        Some(self.export_instruction(inst))
    }

    pub(super) fn complain(&self, mistake: impl Into<String>) {
        let _ = self.mistake.set(mistake.into());
    }

    pub(super) fn owns(&self, owner: Owner) -> bool {
        if owner != self.owner {
            self.complain("something from another function, or from another run of the pass, was used");
        }
        owner == self.owner
    }

    pub(super) fn export(&self, value: warpc_ir::Value) -> Value {
        let value = self.inner.resolve(value);
        let origin = self.inner.as_const(value).map_or(Origin::Defined(self.owner, value), Origin::Constant);
        Value { origin, ty: Type::of(self.inner.ty(value)) }
    }

    pub(super) fn export_all(&self, values: &[warpc_ir::Value]) -> Vec<Value> {
        values.iter().map(|&value| self.export(value)).collect()
    }

    pub(super) fn export_instruction(&self, inst: warpc_ir::Inst) -> Instruction {
        let inner = self.inner[inst].clone();
        let (operands, results) = (self.export_all(&inner.args), self.export_all(&inner.results));
        Instruction { owner: self.owner, op: inner.op.to_string(), inner, operands, results }
    }

    pub(super) fn import(&mut self, value: Value) -> warpc_ir::Value {
        match value.origin {
            Origin::Constant(bits) => self.inner.constant(value.ty.inner(), bits),
            Origin::Defined(owner, id) if self.owns(owner) => self.inner.resolve(id),
            Origin::Defined(..) => self.inner.undef(value.ty.inner()),
        }
    }

    pub(super) fn import_all(&mut self, values: &[Value]) -> warpc_ir::Values {
        values.iter().map(|&value| self.import(value)).collect()
    }

    pub(super) fn import_block(&self, Block(owner, block): Block) -> warpc_ir::Block {
        if self.owns(owner) { block } else { warpc_ir::Block::from_u32(0) }
    }
}
