//! Atomics, and the fences that order accesses.

use warpc_ir::{self as ir, Access, AtomicOp, InstData, IntCond, Ordering, Scope, Space, Type, Value};
use warpc_sass_isa::{Arch, File, Op, Opcode, Register};

use super::memory::{Operands, scope_name};
use super::{Selector, one};
use crate::mir::{Effect, Kind, Operand};

impl Selector<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, inst: &InstData) {
        let ty = self.result_type(inst);
        if (op, ty, access.space, access.ordering) == (AtomicOp::Add, Type::I32, Space::Global, Ordering::Relaxed)
            && self.add_as_warp(access, inst)
        {
            return;
        }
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
        let is_unused = self.use_counts[inst.results[0]] == 0 && access.ordering == Ordering::Relaxed;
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
        let counts = is_unused && op == AtomicOp::Add && self.ir.as_const(inst.args[1]) == Some(1);
        if opcode == Opcode::Atoms && counts && Opcode::AtomsCount.exists_on(self.arch) {
            // The lanes that name one address are counted, and then added at once.
            sources.insert(1, Operand::physical(Register::zero(File::Uniform)));
            return self.emit_effect(Opcode::AtomsCount, &[], &sources, Effect::Fence);
        }
        sources.truncate(if swaps { 2 } else { 3 });
        let wants_one_tuple = opcode == Opcode::AtomsCas || self.arch < Arch::Sm90;
        match &inst.args[1..] {
            &[expected, new] if wants_one_tuple => sources.push(self.adjacent(expected, new)),
            values => values.iter().for_each(|&value| sources.push(self.registers_of(value))),
        }
        let result = self.fresh_tuple(ty.bytes() as usize / 4);
        let results = [Operand::TRUE, result];
        let machine_op = opcode.with(name).with(size).with_if(access.space != Space::Shared, scope_name(access.scope));
        self.release(access);
        self.emit_effect(machine_op, &results[2 - opcode.row().results.len()..], &sources, Effect::Fence);
        self.acquire(access);
        self.define(inst.results[0], super::operands::split(result));
    }

    /// If all lanes add to one counter, lets the first of them add their sum. Says whether it could.
    fn add_as_warp(&mut self, access: Access, inst: &InstData) -> bool {
        let base = ir::analysis::split_offset(self.ir, inst.args[0]).0;
        let (amount, is_used) = (self.word(inst.args[1]), self.use_counts[inst.results[0]] > 0);
        let is_fixed = |word: Operand| matches!(word.kind, Kind::Constant { .. } | Kind::Immediate(_));
        if !self.words(base).into_iter().all(is_fixed)
            || (!is_fixed(amount) && (is_used || !Opcode::Redux.exists_on(self.arch)))
        {
            return false;
        }
        let (guard, lanes) = (std::mem::replace(&mut self.guard, Operand::TRUE), self.fresh(File::General));
        self.emit_effect(Opcode::Vote.with("ANY"), &[lanes], &[guard], Effect::Observable);
        let lower_lanes = self.special("SR_LTMASK");
        let before = self.and(lanes, lower_lanes);
        let sum = if is_fixed(amount) {
            let count = self.compute(Opcode::Popc, &[lanes]);
            self.compute(Opcode::Imad, &[count, amount])
        } else {
            let (own, sum) = (self.choose_word(guard, amount, Operand::ZERO), self.fresh(File::General));
            self.emit_effect(Opcode::Redux.with("SUM"), &[sum], &[own], Effect::Observable);
            sum
        };
        let mut sources = self.access_operands(Space::Global, inst.args[0]);
        sources.push(sum);
        let old = self.fresh(File::General);
        let (opcode, results) =
            if is_used { (Opcode::Atomg, &[Operand::TRUE, old][..]) } else { (Opcode::Redg, &[][..]) };
        self.guard = self.compare_words(IntCond::Eq, before, Operand::ZERO, "AND", guard);
        self.emit_effect(opcode.with(scope_name(access.scope)), results, &sources, Effect::Fence);
        self.guard = Operand::TRUE;
        if is_used {
            let (reversed, start) = (self.compute(Opcode::Brev, &[lanes]), self.fresh(File::General));
            let sources =
                [old, self.compute(Opcode::Flo.with("U32").with("SH"), &[reversed]), Operand::immediate(0x1f)];
            self.emit_effect(Opcode::ShflBounds, &[Operand::TRUE, start], &sources, Effect::Observable);
            let rank = self.compute(Opcode::Popc, &[before]);
            let result = self.compute(Opcode::Imad, &[rank, amount, start]);
            self.define(inst.results[0], one(result));
        }
        true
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
