//! Computes control codes: scoreboards for variable latencies, stalls for fixed ones, and reuse flags.

mod scoreboards;
mod stalls;

use smallvec::SmallVec;

use crate::arch::Arch;
use crate::flow::{self, Block};
use crate::instruction::{Access, Control, File, INSTRUCTION_BYTES, Instruction, Value};
use crate::table::{Opcode, Unit};

/// A warp that could issue this many instructions without a gap gives way at the next one that caches no operand.
const LONGEST_RUN: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Fast,
    /// Every instruction finishes before the next begins. If that cures a fault, the fault is one of timing.
    Safe,
}

/// What the passes here need to know of the code.
struct Shape {
    arch: Arch,
    blocks: Vec<Block>,
    accesses: Vec<SmallVec<[Access; 12]>>,
}

impl Shape {
    fn new(arch: Arch, code: &[Instruction]) -> Shape {
        Shape { arch, blocks: flow::blocks(code), accesses: code.iter().map(Instruction::tracked_accesses).collect() }
    }
}

/// Gives one function its control codes, and inserts a `NOP` where a stall would be too long.
///
/// Targets are offsets in this function and are kept up to date, except those of calls and returns. The second result
/// is the new offset of each instruction.
pub fn assign(arch: Arch, mut code: Vec<Instruction>, mode: Mode) -> (Vec<Instruction>, Vec<u32>) {
    let shape = Shape::new(arch, &code);
    scoreboards::choose(&mut code, &shape, &[]);
    scoreboards::add_waits(&mut code, &shape, mode);
    let stalls = stalls::compute(&code, &shape, mode);
    for (instruction, &stall) in code.iter_mut().zip(&stalls) {
        set_stall(instruction, stall);
    }
    if mode == Mode::Fast {
        add_reuse_flags(&mut code, &shape);
        share_turns(&mut code);
    }
    pad(code, &stalls)
}

/// Fills in the control codes that are not `given`, without moving any instruction.
pub fn complete(arch: Arch, code: &mut [Instruction], given: &[Option<Control>]) {
    let shape = Shape::new(arch, code);
    scoreboards::choose(code, &shape, given);
    scoreboards::add_waits(code, &shape, Mode::Fast);
    let stalls = stalls::compute(code, &shape, Mode::Fast);
    for ((instruction, stall), given) in code.iter_mut().zip(stalls).zip(given) {
        set_stall(instruction, stall);
        instruction.control = given.unwrap_or(instruction.control);
    }
}

fn set_stall(instruction: &mut Instruction, stall: u32) {
    let control = &mut instruction.control;
    control.stall = stall.min(Control::LONGEST_STALL.into()) as u8;
    control.yields = control.stall > Control::LONGEST_KEPT_STALL;
    // This barrier holds the warp until earlier stores are known not to fault, which a stall of zero asks for.
    if instruction.op.opcode == Opcode::Errbar {
        (control.stall, control.yields) = (0, true);
    }
}

/// Lets other warps start their loads during a long run of arithmetic.
fn share_turns(code: &mut [Instruction]) {
    let mut run = 0;
    for instruction in code {
        let control = &mut instruction.control;
        run = if control.stall == 1 && instruction.op.unit() == Unit::Float { run + 1 } else { 0 };
        if run >= LONGEST_RUN && control.reuse == 0 {
            (control.yields, run) = (true, 0);
        }
    }
}

/// Spends on `NOP`s whatever part of each stall does not fit its instruction.
fn pad(code: Vec<Instruction>, stalls: &[u32]) -> (Vec<Instruction>, Vec<u32>) {
    let mut padded = Vec::with_capacity(code.len());
    let mut new_offsets = Vec::with_capacity(code.len() + 1);
    for (instruction, &stall) in code.into_iter().zip(stalls) {
        new_offsets.push(padded.len() as u32 * INSTRUCTION_BYTES);
        let mut rest = stall.saturating_sub(Control::LONGEST_STALL.into());
        let fillers = std::iter::from_fn(|| {
            let mut filler = flow::filler();
            filler.control.stall = rest.min(Control::LONGEST_STALL.into()) as u8;
            rest -= u32::from(filler.control.stall);
            (filler.control.stall > 0).then_some(filler)
        });
        // What follows a branch is on only one of its paths.
        if instruction.jump().is_some() || instruction.leaves_function() {
            padded.extend(fillers.chain([instruction]));
        } else {
            padded.extend([instruction].into_iter().chain(fillers));
        }
    }
    new_offsets.push(padded.len() as u32 * INSTRUCTION_BYTES);
    for instruction in padded.iter_mut().filter(|instruction| !instruction.leaves_function()) {
        for operand in &mut instruction.operands {
            if let Value::Target(offset) = &mut operand.value {
                *offset = new_offsets[(*offset / INSTRUCTION_BYTES) as usize];
            }
        }
    }
    (padded, new_offsets)
}

/// Keeps a register in the operand cache when the next instruction reads it through the same port.
fn add_reuse_flags(code: &mut [Instruction], shape: &Shape) {
    for index in shape.blocks.iter().flat_map(|block| block.range.start..block.range.end - 1) {
        let (this, next) = (&code[index], &code[index + 1]);
        if share_operand_cache(this, next) {
            code[index].control.reuse = reused_ports(shape.arch, this, &shape.accesses[index], next);
        }
    }
}

fn share_operand_cache(this: &Instruction, next: &Instruction) -> bool {
    use Opcode::*;
    let are_related = match this.op.opcode {
        Ffma | Fmul | Fadd | Imad | Iadd3 | Lop3 | Shf => {
            matches!(next.op.opcode, Ffma | Fmul | Fadd | Imad | Iadd3 | Lop3 | Shf)
        }
        Dfma | Hfma2 => this.op.opcode == next.op.opcode,
        Hmma => this.op == next.op,
        _ => false,
    };
    are_related && !this.op.uniform && !next.op.uniform && !this.control.yields && !this.is_guarded()
}

/// One bit for each port through which both instructions read the same value.
fn reused_ports(arch: Arch, this: &Instruction, accesses: &[Access], next: &Instruction) -> u8 {
    let is_written = |register| accesses.iter().any(|access| access.written && access.register == register);
    let mut reuse = 0;
    for (field, operand) in this.op.row().sources.iter().zip(this.sources()) {
        let (Some(port), Some(register)) = (field.port(), operand.as_register()) else { continue };
        let mut later = next.op.row().sources.iter().zip(next.sources());
        let is_read_again = later.any(|(other, again)| other.port() == Some(port) && again.value == operand.value);
        let survives = (0..field.words(this)).all(|word| !is_written(register.offset(word)));
        // The tensor cores cache only their factors, and Turing's only the second.
        let is_cached = this.op.unit() != Unit::Tensor || port == 1 || (port == 0 && arch > Arch::Sm75);
        if is_read_again && survives && is_cached && register.file == File::General && !register.is_zero() {
            reuse |= 1 << port;
        }
    }
    reuse
}
