//! The control flow of a list of instructions, and what closes a kernel's code.

use std::ops::Range;

use smallvec::SmallVec;

use crate::arch::Arch;
use crate::instruction::{Control, INSTRUCTION_BYTES, Instruction, Operand, Value};
use crate::table::Opcode;

/// The instruction cache reads ahead, so code ends with at least this many spare words and on such a boundary.
const PADDING_WORDS: usize = 8;

/// How many registers a kernel must declare in order to use `used` of them.
pub fn declared_registers(used: u32) -> u32 {
    (used + 2).min(255)
}

/// A `NOP` as it pads code.
pub fn filler() -> Instruction {
    Instruction { control: Control { yields: true, ..Control::default() }, ..Instruction::new(Opcode::Nop, &[], &[]) }
}

/// Ends code with a branch to itself and padding, unless it is padded already.
pub fn close(arch: Arch, code: &mut Vec<u128>) {
    let spin = Instruction::new(Opcode::Bra, &[], &[Operand::TRUE, Operand::new(Value::Target(0))]);
    let spin = Instruction { control: filler().control, ..spin };
    let [spin, filler] = [spin, filler()].map(|instruction| crate::encode(arch, &instruction, 0).unwrap_or_default());
    // Turing needs no spare words, so ptxas may end its code with the branch itself.
    let is_closed = code.last() == Some(&filler) || (arch == Arch::Sm75 && code.last() == Some(&spin));
    if !is_closed || !code.len().is_multiple_of(PADDING_WORDS) {
        code.push(spin);
        code.resize((code.len() + PADDING_WORDS).next_multiple_of(PADDING_WORDS), filler);
    }
}

/// A run of instructions that is entered only at its start. A guarded `EXIT` or a call does not end it.
pub struct Block {
    pub range: Range<usize>,
    pub successors: SmallVec<[usize; 2]>,
}

impl Instruction {
    /// Whether control goes to code that cannot be followed from here, so that nothing may be left in flight.
    pub fn leaves_function(&self) -> bool {
        use Opcode::{Brx, Call, CallAbsolute, CallIndirect, Ret};
        matches!(self.op.opcode, Call | CallIndirect | CallAbsolute | Ret | Brx)
    }

    pub(crate) fn jump(&self) -> Option<usize> {
        let target = self.target().filter(|_| matches!(self.op.opcode, Opcode::Bra | Opcode::BraMask));
        target.map(|target| (target / INSTRUCTION_BYTES) as usize)
    }

    pub(crate) fn falls_through(&self) -> bool {
        let is_certain = || !self.is_guarded() && self.operands.first() == Some(&Operand::TRUE);
        match self.op.opcode {
            Opcode::Bra => !is_certain() || self.op.modifiers().next().is_some(),
            Opcode::Exit => !is_certain(),
            Opcode::Ret | Opcode::Brx => self.is_guarded(),
            _ => true,
        }
    }
}

pub fn blocks(code: &[Instruction]) -> Vec<Block> {
    let mut starts = vec![0, code.len()];
    for (index, instruction) in code.iter().enumerate() {
        starts.extend(instruction.jump().filter(|&target| target < code.len()));
        if instruction.jump().is_some() || !instruction.falls_through() {
            starts.push(index + 1);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block_at = |index: usize| starts.binary_search(&index).ok().filter(|_| index < code.len());
    let block = |bounds: &[usize]| {
        let last = &code[bounds[1] - 1];
        let next = last.falls_through().then_some(bounds[1]);
        Block {
            range: bounds[0]..bounds[1],
            successors: next.into_iter().chain(last.jump()).filter_map(block_at).collect(),
        }
    };
    starts.windows(2).map(block).collect()
}
