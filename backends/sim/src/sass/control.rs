//! Branches, calls, convergence and the barriers of a block.

use warpc_ir::Intrinsic::*;
use warpc_ir::Type::{I1, I32, I64};
use warpc_ir::{IntCond, Op, Sign};
use warpc_sass_isa::{self as isa, Arch, File, INSTRUCTION_BYTES, Register};

use super::{BARRIER_RESULT, COLLECTIVE_MASK, Translated, Translator, Unknown};
use crate::code::{Action, Edge, Operand};

impl Translator<'_> {
    pub(super) fn changes_flow(&self) -> bool {
        matches!(self.name(), "BRA" | "BRX" | "CALL" | "RET" | "EXIT" | "BSYNC" | "WARPSYNC" | "BAR")
    }

    pub(super) fn flow(&mut self) -> Translated {
        let target = self.instruction.target().unwrap_or(0);
        let edge = Edge { target: target / INSTRUCTION_BYTES, moves: Vec::new() };
        let goes_by_register = self.source(0).as_register().is_some_and(|register| register.file == File::General);
        match self.name() {
            "BRA" => {
                let condition = self.condition(0);
                self.skip_unless(condition);
                if self.has("DIV") || self.has("CONV") {
                    let holds = self.test_convergence();
                    self.skip_unless(holds);
                }
                self.control(Action::Jump(edge), &[]);
            }
            "CALL" if self.has("ABS") => self.system_call(),
            "CALL" if !goes_by_register => self.control(Action::Jump(edge), &[]),
            "CALL" | "RET" | "BRX" => {
                let distance = self.word(0);
                let offset = self.apply_number(Op::Add, distance, target.into());
                self.control(Action::JumpTo, &[offset]);
            }
            "LEPC" => {
                let here = (self.code.starts.len() as u32 - 1) * INSTRUCTION_BYTES;
                let address = self.number(I64, self.instruction.target().unwrap_or(here).into());
                self.set(address);
            }
            "EXIT" => {
                let condition = self.condition(0);
                self.skip_unless(condition);
                self.control(Action::Exit, &[]);
            }
            "BPT" => self.control(Action::Trap, &[]),
            "NOP" | "NANOSLEEP" => {}
            "YIELD" => self.control(Action::Yield, &[]),

            "BSSY" | "BMOV" if self.instruction.results().is_empty() => {
                let lanes = if self.name() == "BSSY" { self.compute(ActiveMask, I32, &[]) } else { self.word(1) };
                self.writes.extend(self.source(0).as_register().map(|barrier| (barrier, lanes)));
            }
            "BMOV" => {
                let (lanes, nobody) = (self.word(0), self.number(I32, 0));
                self.set(lanes);
                self.writes.extend(self.source(0).as_register().filter(|_| self.has("CLEAR")).map(|it| (it, nobody)));
            }
            "BSYNC" => {
                let barrier = self.word(0);
                self.control(Action::Converge, &[barrier]);
            }
            "BREAK" => {
                let (condition, barrier) = (self.condition(0), self.word(1));
                self.control(Action::Break, &[barrier, condition]);
            }
            "WARPSYNC" if self.has("COLLECTIVE") || (self.has("EXCLUSIVE") && self.code.arch < Arch::Sm90) => {
                let mask = self.word(0);
                self.emit(Action::Scalar, Op::Bitcast, &[mask], &[COLLECTIVE_MASK]);
                self.is_in_collective = true;
            }
            "ENDCOLLECTIVE" => self.is_in_collective = false,
            "WARPSYNC" => {
                let mask = if self.has("ALL") { self.number(I32, u64::MAX) } else { self.word(0) };
                self.control(Action::WarpSync, &[mask]);
            }
            "BAR" => self.barrier(),
            "B2R" => {
                let holds = self.apply_number(Op::ICmp(IntCond::Ne), BARRIER_RESULT, 0);
                self.set_predicate(0, holds);
                self.set(BARRIER_RESULT);
            }
            _ => return Err(Unknown),
        }
        Ok(())
    }

    /// For `BRA.CONV`, whether the running lanes are just those of the mask. For `BRA.DIV`, the opposite.
    fn test_convergence(&mut self) -> Operand {
        let has_mask = self.source(1).as_register().is_some_and(|register| !register.is_zero());
        let mask = if has_mask { self.inverted(1) } else { self.number(I32, u64::MAX) };
        let here = self.compute(ActiveMask, I32, &[]);
        let test = Op::ICmp(if self.has("DIV") { IntCond::Ne } else { IntCond::Eq });
        self.compute(test, I1, &[here, mask])
    }

    fn skip_unless(&mut self, condition: Operand) {
        if condition != self.number(I1, 1) {
            self.control(Action::Skip(Edge { target: self.code.starts.len() as u32, moves: Vec::new() }), &[condition]);
        }
    }

    /// The device's functions take their arguments from R4 on, and return there. R20 says where to go on.
    fn system_call(&mut self) {
        let arguments = isa::Operand::register(Register::new(File::General, 4));
        let args = [self.pair(0), self.pair_of(arguments, 0), self.pair_of(arguments, 2)];
        let result = self.temporary(I64);
        self.emit(Action::CallIndirect, Op::CallIndirect, &args, &[result]);
        let words = self.halves_of(result);
        self.writes.extend([4, 5].map(|index| Register::new(File::General, index)).into_iter().zip(words));
        self.finish_writes();
        let link = self.word_of(isa::Operand::register(Register::new(File::General, 20)), 0);
        self.control(Action::JumpTo, &[link]);
    }

    fn barrier(&mut self) {
        let (name, mut threads) = (self.word(0), self.word(1));
        // One register may hold both.
        if self.source(0).as_register().is_some() && self.source(1).as_register().is_some() {
            threads = self.apply_number(Op::Shr(Sign::Unsigned), threads, 16);
        }
        if let Some(reduction) =
            self.choose(&[("RED.POPC", BarrierCount), ("RED.AND", BarrierAnd), ("RED.OR", BarrierOr)])
        {
            let predicate = self.condition(2);
            self.emit(Action::Machine, reduction.into(), &[name, predicate], &[BARRIER_RESULT]);
        } else if self.source(1) == isa::Operand::immediate(0) {
            self.compute_all(Barrier, &[], &[name]);
        } else {
            self.compute_all(if self.has("ARV") { BarrierArrive } else { BarrierPartial }, &[], &[name, threads]);
        }
    }
}
