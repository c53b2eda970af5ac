//! A block: its shared memory, its warps' turns, and its barriers.

use warpc_ir::{Intrinsic, Loc};

use super::executor::Executor;
use super::grid::Worker;
use super::registers::Mask;
use super::warp::{Arrival, Path, Wait, Warp};
use super::{CHUNK_BYTES, Chunk, Launch, coordinates};
use crate::check::BlockWatch;
use crate::report::Ran;
use crate::{Failure, Finding, Kind, LANES, lanes_of};

pub const BARRIERS: usize = 16;

/// As on a GPU, an access a little beyond a block's shared memory does not fault.
const SHARED_MARGIN: usize = 1024;

/// What a block's warps share.
#[derive(Default)]
pub struct BlockState {
    pub number: u64,
    pub index: [u32; 3],
    pub shared: Vec<Chunk>,
    pub printed: Vec<u8>,
    /// For each barrier, the threads that have arrived without waiting.
    pub passed: [u32; BARRIERS],
    pub watch: Option<Box<BlockWatch>>,
}

pub struct Block {
    /// Its place in the order of starting.
    pub ticket: u64,
    pub state: BlockState,
    warps: Vec<Warp>,
}

impl Block {
    pub fn new(launch: &Launch) -> Block {
        let shared = vec![0; (launch.shared.offset_end as usize + SHARED_MARGIN).div_ceil(CHUNK_BYTES)];
        let warps = (0..launch.shape.threads()).step_by(LANES).map(|first| Warp::new(launch, first)).collect();
        Block { ticket: 0, state: BlockState { shared, ..BlockState::default() }, warps }
    }

    pub fn start(&mut self, launch: &Launch, ticket: u64, number: u64) {
        self.ticket = ticket;
        self.state.number = number;
        self.state.index = coordinates(number, launch.shape.grid);
        self.state.passed = [0; BARRIERS];
        self.state.watch = launch.settings.check.then(|| Box::new(BlockWatch::new(launch, number)));
        self.warps.iter_mut().for_each(|warp| warp.start(launch));
    }

