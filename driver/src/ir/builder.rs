//! Writing instructions, blocks and variables. The typed operations are in `typed.rs`.

use std::marker::PhantomData;

use rustc_hash::FxHashSet;
use warpc_ir::{Linkage, Loc, Module, Op, Param, SsaBuilder};

use super::function::Owner;
use super::{Block, Edge, Function, Instruction, Scalar, Type, Typed, Value};
use crate::{Error, Program, Source};

/// A name for whichever value was [set](Builder::set) last. The builder adds the block parameters that this needs.
#[derive(Clone, Copy, Debug)]
pub struct Variable<T> {
    builder: Owner,
    id: warpc_ir::Variable,
    holds: PhantomData<T>,
}

/// Appends instructions to one block at a time, exactly as they are asked for.
pub struct Builder {
    pub(super) function: Function,
    /// What a new kernel may refer to. A pass has none, since it changes only its function.
    pub(super) module: Option<Module>,
    /// It is `None` after a terminator.
    pub(super) current: Option<warpc_ir::Block>,
    pub(super) loc: Loc,
    identity: Owner,
    unopened: FxHashSet<Block>,
    ssa: SsaBuilder,
}

impl Builder {
    pub(super) fn new(function: Function) -> Builder {
        Builder {
            function,
            module: None,
            current: None,
            loc: Loc::NONE,
            identity: Owner::new(),
            unopened: FxHashSet::default(),
            ssa: SsaBuilder::default(),
        }
    }

    /// Starts a kernel with this symbol and no parameters yet.
    pub fn kernel(name: &str) -> Builder {
        let mut kernel = warpc_ir::Function::new(name, Vec::new(), Vec::new());
        (kernel.is_kernel, kernel.linkage) = (true, Linkage::External);
        let mut builder = Builder { module: Some(Module::default()), ..Builder::new(Function::new(kernel)) };
        let entry = builder.new_block();
        builder.switch_to(entry);
        builder
    }

    /// Starts a kernel that may [`call`](Builder::call) the device functions of `library`, which was compiled with
    /// [`Options::relocatable`](crate::Options::relocatable). This is the way to the maths library.
    pub fn kernel_with(name: &str, library: &Program) -> Builder {
        let mut module = library.lowered.module.clone();
        let defined = module.functions.values_mut().filter(|function| function.is_defined() && !function.is_kernel);
        defined.for_each(|function| function.linkage = Linkage::Internal);
        Builder { module: Some(module), ..Builder::kernel(name) }
    }

    /// Ends the last block with a return if it is open, and gives what [`compile`](crate::compile) takes.
    pub fn finish(mut self) -> Result<Source, Error> {
        if self.current.is_some() {
            self.return_values(&[]);
        }
        let mut module = self.module.take().unwrap_or_default();
        let Function { inner, mistake, .. } = self.into_function();
        let name = inner.name.clone();
        if let Some(mistake) = mistake.get() {
            return Err(Error::plain(format!("cannot build `{name}`: {mistake}")));
        }
        module.functions.push(inner);
        module.remove_unused();
        // As text, the kernel has lines for the verifier and the checker to point at.
        Ok(Source::ir(&format!("{name}.ir"), module.to_string()))
    }

    pub(super) fn into_function(mut self) -> Function {
        if !self.unopened.is_empty() {
            self.function.complain("a block was made, but `switch_to` never went there");
        }
        if self.function.mistake.get().is_none() {
            self.ssa.finish(&mut self.function.inner);
        }
        self.function
    }

    pub(super) fn add_parameter(&mut self, param: Param) -> Value {
        if self.module.is_none() {
            self.function.complain("a pass cannot add a parameter to its function");
        }
        self.function.inner.params.push(param);
        let value = self.function.inner.add_block_param(warpc_ir::Block::from_u32(0), param.ty);
        self.function.export(value)
    }

    // Instructions.

    /// Writes any operation that has one result, named as in the text form: `b.op("popc", Type::I32, &[bits])`.
    pub fn op(&mut self, op: &str, result: Type, operands: &[Value]) -> Value {
        self.op_with_results(op, &[result], operands)[0]
    }

