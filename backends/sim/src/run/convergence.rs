//! The control flow that only machine code has: guards, jumps through registers, and convergence barriers.
//!
//! Each lane keeps its own copy of a convergence barrier: the lanes that it is to wait for there. The wait is only
//! for speed, so it is given up when the others have yielded or are themselves waiting for something else.

use warpc_ir::Intrinsic;
use warpc_sass_isa::INSTRUCTION_BYTES;

use super::executor::{Executor, Next};
use super::registers::Mask;
use super::warp::{Path, Wait};
use crate::code::{Action, Instruction, Operand};
use crate::report::Ran;
use crate::{Failure, Kind, LANES};

impl Executor<'_> {
    #[inline(always)]
    fn run_with(&mut self, lanes: u32) {
        self.path.lanes = lanes;
        self.mask = Mask::new(lanes, self.warp.live);
    }

    #[inline(always)]
    pub fn machine_flow(&mut self, instruction: &Instruction) -> Ran<Next> {
        let args = &instruction.args;
        match &instruction.action {
            Action::Guard { end } => {
                let allowed = self.view().lanes_where(args[0]);
                if allowed == 0 {
                    self.path.pc = *end;
                } else {
                    self.path.guarded_off = self.path.lanes & !allowed;
                    self.run_with(allowed);
                }
            }
            Action::Unguard => {
                let returning = std::mem::take(&mut self.path.guarded_off);
                self.run_with(self.path.lanes | returning);
            }
            Action::Skip(next) => {
                let staying = self.view().lanes_where(args[0]);
                if staying == 0 {
                    return Ok(self.jump(next.target));
                }
                if staying != self.path.lanes {
                    let skipping = Path { lanes: self.path.lanes & !staying, pc: next.target, ..self.path.clone() };
                    self.warp.paths.push(skipping);
                    self.worker.activity.changed = true;
                    self.run_with(staying);
                }
            }
            Action::Broadcast => {
                let bits = self.get(args[1])[self.first_lane()];
                self.warp.registers.narrow[args[0].index as usize].0 = [bits as u32; LANES];
            }
            Action::JumpTo => return self.jump_through(args[0]),
            Action::Yield => self.path.lets_others_pass = true,
            Action::Break => {
                let leaving = self.view().lanes_where(args[1]);
                self.leave_barrier(args[0].index, leaving);
            }
            Action::Converge => {
                self.path.wait = Wait::Convergence(args[0].index);
                return Ok(Next::Reschedule);
            }
            Action::WarpSync => {
                self.wait_for_mask(Intrinsic::SyncWarp, instruction, Some(self.path.pc));
                self.worker.activity.changed = true;
                return Ok(Next::Reschedule);
            }
            Action::Issue(index) => {
                let code = self.launch.code;
                if let Some(referee) = &code.referee
                    && let Err(hazard) = referee.issue(&code.listing, &mut self.warp.in_flight, *index, self.path.lanes)
                {
                    let message = hazard.describe(code.arch, &code.listing);
                    return self.finding(Kind::Hazard, self.first_lane(), message).stop(Failure::IllegalInstruction);
                }
            }
            Action::Refuse(kind, message) => {
                return self.finding(*kind, self.first_lane(), message.clone()).stop(Failure::IllegalInstruction);
            }
            _ => {}
        }
        self.path.pc += 1;
        Ok(Next::Continue)
    }

    fn jump_through(&mut self, register: Operand) -> Ran<Next> {
        let offsets = self.get(register);
        let offset = offsets[self.first_lane()];
        self.keep_only(self.lanes_where(|lane| offsets[lane] == offset));
        let size = u64::from(INSTRUCTION_BYTES);
        match self.launch.code.starts.get((offset / size) as usize).filter(|_| offset.is_multiple_of(size)) {
            Some(&target) => Ok(self.jump(target)),
            None => {
                let message = format!("a jump to {offset:#x}, where there is no instruction");
                self.finding(Kind::OutOfBounds, self.first_lane(), message).stop(Failure::InvalidProgramCounter)
            }
        }
    }

    fn leave_barrier(&mut self, barrier: u32, lanes: u32) {
        self.warp.registers.narrow[barrier as usize].0.iter_mut().for_each(|expected| *expected &= !lanes);
    }

    /// Lets go the first path that waits at a convergence barrier for nobody. If nothing else can run, it may also
    /// be one that waits only for lanes that cannot come. Says whether there was one.
    pub fn pass_convergence_barrier(&mut self, is_idle: bool) -> bool {
        let paths = &self.warp.paths;
        let holds_up = |path: &&Path| !is_idle || (path.wait == Wait::Nothing && !path.lets_others_pass);
        let passes = |(index, path): (usize, &Path)| {
            let Wait::Convergence(barrier) = path.wait else { return None };
            let expected = self.warp.registers.narrow[barrier as usize].0[path.lanes.trailing_zeros() as usize];
            let missing = expected & !path.lanes;
            paths.iter().filter(holds_up).all(|other| other.lanes & missing == 0).then_some((path.pc, index, barrier))
        };
        let Some((_, index, barrier)) = paths.iter().enumerate().filter_map(passes).min() else { return false };
        let path = &mut self.warp.paths[index];
        path.pc += 1;
        path.wait = Wait::Nothing;
        path.lets_others_pass = false;
        path.has_yielded = false;
        let lanes = path.lanes;
        self.leave_barrier(barrier, lanes);
        self.worker.activity.changed = true;
        true
    }
}
