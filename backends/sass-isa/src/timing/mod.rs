//! Latencies and throughputs. Those of Ampere, Ada and Hopper are nearly the same, and [`turing`] has its own.
//!
//! The hardware does not check whether a fixed-latency result has arrived, so these figures decide correctness. Each
//! is the least distance that ptxas leaves in a large sample of its output (see `examples/survey.rs`), or more where
//! the sample is thin. `testsuite/tools/hopper_timing.py` checks on a GPU that Hopper needs no more.

mod turing;

use crate::arch::Arch;
use crate::instruction::{Access, File, Instruction, Op};
use crate::table::{Opcode, Place, Unit};

/// One end of a dependency: an instruction's use of one register.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub arch: Arch,
    pub opcode: Opcode,
    pub unit: Unit,
    pub file: File,
    pub is_guard: bool,
    /// The register's place in its tuple.
    pub word: u8,
    /// It is the addend of a multiply-add.
    pub is_addend: bool,
    /// A tensor operation that takes one pass rather than two.
    pub is_short: bool,
    /// Half-precision arithmetic, as opposed to a comparison or a widening, which take other paths through that unit.
    pub is_plain_half: bool,
}

impl Port {
    /// The most demanding way in which `op` may use a register of `file`.
    pub fn of(arch: Arch, op: Op, file: File) -> Port {
        Port {
            arch,
            opcode: op.opcode,
            unit: if op.opcode == Opcode::Dmma && arch < Arch::Sm90 { Unit::Tensor } else { op.unit() },
            file,
            is_guard: false,
            word: 1,
            is_addend: false,
            is_short: is_short(op),
            is_plain_half: is_plain_half(op),
        }
    }

    pub fn at(arch: Arch, instruction: &Instruction, access: Access) -> Port {
        let op = instruction.op;
        let field = || op.row().fields().nth(access.operand?.into());
        let is_addend = op.unit() == Unit::WideMultiply && field().is_some_and(|field| field.place == Place::C);
        Port {
            is_guard: access.operand.is_none(),
            word: access.word,
            is_addend,
            ..Port::of(arch, op, access.register.file)
        }
    }

    /// Whether a predicate is read late, by an arithmetic unit, rather than as the instruction issues.
    fn is_arithmetic(self) -> bool {
        matches!(self.unit, Unit::Alu | Unit::Float | Unit::Multiply | Unit::WideMultiply)
            && !self.is_guard
            && self.opcode != Opcode::Vote
    }

    fn is_uniform_move(self) -> bool {
        matches!(self.opcode, Opcode::Umov | Opcode::Uldc | Opcode::Voteu | Opcode::Elect)
    }
}

/// Whether a scoreboard must count the instruction.
///
/// Before Hopper, one cubin serves chips that have a fast unit for doubles (on Turing, for matrices too) and chips that
/// queue such work for a slow one. Those instructions are both counted and [timed](is_timed).
pub fn is_counted(arch: Arch, op: Op) -> bool {
    match op.unit() {
        Unit::Double => arch < Arch::Sm90,
        Unit::Tensor => arch == Arch::Sm75,
        Unit::ToUniform => arch < Arch::Sm90 && op.opcode == Opcode::R2ur,
        unit => unit.has_variable_latency(),
    }
}

/// Whether stalls must cover the instruction's latencies.
pub fn is_timed(arch: Arch, op: Op) -> bool {
    match op.opcode {
        Opcode::Dmma => arch < Arch::Sm90,
        Opcode::R2ur => arch == Arch::Sm90,
        _ => !op.unit().has_variable_latency(),
    }
}

fn is_plain_half(op: Op) -> bool {
    matches!(op.opcode, Opcode::Hmul2 | Opcode::Hfma2) || (op.opcode == Opcode::Hadd2 && !op.has("F32"))
}

fn is_short(op: Op) -> bool {
    match op.opcode {
        Opcode::Hmma => op.has("1684") || (op.has("1688") && !op.has("TF32")),
        Opcode::Imma => !op.has("16832"),
        _ => false,
    }
}

/// No fixed latency is longer than this.
pub const LONGEST_LATENCY: u32 = 26;
/// No instruction of fixed latency reads a source later than this.
pub const LONGEST_READ: u32 = 7;
const TENSOR_LATENCY: u32 = 25;
/// A scoreboard is raised this many cycles after its instruction issues. A wait before that sees nothing.
pub const SCOREBOARD_DELAY: u32 = 2;
/// From a predicate's write to its use by anything but an arithmetic unit.
const PREDICATE_TO_DISPATCH: u32 = 13;

/// Cycles from the issue of a fixed-latency write to that of a read.
pub fn read_after_write(writer: Port, reader: Port) -> u32 {
    let on_turing = match writer.file {
        _ if writer.arch != Arch::Sm75 => None,
        File::General => turing::general_latency(writer, reader),
        File::Predicate => turing::predicate_latency(writer, reader),
        _ => None,
    };
    on_turing.unwrap_or_else(|| match writer.file {
        File::General => general_latency(writer, reader),
        File::Predicate => predicate_latency(writer, reader),
        File::Uniform => uniform_latency(writer, reader),
        File::UniformPredicate if reader.unit == Unit::Uniform && !reader.is_guard => 4,
        File::UniformPredicate if writer.opcode == Opcode::Voteu => 5,
        File::UniformPredicate if reader.is_guard || reader.unit == Unit::Branch => 11,
        File::UniformPredicate => 6,
        File::Barrier => 1,
    })
}

