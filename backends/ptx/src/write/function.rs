//! Writes a function: its registers, blocks, and the copies that block parameters turn into.

use std::collections::BTreeSet;
use std::fmt::{Arguments, Write};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_ir::*;

use super::Writer;
use super::calls::header;
use super::names::*;

/// Writes one instruction, formatted as by `format!`.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {
        $writer.emit(format_args!($($format)*))
    };
}
pub(super) use emit;

/// A guess that spares the text most of its growth.
const BYTES_PER_INSTRUCTION: usize = 40;

pub struct FunctionWriter<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    pub function: &'a Function,
    /// How many uses of each value will be written: an instruction that folds another away takes over its uses.
    pub uses: SecondaryMap<Value, u32>,
    /// The carry or borrow that is in PTX's flag, and the operation that put it there.
    pub flag: Option<(Op, Value)>,
    pub loc: Loc,
    /// How many signatures of indirect calls have been declared.
    pub prototypes: u32,
    /// The mnemonics that have been put together, by operation, operand type and result type.
    pub mnemonics: FxHashMap<(Op, Type, Type), Option<Rc<str>>>,
    registers: SecondaryMap<Value, Option<Operand>>,
    /// Where predecessors leave a parameter's value if they cannot write its own register.
    inboxes: SecondaryMap<Value, Option<Operand>>,
    counts: [u32; CLASSES.len()],
    labels: SecondaryMap<Block, u32>,
    written_loc: Loc,
    body: String,
    error: Option<Diagnostic>,
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, function: &'a Function) -> Result<(), Diagnostic> {
        const OLD_PARAM_LIMIT: u32 = 4096;
        if function.is_kernel && function.param_offsets().1 > OLD_PARAM_LIMIT {
            self.require("more than 4096 bytes of parameters", crate::Requirement::new(81, 70), function.loc)?;
        }
        let mut writer = FunctionWriter {
            writer: self,
            function,
            uses: function.use_counts(),
            flag: None,
            loc: function.loc,
            prototypes: 0,
            registers: SecondaryMap::new(),
            inboxes: SecondaryMap::new(),
            counts: [0; CLASSES.len()],
            labels: SecondaryMap::new(),
            written_loc: Loc::NONE,
            body: String::with_capacity(BYTES_PER_INSTRUCTION * function.inst_count()),
            mnemonics: FxHashMap::default(),
            error: None,
        };
        writer.blocks();
        let FunctionWriter { body, counts, error, .. } = writer;
        if let Some(error) = error {
            return Err(error);
        }

        let _ = writeln!(self.out, "\n{}", header(function));
        if function.is_kernel {
            self.launch_bounds(function.bounds);
        }
        self.out += "{\n";
        self.declarations(function, counts);
        self.out.reserve(body.len() + 3);
        let _ = writeln!(self.out, "\n{body}}}");
        Ok(())
    }

    fn launch_bounds(&mut self, bounds: LaunchBounds) {
        if let Some([x, y, z]) = bounds.required_threads {
            let _ = writeln!(self.out, ".reqntid {x}, {y}, {z}");
        } else if let Some(threads) = bounds.max_threads {
            let _ = writeln!(self.out, ".maxntid {threads}, 1, 1");
        }
        if let Some(blocks) = bounds.min_blocks {
            let _ = writeln!(self.out, ".minnctapersm {blocks}");
        }
        let default_cap = self.options.max_registers.filter(|_| bounds.max_threads.is_none());
        if let Some(registers) = bounds.max_registers.or(default_cap) {
            let _ = writeln!(self.out, ".maxnreg {registers}");
        }
    }

    /// Declares the registers of each class, and the slots whose address is taken.
    fn declarations(&mut self, function: &Function, register_counts: [u32; CLASSES.len()]) {
        for ((ty, prefix), count) in CLASSES.iter().zip(register_counts) {
            if count > 0 {
                let _ = writeln!(self.out, "\t.reg .{ty} {prefix}<{count}>;");
            }
        }
        let mut slots = BTreeSet::new();
        for inst in function.all_insts() {
            if let Op::SlotAddr(slot) = function[inst].op {
                slots.insert(slot);
            }
        }
        for slot in slots {
            let SlotData { size, align, .. } = function[slot];
            let _ = writeln!(self.out, "\t.local .align {align} .b8 __local_{slot}[{}];", size.max(1));
        }
    }
}