    /// Writes any operation, and gives its results.
    pub fn op_with_results(&mut self, op: &str, results: &[Type], operands: &[Value]) -> Vec<Value> {
        match op.parse() {
            Ok(op) => self.emit(op, results, operands),
            Err(mistake) => self.refuse(mistake, results),
        }
    }

    /// Writes another instruction like `original`, with these operands.
    pub fn copy(&mut self, original: &Instruction, operands: &[Value]) -> Vec<Value> {
        self.function.owns(original.owner);
        let types: Vec<Type> = original.results().iter().map(|result| result.ty()).collect();
        let loc = std::mem::replace(&mut self.loc, original.inner.loc);
        let results = self.emit(original.inner.op, &types, operands);
        self.loc = loc;
        results
    }

    /// Calls a function of the [library](Builder::kernel_with) by its symbol.
    pub fn call<T: Scalar>(&mut self, symbol: &str, arguments: &[Value]) -> Typed<T> {
        let results = match self.module.as_ref().and_then(|module| module.function_named(symbol)) {
            Some(callee) => self.emit(Op::Call(callee), &[T::TYPE], arguments),
            None => self.refuse(format!("no library has a function `{symbol}`"), &[T::TYPE]),
        };
        Typed::new(results[0])
    }

    /// The same as [`Function::definition`].
    pub fn definition(&self, value: Value) -> Option<Instruction> {
        self.function.definition(value)
    }

    pub(super) fn emit(&mut self, op: Op, results: &[Type], operands: &[Value]) -> Vec<Value> {
        let operands = self.function.import_all(operands);
        let types: Vec<warpc_ir::Type> = results.iter().map(|ty| ty.inner()).collect();
        let inst = self.function.inner.new_inst(op, &operands, &types, self.loc);
        self.append(inst);
        self.function.is_changed = true;
        self.function.export_all(&self.function.inner[inst].results)
    }

    pub(super) fn append(&mut self, inst: warpc_ir::Inst) {
        let block = self.open_block();
        self.function.inner[block].insts.push(inst);
    }

    /// Notes a mistake, and gives values that let the caller go on.
    pub(super) fn refuse(&self, mistake: impl Into<String>, results: &[Type]) -> Vec<Value> {
        self.function.complain(mistake);
        results.iter().map(|&ty| Value::constant(ty, 0)).collect()
    }

    // Variables.

    /// Declares a variable, and sets it.
    pub fn variable<T: Scalar>(&mut self, first: impl Into<Typed<T>>) -> Variable<T> {
        let variable = Variable { builder: self.identity, id: self.ssa.declare(T::TYPE.inner()), holds: PhantomData };
        self.set(variable, first);
        variable
    }

    /// Gives a variable its value from here on.
    pub fn set<T: Scalar>(&mut self, variable: Variable<T>, value: impl Into<Typed<T>>) {
        let (block, value) = (self.open_block(), self.function.import(value.into().value()));
        if self.has_declared(variable) {
            self.ssa.write(block, variable.id, value);
        }
    }

    /// What a variable holds here.
    pub fn get<T: Scalar>(&mut self, variable: Variable<T>) -> Typed<T> {
        if !self.has_declared(variable) {
            return Typed::new(Value::constant(T::TYPE, 0));
        }
        let block = self.open_block();
        let value = self.ssa.read(&mut self.function.inner, block, variable.id);
        Typed::new(self.function.export(value))
    }

    fn has_declared<T>(&self, variable: Variable<T>) -> bool {
        if variable.builder != self.identity {
            self.function.complain("a variable of another builder was used");
        }
        variable.builder == self.identity
    }

    // Blocks.

    /// A block that edges can lead to at once, and that [`switch_to`](Builder::switch_to) must fill later.
    pub fn new_block(&mut self) -> Block {
        let block = Block(self.function.owner, self.function.inner.new_block());
        self.unopened.insert(block);
        block
    }

