//! Enters accesses and fences into the history and the order, and explains the races that come out.

use warpc_ir::{Ordering, Scope, Space};

use super::history::{Record, Strength, Style};
use crate::run::{Executor, Place, Request, Thread};
use crate::{Kind, lanes_of};

/// Whose two accesses race, and what would order them.
fn explain(later: Record, earlier: Record) -> (&'static str, &'static str) {
    if later.block != earlier.block {
        ("different blocks", "blocks are ordered only by atomics with a fence on each side, or by separate launches")
    } else if later.thread / 32 != earlier.thread / 32 {
        ("different warps of a block", "a `__syncthreads()` between the two would order them")
    } else {
        ("one warp", "the lanes of a warp need not run in step; a `__syncwarp()` between the two would order them")
    }
}

impl Executor<'_> {
    #[inline]
    pub(super) fn check_for_races(&mut self, request: Request, lane: usize, place: Place) {
        let thread = self.thread(lane).index as u16;
        let pc = self.path.positioned_pc(self.launch.code);
        let (Some(checker), Some(watch)) = (&mut self.worker.checker, &mut self.block.watch) else { return };
        let (history, address) = match place {
            _ if request.access.space == Space::Const => return,
            Place::Global(address) | Place::OpenToHost(address) => (&mut checker.history, address),
            Place::Shared(offset) => (&mut watch.history, offset.into()),
            _ => return,
        };
        let (ordering, order) = (request.access.ordering, &mut watch.order);
        let strength = match (ordering, request.access.scope) {
            (Ordering::Weak, _) => Strength::Weak,
            (Ordering::Volatile, _) | (_, Scope::Device | Scope::System) => Strength::Device,
            (_, Scope::Block) => Strength::Block,
        };
        let style = Style::new(request.writes, strength);
        let record = Record { block: order.block, time: order.time, pc, thread, bytes: 0, style };
        let conflict = history.add(address, request.bytes, record, order);
        if strength != Strength::Weak {
            order.strong_access(thread, request, strength, history.messages_at(address));
        }
        if let Some(earlier) = conflict {
            self.report_race(record, earlier, place);
        }
    }

    #[cold]
    fn report_race(&mut self, later: Record, earlier: Record, place: Place) {
        if !self.is_new(Kind::Race, earlier.pc) {
            return;
        }
        let (object, offset) = self.object_at(place).unwrap_or_default();
        let (who, advice) = explain(later, earlier);
        let side = |record: Record| {
            let thread = self.launch.name_thread(Thread { block: record.block.into(), index: record.thread.into() });
            (self.launch.code.instructions[record.pc as usize].loc, format!("{} by {thread}", record.style.describe()))
        };
        let message = format!("threads of {who} race on byte {offset} of {object}");
        let mut finding = self.launch.finding(Kind::Race, message, &[side(later), side(earlier)]);
        finding.diagnostic.notes.push(advice.to_owned());
        self.report(finding);
    }

    /// The allocation or variable that holds a place, and how far into it that is.
    fn object_at(&self, place: Place) -> Option<(String, u64)> {
        match place {
            Place::Global(address) | Place::OpenToHost(address) => {
                self.launch.memory.allocations().nearest(address).map(|it| (it.describe(), address - it.start))
            }
            Place::Shared(offset) => {
                let object = self.launch.shared.objects.iter().find(|it| offset < it.offset + it.size)?;
                Some((self.name_object(Space::Shared, object), (offset - object.offset).into()))
            }
            _ => None,
        }
    }

    pub fn check_fence(&mut self, scope: Scope) {
        let strength = if scope == Scope::Block { Strength::Block } else { Strength::Device };
        if let Some(watch) = &mut self.block.watch {
            for lane in lanes_of(self.path.lanes) {
                watch.order.fence((self.warp.first_thread as usize + lane) as u16, strength);
            }
        }
    }
}
