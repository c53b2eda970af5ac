//! Scoreboards: six counters that variable-latency instructions raise, and that later instructions wait on.
//!
//! A wait lasts until every instruction counted there is done. So instructions share a scoreboard when they are needed
//! at about the same time, and a forward data-flow analysis then finds who must wait.

use super::{Mode, Shape};
use crate::instruction::{Access, Control, File, Instruction, Operand, Register};
use crate::table::Opcode;
use crate::timing;

/// Farther away than any instruction.
const NEVER: usize = usize::MAX / 2;
/// About how many instructions issue before a queued instruction has read its sources.
const READ_LATENCY: usize = 12;
/// About how far apart the results of a burst of loads arrive, and the most that a burst adds to a latency.
const SERVICE_TIME: usize = 8;
const LONGEST_QUEUE: usize = 128;
/// `LDGDEPBAR` counts groups of asynchronous copies here, for `DEPBAR` to wait on.
const COPY_SCOREBOARD: u8 = 0;
const ALL: u8 = (1 << Control::SCOREBOARDS) - 1;

/// What waiting for a load from outside the multiprocessor takes at least.
const FAR_LATENCY: usize = 100;

/// Something that a scoreboard counts.
#[derive(Clone, Copy, Default)]
struct Span {
    /// By the chooser's clock.
    done: usize,
    /// The index of the first instruction that waits for it.
    needed: usize,
}

struct Chooser {
    boards: [Span; Control::SCOREBOARDS as usize],
    first_usable: usize,
    /// How many far loads come before each instruction.
    far_loads: Vec<usize>,
    index: usize,
    /// About how many cycles a warp that runs alone has taken so far.
    clock: usize,
}

impl Chooser {
    fn advance_to(&mut self, index: usize) {
        let awaited = self.boards.iter().filter(|board| board.needed == index);
        (self.index, self.clock) = (index, awaited.map(|board| board.done).fold(self.clock + 1, usize::max));
    }

    /// The cycles lost if whoever waits for one of these must wait for both.
    fn cost_of_sharing(&self, a: Span, b: Span) -> usize {
        let (sooner, later) = if a.needed <= b.needed { (a, b) } else { (b, a) };
        let delay = later.done.saturating_sub(sooner.done.max(self.clock + (sooner.needed - self.index)));
        let far_loads_before = |span: Span| self.far_loads[span.needed.min(self.far_loads.len() - 1)];
        // The wait would come soon anyway, but a load that it holds up then waits all over again.
        let holds_up_loads = far_loads_before(later) > far_loads_before(sooner);
        if holds_up_loads { delay } else { delay.min(later.needed - sooner.needed) }
    }

    fn choose(&mut self, new: Span) -> u8 {
        let is_free = |board: &Span| board.needed <= self.index;
        let is_quick = |span: &Span| is_free(span) || span.done < self.clock + FAR_LATENCY;
        let usable = &self.boards[self.first_usable..];
        let free = usable.iter().filter(|board| is_free(board)).count();
        let quick = usable.iter().filter(|board| is_quick(board)).count();
        let cost = |board: &Span| {
            // The last free scoreboards are worth keeping if sharing another costs little.
            let own = match is_free(board) {
                true => [0, 17, 7, 3].get(free).copied().unwrap_or(1),
                false => 2 * self.cost_of_sharing(*board, new),
            };
            // Short waits need somewhere to go while far loads are under way.
            let takes_last_quick = quick == 1 && is_quick(board) && !is_quick(&new);
            own + if takes_last_quick { 2 * FAR_LATENCY } else { 0 }
        };
        let indices = self.first_usable..self.boards.len();
        let best = indices.min_by_key(|&index| (cost(&self.boards[index]), self.boards[index].done)).unwrap_or(0);
        let old = self.boards[best];
        let shared = Span { done: old.done.max(new.done), needed: old.needed.min(new.needed) };
        self.boards[best] = if is_free(&old) { new } else { shared };
        best as u8
    }
}

