//! Control flow, and the cleanups that leaving a scope runs.

use rustc_hash::FxHashMap;
use warpc_ir::{self as ir, Access, Block, Builder, Sign, Space, Value};

use super::Unit;
use crate::error::Result;
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

/// Where `break` or `continue` goes, and how many cleanups stay in force there.
type Destination = Option<(Block, usize)>;

/// The lowering of one function.
pub(super) struct Lowerer<'u, 's, 'a> {
    pub unit: &'u mut Unit<'s, 'a>,
    pub builder: Builder<'u>,
    pub locals: FxHashMap<LocalId, super::memory::Storage>,
    /// The old value of what is being updated.
    pub previous: Option<Value>,
    /// Flags for the current full-expression's temporaries that are still to be met.
    pub spare_flags: Vec<ir::Variable>,
    /// The cleanups of temporaries, each with the flag that says that its object was made.
    pub temporaries: Vec<(ir::Variable, Node<'a>)>,
    cleanups: Vec<Node<'a>>,
    labels: Vec<Block>,
    label_depths: &'a [usize],
    on_break: Destination,
    on_continue: Destination,
}

pub(super) fn lower_body<'a>(unit: &mut Unit<'_, 'a>, function: &mut ir::Function, body: &'a Body<'a>) -> Result<()> {
    let (loc, params) = (function.loc, function.params.clone());
    let mut builder = Builder::begin(function);
    builder.loc = loc;
    let labels = body.label_depths.iter().map(|_| builder.new_block()).collect();
    let mut lowerer = Lowerer {
        unit,
        builder,
        locals: FxHashMap::default(),
        previous: None,
        spare_flags: Vec::new(),
        temporaries: Vec::new(),
        cleanups: Vec::new(),
        labels,
        label_depths: body.label_depths,
        on_break: None,
        on_continue: None,
    };
    for (index, (param, parameter)) in params.iter().zip(body.parameters).enumerate() {
        lowerer.receive(index, *param, parameter.local)?;
    }
    lowerer.block(body.statements)?;
    lowerer.at(body.end);
    let mut builder = lowerer.builder;
    let results: Vec<_> = builder.function.returns.clone().into_iter().map(|ty| builder.function.undef(ty)).collect();
    builder.ret(&results);
    builder.finish();
    Ok(())
}

