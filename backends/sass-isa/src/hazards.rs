//! Checks that control codes keep every instruction from using a register too early.
//!
//! This shares only the latencies with [`control`](crate::control). It follows each instruction along all paths until
//! its results have certainly arrived and its sources have certainly been read.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::arch::Arch;
use crate::instruction::{Access, File, INSTRUCTION_BYTES, Instruction, Register, Value};
use crate::table::{Opcode, Unit};
use crate::timing::{self, Port};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

/// Two instructions, by index, that may use a register in the wrong order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub earlier: usize,
    pub later: usize,
    pub register: Register,
    pub conflict: Conflict,
    /// The cycles between them and the cycles needed, unless it is a wait for a scoreboard that is missing.
    pub cycles: Option<(u32, u32)>,
}

impl Hazard {
    pub fn describe(&self, arch: Arch, code: &[Instruction]) -> String {
        let (does, did) = match self.conflict {
            Conflict::ReadAfterWrite => ("reads", "written"),
            Conflict::WriteAfterWrite => ("overwrites", "written"),
            Conflict::WriteAfterRead => ("overwrites", "read"),
        };
        let cause = match self.cycles {
            Some((found, needed)) => format!("they are {found} cycles apart and need {needed}"),
            None => "it does not wait for a scoreboard".to_owned(),
        };
        let (earlier, later) = (code[self.earlier].spelled(arch), code[self.later].spelled(arch));
        format!("`{later}` {does} {} before `{earlier}` has {did} it: {cause}", self.register)
    }
}

/// Finds, for each instruction, one that follows it too closely.
pub fn check(arch: Arch, code: &[Instruction]) -> Vec<Hazard> {
    let tracked = |instruction: &Instruction| {
        let mut accesses = instruction.accesses();
        accesses.retain(|access| access.register.file != File::Barrier);
        accesses
    };
    let checker = Checker { arch, code, accesses: code.iter().map(tracked).collect() };
    (0..code.len()).filter_map(|index| checker.follow(index)).collect()
}

struct Checker<'a> {
    arch: Arch,
    code: &'a [Instruction],
    accesses: Vec<SmallVec<[Access; 12]>>,
}

/// What is still in flight on one path from an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Flight {
    at: usize,
    /// Stops growing once no fixed latency is longer.
    cycles: u32,
    /// The scoreboards whose wait would prove the results written, or `None` once they are.
    writing: Option<u8>,
    reading: Option<u8>,
    /// The scoreboards that the instruction before raised too recently for a wait to see.
    too_recent: u8,
}

fn mask(scoreboard: Option<u8>) -> u8 {
    scoreboard.map_or(0, |scoreboard| 1 << scoreboard)
}

fn stall(instruction: &Instruction) -> u32 {
    // Zero makes the warp wait until the instruction is done.
    if instruction.control.stall == 0 { timing::LONGEST_LATENCY } else { instruction.control.stall.into() }
}

fn waits(instruction: &Instruction) -> u8 {
    match (instruction.op.opcode, instruction.operands.first().map(|operand| operand.value)) {
        (Opcode::Depbar, Some(Value::Immediate(scoreboard))) => instruction.control.wait | 1 << (scoreboard & 7),
        _ => instruction.control.wait,
    }
}

/// Whether two instructions pass through one queue, and so read their sources in order.
fn share_queue(first: &Instruction, second: &Instruction) -> bool {
    let queue = |instruction: &Instruction| match instruction.op.unit() {
        Unit::Shared | Unit::Constant => Unit::Memory,
        unit => unit,
    };
    queue(first) == queue(second)
}

/// Whether the results of two instructions arrive in order.
fn finish_in_order(first: &Instruction, second: &Instruction) -> bool {
    first.op.unit() == second.op.unit() && first.op.unit() != Unit::Memory
}

