//! A warp: its registers and local memory, and the paths that its lanes have taken.

use std::cmp::Ordering;

use warpc_ir::{Intrinsic, Loc};

use super::claims::Evidence;
use super::copies::PendingCopy;
use super::registers::{Bank, Frame, Row};
use super::{CHUNK_BYTES, Chunk, Launch, coordinates};
use crate::LANES;
use crate::check::WarpWatch;
use crate::code::{Code, FunctionCode};
use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The calling instruction.
    pub site: u32,
    pub function: u32,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wait {
    #[default]
    Nothing,
    /// For every other live lane to reach the same instruction.
    WholeWarp,
    /// For the lanes of the mask to reach the same kind of instruction with the same mask, at the place if one is given.
    Lanes(Intrinsic, u32, Option<u32>),
    Barrier(Arrival),
    /// In machine code, for the lanes that this register names.
    Convergence(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub barrier: usize,
    pub intrinsic: Intrinsic,
    /// How many threads take part, unless all do.
    pub threads: Option<u32>,
    /// How many lanes of the path bring a true predicate.
    pub votes: u32,
}

/// What a path has read with atomic and volatile accesses, to tell when it is only waiting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Polls {
    /// Hashes of the addresses and values, in this iteration of a loop and in the one before. Zero means none.
    pub current: u64,
    pub previous: u64,
    pub repeats: u32,
}

/// Lanes that are at the same instruction, by the same calls.
#[derive(Clone, Debug, Default)]
pub struct Path {
    pub lanes: u32,
    pub pc: u32,
    pub calls: Vec<Call>,
    pub wait: Wait,
    /// It lets the other paths go first for the rest of this turn.
    pub has_yielded: bool,
    pub polls: Polls,
    /// In machine code, the lanes that sit out the running instruction, and whether the path has run a `YIELD`.
    pub guarded_off: u32,
    pub lets_others_pass: bool,
}

impl Path {
    pub fn frame(&self) -> Frame {
        self.calls.last().map(|call| call.frame).unwrap_or_default()
    }

    pub fn function<'a>(&self, code: &'a Code) -> &'a FunctionCode {
        &code.functions[self.calls.last().map_or(0, |call| call.function as usize)]
    }

    pub fn is_at_same_place(&self, other: &Path) -> bool {
        self.pc == other.pc && self.calls == other.calls
    }

    /// Built-in functions have no positions, and take their caller's.
    pub fn positioned_pc(&self, code: &Code) -> u32 {
        let mut outwards = std::iter::once(self.pc).chain(self.calls.iter().rev().map(|call| call.site));
        outwards.find(|&pc| !code.instructions[pc as usize].loc.is_none()).unwrap_or(self.pc)
    }

    pub fn loc(&self, code: &Code) -> Loc {
        code.instructions[self.positioned_pc(code) as usize].loc
    }

    fn can_run(&self) -> bool {
        self.wait == Wait::Nothing && !self.has_yielded
    }

    /// The path's position in each function, from the kernel inwards.
    fn positions(&self) -> impl Iterator<Item = u32> + '_ {
        self.calls.iter().map(|call| call.site).chain([self.pc])
    }

    fn compare_progress(&self, other: &Path) -> Ordering {
        if self.calls.is_empty() && other.calls.is_empty() {
            return self.pc.cmp(&other.pc);
        }
        self.positions().cmp(other.positions())
    }
}

#[derive(Default)]
pub struct Warp {
    /// The number, within the block, of the thread in lane 0.
    pub first_thread: u32,
    /// The lanes that have not exited.
    pub live: u32,
    /// All but the one that is running.
    pub paths: Vec<Path>,
    pub registers: Bank,
    pub in_flight: crate::sass::InFlight,
    pub thread_index: Vec<Row<u32>>,
    /// One chunk for each lane in turn, so that it can grow.
    pub local: Vec<Chunk>,
    pub pending_copies: Vec<PendingCopy>,
    pub committed_groups: [u32; LANES],
    /// How many turns have ended because time was up.
    pub long_turns: u32,
    pub watch: Option<Box<WarpWatch>>,
    pub evidence: Evidence,
    /// Paths join wherever they meet, as in IR, and not only where machine code says so.
    pub reconverges: bool,
}

impl Warp {
    /// As on a GPU, an access a little beyond the stack does not fault.
    const LOCAL_MARGIN: usize = 256;

