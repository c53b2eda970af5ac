//! What architectures before Hopper do in other ways.

use warpc_sass_isa::{self as isa, Arch, Instruction, Op, Opcode};

use super::{Emitter, ROUTINE, barrier, general, target};
use crate::mir::{Inst, Kind, Operand};
use crate::target::RETURN_ADDRESS;

/// A register that a call may change, and in which no function of the driver takes an argument.
const SPARE: u8 = 14;

/// Replaces an instruction by the one that does the same on `arch`.
pub fn substitute(arch: Arch, instruction: &mut Instruction) {
    let op = instruction.op;
    let replacement = match op.opcode {
        Opcode::Viadd => Instruction::new(Opcode::Iadd3, instruction.results(), instruction.sources()),
        Opcode::WarpsyncAll => Instruction::new(Opcode::WarpsyncMask, &[], &[isa::Operand::immediate(u32::MAX)]),
        _ if arch > Arch::Sm75 => return,
        Opcode::Nanosleep => Instruction { op: op.with("WARP"), ..instruction.clone() },
        _ if op.has("SYNC.DEFER_BLOCKING") => Instruction { op: op.with("SYNC"), ..instruction.clone() },
        _ if op.has("DEFER_BLOCKING") => Instruction { op: op.with_in(1, ""), ..instruction.clone() },
        _ => return,
    };
    *instruction = Instruction { guard: instruction.guard, ..replacement };
}

impl Emitter<'_> {
    /// Turing wants a convergence barrier empty before lanes sign up for it.
    pub(super) fn clear_barrier(&mut self, index: u8) {
        let nowhere = self.operand(Operand::ZERO, None);
        self.push(Instruction::new(Opcode::BmovFrom.with("CLEAR"), &[nowhere], &[barrier(index)]));
    }

    /// Puts the absolute address of the label `after` where a callee expects it. `LEPC` gives only its own.
    pub(super) fn link_absolutely(&mut self, after: usize) {
        let (here, link, distance) = (self.new_label(), general(RETURN_ADDRESS), general(0));
        for (register, label) in [(distance, after), (general(SPARE), here)] {
            let register = self.operand(register, None);
            self.push(Instruction::new(Opcode::Mov, &[register], &[target(label)]));
        }
        self.plain(Opcode::Iadd3, &[distance], &[distance, general(SPARE).negated()]);
        self.place_label(here);
        self.plain(Opcode::LepcHere, &[link], &[]);
        self.plain(Opcode::ImadWide.with("U32"), &[link], &[distance, Operand::immediate(1), link]);
    }

    /// Lanes exchange values only at one and the same instruction, so all that may meet call one routine. The last
    /// result is a pair for its return address.
    pub(super) fn call_collective(&mut self, op: Op, inst: &Inst) {
        let mut inst = inst.clone();
        let (Some(link), Some(mask)) = (inst.results.pop(), inst.sources.pop()) else { return };
        let Kind::Physical(low) = link.kind else { return };

        let caller = std::mem::take(&mut self.code.instructions);
        // There is one sum for all lanes that run together, so those with other masks must stay out.
        self.plain(Op::from(Opcode::Warpsync).with_if(op.opcode == Opcode::Redux, "EXCLUSIVE"), &[], &[mask]);
        // Lanes from other places may be at this barrier too, so it must block them at once.
        let op = op.with_if(op.opcode == Opcode::Bar, "SYNC");
        self.operation(op, &inst, &inst.sources);
        self.plain(Opcode::Ret, &[], &[link]);
        let routine = std::mem::replace(&mut self.code.instructions, caller);

        let after = self.new_label();
        self.push(Instruction::new(Opcode::Mov, &[isa::Operand::register(low)], &[target(after)]));
        self.plain(Opcode::Imad, &[Operand::physical(low.offset(1))], &[]);
        self.control(Opcode::Call, Operand::TRUE, &[target(ROUTINE as usize + self.code.routines.len())]);
        self.code.routines.push(routine);
        self.place_label(after);
    }
}
