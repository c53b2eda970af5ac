//! Exchanges between the lanes of a warp, and the barriers of a block.

use warpc_ir::Intrinsic::{self, *};
use warpc_ir::{InstData, IntCond};
use warpc_sass_isa::{Arch, File, Op, Opcode};

use super::logic::INPUTS;
use super::{Selector, one};
use crate::mir::{Action, Effect, Inst, Operand};

const WHOLE_WARP: Operand = Operand::immediate(u32::MAX);
const BLOCK_BARRIERS: u32 = 16;

impl Selector<'_> {
    /// Waits for the lanes of a mask, unless they are known to be here.
    fn wait_for(&mut self, mask: Operand) {
        if self.prepared.convergence.is_together(self.block) && self.synchronized.is_none() {
            return;
        }
        if self.synchronized != Some(mask) && self.synchronized != Some(WHOLE_WARP) {
            match mask {
                WHOLE_WARP => self.emit_effect(Opcode::WarpsyncAll, &[], &[], Effect::Wall),
                _ => self.emit_effect(Opcode::Warpsync, &[], &[mask], Effect::Wall),
            }
            self.synchronized = Some(mask);
        }
    }

    pub(super) fn gather_warp(&mut self) {
        self.wait_for(WHOLE_WARP);
    }

    fn is_collective(&self) -> bool {
        self.inst.is_some_and(|inst| self.prepared.convergence.is_scattered(inst))
    }

    /// Emits an instruction for the lanes of `mask` to run together.
    fn exchange(&mut self, is_collective: bool, mask: Operand, op: Op, results: &[Operand], sources: &[Operand]) {
        if is_collective {
            let action = Action::Collective { op, is_whole_warp: mask == WHOLE_WARP };
            let effect = if results.is_empty() { Effect::Wall } else { Effect::Observable };
            let mut inst = Inst { effect, ..Inst::new(action, results, sources) };
            inst.sources.push(mask);
            if self.arch < Arch::Sm90 {
                // The operation is a call there, and needs room for its return address.
                inst.results.push(self.fresh_tuple(2));
            }
            self.synchronized = None;
            self.push(inst);
        } else {
            self.wait_for(mask);
            self.emit_effect(op, results, sources, Effect::Observable);
        }
    }

    fn ballot(&mut self, is_collective: bool, mask: Operand, condition: Operand) -> Operand {
        let lanes = self.fresh(File::General);
        self.exchange(is_collective, mask, Opcode::Vote.with("ANY"), &[lanes], &[condition]);
        // Lanes with other masks may have voted at the same time.
        self.and(lanes, mask)
    }

    fn is_zero(&mut self, word: Operand) -> Operand {
        self.compare_words(IntCond::Eq, word, Operand::ZERO, "AND", Operand::TRUE)
    }

    pub(super) fn masked(&mut self, intrinsic: Intrinsic, inst: &InstData) {
        let mask = inst.args.last().map_or(WHOLE_WARP, |&mask| self.word(mask));
        let (first, is_collective) = (self.word(inst.args[0]), self.is_collective());
        let results = match intrinsic {
            SyncWarp if is_collective => return self.exchange(true, mask, Opcode::Nop.into(), &[], &[]),
            SyncWarp => {
                self.wait_for(mask);
                return self.emit_effect(Opcode::Nop, &[], &[], Effect::Fence);
            }
            ShuffleIdx => self.shuffle("IDX", is_collective, mask, inst),
            ShuffleUp => self.shuffle("UP", is_collective, mask, inst),
            ShuffleDown => self.shuffle("DOWN", is_collective, mask, inst),
            ShuffleBfly => self.shuffle("BFLY", is_collective, mask, inst),
            Ballot => [self.ballot(is_collective, mask, first); 2],
            VoteAll | VoteAny | VoteUni => [self.vote(intrinsic, is_collective, mask, first); 2],
            MatchAny32 | MatchAny64 | MatchAll32 | MatchAll64 => self.match_values(is_collective, mask, inst),
            _ => {
                let (operation, sign) = match intrinsic {
                    ReduxAdd => ("SUM", ""),
                    ReduxSMin => ("MIN", "S32"),
                    ReduxSMax => ("MAX", "S32"),
                    ReduxUMin => ("MIN", ""),
                    ReduxUMax => ("MAX", ""),
                    ReduxOr => ("OR", ""),
                    ReduxXor => ("XOR", ""),
                    _ => ("", ""),
                };
                // There is one result for the whole warp, so lanes with different masks must take turns.
                let result = self.fresh(File::General);
                let op = Opcode::Redux.with(operation).with(sign);
                self.exchange(is_collective || mask != WHOLE_WARP, mask, op, &[result], &[first]);
                [result; 2]
            }
        };
        for (&value, result) in inst.results.iter().zip(results) {
            self.define(value, one(result));
        }
    }

    fn shuffle(&mut self, direction: &str, is_collective: bool, mask: Operand, inst: &InstData) -> [Operand; 2] {
        let [value, lane, bounds] = [0, 1, 2].map(|index| self.word(inst.args[index]));
        // Before Hopper, all collective shuffles of a kind are one instruction.
        let may_differ = !is_collective || self.arch >= Arch::Sm90;
        let known = |operand: Operand, bits: u32| {
            operand.as_number().filter(|_| may_differ).map(|number| Operand::immediate(number & bits))
        };
        let (known_lane, known_bounds) = (known(lane, 0x1f), known(bounds, 0x1f1f));
        let opcode = match (known_lane, known_bounds) {
            (Some(_), Some(_)) => Opcode::ShflBoth,
            (Some(_), None) => Opcode::ShflLane,
            (None, Some(_)) => Opcode::ShflBounds,
            (None, None) => Opcode::Shfl,
        };
        let (in_range, result) = (self.fresh(File::Predicate), self.fresh(File::General));
        let sources = [value, known_lane.unwrap_or(lane), known_bounds.unwrap_or(bounds)];
        self.exchange(is_collective, mask, opcode.with(direction), &[in_range, result], &sources);
        [result, in_range]
    }

    fn vote(&mut self, intrinsic: Intrinsic, is_collective: bool, mask: Operand, condition: Operand) -> Operand {
        if mask == WHOLE_WARP && !is_collective {
            let result = self.fresh(File::Predicate);
            let name = match intrinsic {
                VoteAll => "ALL",
                VoteAny => "ANY",
                _ => "EQ",
            };
            self.exchange(false, mask, Opcode::Vote.with(name), &[Operand::ZERO, result], &[condition]);
            return result;
        }
        let mut nobody = |condition| {
            let lanes = self.ballot(is_collective, mask, condition);
            self.is_zero(lanes)
        };
        match intrinsic {
            VoteAll => nobody(condition.negated()),
            VoteAny => nobody(condition).negated(),
            _ => {
                let either = [nobody(condition), nobody(condition.negated()), Operand::TRUE];
                self.predicate_function(INPUTS[0] | INPUTS[1], either)
            }
        }
    }

    fn match_values(&mut self, is_collective: bool, mask: Operand, inst: &InstData) -> [Operand; 2] {
        let is_wide = self.ir.ty(inst.args[0]).bits() == 64;
        let value = if is_wide { self.registers_of(inst.args[0]) } else { self.word(inst.args[0]) };
        let lanes = self.fresh(File::General);
        self.exchange(is_collective, mask, Op::from(Opcode::MatchAny).with_if(is_wide, "U64"), &[lanes], &[value]);
        let lanes = self.and(lanes, mask);
        if inst.results.len() == 1 {
            return [lanes; 2];
        }
        let present = self.ballot(is_collective, mask, Operand::TRUE);
        let all = self.compare_words(IntCond::Eq, lanes, present, "AND", Operand::TRUE);
        [self.choose_word(all, lanes, Operand::ZERO), all]
    }

    pub(super) fn barrier(&mut self, intrinsic: Intrinsic, inst: &InstData) {
        let name = self.word(inst.args[0]);
        let known_name = name.as_number().map(|name| name % BLOCK_BARRIERS);
        self.out.barriers = self.out.barriers.max(known_name.map_or(BLOCK_BARRIERS, |name| name + 1));
        let count =
            if matches!(intrinsic, BarrierPartial | BarrierArrive) { self.word(inst.args[1]) } else { Operand::ZERO };
        let known_count = count.as_number().map(|count| Operand::immediate(count & 0xfff));
        let (opcodes, name, count) = match (known_name.map(Operand::immediate), known_count) {
            (Some(name), Some(count)) => ([Opcode::Bar, Opcode::BarReduce], name, count),
            (Some(name), None) => ([Opcode::BarCounted, Opcode::BarReduceCounted], name, count),
            (None, Some(count)) => ([Opcode::BarNamed, Opcode::BarReduceNamed], name, count),
            (None, None) => {
                // One register holds both.
                let shifted = self.shift_left(count, Operand::number(16));
                let both = self.bitwise(INPUTS[0] | (INPUTS[1] & INPUTS[2]), &[shifted, name, Operand::number(0xf)]);
                ([Opcode::BarBoth, Opcode::BarReduceBoth], both, both)
            }
        };
        let reduction = match intrinsic {
            BarrierCount => "RED.POPC",
            BarrierAnd => "RED.AND",
            BarrierOr => "RED.OR",
            BarrierUnaligned if self.is_collective() && known_name.is_some() => {
                return self.exchange(true, WHOLE_WARP, Opcode::Bar.into(), &[], &[name, count]);
            }
            _ => {
                self.gather_warp();
                let op = Op::from(opcodes[0]).with_if(intrinsic == BarrierArrive, "ARV");
                return self.emit_effect(op, &[], &[name, count], Effect::Fence);
            }
        };
        self.gather_warp();
        self.emit_effect(opcodes[1].with(reduction), &[], &[name, count, self.word(inst.args[1])], Effect::Fence);
        let results = [self.fresh(File::General), self.fresh(File::Predicate)];
        self.emit_effect(Opcode::B2r, &results, &[], Effect::Fence);
        self.define(inst.results[0], one(results[usize::from(intrinsic != BarrierCount)]));
    }
}