    /// Gives a block one more parameter, for which every edge to it needs an argument.
    pub fn block_parameter(&mut self, block: Block, ty: Type) -> Value {
        let block = self.function.import_block(block);
        let value = self.function.inner.add_block_param(block, ty.inner());
        self.function.is_changed = true;
        self.function.export(value)
    }

    /// Continues in a new block. The last one must have ended.
    pub fn switch_to(&mut self, block: Block) {
        if self.current.is_some() {
            self.function.complain("`switch_to` left a block that has no terminator");
        }
        match self.unopened.remove(&block) {
            true => self.enter(block.1),
            false => self.function.complain("`switch_to` takes each block of `new_block` once"),
        }
    }

    pub(super) fn enter(&mut self, block: warpc_ir::Block) {
        self.function.inner.layout.push(block);
        self.current = Some(block);
    }

    /// Where the next instruction goes. What follows a terminator goes into a block that nothing reaches.
    pub fn current_block(&mut self) -> Block {
        Block(self.function.owner, self.open_block())
    }

    fn open_block(&mut self) -> warpc_ir::Block {
        self.current.unwrap_or_else(|| {
            let unreachable = self.function.inner.new_block();
            self.enter(unreachable);
            unreachable
        })
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, to: impl Into<Edge>) {
        let edge = self.import_edge(to.into());
        self.end(warpc_ir::Terminator::Jump(edge));
    }

    /// Ends the block with a choice of two edges.
    pub fn branch(&mut self, condition: Typed<bool>, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let condition = self.function.import(condition.value());
        let edges = [if_true.into(), if_false.into()].map(|edge| self.import_edge(edge));
        self.end(warpc_ir::Terminator::Branch(condition, edges));
    }

    /// Ends the block by leaving the function. A kernel returns no values.
    pub fn return_values(&mut self, values: &[Value]) {
        let values = self.function.import_all(values);
        self.end(warpc_ir::Terminator::Return(values));
    }

    /// Ends the block by aborting the launch.
    pub fn trap(&mut self) {
        self.end(warpc_ir::Terminator::Trap);
    }

    fn import_edge(&mut self, edge: Edge) -> warpc_ir::Edge {
        warpc_ir::Edge::new(self.function.import_block(edge.block), &self.function.import_all(&edge.arguments))
    }

    fn end(&mut self, terminator: warpc_ir::Terminator) {
        self.function.is_changed = true;
        self.terminate(terminator);
    }

    /// Does nothing if the block has ended already.
    pub(super) fn terminate(&mut self, terminator: warpc_ir::Terminator) {
        if let Some(block) = self.current.take() {
            let block = &mut self.function.inner[block];
            (block.terminator, block.loc) = (terminator, self.loc);
        }
    }

    // Structured control flow.

    /// Writes `if (condition) { then }`.
    pub fn if_then(&mut self, condition: Typed<bool>, then: impl FnOnce(&mut Builder)) {
        let (taken, join) = (self.new_block(), self.new_block());
        self.branch(condition, taken, join);
        self.fill(taken, then, join);
        self.switch_to(join);
    }

    /// Writes `if (condition) { then } else { otherwise }`.
    pub fn if_else(
        &mut self,
        condition: Typed<bool>,
        then: impl FnOnce(&mut Builder),
        otherwise: impl FnOnce(&mut Builder),
    ) {
        let (taken, skipped, join) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, taken, skipped);
        self.fill(taken, then, join);
        self.fill(skipped, otherwise, join);
        self.switch_to(join);
    }

    /// Writes `while (condition) { body }`.
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Builder) -> Typed<bool>, body: impl FnOnce(&mut Builder)) {
        let (header, inside, done) = (self.new_block(), self.new_block(), self.new_block());
        self.jump(header);
        self.switch_to(header);
        let goes_on = condition(self);
        self.branch(goes_on, inside, done);
        self.fill(inside, body, header);
        self.switch_to(done);
    }

    fn fill(&mut self, block: Block, write: impl FnOnce(&mut Builder), next: Block) {
        self.switch_to(block);
        write(self);
        self.jump(next);
    }
}