fn has_label(statements: &[Stmt<'_>]) -> bool {
    statements.iter().any(|statement| match *statement {
        Stmt::Label(_) => true,
        Stmt::Block(body) | Stmt::Loop(&Loop { body, .. }) | Stmt::Switch(&Switch { body, .. }) => has_label(body),
        Stmt::If(_, then, otherwise) => has_label(then) || has_label(otherwise),
        _ => false,
    })
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// Built-in code has no position, and keeps that of the code around it.
    pub fn at(&mut self, pos: Pos) {
        if !pos.is_builtin() {
            self.builder.loc = self.unit.loc(pos);
        }
    }

    fn receive(&mut self, index: usize, param: ir::Param, local: LocalId) -> Result<()> {
        let mut value = self.builder.param(index);
        let (name, ty) = (self.unit.sema.locals[local].name, self.unit.sema.locals[local].ty);
        if let ir::ParamKind::Bytes { size, align } = param.kind {
            let (size, align) = (size.into(), align.into());
            let slot = self.builder.function.new_slot(size, align, name);
            let copy = self.builder.slot_addr(slot);
            self.builder.mem_copy(
                (Access::plain(Space::Local, align), copy),
                (Access::plain(Space::Param, align), value),
                size,
            );
            value = self.builder.to_generic(Space::Local, copy);
        } else if ty.ir() == ir::Type::I1 && param.ty != ir::Type::I1 {
            value = self.builder.icmp_imm(ir::IntCond::Ne, value, 0);
        }
        let place = self.local(local, Pos::default())?;
        self.store(place, value, Pos::default())
    }

    pub fn block(&mut self, statements: &'a [Stmt<'a>]) -> Result<()> {
        self.block_then(statements, |_| Ok(()))
    }

    /// Lowers statements, and then `last` while their variables still live.
    pub fn block_then<T>(
        &mut self,
        statements: &'a [Stmt<'a>],
        last: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let depth = self.cleanups.len();
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        let result = last(self)?;
        self.clean_up_to(depth)?;
        self.cleanups.truncate(depth);
        Ok(result)
    }

    fn clean_up_to(&mut self, depth: usize) -> Result<()> {
        if self.builder.is_terminated() {
            return Ok(());
        }
        (depth..self.cleanups.len()).rev().try_for_each(|index| self.effect(self.cleanups[index]))
    }

    fn leave(&mut self, destination: Destination, pos: Pos) -> Result<()> {
        let Some((block, depth)) = destination else { return Ok(()) };
        self.clean_up_to(depth)?;
        self.at(pos);
        self.builder.jump(block);
        Ok(())
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result<()> {
        match *statement {
            Stmt::Expr(node) => self.effect(node)?,
            Stmt::Cleanup(node) => self.cleanups.push(node),
            Stmt::Block(statements) => self.block(statements)?,
            Stmt::If(condition, then, otherwise) => self.if_statement(condition, then, otherwise)?,
            Stmt::Loop(each) => self.loop_statement(each)?,
            Stmt::Switch(switch) => {
                let (value, after) = (self.value(switch.value)?, self.builder.new_block());
                let cases: Vec<_> = switch.cases.iter().map(|&(case, label)| (case, self.labels[label])).collect();
                self.builder.switch(value, &cases, switch.default.map_or(after, |label| self.labels[label]));
                let outer = self.on_break.replace((after, self.cleanups.len()));
                self.block(switch.body)?;
                self.on_break = outer;
                self.builder.fall_into(after);
            }
            Stmt::Label(label) => self.builder.fall_into(self.labels[label]),
            Stmt::Goto(label, pos) => self.leave(Some((self.labels[label], self.label_depths[label])), pos)?,
            Stmt::Break(pos) => self.leave(self.on_break, pos)?,
            Stmt::Continue(pos) => self.leave(self.on_continue, pos)?,
            Stmt::Return(value, pos) => {
                let value = value.map(|value| self.value(value)).transpose()?;
                self.clean_up_to(0)?;
                self.at(pos);
                self.builder.ret(value.as_slice());
            }
            Stmt::Asm(asm) => self.asm(asm)?,
        }
        Ok(())
    }

    fn if_statement(&mut self, condition: Node<'a>, then: &'a [Stmt<'a>], otherwise: &'a [Stmt<'a>]) -> Result<()> {
        match condition.constant() {
            Some(0) if !has_label(then) => return self.block(otherwise),
            Some(1) if !has_label(otherwise) => return self.block(then),
            _ => {}
        }
        let (yes, after) = (self.builder.new_block(), self.builder.new_block());
        let no = if otherwise.is_empty() { after } else { self.builder.new_block() };
        self.branch_on(condition, yes, no)?;
        self.builder.switch_to(yes);
        self.block(then)?;
        if no != after {
            self.builder.jump(after);
            self.builder.switch_to(no);
            self.block(otherwise)?;
        }
        self.builder.fall_into(after);
        Ok(())
    }

    fn loop_statement(&mut self, each: &'a Loop<'a>) -> Result<()> {
        let [header, latch, after] = [(); 3].map(|()| self.builder.new_block());
        self.builder.function[header].unroll = each.unroll;
        self.at(each.pos);
        self.builder.fall_into(header);
        if let Some(condition) = each.condition.filter(|_| each.tests_first) {
            let body = self.builder.new_block();
            self.branch_on(condition, body, after)?;
            self.builder.switch_to(body);
        }
        let depth = self.cleanups.len();
        let outer = (self.on_break.replace((after, depth)), self.on_continue.replace((latch, depth)));
        self.block(each.body)?;
        (self.on_break, self.on_continue) = outer;
        self.builder.fall_into(latch);
        each.step.map_or(Ok(()), |step| self.effect(step))?;
        self.at(each.pos);
        match each.condition.filter(|_| !each.tests_first) {
            Some(condition) => self.branch_on(condition, header, after)?,
            None => self.builder.jump(header),
        }
        self.builder.switch_to(after);
        Ok(())
    }

    /// Reinterprets a value as another type, extending or truncating if the sizes differ.
    fn refit(&mut self, value: Value, sign: Sign, to: ir::Type) -> Value {
        let from = self.builder.ty(value);
        if from.bits() == to.bits() {
            return self.builder.bitcast(to, value);
        }
        let bits = self.builder.bitcast(from.as_int(), value);
        if to == ir::Type::I1 {
            return self.builder.icmp_imm(ir::IntCond::Ne, bits, 0);
        }
        let resized = self.builder.resize(sign, to.as_int(), bits);
        self.builder.bitcast(to, resized)
    }

    fn asm(&mut self, asm: &'a Asm<'a>) -> Result<()> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for operand in asm.operands {
            let ty = operand.value.ty;
            let input = match operand.direction {
                ir::AsmOperand::In => Some(self.value(operand.value)?),
                direction => {
                    let place = self.place(operand.value)?;
                    outputs.push((place, operand));
                    (direction == ir::AsmOperand::InOut).then(|| self.load(place, ty))
                }
            };
            inputs.extend(input.map(|input| self.refit(input, ty.sign(), operand.register)));
        }
        self.at(asm.pos);
        let operands = asm.operands.iter().map(|operand| operand.direction).collect();
        let id = self.builder.function.asms.push(ir::InlineAsm {
            template: asm.template.into(),
            operands,
            volatile: asm.is_volatile,
        });
        let types: Vec<_> = outputs.iter().map(|(_, operand)| operand.register).collect();
        for (result, (place, operand)) in self.builder.emit(ir::Op::Asm(id), &inputs, &types).into_iter().zip(outputs) {
            let value = self.refit(result, Sign::Unsigned, operand.value.ty.ir());
            self.store(place, value, asm.pos)?;
        }
        Ok(())
    }
}