fn general_latency(writer: Port, reader: Port) -> u32 {
    use Unit::*;
    let latency = match (writer.unit, reader.unit) {
        (Tensor, Memory) if writer.opcode == Opcode::Dmma => 24,
        (Tensor, _) if writer.opcode == Opcode::Dmma => LONGEST_LATENCY,
        (Tensor, _) if writer.opcode == Opcode::Imma && writer.is_short && reader.unit == Memory => 12,
        (Tensor, _) => {
            let passes = if writer.is_short { 16 } else { 24 };
            match reader.unit {
                Tensor | Float => passes,
                Memory => passes - 1,
                _ => passes + u32::from(writer.arch == Arch::Sm90),
            }
        }
        (Double | HalfTensor, Double | HalfTensor) if writer.arch < Arch::Sm90 => 6,
        (Double | HalfTensor, Double | HalfTensor) => 8,
        (Double | HalfTensor, Tensor) => 11,
        (Double | HalfTensor, Function | Branch) => 6,
        (Double | HalfTensor, Memory | Shared | Constant) => 7,
        (Double | HalfTensor, _) => 10,
        (_, Tensor) => 7,
        (_, Double | HalfTensor) => 6,
        (_, Memory) if reader.opcode.is_texture() => 4,
        (_, Memory) => 5,
        // Whatever computes addresses or passes through the crossbar reads its sources early.
        (_, Shared) if !matches!(reader.opcode, Opcode::MatchAny | Opcode::MatchAll | Opcode::Redux) => 5,
        (Clock, _) => 6,
        (WideMultiply, Alu | Half) if writer.word == 0 && writer.opcode != Opcode::ImadHi => 3,
        (WideMultiply, WideMultiply) if !reader.is_addend && (writer.word > 0 || writer.opcode == Opcode::ImadHi) => 6,
        (Float | Multiply | WideMultiply, Float | Multiply | WideMultiply) => 4,
        (Alu, Alu) | (Half, Function) => 4,
        (Half, Half) if writer.is_plain_half && reader.is_plain_half => 4,
        (_, Branch) if reader.opcode.row().name == "BAR" => 5,
        (Alu | Float | Multiply, Function | Constant | Shared | Branch) | (Alu, ToUniform) => 4,
        _ => 5,
    };
    // The upper half of a wide addend is read two cycles late.
    if reader.is_addend && reader.word == 1 { latency - 2 } else { latency }
}

fn predicate_latency(writer: Port, reader: Port) -> u32 {
    use Unit::*;
    let is_arithmetic = reader.is_arithmetic();
    match (writer.unit, reader.unit) {
        (Double, Double) if !reader.is_guard => 6,
        (Double, _) if is_arithmetic => 6,
        (Double, _) => PREDICATE_TO_DISPATCH + 1,
        _ if !is_arithmetic => PREDICATE_TO_DISPATCH,
        (Alu, Alu) if writer.opcode == Opcode::R2p => 5,
        (Alu, Alu) | (WideMultiply, Multiply | WideMultiply) => 4,
        _ => 5,
    }
}

fn uniform_latency(writer: Port, reader: Port) -> u32 {
    let is_move = writer.is_uniform_move();
    match reader.unit {
        _ if writer.opcode == Opcode::R2ur => 13,
        Unit::Branch if is_move => 3,
        _ if is_move => 2,
        // Moves read their sources early.
        Unit::Uniform if reader.is_uniform_move() => 7,
        Unit::Uniform => 4,
        Unit::Branch => 10,
        Unit::Shared | Unit::Memory | Unit::Constant | Unit::Function => 9,
        _ => 6,
    }
}

/// Cycles after which any instruction may use what a fixed-latency instruction wrote.
pub fn settled(writer: Port) -> u32 {
    match (writer.file, writer.unit) {
        (File::General, Unit::Tensor) if writer.opcode == Opcode::Dmma => LONGEST_LATENCY,
        (File::General, Unit::Tensor) => TENSOR_LATENCY,
        (File::General, Unit::Double | Unit::HalfTensor) => 11,
        (File::General, _) if writer.arch == Arch::Sm75 => 8,
        (File::General, _) => 7,
        (File::Predicate, _) if writer.arch == Arch::Sm75 => PREDICATE_TO_DISPATCH + 2,
        (File::Barrier, _) => 1,
        (File::Uniform, Unit::Uniform) if writer.is_uniform_move() => 9,
        (File::Uniform, Unit::Uniform) => 10,
        _ => PREDICATE_TO_DISPATCH + 1,
    }
}