/// Loads and stores of shared memory read their sources in order, so one cannot overwrite those of an earlier one.
fn is_queued(instruction: &Instruction) -> bool {
    matches!(instruction.op.opcode, Opcode::Lds | Opcode::Sts | Opcode::Ldsm)
}

/// For each instruction, the next one in the listing that touches a result and the next that overwrites a source.
fn next_conflicts(code: &[Instruction], shape: &Shape) -> Vec<(usize, usize)> {
    let (mut touched, mut written) = ([NEVER; Register::COUNT], [NEVER; Register::COUNT]);
    let mut written_out_of_queue = [NEVER; Register::COUNT];
    let mut conflicts = vec![(NEVER, NEVER); code.len()];
    for (index, accesses) in shape.accesses.iter().enumerate().rev() {
        for access in accesses {
            let (number, (result, source)) = (access.register.number(), &mut conflicts[index]);
            if access.written {
                *result = touched[number].min(*result);
            } else if access.register.file == File::General {
                let writes = if is_queued(&code[index]) { &written_out_of_queue } else { &written };
                *source = writes[number].min(*source);
            }
        }
        for access in accesses {
            touched[access.register.number()] = index;
            if access.written {
                written[access.register.number()] = index;
                written_out_of_queue[access.register.number()] = if is_queued(&code[index]) { NEVER } else { index };
            }
        }
    }
    conflicts
}

/// Even a discarded result is counted, so that a fence can wait for an atomic.
fn has_counted_results(instruction: &Instruction, accesses: &[Access]) -> bool {
    let never_runs = instruction.guard == Operand::TRUE.negated();
    match instruction.op.opcode {
        Opcode::BmovTo | Opcode::AtomsCount => false,
        opcode if accesses.is_empty() && (opcode == Opcode::BmovFrom || never_runs) => false,
        _ => instruction.results().iter().any(|result| result.as_register().is_some()),
    }
}

/// Gives scoreboards to the instructions of variable latency whose control code is not `given`.
pub(super) fn choose(code: &mut [Instruction], shape: &Shape, given: &[Option<Control>]) {
    let has_copies = code.iter().any(|instruction| instruction.op.opcode == Opcode::Ldgdepbar);
    let latency = |instruction: &Instruction| timing::typical_latency(shape.arch, instruction.op) as usize;
    let mut far_loads = vec![0];
    for (index, instruction) in code.iter().enumerate() {
        let is_far_load = latency(instruction) >= FAR_LATENCY && !instruction.results().is_empty();
        far_loads.push(far_loads[index] + usize::from(is_far_load));
    }
    let first_usable = usize::from(has_copies);
    let mut chooser = Chooser { boards: Default::default(), first_usable, far_loads, index: 0, clock: 0 };
    let conflicts = next_conflicts(code, shape);
    let mut queues_free = [0; timing::PIPES];
    for (index, instruction) in code.iter_mut().enumerate() {
        chooser.advance_to(index);
        if !timing::is_counted(shape.arch, instruction.op) || matches!(given.get(index), Some(Some(_))) {
            continue;
        }
        let (used, overwritten) = conflicts[index];
        let has_results = has_counted_results(instruction, &shape.accesses[index]);
        let has_sources = shape.accesses[index].iter().any(Access::reads_general);
        if instruction.op.opcode == Opcode::Ldgdepbar {
            instruction.control.write = Some(COPY_SCOREBOARD);
        } else if has_results {
            let queue = &mut queues_free[timing::occupancy(shape.arch, instruction.op).0];
            *queue = (*queue + SERVICE_TIME).clamp(chooser.clock, chooser.clock + LONGEST_QUEUE);
            instruction.control.write =
                Some(chooser.choose(Span { done: *queue + latency(instruction), needed: used }));
        }
        // Once the results have arrived, the sources have been read too.
        if has_sources && (!has_results || overwritten < used || used == NEVER) {
            let span = Span { done: chooser.clock + READ_LATENCY, needed: overwritten };
            instruction.control.read = Some(chooser.choose(span));
        }
    }
}