impl FunctionWriter<'_, '_> {
    pub fn emit(&mut self, instruction: Arguments) {
        if self.writer.options.line_info && !self.loc.is_none() && self.loc != self.written_loc {
            let _ =
                writeln!(self.body, "\t.loc {} {} {}", u32::from(self.loc.file) + 1, self.loc.line, self.loc.column);
            self.written_loc = self.loc;
        }
        self.body.push('\t');
        let start = self.body.len();
        let _ = self.body.write_fmt(instruction);
        let text = &self.body[start..];
        let mnemonic = &text[..text.bytes().position(|byte| byte == b' ').unwrap_or(text.len())];
        let result = self.writer.require_instruction(mnemonic, self.loc);
        self.body.push_str(";\n");
        self.report(result);
    }

    /// A line that is no instruction.
    pub fn line(&mut self, text: Arguments) {
        let _ = writeln!(self.body, "{text}");
    }

    /// Keeps the first error.
    pub fn report(&mut self, result: Result<(), Diagnostic>) {
        if let Err(error) = result {
            self.error.get_or_insert(error);
        }
    }

    pub fn unexpanded(&mut self, op: Op) {
        let error = self.writer.module.error_at(self.loc, format!("`{op}` must be expanded before PTX is written"));
        self.report(Err(error));
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        let class = class_of(ty);
        self.counts[class] += 1;
        Operand::Register { class, number: self.counts[class] - 1 }
    }

    /// The value as an operand. PTX has no constants of half or predicate type in arithmetic, so those get a register.
    pub fn operand(&mut self, value: Value) -> Operand {
        match self.function.ty(value) {
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 => self.source(value),
            _ => self.register(value),
        }
    }

    /// The value as the source of a move.
    pub fn source(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        if self.function.is_literal(value) {
            return Operand::Constant(ty, self.function.as_const(value).unwrap_or(0));
        }
        self.registers[value].unwrap_or_else(|| {
            let register = self.temporary(ty);
            *self.registers[value].insert(register)
        })
    }

    pub fn register(&mut self, value: Value) -> Operand {
        let source = self.source(value);
        let Operand::Constant(ty, _) = source else { return source };
        let register = self.temporary(ty);
        emit!(self, "mov.{} {register}, {source}", register_type(ty));
        register
    }

    fn blocks(&mut self) {
        let function = self.function;
        self.plan_folding();
        self.plan_inboxes();
        let is_target = self.plan_labels();
        self.compute_in_inboxes();
        self.receive_params();
        for (position, &block) in function.layout.iter().enumerate() {
            if is_target[block] {
                self.line(format_args!("\n$L{position}:"));
            }
            if function[block].unroll == Unroll::Count(1) {
                self.line(format_args!("\t.pragma \"nounroll\";"));
            }
            for &param in &function[block].params {
                if let Some(inbox) = self.inboxes[param] {
                    let register = self.source(param);
                    emit!(self, "mov.{} {register}, {inbox}", register_type(function.ty(param)));
                }
            }
            self.flag = None;
            for (index, &inst) in function[block].insts.iter().enumerate() {
                let data = &function[inst];
                if !data.op.is_speculatable() || data.results.iter().any(|&result| self.uses[result] > 0) {
                    self.loc = data.loc.or(self.loc);
                    self.instruction(data, &function[block].insts[index + 1..]);
                }
            }
            self.loc = function[block].loc.or(self.loc);
            self.terminator(&function[block].terminator, function.layout.get(position + 1).copied());
        }
    }

    /// Numbers the blocks, and says which need a label: those that control does not only fall into.
    fn plan_labels(&mut self) -> SecondaryMap<Block, bool> {
        let function = self.function;
        let mut is_target = SecondaryMap::new();
        for (position, &block) in function.layout.iter().enumerate() {
            self.labels[block] = position as u32;
            let edges = function[block].terminator.edges();
            let goes_to_next = |edge: &Edge| function.layout.get(position + 1) == Some(&edge.block);
            let falls_through = edges.iter().filter(|edge| goes_to_next(edge)).count() == 1;
            for edge in edges {
                is_target[edge.block] |= !(falls_through && goes_to_next(edge));
            }
        }
        is_target
    }

