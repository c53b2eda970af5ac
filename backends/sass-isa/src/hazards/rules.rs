//! What happens to an instruction in flight when a later one issues.

use smallvec::SmallVec;

use super::{Conflict, Hazard};
use crate::arch::Arch;
use crate::instruction::{Access, Control, File, Instruction, Value};
use crate::table::{Opcode, Unit};
use crate::timing::{self, Port};

/// An instruction that has issued and may not be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flight {
    earlier: u32,
    /// Since it issued. Stops growing once its fixed latencies are over.
    cycles: u32,
    /// The scoreboards whose wait would prove the results written, or `None` once they are.
    writing: Option<u8>,
    reading: Option<u8>,
    /// The scoreboards that the instruction before raised too recently for a wait to see.
    too_recent: u8,
}

/// What the rules need to know of one instruction.
struct Facts {
    accesses: SmallVec<[Access; 12]>,
    /// Summaries of the registers that it uses and that it writes, to rule out most conflicts at a glance.
    used: u128,
    written: u128,
    unit: Unit,
    stall: u32,
    waits: u8,
    write_scoreboard: u8,
    read_scoreboard: u8,
    is_counted: bool,
    /// A barrier of Turing holds the warp until the memory queue has come to it.
    empties_queue: bool,
    /// The cycles after which its fixed latencies are over.
    duration: u32,
}

/// The hazard rules, prepared for one kernel.
pub struct Rules {
    arch: Arch,
    facts: Vec<Facts>,
}

impl Facts {
    fn new(arch: Arch, instruction: &Instruction) -> Facts {
        let (control, op) = (instruction.control, instruction.op);
        let accesses = instruction.tracked_accesses();
        let summary = |sum: u128, access: &Access| sum | 1 << (access.register.number() % 127);
        let awaited = match (op.opcode, instruction.operands.first().map(|operand| operand.value)) {
            (Opcode::Depbar, Some(Value::Immediate(scoreboard))) => 1 << (scoreboard & 7),
            _ => 0,
        };
        let duration = |access: &Access| match access.written {
            true => timing::settled(Port::of(arch, op, access.register.file)),
            false => timing::LONGEST_READ,
        };
        Facts {
            used: accesses.iter().fold(0, summary),
            written: accesses.iter().filter(|access| access.written).fold(0, summary),
            unit: op.unit(),
            // Zero makes the warp wait until the instruction is done.
            stall: if control.stall == 0 { timing::LONGEST_LATENCY } else { control.stall.into() },
            waits: control.wait | awaited,
            write_scoreboard: Control::mask_of(control.write),
            read_scoreboard: Control::mask_of(control.read),
            is_counted: timing::is_counted(arch, op),
            empties_queue: arch == Arch::Sm75 && op.row().name == "BAR",
            duration: accesses.iter().filter(|_| timing::is_timed(arch, op)).map(duration).max().unwrap_or(0),
            accesses,
        }
    }

    /// Whether two instructions pass through one queue, and so read their sources in order.
    fn shares_queue_with(&self, later: &Facts) -> bool {
        let queue = |unit| if matches!(unit, Unit::Shared | Unit::Constant) { Unit::Memory } else { unit };
        queue(self.unit) == queue(later.unit)
    }

    /// Whether the results of two instructions arrive in order. Those that may miss a cache do not.
    fn finishes_before(&self, later: &Facts) -> bool {
        self.unit == later.unit && !matches!(self.unit, Unit::Memory | Unit::Constant)
    }
}

impl Rules {
    pub fn new(arch: Arch, code: &[Instruction]) -> Rules {
        Rules { arch, facts: code.iter().map(|instruction| Facts::new(arch, instruction)).collect() }
    }

