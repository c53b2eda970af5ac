//! The functions that the device provides: `printf`, `assert`, `malloc` and `free`.

use super::executor::Executor;
use super::registers::Values;
use crate::code::{Operand, SystemCall};
use crate::report::Ran;
use crate::{Failure, Kind, LANES, MemoryKind, lanes_of};

impl Executor<'_> {
    pub fn system_call(&mut self, call: SystemCall, args: &[Operand], results: &[Operand]) -> Ran {
        let operands: Vec<Values> = args.iter().map(|&arg| self.get(arg)).collect();
        let mut returned = [0; LANES];
        for lane in lanes_of(self.path.lanes) {
            let arg = |position: usize| operands.get(position).map_or(0, |values| values[lane]);
            match call {
                SystemCall::Printf => returned[lane] = self.printf(lane, arg(0), arg(1))?,
                SystemCall::Malloc => {
                    returned[lane] = self.launch.memory.allocate(arg(0), MemoryKind::Heap, None).unwrap_or(0);
                }
                SystemCall::Free => self.free(lane, arg(0))?,
                SystemCall::AssertFail => {
                    let condition = self.read_text(lane, arg(0), usize::MAX)?;
                    let message = format!("Assertion `{}` failed", String::from_utf8_lossy(&condition));
                    return self.finding(Kind::Assertion, lane, message).stop(Failure::Assertion);
                }
            }
        }
        results.iter().for_each(|&result| self.put(result, &returned));
        Ok(())
    }

    fn free(&mut self, lane: usize, address: u64) -> Ran {
        let memory = self.launch.memory;
        let is_on_heap = memory.allocations().nearest(address).is_some_and(|it| it.kind == MemoryKind::Heap);
        match is_on_heap.then(|| memory.free(address)).flatten() {
            Some(freed) => self.worker.checker.iter_mut().for_each(|checker| checker.forget(freed.start, freed.size)),
            None if address == 0 => {}
            None => {
                let message = format!("`free` is given {address:#x}, which is no live allocation from `malloc`");
                return self.finding(Kind::UseAfterFree, lane, message).stop(Failure::Trap);
            }
        }
        Ok(())
    }
}