    /// Copies before a branch happen on both its edges, and copies among one block's parameters could overwrite each
    /// other. Then the values go to separate registers, and the block fetches them.
    fn plan_inboxes(&mut self) {
        let function = self.function;
        for &block in &function.layout {
            let edges = function[block].terminator.edges();
            for edge in edges {
                let params = &function[edge.block].params;
                let permutes = |(&arg, &param)| arg != param && function.def(arg) == ValueDef::Param(edge.block);
                if edges.len() > 1 || edge.args.iter().zip(params).any(permutes) {
                    for &param in params {
                        self.inboxes[param] = self.inboxes[param].or_else(|| Some(self.temporary(function.ty(param))));
                    }
                }
            }
        }
    }

    /// A value that no later block needs is computed straight into the inbox that it goes to. ptxas would otherwise
    /// leave some of those copies in the loop.
    fn compute_in_inboxes(&mut self) {
        let (function, homes) = (self.function, self.function.def_blocks());
        let mut outlives_block = SecondaryMap::<Value, bool>::new();
        for &block in &function.layout {
            let operands = function[block].insts.iter().flat_map(|&inst| &function[inst].args).copied();
            for value in operands.chain(function[block].terminator.uses()) {
                outlives_block[value] |= homes[value] != Some(block);
            }
        }
        for &block in &function.layout {
            // The operands of an instruction that is folded into another are read where that one stands.
            for inst in function[block].insts.iter().rev().map(|&inst| &function[inst]) {
                let may_fold = matches!(inst.op, Op::PtrAdd | Op::Extend(_) | Op::Mul | Op::MulHi(_));
                if may_fold && outlives_block[inst.results[0]] {
                    inst.args.iter().for_each(|&arg| outlives_block[arg] = true);
                }
            }
            let edges = function[block].terminator.edges();
            let Some(edge) = edges.iter().min_by_key(|edge| self.labels[edge.block]) else { continue };
            if edges.iter().filter(|other| other.block == edge.block).count() == 1 {
                for (&arg, &param) in edge.args.iter().zip(&function[edge.block].params) {
                    if function.def_inst(arg).is_some() && !outlives_block[arg] {
                        self.registers[arg] = self.registers[arg].or(self.inboxes[param]);
                    }
                }
            }
        }
    }

    fn pass_arguments(&mut self, edge: &Edge) {
        for (&arg, &param) in edge.args.iter().zip(&self.function[edge.block].params) {
            let to = self.inboxes[param].unwrap_or_else(|| self.source(param));
            let from = self.source(arg);
            if to != from && self.function.def(arg) != ValueDef::Undef {
                emit!(self, "mov.{} {to}, {from}", register_type(self.function.ty(param)));
            }
        }
    }

    fn terminator(&mut self, terminator: &Terminator, next: Option<Block>) {
        let mut target = None;
        match terminator {
            Terminator::Jump(edge) => {
                self.pass_arguments(edge);
                target = Some(edge.block);
            }
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.register(*condition);
                let takes_no = Some(yes.block) == next
                    || (Some(no.block) != next && self.labels[no.block] < self.labels[yes.block]);
                let (negation, taken, other) = if takes_no { ("!", no, yes) } else { ("", yes, no) };
                self.pass_arguments(taken);
                let label = self.labels[taken.block];
                emit!(self, "@{negation}{condition} bra $L{label}");
                self.pass_arguments(other);
                target = Some(other.block);
            }
            Terminator::Return(values) => {
                (0..).zip(values).for_each(|(index, &value)| self.store_param("func_retval0", 8 * index, value));
                emit!(self, "ret");
            }
            Terminator::Exit | Terminator::Unreachable => emit!(self, "exit"),
            // Without the `exit`, ptxas believes that control goes on to the next block, and widens divergent regions.
            Terminator::Trap => {
                emit!(self, "trap");
                emit!(self, "exit");
            }
        }
        if let Some(label) = target.filter(|&block| Some(block) != next).map(|block| self.labels[block]) {
            emit!(self, "bra.uni $L{label}");
        }
    }
}