/// Cycles between two writes of one register, so that the second lands last.
pub fn write_after_write(first: Port, second: Port) -> u32 {
    let landing = |port: Port| match (port.file, port.unit) {
        (File::General, Unit::Tensor) if port.is_short => 16,
        (File::General, Unit::Tensor) => 24,
        (File::General | File::Predicate, Unit::Double | Unit::HalfTensor) => 10,
        (File::Predicate, Unit::Half) | (File::General, Unit::Clock) => 6,
        (File::Uniform, _) if port.opcode == Opcode::R2ur => 13,
        (File::Uniform, _) if matches!(port.opcode, Opcode::Umov | Opcode::Uldc | Opcode::Voteu) => 2,
        _ => 4,
    };
    if first.arch == Arch::Sm75
        && let Some(cycles) = turing::write_after_write(first, second)
    {
        return cycles;
    }
    match first.file {
        File::Uniform if second.is_uniform_move() && !first.is_uniform_move() => landing(first).max(7),
        // These units write a predicate early.
        File::Predicate if matches!(second.unit, Unit::Half | Unit::Double) && first.unit != second.unit => 7,
        File::General if first.arch < Arch::Sm90 && second.unit == Unit::WideMultiply && first.unit != second.unit => {
            landing(first) - 1
        }
        _ if !second.unit.has_variable_latency() => u32::saturating_sub(landing(first), landing(second)).max(1),
        File::Predicate => 12,
        _ => landing(first).max(6),
    }
}

/// Cycles from a fixed-latency read to the issue of a write.
pub fn write_after_read(reader: Port, writer: Port) -> u32 {
    match (reader.unit, writer.unit) {
        (Unit::Tensor, Unit::Tensor) => 1,
        (Unit::Tensor, other) if !other.has_variable_latency() && reader.arch == Arch::Sm75 => 5,
        (Unit::Tensor, other) if !other.has_variable_latency() => LONGEST_READ,
        (Unit::Uniform, _) if writer.is_uniform_move() && !reader.is_uniform_move() => 3,
        (Unit::Alu | Unit::Float | Unit::Multiply | Unit::WideMultiply | Unit::Half, other)
            if reader.arch < Arch::Sm90 && reader.file == File::General && other.has_variable_latency() =>
        {
            2
        }
        _ => 1,
    }
}

/// The least stall of an instruction, whatever follows it.
pub fn least_stall(op: Op) -> u32 {
    match op.opcode {
        Opcode::Nop | Opcode::Bssy => 1,
        Opcode::Bra | Opcode::BraMask | Opcode::Exit | Opcode::Bsync | Opcode::Break | Opcode::Yield => 5,
        Opcode::BmovFrom | Opcode::BmovTo | Opcode::Lepc | Opcode::LepcHere => 7,
        Opcode::CctlInvalidate | Opcode::Depbar => 4,
        _ if op.unit() == Unit::Branch => 6,
        _ => 1,
    }
}

/// The pipes that instructions compete for.
pub const PIPES: usize = 9;

/// The pipe that an instruction enters, and for how many cycles the next one there must wait. Units of variable latency
/// have queues, which take a burst faster than the unit works it off.
pub fn occupancy(arch: Arch, op: Op) -> (usize, u32) {
    match op.unit() {
        // These share their sixteen lanes with the multiplier.
        Unit::Float if arch <= Arch::Sm80 => (2, 2),
        Unit::Float => (0, 1),
        Unit::Alu | Unit::ToUniform | Unit::Clock => (1, 2),
        Unit::Multiply | Unit::Half => (2, 2),
        Unit::WideMultiply => (2, 4),
        Unit::Double | Unit::HalfTensor => (3, 2),
        Unit::Tensor => (3, if is_short(op) { 4 } else { 6 }),
        Unit::Uniform if matches!(op.opcode, Opcode::Uldc | Opcode::Umov) => (4, 1),
        Unit::Uniform => (4, 2),
        Unit::Branch if op.opcode == Opcode::Nop => (0, 1),
        Unit::Branch => (5, 4),
        Unit::Function => (6, 4),
        Unit::Constant => (7, 2),
        Unit::Shared | Unit::Memory => (8, 2),
    }
}

/// Like [`occupancy`], but in the long run: the slow units take a few instructions into a queue at a faster rate.
pub fn throughput(arch: Arch, op: Op) -> (usize, u32) {
    let (pipe, busy) = occupancy(arch, op);
    match op.unit() {
        Unit::Function | Unit::Constant => (pipe, 8),
        Unit::Shared | Unit::Memory => (pipe, 4),
        _ => (pipe, busy),
    }
}

/// About how long a result takes. For variable latencies this guides scheduling, and nothing depends on it.
pub fn typical_latency(arch: Arch, op: Op) -> u32 {
    match op.unit() {
        Unit::Double if !matches!(arch, Arch::Sm80 | Arch::Sm90) => 48,
        Unit::Memory if matches!(op.opcode, Opcode::Ldl | Opcode::LdlUniform) => 40,
        Unit::Memory => 400,
        Unit::Shared => 30,
        Unit::Constant => 30,
        Unit::Function => 20,
        Unit::Tensor => TENSOR_LATENCY,
        Unit::Double | Unit::HalfTensor => 8,
        _ => 4,
    }
}