    pub fn new(launch: &Launch, first_thread: u32) -> Warp {
        let index = |lane: usize| coordinates(u64::from(first_thread) + lane as u64, launch.shape.block);
        let indices: [[u32; 3]; LANES] = std::array::from_fn(index);
        let thread_index = (0..3).map(|axis| Row(indices.map(|index| index[axis]))).collect();
        let watch = launch.settings.check.then(Box::default);
        let mut warp =
            Warp { first_thread, thread_index, watch, reconverges: launch.code.listing.is_empty(), ..Warp::default() };
        warp.make_room(Frame::default(), &launch.code.functions[0]);
        warp
    }

    pub fn start(&mut self, launch: &Launch) {
        self.in_flight.clear();
        self.live = u32::MAX >> (LANES as u32).saturating_sub(launch.shape.threads() - self.first_thread);
        self.paths.push(Path { lanes: self.live, ..Path::default() });
        self.pending_copies.clear();
        self.evidence = Evidence::default();
        // A seeded schedule keeps no order among paths.
        self.evidence.has_drifted = launch.settings.seed.is_some();
        if let Some(watch) = &mut self.watch {
            watch.start();
        }
    }

    pub fn make_room(&mut self, frame: Frame, function: &FunctionCode) {
        let (narrow, wide) = (frame.narrow + function.narrow_registers, frame.wide + function.wide_registers);
        self.registers.grow(narrow, wide);
        if function.slots.offset_end > 0 {
            let bytes = (frame.local_offset + function.slots.offset_end) as usize + Warp::LOCAL_MARGIN;
            self.local.resize(self.local.len().max(bytes.div_ceil(CHUNK_BYTES) * LANES), 0);
        }
        if let Some(watch) = &mut self.watch {
            watch.make_room(narrow, wide, self.local.len() * CHUNK_BYTES);
        }
    }

    /// Where a lane's byte of local memory is kept.
    #[inline(always)]
    pub fn local_position(lane: usize, offset: usize) -> usize {
        (offset / CHUNK_BYTES * CHUNK_BYTES).wrapping_mul(LANES).wrapping_add(lane * CHUNK_BYTES + offset % CHUNK_BYTES)
    }

    /// Sets a path aside.
    pub fn park(&mut self, path: Path) {
        if self.reconverges || matches!(path.wait, Wait::Convergence(_)) {
            self.join(path)
        } else {
            self.paths.push(path)
        }
    }

    /// Sets a path aside, as part of any other that stands at the same place.
    pub fn join(&mut self, path: Path) {
        let can_join = matches!(path.wait, Wait::Nothing | Wait::WholeWarp | Wait::Convergence(_));
        match self.paths.iter_mut().find(|other| can_join && other.is_at_same_place(&path) && other.wait == path.wait) {
            Some(other) => {
                other.lanes |= path.lanes;
                other.has_yielded &= path.has_yielded;
                if path.polls.previous > other.polls.previous {
                    other.polls = path.polls;
                }
            }
            None => self.paths.push(path),
        }
    }

    /// Takes the path to run next: the one furthest behind, unless a seed says otherwise.
    pub fn take_next(&mut self, random: Option<&mut Random>) -> Option<Path> {
        let mut runnable = (0..self.paths.len()).filter(|&index| self.paths[index].can_run());
        let skipped = random.map(|random| (random.below(3), random.index(self.paths.len().max(1))));
        let chosen = match skipped {
            Some((0, count)) => runnable.clone().nth(count).or_else(|| runnable.next()),
            _ => runnable.min_by(|&a, &b| self.paths[a].compare_progress(&self.paths[b])),
        };
        Some(self.paths.swap_remove(chosen?))
    }

    /// The nearest position ahead, in the same call, at which other lanes stand.
    pub fn meeting_point(&self, path: &Path) -> u32 {
        let depth = path.calls.len();
        let in_same_call = self.paths.iter().filter(|other| other.can_run() && other.calls.starts_with(&path.calls));
        let positions = in_same_call.map(|other| other.calls.get(depth).map_or(other.pc, |call| call.site));
        positions.filter(|&position| position > path.pc).min().unwrap_or(u32::MAX)
    }

    /// Where the whole warp waits, if that is at one barrier.
    pub fn arrival(&self) -> Option<Arrival> {
        let Wait::Barrier(first) = self.paths.first()?.wait else { return None };
        self.paths.iter().all(|path| matches!(path.wait, Wait::Barrier(other) if other.meets(first))).then_some(first)
    }
}

impl Arrival {
    /// Barriers that reduce a predicate mix with no other kind.
    pub fn meets(self, other: Arrival) -> bool {
        use Intrinsic::{BarrierAnd, BarrierCount, BarrierOr};
        let reduction =
            |it: Arrival| Some(it.intrinsic).filter(|it| matches!(it, BarrierCount | BarrierAnd | BarrierOr));
        self.barrier == other.barrier && reduction(self) == reduction(other)
    }
}
