//! Calls and returns. Each call has a frame of its own in the warp's registers and local memory.

use super::executor::{Executor, Next};
use super::registers::Frame;
use super::warp::Call;
use crate::code::{Callee, Instruction, Operand};
use crate::report::Ran;
use crate::{Failure, Kind};

const MAX_CALL_DEPTH: usize = 8192;
const MAX_STACK_BYTES: u32 = 512 << 10;
const MAX_REGISTERS: u32 = 1 << 19;

impl Executor<'_> {
    /// Copies values of the running lanes from one frame to another.
    fn transfer(&mut self, from: (Frame, &[Operand]), to: (Frame, &[Operand])) {
        for (&source, &destination) in from.1.iter().zip(to.1) {
            self.frame = from.0;
            let (values, unwritten) = (self.get(source), self.unwritten_bits(source));
            self.frame = to.0;
            self.put(destination, &values);
            self.set_unwritten_bits(destination, unwritten);
        }
        self.frame = to.0;
    }

    #[inline(never)]
    pub(super) fn call(&mut self, callee: Callee, args: &[Operand], instruction: &Instruction) -> Ran<Next> {
        let function = match callee {
            Callee::Function(function) => function,
            Callee::System(call) => {
                self.system_call(call, args, &instruction.results)?;
                self.path.pc += 1;
                return Ok(Next::Continue);
            }
        };
        let (caller, code) = (self.path.function(self.launch.code), &self.launch.code.functions[function as usize]);
        // Frames are aligned alike in addresses and offsets, so that their slots are too.
        let frame = Frame {
            narrow: self.frame.narrow + caller.narrow_registers,
            wide: self.frame.wide + caller.wide_registers,
            local_address: (self.frame.local_address + caller.slots.address_end).next_multiple_of(16),
            local_offset: (self.frame.local_offset + caller.slots.offset_end).next_multiple_of(16),
        };
        let is_too_deep = self.path.calls.len() >= MAX_CALL_DEPTH
            || frame.local_offset > MAX_STACK_BYTES
            || frame.local_address > i32::MAX as u32
            || frame.narrow + 2 * frame.wide > MAX_REGISTERS;
        if is_too_deep {
            let message = format!("the stack overflows, {} calls deep", self.path.calls.len());
            return self.finding(Kind::StackOverflow, self.first_lane(), message).stop(Failure::IllegalAddress);
        }
        self.warp.make_room(frame, code);
        self.transfer((self.frame, args), (frame, &code.params));
        self.path.calls.push(Call { site: self.path.pc, function, frame });
        self.path.pc = code.entry;
        self.forget_frame(code);
        self.meeting_point = u32::MAX;
        Ok(Next::Continue)
    }

    #[inline(never)]
    pub(super) fn call_indirect(&mut self, instruction: &Instruction) -> Ran<Next> {
        let addresses = self.get(instruction.args[0]);
        let address = addresses[self.first_lane()];
        self.keep_only(self.lanes_where(|lane| addresses[lane] == address));
        let (code, args) = (self.launch.code, &instruction.args[1..]);
        let fits = |callee: &Callee| match *callee {
            Callee::Function(index) => {
                let function = &code.functions[index as usize];
                function.params.len() <= args.len() && function.returns.len() >= instruction.results.len()
            }
            Callee::System(_) => true,
        };
        match code.callees_by_address.get(&address).copied().filter(fits) {
            Some(callee) => self.call(callee, args, instruction),
            None => {
                let message =
                    format!("a call through the pointer {address:#x}, which is no device function of that type");
                self.finding(Kind::OutOfBounds, self.first_lane(), message).stop(Failure::InvalidProgramCounter)
            }
        }
    }

    #[inline(never)]
    pub(super) fn return_from_call(&mut self, instruction: &Instruction) -> Next {
        if let Some(call) = self.path.calls.pop() {
            let results = &self.launch.code.instructions[call.site as usize].results;
            self.transfer((call.frame, &instruction.args), (self.path.frame(), results));
            self.path.pc = call.site + 1;
        }
        Next::Reschedule
    }
}
