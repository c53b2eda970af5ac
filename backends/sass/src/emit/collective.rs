//! Hopper's form of a warp operation whose lanes may meet from different instructions.

use warpc_sass_isa::{self as isa, Op, Opcode};

use super::constants::Constants;
use super::{Emitter, target};
use crate::mir::{Inst, Operand};

/// A collective operation that lies out of the way, for the times when lanes are missing.
pub struct SlowPath {
    op: Op,
    inst: Inst,
    start: usize,
    /// The label at which it goes on.
    after: usize,
}

impl Emitter<'_> {
    pub(super) fn collective(&mut self, op: Op, inst: &Inst) {
        let Some((&mask, sources)) = inst.sources.split_last() else { return };
        let (mask, end) = (self.operand(mask, None), self.new_label());
        self.control(Opcode::WarpsyncCollective, Operand::TRUE, &[mask, target(end)]);
        self.operation(op, inst, sources);
        self.control(Opcode::Endcollective, Operand::TRUE, &[]);
        self.place_label(end);
    }

    /// If the whole warp is here, no lane is anywhere else, and the plain instruction will do.
    pub(super) fn collective_unless_together(&mut self, op: Op, inst: &Inst) {
        let (start, after) = (self.new_label(), self.new_label());
        self.plain(Opcode::Umov, &[Operand::physical(Constants::SCRATCH)], &[Operand::immediate(u32::MAX)]);
        let operands = [isa::Operand::TRUE, isa::Operand::register(Constants::SCRATCH), target(start)];
        self.control(Opcode::BraMask.with("DIV"), Operand::TRUE, &operands);
        self.operation(op, inst, &inst.sources[..inst.sources.len() - 1]);
        self.place_label(after);
        self.slow_paths.push(SlowPath { op, inst: inst.clone(), start, after });
    }

    pub(super) fn finish_slow_paths(&mut self) {
        for SlowPath { op, inst, start, after } in std::mem::take(&mut self.slow_paths) {
            self.place_label(start);
            self.locate(inst.loc);
            self.collective(op, &inst);
            self.control(Opcode::Bra, Operand::TRUE, &[isa::Operand::TRUE, target(after)]);
        }
    }
}