    /// The flight of the instruction at `index`, as the next one meets it.
    pub fn launch(&self, index: usize) -> Option<Flight> {
        let facts = &self.facts[index];
        let scoreboards = facts.write_scoreboard | facts.read_scoreboard;
        let reads = || facts.accesses.iter().any(Access::reads_general);
        let flight = Flight {
            earlier: index as u32,
            cycles: facts.stall.min(facts.duration),
            writing: (facts.is_counted && facts.written != 0).then_some(facts.write_scoreboard),
            reading: (facts.is_counted && reads()).then_some(scoreboards),
            too_recent: if facts.stall < timing::SCOREBOARD_DELAY { scoreboards } else { 0 },
        };
        Some(flight).filter(|&flight| !self.lands_at_once(flight))
    }

    /// Whether a flight is over, whatever comes next.
    pub(super) fn lands_at_once(&self, flight: Flight) -> bool {
        let is_counted = flight.writing.is_some() || flight.reading.is_some();
        !is_counted && flight.cycles >= self.facts[flight.earlier as usize].duration
    }

    /// Issues the instruction at `later`. Gives the flight as the next one meets it, unless it is over.
    pub fn meet(&self, code: &[Instruction], mut flight: Flight, later: usize) -> Result<Option<Flight>, Hazard> {
        let (first, second) = (&self.facts[flight.earlier as usize], &self.facts[later]);
        let waited = second.waits & !flight.too_recent;
        flight.writing = flight.writing.filter(|scoreboards| scoreboards & waited == 0);
        flight.reading = flight.reading.filter(|scoreboards| scoreboards & waited == 0);
        if self.lands_at_once(flight) {
            return Ok(None);
        }
        if first.written & second.used | first.used & second.written != 0 {
            self.find_conflict(code, flight, later)?;
        }
        if first.finishes_before(second) {
            flight.writing = flight.writing.map(|scoreboards| scoreboards | second.write_scoreboard);
        }
        if second.empties_queue && matches!(first.unit, Unit::Shared | Unit::Memory) {
            flight.reading = None;
        } else if first.shares_queue_with(second) {
            let raised = second.write_scoreboard | second.read_scoreboard;
            flight.reading = flight.reading.map(|scoreboards| scoreboards | raised);
        }
        Ok(Some(Flight { too_recent: 0, cycles: (flight.cycles + second.stall).min(first.duration), ..flight }))
    }

    fn find_conflict(&self, code: &[Instruction], flight: Flight, later: usize) -> Result<(), Hazard> {
        let earlier = flight.earlier as usize;
        let (first, second) = (&self.facts[earlier], &self.facts[later]);
        let pairs = first.accesses.iter().flat_map(|&a| second.accesses.iter().map(move |&b| (a, b)));
        // No lane runs both of two instructions with opposite guards.
        let are_exclusive = code[earlier].guard == code[later].guard.negated();
        for (a, b) in pairs.filter(|(a, b)| a.register == b.register && (!are_exclusive || b.operand.is_none())) {
            let (before, after) = (Port::at(self.arch, &code[earlier], a), Port::at(self.arch, &code[later], b));
            let (conflict, needed) = match (a.written, b.written) {
                (true, false) => (Conflict::ReadAfterWrite, timing::read_after_write(before, after)),
                (true, true) => (Conflict::WriteAfterWrite, timing::write_after_write(before, after)),
                (false, true) => (Conflict::WriteAfterRead, timing::write_after_read(before, after)),
                (false, false) => continue,
            };
            let lacks_wait = match conflict {
                // A generic atomic knows whether it can reach its address as soon as it has read that.
                _ if a.written && a.register.file == File::Predicate && code[earlier].op.row().name == "ATOM" => {
                    flight.reading.is_some()
                }
                Conflict::ReadAfterWrite => flight.writing.is_some(),
                Conflict::WriteAfterWrite => flight.writing.is_some() && !first.finishes_before(second),
                // Predicates and uniform registers are read as the instruction issues.
                Conflict::WriteAfterRead => {
                    flight.reading.is_some() && a.register.file == File::General && !first.shares_queue_with(second)
                }
            };
            if lacks_wait || flight.cycles < needed.min(first.duration) {
                let cycles = (!lacks_wait).then_some((flight.cycles, needed));
                return Err(Hazard { earlier, later, register: a.register, conflict, cycles });
            }
        }
        Ok(())
    }
}
