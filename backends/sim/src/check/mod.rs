//! The checker. It sees each access go to a variable or an allocation (`bounds`), finds `races` by comparing it with
//! earlier ones (`history`) in the order that synchronisation has set up (`order`), and follows every bit that nothing
//! has written (`unwritten`). Barriers and masks are checked where they are run.

mod bounds;
mod clock;
mod history;
mod order;
mod races;
mod unwritten;

use std::io;

use rustc_hash::FxHashSet;

use self::history::History;
use self::order::Order;
pub use self::unwritten::{Unwritten, WarpWatch};
use crate::memory::Allocation;
use crate::run::{Executor, Launch};
use crate::{AddressSpace, Finding, Kind};

pub struct Checker {
    /// Mirrors global memory, with a one for each bit that has been written.
    written: AddressSpace,
    /// The accesses of this launch to global memory.
    history: History,
    /// The allocations that were last accessed.
    recent: [Option<Allocation>; 4],
    findings: Vec<Finding>,
    /// Each mistake is reported once, however many threads and launches make it.
    reported_lines: FxHashSet<(Kind, Vec<(String, u32)>)>,
    /// The same for this launch, by instructions, which spares describing a mistake again.
    reported_instructions: FxHashSet<(Kind, u32, u32)>,
}

pub struct BlockWatch {
    pub order: Order,
    /// Mirrors shared memory, with a one for each bit that has been written.
    written: Vec<u8>,
    history: History,
}

impl BlockWatch {
    pub fn new(launch: &Launch, block: u64) -> BlockWatch {
        BlockWatch {
            order: Order::new(block as u32, launch.shape.threads()),
            written: vec![0; launch.shared.offset_end as usize],
            history: History::default(),
        }
    }
}

impl Checker {
    pub fn new(space: &AddressSpace) -> io::Result<Checker> {
        Ok(Checker {
            written: AddressSpace::anonymous(space.base(), space.size())?,
            history: History::default(),
            recent: Default::default(),
            findings: Vec::new(),
            reported_lines: FxHashSet::default(),
            reported_instructions: FxHashSet::default(),
        })
    }

    pub fn written_bits(&mut self, address: u64, bytes: u64) -> Option<&mut [u8]> {
        self.written.bytes_mut(address, bytes)
    }

    /// Hears that an allocation has been freed.
    pub fn forget(&mut self, start: u64, size: u64) {
        const EDGE: u64 = 64 << 10;
        self.recent = Default::default();
        self.written.discard(start, size);
        for edge in [start, start + size.saturating_sub(EDGE)] {
            self.written.bytes_mut(edge, size.min(EDGE)).unwrap_or_default().fill(0);
        }
    }

    pub fn report(&mut self, finding: Finding) {
        let mut lines: Vec<_> =
            finding.diagnostic.labels.iter().map(|label| (label.file.clone(), label.line)).collect();
        lines.sort();
        lines.dedup();
        if self.reported_lines.insert((finding.kind, lines)) {
            self.findings.push(finding);
        }
    }

    pub fn forget_findings(&mut self) {
        self.reported_lines.clear();
    }

    /// Everything in a launch is ordered before the next.
    pub fn end_launch(&mut self) -> Vec<Finding> {
        self.history = History::default();
        self.reported_instructions.clear();
        std::mem::take(&mut self.findings)
    }
}

impl Executor<'_> {
    pub fn report(&mut self, finding: Finding) {
        if let Some(checker) = &mut self.worker.checker {
            checker.report(finding);
        }
    }

    /// Whether this launch has yet to see this kind of mistake between the running instruction and another.
    fn is_new(&mut self, kind: Kind, other_pc: u32) -> bool {
        let key = (kind, self.path.positioned_pc(self.launch.code), other_pc);
        self.worker.checker.as_mut().is_some_and(|checker| checker.reported_instructions.insert(key))
    }
}
