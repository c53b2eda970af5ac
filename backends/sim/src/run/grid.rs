//! Spreads the blocks of a launch over the cores.
//!
//! A worker holds one block at a time, so memory follows the cores and not the grid. Only when its blocks spin and
//! nothing else happens does it take more, as many as a GPU would hold at once: they may be what it is waiting for.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use rayon::prelude::*;

use super::block::Block;
use super::{Chunk, Launch};
use crate::check::Checker;
use crate::random::Random;
use crate::report::{Fault, Ran};
use crate::{Finding, LineProfile, Outcome};

/// What an H100 holds at once.
const H100_MULTIPROCESSORS: u64 = 132;
const WARPS_PER_MULTIPROCESSOR: u64 = 64;
const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;

/// How many blocks a seeded schedule interleaves.
const SEEDED_BLOCKS: usize = 4;

/// After this many rounds in which all only spin, more blocks are let in.
const IDLE_ROUNDS: u32 = 4;

/// Likewise for a wait that keeps changing memory, and so does not look like one.
const POLLING_ROUNDS: u32 = 4096;

/// What happened in one round of a worker's blocks.
#[derive(Default)]
pub struct Activity {
    /// A thread exited, computed for a whole turn, or saw a change in what it polls.
    pub progressed: bool,
    pub polled: bool,
    /// A path polled the same values several times running.
    pub spun: bool,
    /// Something happened other than spinning in a stateless loop.
    pub changed: bool,
}

pub struct Worker {
    pub checker: Option<Checker>,
    pub random: Option<Random>,
    /// For each instruction, when profiling.
    pub counts: Vec<LineProfile>,
    pub activity: Activity,
    /// Where inactive lanes load from and store to, so that accesses need no branches.
    pub scratch: [Chunk; 2],
    /// By the order in which blocks started.
    printed: Vec<(u64, Vec<u8>)>,
    fault: Option<(u64, Box<Fault>)>,
}

pub struct Finished {
    pub outcome: Outcome,
    pub counts: Vec<LineProfile>,
}

/// Slots of [`Grid::stuck_at`].
const ABSENT: u64 = u64::MAX;
const BUSY: u64 = u64::MAX - 1;

struct Grid<'a> {
    launch: &'a Launch<'a>,
    blocks: u64,
    /// The block with ticket `t` is number `(first + t * stride) % blocks`.
    first: u64,
    stride: u64,
    next_ticket: AtomicU64,
    resident: AtomicU64,
    has_failed: AtomicBool,
    /// The counters below are kept only once some path has spun.
    has_spun: AtomicBool,
    progress: AtomicU64,
    changes: AtomicU64,
    /// For each worker, the value of `changes` during which it was seen to do nothing but spin.
    stuck_at: Vec<AtomicU64>,
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The checker and a seeded schedule run on one core, so that what they show can be repeated.
pub fn grid(launch: &Launch, checker: &mut Option<Checker>, random: &mut Option<Random>) -> Finished {
    let blocks = launch.shape.blocks();
    let is_serial = blocks == 1 || checker.is_some() || random.is_some();
    let cores = if is_serial { 1 } else { blocks.min(rayon::current_num_threads() as u64) };
    let (first, stride) = random.as_mut().map_or((0, 1), |random| {
        let stride = (random.below(blocks)..).find(|&stride| greatest_common_divisor(stride, blocks) == 1);
        (random.below(blocks), stride.unwrap_or(1))
    });
    let grid = Grid {
        launch,
        blocks,
        first,
        stride,
        next_ticket: AtomicU64::new(0),
        resident: AtomicU64::new(0),
        has_failed: AtomicBool::new(false),
        has_spun: AtomicBool::new(false),
        progress: AtomicU64::new(0),
        changes: AtomicU64::new(0),
        stuck_at: (0..cores).map(|_| AtomicU64::new(ABSENT)).collect(),
    };
    let counted = if launch.settings.profile { launch.code.instructions.len() } else { 0 };
    let new_worker = |_| Worker {
        checker: checker.take(),
        random: random.take(),
        counts: vec![LineProfile::default(); counted],
        activity: Activity::default(),
        scratch: [0; 2],
        printed: Vec::new(),
        fault: None,
    };
    let mut workers: Vec<Worker> = (0..cores).map(new_worker).collect();
    match &mut workers[..] {
        [only] => grid.work(only, &grid.stuck_at[0]),
        all => {
            all.par_iter_mut().zip(&grid.stuck_at).with_max_len(1).for_each(|(worker, slot)| grid.work(worker, slot))
        }
    }
    (*checker, *random) = (workers[0].checker.take(), workers[0].random.take());
    gather(workers, checker.as_mut().map(Checker::end_launch).unwrap_or_default())
}

/// Puts together what the workers saw, in the order in which their blocks started.
fn gather(mut workers: Vec<Worker>, findings: Vec<Finding>) -> Finished {
    let mut outcome = Outcome { findings, ..Outcome::default() };
    let mut counts = vec![LineProfile::default(); workers[0].counts.len()];
    let mut printed = Vec::new();
    for worker in &mut workers {
        counts.iter_mut().zip(&worker.counts).for_each(|(sum, part)| sum.add(part));
        printed.append(&mut worker.printed);
    }
    printed.sort_unstable();
    outcome.printed = printed.into_iter().flat_map(|(_, text)| text).collect();
    if let Some((_, fault)) = workers.into_iter().filter_map(|worker| worker.fault).min_by_key(|(ticket, _)| *ticket) {
        outcome.failure = Some(fault.failure);
        outcome.findings.push(fault.finding);
    }
    Finished { outcome, counts }
}

