//! Hopper's form of a warp operation whose lanes may meet from different instructions.
//!
//! Nearly always they are all at this one. So the code tests for that, runs the plain instruction, and keeps the slow
//! form out of the way.

use warpc_sass_isa::{self as isa, File, Op, Opcode, Register, Unit};

use super::constants::Constants;
use super::{Emitter, general, is_texture, target};
use crate::mir::{Action, Inst, Operand};
use crate::target::{COLLECTIVE_MASK, COLLECTIVE_RESULT, COLLECTIVE_SCRATCH, FIRST_ARGUMENT};

/// The most instructions that one test may cover. The slow path repeats them.
const MAX_RUN: usize = 64;
/// The table of `LOP3` for the bits of its first source that its second lacks.
const FIRST_WITHOUT_SECOND: u32 = 0x30;

/// Code that lies out of the way, for the times when lanes are missing.
pub struct SlowPath {
    insts: Vec<Inst>,
    start: usize,
    /// The label at which it goes on.
    after: usize,
}

/// Whether lanes that begin the instruction together also end it together.
pub fn is_simple(inst: &Inst) -> bool {
    matches!(inst.action, Action::Machine(op) if op.unit() != Unit::Branch) && !is_texture(inst)
}

/// How many instructions one test of the whole warp covers, from the operation that is first in `insts` to the last
/// one before lanes could part.
fn run_length(insts: &[Inst]) -> usize {
    let is_exchange = |inst: &Inst| matches!(inst.action, Action::Collective { op, is_whole_warp: true } if op.unit() != Unit::Branch);
    let together = insts
        .iter()
        .take(MAX_RUN)
        .take_while(|inst| is_exchange(inst) || is_simple(inst) || inst.action == Action::Copy);
    together.enumerate().filter(|(_, inst)| is_exchange(inst)).last().map_or(1, |(index, _)| index + 1)
}

impl Emitter<'_> {
    /// Emits the collective operation that is first in `insts`, and perhaps some that follow. Says how many in all.
    pub(super) fn collectives(&mut self, op: Op, is_whole_warp: bool, insts: &[Inst]) -> usize {
        self.locate(insts[0].loc);
        // There is one sum for the whole warp, so groups must take turns.
        if op.opcode == Opcode::Redux && !is_whole_warp {
            self.slow_form(op, &insts[0]);
            return 1;
        }
        let (start, after) = (self.new_label(), self.new_label());
        let insts = &insts[..if is_whole_warp { run_length(insts) } else { 1 }];
        if is_whole_warp {
            self.unless_warp_is_here(start)
        } else {
            self.unless_groups_are_here(start)
        }
        insts.iter().for_each(|inst| self.in_form(inst, Emitter::plain_form));
        self.place_label(after);
        self.is_copying = false;
        self.slow_paths.push(SlowPath { insts: insts.to_vec(), start, after });
        insts.len()
    }

    fn unless_warp_is_here(&mut self, label: usize) {
        self.plain(Opcode::Umov, &[Operand::physical(Constants::SCRATCH)], &[Operand::immediate(u32::MAX)]);
        let operands = [isa::Operand::TRUE, isa::Operand::register(Constants::SCRATCH), target(label)];
        self.control(Opcode::BraMask.with("DIV"), Operand::TRUE, &operands);
    }

    /// Branches, with all lanes, if any mask names a lane that is not here with that same mask.
    fn unless_groups_are_here(&mut self, label: usize) {
        let (mask, present) = (general(COLLECTIVE_MASK), general(COLLECTIVE_RESULT));
        let lacks = Operand::physical(Register::new(File::Predicate, COLLECTIVE_RESULT));
        self.plain(Opcode::MatchAny, &[present], &[mask]);
        self.plain(Opcode::Lop3, &[lacks], &[mask, present, Operand::ZERO, Operand::immediate(FIRST_WITHOUT_SECOND)]);
        self.plain(Opcode::Vote.with("ANY"), &[Operand::ZERO, lacks], &[lacks]);
        self.control(Opcode::Bra, lacks, &[isa::Operand::TRUE, target(label)]);
    }

    fn in_form(&mut self, inst: &Inst, form: fn(&mut Self, Op, &Inst)) {
        match inst.action {
            Action::Collective { op, .. } => {
                self.locate(inst.loc);
                form(self, op, inst);
            }
            _ => self.inst(inst),
        }
    }

    fn plain_form(&mut self, op: Op, inst: &Inst) {
        let inst = Inst { results: inst.results[COLLECTIVE_SCRATCH.len()..].into(), ..inst.clone() };
        self.operation(op, &inst, &inst.sources[..inst.sources.len() - 1]);
    }

    /// Lanes at other instructions have their operands in the same registers, even those that are numbers here.
    fn slow_form(&mut self, mut op: Op, inst: &Inst) {
        let mut inst = inst.clone();
        let last = inst.sources.len() - 1;
        let is_shuffle = matches!(op.opcode, Opcode::ShflLane | Opcode::ShflBounds | Opcode::ShflBoth);
        for (index, source) in inst.sources.iter_mut().enumerate() {
            if !source.is_register() && (is_shuffle || index == last) {
                let register = general(if index == last { COLLECTIVE_MASK } else { FIRST_ARGUMENT + index as u8 });
                self.plain(Opcode::Mov, &[register], &[std::mem::replace(source, register)]);
            }
        }
        op.opcode = if is_shuffle { Opcode::Shfl } else { op.opcode };

        let (mask, end) = (self.operand(inst.sources[last], None), self.new_label());
        self.control(Opcode::WarpsyncCollective, Operand::TRUE, &[mask, target(end)]);
        self.plain_form(op, &inst);
        self.control(Opcode::Endcollective, Operand::TRUE, &[]);
        self.place_label(end);
    }

    pub(super) fn finish_slow_paths(&mut self) {
        for SlowPath { insts, start, after } in std::mem::take(&mut self.slow_paths) {
            self.place_label(start);
            self.is_copying = false;
            insts.iter().for_each(|inst| self.in_form(inst, Emitter::slow_form));
            self.control(Opcode::Bra, Operand::TRUE, &[isa::Operand::TRUE, target(after)]);
        }
    }
}
