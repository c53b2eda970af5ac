//! Stalls: the cycles from each instruction to the next, so that fixed-latency results have arrived when they are used.

use super::{Mode, Shape};
use crate::arch::Arch;
use crate::instruction::{Access, Control, Instruction, Register};
use crate::table::{Opcode, Unit};
use crate::timing::{self, Port};

/// Few uses of a tensor core's later result registers by other units have been seen, so those get more time.
const TENSOR_MARGIN: u32 = 8;
const HORIZON: u32 = timing::LONGEST_LATENCY + TENSOR_MARGIN;

#[derive(Clone, Copy)]
struct Event {
    cycle: u32,
    port: Port,
}

/// The recent past, on a clock that starts well after zero.
struct History {
    arch: Arch,
    /// The last two writes, since a guarded one does not hide the one before.
    writes: Vec<[Option<Event>; 2]>,
    /// The last read by the tensor cores, and the last by another unit that reads late enough to matter.
    slow_reads: Vec<[Option<Event>; 2]>,
    pipes_free: [u32; timing::PIPES],
    scoreboards_visible: [u32; Control::SCOREBOARDS as usize],
    /// When everything so far is complete.
    settled: u32,
}

impl History {
    /// The first cycle in which an instruction may issue.
    fn earliest(&self, instruction: &Instruction, accesses: &[Access]) -> u32 {
        let mut earliest = self.pipes_free[timing::occupancy(self.arch, instruction.op).0];
        if instruction.leaves_function() {
            earliest = earliest.max(self.settled.saturating_sub(timing::least_stall(instruction.op)));
        }
        for (scoreboard, &visible) in self.scoreboards_visible.iter().enumerate() {
            let is_awaited = instruction.control.wait >> scoreboard & 1 == 1 || instruction.op.opcode == Opcode::Depbar;
            earliest = earliest.max(if is_awaited { visible } else { 0 });
        }
        for &access in accesses {
            let (number, port) = (access.register.number(), Port::at(self.arch, instruction, access));
            for write in self.writes[number].iter().flatten() {
                let latency = if access.written { timing::write_after_write } else { timing::read_after_write };
                let margin =
                    if write.port.unit == Unit::Tensor && port.unit != Unit::Tensor { TENSOR_MARGIN } else { 0 };
                earliest = earliest.max(write.cycle + latency(write.port, port) + margin);
            }
            for read in self.slow_reads[number].iter().flatten().filter(|_| access.written) {
                earliest = earliest.max(read.cycle + timing::write_after_read(read.port, port));
            }
        }
        earliest
    }

    fn record(&mut self, instruction: &Instruction, accesses: &[Access], cycle: u32) {
        let (pipe, busy) = timing::occupancy(self.arch, instruction.op);
        self.pipes_free[pipe] = cycle + busy;
        self.settled = self.settled.max(cycle + busy.max(timing::SCOREBOARD_DELAY));
        for scoreboard in [instruction.control.write, instruction.control.read].into_iter().flatten() {
            self.scoreboards_visible[usize::from(scoreboard)] = cycle + timing::SCOREBOARD_DELAY;
        }
        if !timing::is_timed(self.arch, instruction.op) {
            return;
        }
        for &access in accesses {
            let number = access.register.number();
            let event = Event { cycle, port: Port::at(self.arch, instruction, access) };
            let unit = event.port.unit;
            if access.written {
                self.writes[number] = [Some(event), self.writes[number][0]];
                let margin = if unit == Unit::Tensor { TENSOR_MARGIN } else { 0 };
                self.settled = self.settled.max(cycle + timing::settled(event.port) + margin);
            } else if matches!(unit, Unit::Tensor | Unit::Uniform) || self.arch < Arch::Sm90 {
                self.slow_reads[number][usize::from(unit != Unit::Tensor)] = Some(event);
            }
        }
    }
}

/// The stall that each instruction needs. It may exceed what the encoding allows.
pub(super) fn compute(code: &[Instruction], shape: &Shape, mode: Mode) -> Vec<u32> {
    let floor = if mode == Mode::Safe { Control::LONGEST_STALL.into() } else { 1 };
    let mut stalls: Vec<u32> = code.iter().map(|instruction| timing::least_stall(instruction.op).max(floor)).collect();
    let mut history = History {
        arch: shape.arch,
        writes: vec![[None; 2]; Register::COUNT],
        slow_reads: vec![[None; 2]; Register::COUNT],
        pipes_free: Default::default(),
        scoreboards_visible: Default::default(),
        settled: 0,
    };
    let mut cycle = 0;
    for block in &shape.blocks {
        // Each block makes sure of its successors, so it starts with nothing in flight.
        cycle += HORIZON;
        for index in block.range.clone() {
            if index > block.range.start {
                let delay = history.earliest(&code[index], &shape.accesses[index]).saturating_sub(cycle);
                stalls[index - 1] += delay;
                cycle += delay;
            }
            history.record(&code[index], &shape.accesses[index], cycle);
            cycle += stalls[index];
        }
        let lookahead = Lookahead { code, shape, stalls: &stalls, history: &history };
        let delay = block.successors.iter().map(|&successor| lookahead.shortfall(successor, cycle)).max().unwrap_or(0);
        stalls[block.range.end - 1] += delay;
    }
    stalls
}

struct Lookahead<'a> {
    code: &'a [Instruction],
    shape: &'a Shape,
    /// Lower bounds, for the blocks that are still to come.
    stalls: &'a [u32],
    history: &'a History,
}

impl Lookahead<'_> {
    /// By how many cycles it is too early to enter `block` at `cycle`.
    fn shortfall(&self, block: usize, mut cycle: u32) -> u32 {
        let block = &self.shape.blocks[block];
        let mut shortfall = 0;
        for index in block.range.clone() {
            if cycle >= self.history.settled {
                return shortfall;
            }
            let earliest = self.history.earliest(&self.code[index], &self.shape.accesses[index]);
            shortfall = shortfall.max(earliest.saturating_sub(cycle));
            cycle += self.stalls[index];
        }
        block.successors.iter().map(|&successor| self.shortfall(successor, cycle)).fold(shortfall, u32::max)
    }
}
