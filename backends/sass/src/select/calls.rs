//! Parameters, calls and returns.
//!
//! Arguments and results are lists of words in which a pair starts at an even place. The first words travel in
//! registers, and the rest at the bottom of the caller's frame.

use warpc_ir::{self as ir, InstData, IntCond, ParamKind, Sign, Symbol, Type, Value};
use warpc_sass_isa::Opcode;
use warpc_sass_isa::cubin::PARAMETER_BANK;

use super::memory::STACK;
use super::{Selector, one};
use crate::mir::{Action, Callee, Effect, Inst, Kind, Operand};
use crate::target::{ARGUMENT_REGISTERS, MAX_PARAMETER_BYTES};

/// Whose frame holds the words that do not fit in registers.
#[derive(Clone, Copy)]
enum Frame {
    Own,
    Callers,
}

impl Frame {
    fn offset(self, index: usize) -> Operand {
        let offset = 4 * (index - ARGUMENT_REGISTERS) as u32;
        Operand::new(match self {
            Frame::Own => Kind::Immediate(offset),
            Frame::Callers => Kind::AboveFrame(offset),
        })
    }
}

impl Selector<'_> {
    /// The place of each value's first word, and the number of words.
    fn places(&self, values: &[Value]) -> (Vec<usize>, usize) {
        let mut end = 0usize;
        let place = |&value: &Value| {
            let words = self.ir.ty(value).bits().div_ceil(32) as usize;
            end = end.next_multiple_of(words) + words;
            end - words
        };
        (values.iter().map(place).collect(), end)
    }

    /// The stack that this function's calls need for their arguments and results.
    pub(super) fn outgoing_bytes(&self) -> u32 {
        let words = self.ir.all_insts().map(|inst| &self.ir[inst]).map(|inst| match inst.op {
            ir::Op::Call(_) => self.places(&inst.args).1.max(self.places(&inst.results).1),
            ir::Op::CallIndirect => self.places(&inst.args[1..]).1.max(self.places(&inst.results).1),
            _ => 0,
        });
        4 * words.max().unwrap_or(0).saturating_sub(ARGUMENT_REGISTERS) as u32
    }

    /// Stores the words that travel on the stack, and gives the others.
    fn send(&mut self, values: &[Value], frame: Frame) -> Vec<Operand> {
        let (places, count) = self.places(values);
        let mut words = vec![Operand::ZERO; count];
        for (&value, place) in values.iter().zip(places) {
            for (index, word) in self.used_words(value).enumerate() {
                words[place + index] = match self.ir.ty(value) {
                    Type::I1 => self.choose_word(word, Operand::number(1), Operand::ZERO),
                    _ => word,
                };
            }
        }
        for (index, &word) in words.iter().enumerate().skip(ARGUMENT_REGISTERS) {
            self.emit_effect(Opcode::Stl, &[], &[STACK, frame.offset(index), word], Effect::Fence);
        }
        words.truncate(ARGUMENT_REGISTERS);
        words
    }

    /// Emits `inst` with one more result for each word that arrives in a register, and loads the others.
    fn receive(&mut self, mut inst: Inst, values: &[Value], frame: Frame) {
        let (places, count) = self.places(values);
        let words: Vec<Operand> = (0..count).map(|_| self.fresh_tuple(1)).collect();
        inst.results.extend(words.iter().copied().take(ARGUMENT_REGISTERS));
        self.push(Inst { effect: Effect::Wall, ..inst });
        for (index, &word) in words.iter().enumerate().skip(ARGUMENT_REGISTERS) {
            self.emit_effect(Opcode::Ldl, &[word], &[STACK, frame.offset(index)], Effect::Fence);
        }
        for (&value, place) in values.iter().zip(places) {
            let words = match self.ir.ty(value).bits() {
                1 => one(self.compare_words(IntCond::Ne, words[place], Operand::ZERO, "AND", Operand::TRUE)),
                64 => [words[place], words[place + 1]],
                _ => one(words[place]),
            };
            self.define(value, words);
        }
    }

    pub(super) fn enter(&mut self) -> Result<(), String> {
        let ir = self.ir;
        let values = &ir[ir.entry()].params;
        if !ir.is_kernel {
            self.return_address = self.fresh_tuple(2);
            self.receive(Inst::new(Action::Enter, &[self.return_address], &[]), values, Frame::Callers);
            return Ok(());
        }
        let (offsets, size) = ir.param_offsets();
        if size > MAX_PARAMETER_BYTES {
            return Err(format!("the parameters of `{}` take {size} bytes, more than {MAX_PARAMETER_BYTES}", ir.name));
        }
        for ((&value, param), offset) in values.iter().zip(&ir.params).zip(offsets) {
            let offset = self.arch.launch().first_parameter(size) + offset;
            if let ParamKind::Bytes { .. } = param.kind {
                self.define(value, one(Operand::number(offset)));
                continue;
            }
            let words =
                self.load_constant(PARAMETER_BANK, Operand::ZERO, offset as u16, param.ty.bytes(), Sign::Unsigned);
            self.extensions[value] = Some(Sign::Unsigned);
            self.define(value, [words[0], words.get(1).copied().unwrap_or(Operand::ZERO)]);
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, values: &[Value]) {
        let mut inst = Inst::new(Action::Return, &[], &[self.return_address]);
        inst.sources.extend(self.send(values, Frame::Callers));
        self.push(Inst { effect: Effect::Wall, ..inst });
    }

    pub(super) fn call(&mut self, inst: &InstData) {
        let (callee, target, args) = match inst.op {
            ir::Op::Call(id) if self.module.functions[id].is_defined() => {
                (Callee::Function(id), Operand::ZERO, &inst.args[..])
            }
            ir::Op::Call(id) => {
                (Callee::System(self.symbols.place(Symbol::Function(id)) as u16), Operand::ZERO, &inst.args[..])
            }
            _ => {
                let target = self.fresh_tuple(2);
                let words = self.words(inst.args[0]);
                for (&reg, word) in target.regs().iter().zip(words) {
                    self.emit(Opcode::Mov, &[reg.into()], &[word]);
                }
                (Callee::Indirect, target, &inst.args[1..])
            }
        };
        let mut call = Inst::new(Action::Call(callee), &[], &[target]);
        call.sources.extend(self.send(args, Frame::Own));
        self.receive(call, &inst.results, Frame::Own);
        self.synchronized = None;
    }
}