impl Checker<'_> {
    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let instruction = &self.code[index];
        let callee = instruction.target().filter(|_| instruction.op.opcode == Opcode::Call);
        let next = (instruction.falls_through() && !instruction.leaves_function()).then_some(index + 1);
        let all = next.into_iter().chain(instruction.jump()).chain(callee.map(|at| (at / INSTRUCTION_BYTES) as usize));
        all.filter(|&successor| successor < self.code.len())
    }

    fn follow(&self, earlier: usize) -> Option<Hazard> {
        let first = &self.code[earlier];
        let is_variable = first.op.unit().has_variable_latency();
        let (write, read) = (mask(first.control.write), mask(first.control.read));
        let uses = |written| self.accesses[earlier].iter().any(|access| access.written == written);
        let mut flight = Flight {
            at: earlier,
            cycles: stall(first),
            writing: (is_variable && uses(true)).then_some(write),
            reading: (is_variable && uses(false)).then_some(write | read),
            too_recent: if stall(first) < timing::SCOREBOARD_DELAY { write | read } else { 0 },
        };
        let mut pending: Vec<Flight> = self.successors(earlier).map(|at| Flight { at, ..flight }).collect();
        let mut seen = FxHashSet::default();
        while let Some(next) = pending.pop() {
            flight = next;
            let second = &self.code[flight.at];
            let waited = waits(second) & !flight.too_recent;
            flight.writing = flight.writing.filter(|scoreboards| scoreboards & waited == 0);
            flight.reading = flight.reading.filter(|scoreboards| scoreboards & waited == 0);
            let is_done = match is_variable {
                true => flight.writing.is_none() && flight.reading.is_none(),
                false => flight.cycles >= timing::LONGEST_LATENCY,
            };
            if is_done || !seen.insert(flight) {
                continue;
            }
            if let Some(hazard) = self.conflict(earlier, flight) {
                return Some(hazard);
            }
            let (write, read) = (mask(second.control.write), mask(second.control.read));
            if finish_in_order(first, second) {
                flight.writing = flight.writing.map(|scoreboards| scoreboards | write);
            }
            if share_queue(first, second) {
                flight.reading = flight.reading.map(|scoreboards| scoreboards | write | read);
            }
            flight.too_recent = 0;
            flight.cycles = if is_variable { 0 } else { flight.cycles + stall(second) };
            pending.extend(self.successors(flight.at).map(|at| Flight { at, ..flight }));
        }
        None
    }

    fn conflict(&self, earlier: usize, flight: Flight) -> Option<Hazard> {
        let (first, second) = (&self.code[earlier], &self.code[flight.at]);
        let pairs = self.accesses[earlier].iter().flat_map(|&a| self.accesses[flight.at].iter().map(move |&b| (a, b)));
        // No lane runs both of two instructions with opposite guards.
        let are_exclusive = first.guard == second.guard.negated();
        for (a, b) in pairs.filter(|(a, b)| a.register == b.register && (!are_exclusive || b.operand.is_none())) {
            let (before, after) = (Port::at(self.arch, first, a), Port::at(self.arch, second, b));
            let (conflict, needed) = match (a.written, b.written) {
                (true, false) => (Conflict::ReadAfterWrite, timing::read_after_write(before, after)),
                (true, true) => (Conflict::WriteAfterWrite, timing::write_after_write(before, after)),
                (false, true) => (Conflict::WriteAfterRead, timing::write_after_read(before, after)),
                (false, false) => continue,
            };
            let is_variable = first.op.unit().has_variable_latency();
            let is_open = match conflict {
                _ if !is_variable => flight.cycles < needed,
                // A generic atomic knows whether it can reach its address as soon as it has read that.
                _ if a.written && a.register.file == File::Predicate && first.op.row().name == "ATOM" => {
                    flight.reading.is_some()
                }
                Conflict::ReadAfterWrite => flight.writing.is_some(),
                Conflict::WriteAfterWrite => flight.writing.is_some() && !finish_in_order(first, second),
                // Predicates and uniform registers are read as the instruction issues.
                Conflict::WriteAfterRead => {
                    flight.reading.is_some() && a.register.file == File::General && !share_queue(first, second)
                }
            };
            if is_open {
                let cycles = (!is_variable).then_some((flight.cycles, needed));
                return Some(Hazard { earlier, later: flight.at, register: a.register, conflict, cycles });
            }
        }
        None
    }
}
