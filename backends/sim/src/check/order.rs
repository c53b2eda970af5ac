//! Happens-before among the threads of a block, and between them and other blocks, after the PTX memory model
//! (Lustig, Sahasrabuddhe and Giroux, ASPLOS 2019).
//!
//! A block has one counter of time, which steps at each synchronisation, and each access is stamped with it. The
//! common kinds of ordering are cheap: a block's barrier is one time, and `__syncwarp` a small matrix for each warp.
//! Only fences with atomics need vector clocks, and those exist only for threads that use them.

use smallvec::SmallVec;
use warpc_ir::Ordering;

use super::clock::Clock;
use super::history::{Record, Strength};
use crate::run::Request;
use crate::{LANES, lanes_of};

/// Stands for all the threads of a block in a clock's key.
const EVERY_THREAD: u16 = 1024;

fn key(block: u32, thread: u16) -> u64 {
    u64::from(block) << 11 | u64::from(thread)
}

/// Clocks by the scope that they count for: the block, and the device.
type Scoped = [Clock; 2];
const DEVICE_SCOPE: usize = 1;

fn scopes(strength: Strength) -> std::ops::Range<usize> {
    0..strength as usize
}

#[derive(Clone, Default)]
struct Knowledge {
    /// What is ordered before the thread.
    seen: Clock,
    /// What its strong reads have picked up, and a fence will add to that.
    received: Scoped,
    /// What its last fence covered, and its strong writes pass on.
    released: Scoped,
}

impl Knowledge {
    /// Barriers pass on unfinished halves too, so one thread may fence and another, after a barrier, signal.
    fn join(&mut self, other: &Knowledge) {
        self.seen.join(&other.seen);
        for scope in 0..2 {
            self.received[scope].join(&other.received[scope]);
            self.released[scope].join(&other.released[scope]);
        }
    }
}

/// What the strong writes to one address pass on to those who read it.
#[derive(Default)]
pub struct Messages {
    device: Clock,
    /// For the few blocks that wrote last.
    blocks: SmallVec<[(u32, Clock); 1]>,
}

impl Messages {
    const BLOCKS_REMEMBERED: usize = 8;

    fn leave_for_block(&mut self, block: u32, mut clock: Clock) {
        if let Some(position) = self.blocks.iter().position(|(known, _)| *known == block) {
            clock.join(&self.blocks.remove(position).1);
        }
        self.blocks.insert(0, (block, clock));
        self.blocks.truncate(Messages::BLOCKS_REMEMBERED);
    }
}

pub struct Order {
    pub block: u32,
    pub time: u32,
    /// When all threads last met.
    barrier_time: u32,
    /// For each thread and each lane of its warp, when that lane was last ordered before it. Empty until needed.
    lane_times: Vec<[u32; LANES]>,
    /// What all threads know.
    common: Knowledge,
    /// What each knows besides. Empty until needed.
    threads: Vec<Knowledge>,
    /// What has arrived at each barrier that only some threads use.
    at_barriers: Vec<(usize, Clock)>,
    thread_count: usize,
}

impl Order {
    pub fn new(block: u32, threads: u32) -> Order {
        Order {
            block,
            time: 1,
            barrier_time: 0,
            lane_times: Vec::new(),
            common: Knowledge::default(),
            threads: Vec::new(),
            at_barriers: Vec::new(),
            thread_count: threads as usize,
        }
    }

    /// Whether an earlier access is ordered before what a thread of this block does now.
    #[inline]
    pub fn precedes(&self, earlier: &Record, thread: u16) -> bool {
        if earlier.block == self.block {
            if earlier.thread == thread || earlier.time <= self.barrier_time {
                return true;
            }
            let times = self.lane_times.get(usize::from(thread)).filter(|_| earlier.thread / 32 == thread / 32);
            if times.is_some_and(|times| earlier.time <= times[usize::from(earlier.thread) % LANES]) {
                return true;
            }
        }
        let knows = |knowledge: &Knowledge| {
            let time_of = |thread| knowledge.seen.time_of(key(earlier.block, thread));
            !knowledge.seen.is_empty() && earlier.time <= time_of(EVERY_THREAD).max(time_of(earlier.thread))
        };
        knows(&self.common) || self.threads.get(usize::from(thread)).is_some_and(knows)
    }

    fn knowledge_of(&mut self, thread: u16) -> &mut Knowledge {
        self.threads.resize_with(self.thread_count, Knowledge::default);
        &mut self.threads[usize::from(thread)]
    }

    fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time - 1
    }

    /// All that is ordered before a thread, itself included.
    fn snapshot(&mut self, thread: u16) -> Clock {
        let mut clock = self.common.seen.clone();
        clock.join(&self.knowledge_of(thread).seen);
        clock.learn(key(self.block, EVERY_THREAD), self.barrier_time);
        for (lane, &time) in (0..).zip(self.lane_times.get(usize::from(thread)).into_iter().flatten()) {
            if time > self.barrier_time {
                clock.learn(key(self.block, thread / 32 * 32 + lane), time);
            }
        }
        clock.learn(key(self.block, thread), self.tick());
        clock
    }

    pub fn sync_warp(&mut self, first_thread: u32, lanes: u32) {
        let now = self.tick();
        self.lane_times.resize(self.thread_count, [0; LANES]);
        let members = || lanes_of(lanes).map(|lane| first_thread as usize + lane);
        let mut latest = [0; LANES];
        for thread in members() {
            latest = std::array::from_fn(|lane| latest[lane].max(self.lane_times[thread][lane]));
        }
        lanes_of(lanes).for_each(|lane| latest[lane] = now);
        members().for_each(|thread| self.lane_times[thread] = latest);
        if !self.threads.is_empty() {
            let mut shared = Knowledge::default();
            members().for_each(|thread| shared.join(&self.threads[thread]));
            members().for_each(|thread| self.threads[thread] = shared.clone());
        }
    }

    /// A warp arrives at a barrier that not all threads use.
    pub fn pass_barrier(&mut self, barrier: usize, first_thread: u32, lanes: u32) {
        for lane in lanes_of(lanes) {
            let clock = self.snapshot((first_thread as usize + lane) as u16);
            self.at_barriers.push((barrier, clock));
        }
    }

    /// The warps, each a first thread and lanes, leave a barrier. Threads that have exited count as having arrived.
    pub fn open_barrier(&mut self, barrier: usize, warps: impl Iterator<Item = (u32, u32)> + Clone, is_everyone: bool) {
        if is_everyone {
            self.barrier_time = self.tick();
            self.threads.drain(..).for_each(|knowledge| self.common.join(&knowledge));
            return;
        }
        warps.clone().for_each(|(first, lanes)| self.pass_barrier(barrier, first, lanes));
        let mut arrived = Clock::default();
        self.at_barriers.extract_if(.., |(at, _)| *at == barrier).for_each(|(_, clock)| arrived.join(&clock));
        for (first, lanes) in warps {
            lanes_of(lanes).for_each(|lane| self.knowledge_of((first as usize + lane) as u16).seen.join(&arrived));
        }
    }

    pub fn fence(&mut self, thread: u16, strength: Strength) {
        let common = self.common.received.clone();
        let Knowledge { seen, received, .. } = self.knowledge_of(thread);
        for scope in scopes(strength) {
            seen.join(&received[scope]);
            seen.join(&common[scope]);
        }
        let clock = self.snapshot(thread);
        scopes(strength).for_each(|scope| self.knowledge_of(thread).released[scope] = clock.clone());
    }

    /// An atomic or volatile access reads or leaves messages at its address.
    pub fn strong_access(&mut self, thread: u16, request: Request, strength: Strength, messages: MessagesAt) {
        let MessagesAt(table, address) = messages;
        if request.reads
            && let Some(messages) = table.get(&address)
        {
            self.receive(thread, request.access.ordering, strength, messages);
        }
        if request.writes {
            // A read-modify-write keeps earlier messages alive, and a plain store does not.
            if !request.reads {
                table.remove(&address);
            }
            self.send(thread, request.access.ordering, strength, MessagesAt(table, address));
        }
    }

    fn receive(&mut self, thread: u16, ordering: Ordering, strength: Strength, messages: &Messages) {
        let acquires = matches!(ordering, Ordering::Acquire | Ordering::AcqRel);
        let of_block = messages.blocks.iter().find(|(block, _)| *block == self.block).map(|(_, clock)| clock);
        let knowledge = self.knowledge_of(thread);
        for (scope, clock) in scopes(strength).zip([of_block, Some(&messages.device)]) {
            let learner = if acquires { &mut knowledge.seen } else { &mut knowledge.received[scope] };
            if let Some(clock) = clock {
                learner.join(clock);
            }
        }
    }

    fn send(&mut self, thread: u16, ordering: Ordering, strength: Strength, MessagesAt(table, address): MessagesAt) {
        let releases = matches!(ordering, Ordering::Release | Ordering::AcqRel);
        let snapshot = releases.then(|| self.snapshot(thread));
        for scope in scopes(strength) {
            let mut clock = snapshot.clone().unwrap_or_else(|| self.common.released[scope].clone());
            if let Some(own) = self.threads.get(usize::from(thread)) {
                clock.join(&own.released[scope]);
            }
            if clock.is_empty() {
                continue;
            }
            let messages = table.entry(address).or_default();
            if scope == DEVICE_SCOPE {
                messages.device.join(&clock);
            } else {
                messages.leave_for_block(self.block, clock);
            }
        }
    }
}

/// The messages of every address of some memory, and the one address in question.
pub struct MessagesAt<'a>(pub &'a mut rustc_hash::FxHashMap<u64, Messages>, pub u64);