/// How long a counter has kept its value.
#[derive(Default)]
struct Lull {
    value: u64,
    rounds: u32,
}

impl Lull {
    fn observe(&mut self, counter: &AtomicU64, is_quiet: bool) -> u32 {
        let value = counter.load(SeqCst);
        *self = Lull { value, rounds: if is_quiet && value == self.value { self.rounds + 1 } else { 0 } };
        self.rounds
    }
}

impl Grid<'_> {
    fn work(&self, worker: &mut Worker, stuck_at: &AtomicU64) {
        stuck_at.store(BUSY, SeqCst);
        let mut resident = Vec::new();
        if let Err(fault) = self.run_blocks(worker, &mut resident, stuck_at) {
            self.has_failed.store(true, SeqCst);
            worker.fault = Some((resident.first().map_or(0, |block| block.ticket), fault));
        }
        worker.printed.extend(resident.into_iter().map(|block| (block.ticket, block.state.printed)));
        stuck_at.store(ABSENT, SeqCst);
    }

    /// Starts one more block, if there is one and a GPU would have room for it.
    fn admit(&self, resident: &mut Vec<Block>, spare: &mut Option<Block>) -> bool {
        let warps = u64::from(self.launch.shape.threads().div_ceil(32));
        let capacity = H100_MULTIPROCESSORS * BLOCKS_PER_MULTIPROCESSOR.min(WARPS_PER_MULTIPROCESSOR / warps);
        if self.next_ticket.load(SeqCst) >= self.blocks || self.resident.load(SeqCst) >= capacity {
            return false;
        }
        let ticket = self.next_ticket.fetch_add(1, SeqCst);
        if ticket >= self.blocks {
            return false;
        }
        self.resident.fetch_add(1, SeqCst);
        let number = (u128::from(self.first) + u128::from(ticket) * u128::from(self.stride)) % u128::from(self.blocks);
        let mut block = spare.take().unwrap_or_else(|| Block::new(self.launch));
        block.start(self.launch, ticket, number as u64);
        resident.push(block);
        true
    }

    /// Gives each resident block a round, and retires those that finish. The last of them comes back, to be used again.
    fn run_round(&self, worker: &mut Worker, resident: &mut Vec<Block>) -> Ran<Option<Block>> {
        worker.activity = Activity::default();
        let mut finished = None;
        let mut position = 0;
        while let Some(block) = resident.get_mut(position) {
            block.run_round(self.launch, worker)?;
            if !block.is_finished() {
                position += 1;
                continue;
            }
            let mut block = resident.remove(position);
            if !block.state.printed.is_empty() {
                worker.printed.push((block.ticket, std::mem::take(&mut block.state.printed)));
            }
            self.resident.fetch_sub(1, SeqCst);
            finished = Some(block);
        }
        Ok(finished)
    }

    /// Lets in up to half as many blocks again. Says whether there were any.
    fn admit_more(&self, resident: &mut Vec<Block>, spare: &mut Option<Block>) -> bool {
        let before = resident.len();
        for _ in 0..before.div_ceil(2) {
            self.admit(resident, spare);
        }
        resident.len() > before
    }

    fn run_blocks(&self, worker: &mut Worker, resident: &mut Vec<Block>, stuck_at: &AtomicU64) -> Ran {
        let usual = if worker.random.is_some() { SEEDED_BLOCKS } else { 1 };
        let mut spare = None;
        let (mut idle, mut stuck, mut polling_rounds) = (Lull::default(), Lull::default(), 0);
        while !self.has_failed.load(SeqCst) {
            while resident.len() < usual && self.admit(resident, &mut spare) {}
            if resident.is_empty() {
                break;
            }
            if let Some(finished) = self.run_round(worker, resident)? {
                spare = Some(finished);
                polling_rounds = 0;
            }

            let activity = &worker.activity;
            polling_rounds += u32::from(activity.polled);
            if activity.spun {
                self.has_spun.store(true, SeqCst);
            } else if !self.has_spun.load(SeqCst) && polling_rounds < POLLING_ROUNDS {
                continue;
            }
            self.progress.fetch_add(activity.progressed.into(), SeqCst);
            self.changes.fetch_add(activity.changed.into(), SeqCst);
            let stuck_rounds = stuck.observe(&self.changes, !activity.changed);
            if idle.observe(&self.progress, activity.spun) < IDLE_ROUNDS && polling_rounds < POLLING_ROUNDS {
                continue;
            }
            polling_rounds = 0;
            if self.admit_more(resident, &mut spare) {
                (idle, stuck) = Default::default();
                self.changes.fetch_add(1, SeqCst);
            } else if stuck_rounds >= IDLE_ROUNDS {
                stuck_at.store(stuck.value, SeqCst);
                let all_stuck = self.stuck_at.iter().all(|slot| [stuck.value, ABSENT].contains(&slot.load(SeqCst)));
                if all_stuck && self.changes.load(SeqCst) == stuck.value {
                    return resident[0].report_deadlock(self.launch);
                }
            }
            std::thread::yield_now();
        }
        Ok(())
    }
}
