//! `cp.async`. The source is read at once and the destination written at the last moment, so that a missing wait shows.

use warpc_ir::Space;

use super::Chunk;
use super::access::Request;
use super::executor::Executor;
use crate::code::Instruction;
use crate::lanes_of;
use crate::report::Ran;

/// A `cp.async` that has not been waited for.
pub struct PendingCopy {
    lane: usize,
    /// How many groups the lane had committed before it.
    group: u32,
    pc: u32,
    to: u64,
    size: u32,
    bits: Chunk,
    unwritten_bits: Chunk,
}

impl Executor<'_> {
    pub(super) fn start_copy(&mut self, instruction: &Instruction, size: u32) -> Ran {
        let [to, from, lengths] = [0, 1, 2].map(|position| self.get(instruction.args[position]));
        for lane in lanes_of(self.path.lanes) {
            let length = (lengths[lane] as u32).min(size);
            let piece = if length == size { size } else { 1 };
            let (mut bits, mut unwritten_bits) = (0, 0);
            for start in (0..length).step_by(piece as usize) {
                let address = from[lane].wrapping_add(start.into());
                let place = self.place(Request::plain(Space::Global, piece, false), lane, address)?;
                bits |= self.read_place(lane, place, piece) << (8 * start);
                unwritten_bits |= self.unwritten_bits_at(lane, place, piece) << (8 * start);
            }
            let place = self.place(Request::plain(Space::Shared, size, true), lane, to[lane])?;
            self.set_unwritten_bits_at(lane, place, size, u128::MAX);
            let group = self.warp.committed_groups[lane];
            let copy = PendingCopy { lane, group, pc: self.path.pc, to: to[lane], size, bits, unwritten_bits };
            self.warp.pending_copies.push(copy);
        }
        Ok(())
    }

    pub(super) fn finish_copies(&mut self, groups_allowed: u64) -> Ran {
        let (lanes, committed) = (self.path.lanes, self.warp.committed_groups);
        let is_due = |copy: &mut PendingCopy| {
            lanes >> copy.lane & 1 == 1 && u64::from(committed[copy.lane] - copy.group) > groups_allowed
        };
        let due: Vec<PendingCopy> = self.warp.pending_copies.extract_if(.., is_due).collect();
        let wait = self.path.pc;
        for copy in due {
            self.path.pc = copy.pc;
            let place = self.place(Request::plain(Space::Shared, copy.size, true), copy.lane, copy.to)?;
            self.write_place(copy.lane, place, copy.size, copy.bits);
            self.set_unwritten_bits_at(copy.lane, place, copy.size, copy.unwritten_bits);
        }
        self.path.pc = wait;
        Ok(())
    }
}
