//! Atomics, and the fences that order accesses.

use warpc_ir::analysis::{Location, Root};
use warpc_ir::{self as ir, Access, AtomicOp, InstData, Ordering, Scope, Space, Type, Value};
use warpc_sass_isa::{Arch, File, Op, Opcode, Register};

use super::Selector;
use super::memory::{Operands, scope_name};
use crate::mir::{Effect, Operand};
use crate::prepare::retries;

impl Selector<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, inst: &InstData) {
        let counts = op == AtomicOp::Add && self.ir.as_const(inst.args[1]) == Some(1) && self.is_unused(access, inst);
        if access.space == Space::Shared && counts && Opcode::AtomsCount.exists_on(self.arch) {
            // The lanes that name one address are counted, and then added at once.
            let mut sources = self.access_operands(access.space, inst.args[0]);
            sources.insert(1, Operand::physical(Register::zero(File::Uniform)));
            return self.emit_effect(Opcode::AtomsCount, &[], &sources, self.effect_of_atomic(access, inst));
        }
        if self.aggregate(op, access, inst) {
            return;
        }
        let wants_one_tuple = access.space == Space::Shared || self.arch < Arch::Sm90;
        let values: Operands = match &inst.args[1..] {
            &[expected, new] if wants_one_tuple => [self.adjacent(expected, new)].into_iter().collect(),
            values => values.iter().map(|&value| self.registers_of(value)).collect(),
        };
        let old = self.emit_atomic(op, access, inst, &values);
        self.define(inst.results[0], super::operands::split(old));
    }

    /// Whether the value is that of a swap which gives 1 if it stored, in place of what it found.
    pub(super) fn says_only_success(&self, value: Value) -> bool {
        let is_atomic = self.producer(value).is_some_and(|inst| matches!(inst.op, ir::Op::Atomic(..)));
        let block = self.def_blocks[value].filter(|_| is_atomic && self.use_counts[value] == 1);
        block.is_some_and(|block| retries::swap_of(self.ir, block) == self.ir.def_inst(value))
    }

    /// An atomic in shared memory lets plain accesses of other spaces pass.
    fn effect_of_atomic(&self, access: Access, inst: &InstData) -> Effect {
        let aliases = &self.prepared.aliases;
        let is_contained = (access.space, access.ordering) == (Space::Shared, Ordering::Relaxed);
        match aliases.location(self.ir, inst) {
            Some(place) if is_contained && !aliases.is_restrict(place.root) => {
                Effect::Updates(Location { root: Root::Unknown, ..place })
            }
            _ => Effect::Fence,
        }
    }

    fn is_unused(&self, access: Access, inst: &InstData) -> bool {
        self.use_counts[inst.results[0]] == 0 && access.ordering == Ordering::Relaxed
    }

    /// Applies `values` to the address of `inst`, and gives the registers of the old value.
    pub(super) fn emit_atomic(&mut self, op: AtomicOp, access: Access, inst: &InstData, values: &[Operand]) -> Operand {
        let ty = self.result_type(inst);
        let (name, is_signed) = match op {
            AtomicOp::Add => ("ADD", false),
            AtomicOp::And => ("AND", false),
            AtomicOp::Or => ("OR", false),
            AtomicOp::Xor => ("XOR", false),
            AtomicOp::SMin | AtomicOp::UMin => ("MIN", op == AtomicOp::SMin),
            AtomicOp::SMax | AtomicOp::UMax => ("MAX", op == AtomicOp::SMax),
            AtomicOp::Inc => ("INC", false),
            AtomicOp::Dec => ("DEC", false),
            AtomicOp::Exchange => ("EXCH", false),
            AtomicOp::CompareExchange if self.says_only_success(inst.results[0]) => ("CAST.SPIN", false),
            AtomicOp::CompareExchange => ("CAS", false),
        };
        let size = match (ty, is_signed) {
            (Type::I32, true) => "S32",
            (Type::I64, true) => "S64",
            (Type::I64, false) => "64",
            (Type::F16x2, _) => "F16x2.RN",
            (Type::BF16x2, _) => "BF16x2.RN",
            (Type::F64, _) => "F64.RN",
            _ => "",
        };
        let swaps = op == AtomicOp::CompareExchange;
        let is_unused = self.is_unused(access, inst);
        let opcode = match (access.space, ty.is_float()) {
            (Space::Shared, _) if swaps => Opcode::AtomsCas,
            (Space::Shared, _) => Opcode::Atoms,
            (Space::Global, _) if swaps => Opcode::AtomgCas,
            (Space::Global, false) if is_unused && op != AtomicOp::Exchange => Opcode::Redg,
            (Space::Global, true) if is_unused => Opcode::RedgFloat,
            (Space::Global, false) => Opcode::Atomg,
            (Space::Global, true) => Opcode::AtomgFloat,
            _ if swaps => Opcode::AtomCas,
            (_, false) => Opcode::Atom,
            (_, true) => Opcode::AtomFloat,
        };
        let mut sources = self.access_operands(access.space, inst.args[0]);
        sources.truncate(if swaps { 2 } else { 3 });
        sources.extend_from_slice(values);
        let result = self.fresh_tuple(ty.bytes() as usize / 4);
        let results = [Operand::TRUE, result];
        let machine_op = opcode.with(name).with(size).with_if(access.space != Space::Shared, scope_name(access.scope));
        self.release(access);
        self.emit_effect(
            machine_op,
            &results[2 - opcode.row().results.len()..],
            &sources,
            self.effect_of_atomic(access, inst),
        );
        self.acquire(access);
        result
    }

    /// In shared memory, and everywhere before Hopper, a compare-and-swap wants its two values side by side. Emission
    /// splits the tuple again.
    fn adjacent(&mut self, expected: Value, new: Value) -> Operand {
        let words: Operands = self.used_words(expected).chain(self.used_words(new)).collect();
        self.tuple_without_zero(&words)
    }

    fn memory_barrier(&mut self, strength: &str, scope: Scope) {
        let reach = match scope {
            Scope::Block => "CTA",
            Scope::Device => "GPU",
            Scope::System => "SYS",
        };
        let wider: &[Op] = if scope == Scope::Block { &[] } else { &[Opcode::Errbar.into(), Opcode::Cgaerrbar.into()] };
        let arch = self.arch;
        for &op in [Opcode::Membar.with(strength).with(reach)].iter().chain(wider).filter(|op| op.exists_on(arch)) {
            self.emit_effect(op, &[], &[], Effect::Wall);
        }
    }

    /// What other blocks wrote may have stale copies in this multiprocessor's cache.
    fn invalidate_cache(&mut self, scope: Scope) {
        if scope != Scope::Block {
            self.emit_effect(Opcode::CctlInvalidate, &[], &[], Effect::Wall);
        }
    }

    pub(super) fn release(&mut self, access: Access) {
        if matches!(access.ordering, Ordering::Release | Ordering::AcqRel) {
            self.memory_barrier("ALL", access.scope);
        }
    }

    pub(super) fn acquire(&mut self, access: Access) {
        if matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel) {
            self.invalidate_cache(access.scope);
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Scope) {
        self.memory_barrier(if ordering == Ordering::SeqCst { "SC" } else { "ALL" }, scope);
        self.invalidate_cache(scope);
    }
}