    pub fn is_finished(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Gives each warp a turn.
    pub fn run_round(&mut self, launch: &Launch, worker: &mut Worker) -> Ran {
        let mut order: smallvec::SmallVec<[u8; 32]> = (0..self.warps.len() as u8).collect();
        if let Some(random) = &mut worker.random {
            (1..order.len()).for_each(|last| order.swap(last, random.index(last + 1)));
        }
        let can_run = |warp: &Warp| warp.paths.iter().any(|path| path.wait == Wait::Nothing);
        for warp in order {
            let warp = &mut self.warps[usize::from(warp)];
            if can_run(warp) {
                Executor::new(launch, worker, &mut self.state, warp).take_turn()?;
            }
        }
        self.open_barriers(launch, worker);
        if self.is_finished() || self.warps.iter().any(can_run) { Ok(()) } else { self.report_deadlock(launch) }
    }

    /// A set of warps, with one bit for each.
    fn warps_where(&self, test: impl Fn(&Warp) -> bool) -> u32 {
        self.warps.iter().enumerate().fold(0, |set, (index, warp)| set | u32::from(test(warp)) << index)
    }

    fn open_barriers(&mut self, launch: &Launch, worker: &mut Worker) {
        let mut considered = 0u32;
        for first in 0..self.warps.len() {
            let Some(arrival) = self.warps[first].arrival().filter(|_| considered >> first & 1 == 0) else { continue };
            let mut waiting = self.warps_where(|warp| warp.arrival().is_some_and(|other| other.meets(arrival)));
            let live = self.warps_where(|warp| warp.live != 0);
            considered |= waiting;
            if let Some(threads) = arrival.threads {
                let passed = &mut self.state.passed[arrival.barrier];
                let needed = threads.saturating_sub(*passed).div_ceil(LANES as u32).max(1);
                if waiting.count_ones() < needed {
                    continue;
                }
                waiting = lanes_of(waiting).take(needed as usize).fold(0, |set, warp| set | 1 << warp);
                *passed = 0;
            } else if waiting != live {
                continue;
            }
            if worker.checker.is_some() {
                self.check_barrier(launch, worker, arrival, waiting, waiting == live);
            }
            self.release(launch, arrival, waiting);
            worker.activity.changed = true;
        }
    }

    fn check_barrier(&mut self, launch: &Launch, worker: &mut Worker, arrival: Arrival, warps: u32, is_everyone: bool) {
        let (Some(checker), Some(watch)) = (&mut worker.checker, &mut self.state.watch) else { return };
        let members = || lanes_of(warps).map(|index| &self.warps[index]);
        watch.order.open_barrier(arrival.barrier, members().map(|warp| (warp.first_thread, warp.live)), is_everyone);

        // CUDA has all threads reach the same `__syncthreads`. PTX asks that only within a warp, for its own barriers.
        let is_syncthreads = arrival.barrier == 0 && arrival.threads.is_none();
        let first = &self.warps[warps.trailing_zeros() as usize];
        let strays = |warp: &Warp| {
            let leader = if is_syncthreads { &first.paths[0] } else { &warp.paths[0] };
            warp.paths.iter().any(|path| !path.is_at_same_place(leader))
        };
        if arrival.intrinsic != Intrinsic::BarrierUnaligned && members().any(strays) {
            checker.report(self.describe_waits(launch, Kind::BarrierDivergence, "threads meet at different barriers"));
        }
    }

    fn release(&mut self, launch: &Launch, arrival: Arrival, warps: u32) {
        let (mut votes, mut voters) = (0, 0);
        for path in lanes_of(warps).flat_map(|index| &self.warps[index].paths) {
            if let Wait::Barrier(arrival) = path.wait {
                (votes, voters) = (votes + arrival.votes, voters + path.lanes.count_ones());
            }
        }
        let result = match arrival.intrinsic {
            Intrinsic::BarrierAnd => u64::from(votes == voters),
            Intrinsic::BarrierOr => u64::from(votes > 0),
            _ => votes.into(),
        };
        for index in lanes_of(warps) {
            let warp = &mut self.warps[index];
            for _ in 0..warp.paths.len() {
                let path = warp.paths.remove(0);
                if let Some(&register) = launch.code.instructions[path.pc as usize].results.first() {
                    let mask = Mask::new(path.lanes, warp.live);
                    warp.registers.view(path.frame(), &launch.pool, &mask).put(register, &[result; LANES]);
                }
                warp.join(Path { pc: path.pc + 1, wait: Wait::Nothing, ..path });
            }
        }
    }

    /// Says who waits where. The places that best explain it come first.
    fn describe_waits(&self, launch: &Launch, kind: Kind, summary: &str) -> Finding {
        let mut groups: Vec<(&Path, Vec<u32>)> = Vec::new();
        for warp in &self.warps {
            for path in &warp.paths {
                let threads = lanes_of(path.lanes).map(|lane| warp.first_thread + lane as u32);
                match groups.iter_mut().find(|(other, _)| other.is_at_same_place(path)) {
                    Some((_, known)) => known.extend(threads),
                    None => groups.push((path, threads.collect())),
                }
            }
        }
        groups.sort_by_key(|(path, _)| (matches!(path.wait, Wait::Barrier(_)), path.pc));
        let describe = |(path, threads): (&Path, Vec<u32>)| -> (Loc, String) {
            let what = match path.wait {
                Wait::Nothing => "spinning here, on memory that no running thread changes".to_owned(),
                Wait::WholeWarp | Wait::Convergence(_) => "waiting here for the rest of the warp".to_owned(),
                Wait::Lanes(_, mask, _) => format!("waiting here for the lanes of mask {mask:#010x}"),
                Wait::Barrier(_) => "waiting at this barrier".to_owned(),
            };
            let block = launch.name_block(self.state.number);
            (path.loc(launch.code), format!("{block}, {}: {what}", name_threads(threads)))
        };
        let places: Vec<(Loc, String)> = groups.into_iter().take(8).map(describe).collect();
        launch.finding(kind, summary.to_owned(), &places)
    }

    pub fn report_deadlock(&self, launch: &Launch) -> Ran {
        let any = |test: fn(&Wait) -> bool| self.warps.iter().flat_map(|warp| &warp.paths).any(|path| test(&path.wait));
        let (kind, summary) = if any(|wait| *wait == Wait::Nothing) {
            (Kind::Deadlock, "deadlock: threads wait for something that cannot happen")
        } else if any(|wait| matches!(wait, Wait::Lanes(..))) {
            (Kind::BadMask, "deadlock: a mask names lanes that never get to the operation")
        } else {
            (Kind::BarrierDivergence, "deadlock: threads that must meet wait in different places")
        };
        self.describe_waits(launch, kind, summary).stop(Failure::Deadlock)
    }
}

/// "threads 0-44, 50".
fn name_threads(mut threads: Vec<u32>) -> String {
    const MOST_RUNS: usize = 6;
    threads.sort_unstable();
    let runs = threads.chunk_by(|a, b| a + 1 == *b);
    let name = |run: &[u32]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    let more = if runs.clone().count() > MOST_RUNS { ", ..." } else { "" };
    let plural = if threads.len() == 1 { "" } else { "s" };
    format!("thread{plural} {}{more}", runs.take(MOST_RUNS).map(name).collect::<Vec<_>>().join(", "))
}