/// For each register, the scoreboards behind which a write or a read of it may be in flight.
#[derive(Clone, PartialEq)]
struct InFlight {
    writes: [u8; Register::COUNT],
    reads: [u8; Register::COUNT],
    /// The reads by instructions of the shared-memory queue.
    queued_reads: [u8; Register::COUNT],
    raised: u8,
}

impl InFlight {
    const NOTHING: InFlight = InFlight {
        writes: [0; Register::COUNT],
        reads: [0; Register::COUNT],
        queued_reads: [0; Register::COUNT],
        raised: 0,
    };

    /// Says whether anything was new.
    fn merge(&mut self, other: &InFlight) -> bool {
        let before = self.clone();
        self.writes.iter_mut().zip(&other.writes).for_each(|(mine, theirs)| *mine |= theirs);
        self.reads.iter_mut().zip(&other.reads).for_each(|(mine, theirs)| *mine |= theirs);
        self.queued_reads.iter_mut().zip(&other.queued_reads).for_each(|(mine, theirs)| *mine |= theirs);
        self.raised |= other.raised;
        *self != before
    }

    /// Sets an instruction's waits, and moves past it.
    fn step(&mut self, instruction: &mut Instruction, accesses: &[Access], mode: Mode) {
        use Opcode::{CctlInvalidate, Endcollective, Membar, WarpsyncCollective};
        let drains = instruction.leaves_function()
            || matches!(instruction.op.opcode, CctlInvalidate | Membar | WarpsyncCollective | Endcollective);
        let mut wait = if drains || mode == Mode::Safe { self.raised & ALL } else { 0 };
        for access in accesses {
            let number = access.register.number();
            let reads = self.reads[number] | if is_queued(instruction) { 0 } else { self.queued_reads[number] };
            wait |= self.writes[number] | if access.written { reads } else { 0 };
        }
        instruction.control.wait = wait;
        if wait != 0 {
            self.writes.iter_mut().for_each(|mask| *mask &= !wait);
            self.reads.iter_mut().for_each(|mask| *mask &= !wait);
            self.queued_reads.iter_mut().for_each(|mask| *mask &= !wait);
            self.raised &= !wait;
        }
        if instruction.op.opcode == Opcode::Ldgdepbar {
            return;
        }
        let write = Control::mask_of(instruction.control.write);
        let read = Control::mask_of(instruction.control.read.or(instruction.control.write));
        self.raised |= write | read;
        if write | read == 0 {
            return;
        }
        for access in accesses {
            if access.written {
                self.writes[access.register.number()] |= write;
                // When this result arrives, the earlier reads of its register are over.
                self.queued_reads[access.register.number()] &= if instruction.is_guarded() { ALL } else { 0 };
            } else if access.register.file == File::General {
                let reads = if is_queued(instruction) { &mut self.queued_reads } else { &mut self.reads };
                reads[access.register.number()] |= read;
            }
        }
    }
}

/// Has each instruction wait for what may be in flight on any path to it.
pub(super) fn add_waits(code: &mut [Instruction], shape: &Shape, mode: Mode) {
    let mut entries = vec![InFlight::NOTHING; shape.blocks.len()];
    let mut is_stale = vec![true; shape.blocks.len()];
    while is_stale.contains(&true) {
        for (number, block) in shape.blocks.iter().enumerate() {
            if !std::mem::take(&mut is_stale[number]) {
                continue;
            }
            let mut state = entries[number].clone();
            for index in block.range.clone() {
                state.step(&mut code[index], &shape.accesses[index], mode);
            }
            for &successor in &block.successors {
                is_stale[successor] |= entries[successor].merge(&state);
            }
        }
    }
}
