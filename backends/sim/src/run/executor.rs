//! One turn of one warp: the interpreter's loop, with its branches and loops.

use warpc_ir::eval;

use super::grid::Worker;
use super::registers::{Frame, Mask, Values, View};
use super::warp::{Path, Wait, Warp};
use super::{BlockState, Launch, Thread, arithmetic};
use crate::code::{Action, Edge, Instruction, Operand};
use crate::report::Ran;
use crate::{Failure, Finding, Kind, LANES, lanes_of};

/// How many times a path may go round loops in one turn.
const TURN_ITERATIONS: u32 = 2048;
const SEEDED_TURN_ITERATIONS: u64 = 64;

/// A path that polls the same values this many times running is waiting for another.
const SPIN_ITERATIONS: u32 = 3;

/// A path that only computes keeps its warp together for this many turns, before it lets other paths go ahead.
const PATIENT_TURNS: u32 = 64;

/// What to do after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Continue,
    /// Set the path aside, and choose again.
    Reschedule,
    EndTurn,
}

pub struct Executor<'a> {
    pub launch: &'a Launch<'a>,
    pub worker: &'a mut Worker,
    pub block: &'a mut BlockState,
    pub warp: &'a mut Warp,
    /// The running path, with its frame and mask.
    pub path: Path,
    pub frame: Frame,
    pub mask: Mask,
    /// The path stops when it jumps to this position or beyond, since other lanes stand there.
    pub(super) meeting_point: u32,
    iterations_left: u32,
    /// Each instruction is looked at before it runs, for the checker, the profile or a seeded schedule.
    pub is_watched: bool,
}

impl<'a> Executor<'a> {
    pub fn new(launch: &'a Launch, worker: &'a mut Worker, block: &'a mut BlockState, warp: &'a mut Warp) -> Self {
        let settings = launch.settings;
        let seeded_turn = worker.random.as_mut().map(|random| 1 + random.below(SEEDED_TURN_ITERATIONS) as u32);
        Executor {
            launch,
            worker,
            block,
            warp,
            path: Path::default(),
            frame: Frame::default(),
            mask: Mask::new(0, 0),
            meeting_point: u32::MAX,
            iterations_left: seeded_turn.unwrap_or(TURN_ITERATIONS),
            is_watched: settings.check || settings.profile || settings.seed.is_some(),
        }
    }

    pub fn take_turn(mut self) -> Ran {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn with_vectors(executor: &mut Executor) -> Ran {
                executor.run_paths()
            }
            // SAFETY: the processor has these instructions.
            return unsafe { with_vectors(&mut self) };
        }
        self.run_paths()
    }

    #[inline(always)]
    fn run_paths(&mut self) -> Ran {
        self.warp.paths.iter_mut().for_each(|path| path.has_yielded = false);
        loop {
            while !self.warp.reconverges && self.pass_convergence_barrier(false) {}
            let Some(path) = self.warp.take_next(self.worker.random.as_mut()) else {
                if !self.warp.reconverges && self.pass_convergence_barrier(true) {
                    continue;
                }
                break;
            };
            self.meeting_point = self.warp.meeting_point(&path);
            self.resume(path);
            let mut next = Next::Continue;
            while next == Next::Continue {
                next = self.step()?;
            }
            let path = std::mem::take(&mut self.path);
            let may_release_others = path.lanes == 0 || matches!(path.wait, Wait::WholeWarp | Wait::Lanes(..));
            if path.lanes != 0 {
                self.warp.park(path);
            }
            if may_release_others {
                self.release_waiting_lanes();
            }
            if next == Next::EndTurn {
                break;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn resume(&mut self, path: Path) {
        self.frame = path.frame();
        self.mask = Mask::new(path.lanes, self.warp.live);
        self.path = path;
    }

    /// Narrows the running path to these lanes, and sets the others aside where they are.
    pub fn keep_only(&mut self, lanes: u32) {
        if lanes != self.path.lanes {
            self.warp.paths.push(Path { lanes: self.path.lanes & !lanes, ..self.path.clone() });
            self.path.lanes = lanes;
            self.mask = Mask::new(lanes, self.warp.live);
        }
    }

    #[inline(always)]
    pub fn view(&mut self) -> View<'_> {
        self.warp.registers.view(self.frame, &self.launch.pool, &self.mask)
    }

    pub fn get(&mut self, operand: Operand) -> Values {
        self.view().get(operand)
    }

    pub fn put(&mut self, operand: Operand, values: &Values) {
        self.view().put(operand, values);
    }

    pub fn first_lane(&self) -> usize {
        self.path.lanes.trailing_zeros() as usize
    }

    pub fn lanes_where(&self, test: impl Fn(usize) -> bool) -> u32 {
        lanes_of(self.path.lanes).fold(0, |lanes, lane| lanes | u32::from(test(lane)) << lane)
    }

    pub fn thread(&self, lane: usize) -> Thread {
        Thread { block: self.block.number, index: self.warp.first_thread + lane as u32 }
    }

    /// A finding at the running instruction.
    pub fn finding(&self, kind: Kind, lane: usize, message: String) -> Finding {
        let who = self.launch.name_thread(self.thread(lane));
        self.launch.finding(kind, message, &[(self.path.loc(self.launch.code), who)])
    }

    /// Runs any straight-line arithmetic, and the instruction after it.
    #[inline(always)]
    fn step(&mut self) -> Ran<Next> {
        let code = self.launch.code;
        let mut steps = &code.fast[self.path.pc as usize..];
        if self.is_watched {
            if self.watch() == Next::EndTurn {
                return Ok(Next::EndTurn);
            }
            steps = &steps[..1];
        }
        let count = arithmetic::run(&mut self.view(), steps);
        self.path.pc += count as u32;
        if count == steps.len() {
            return Ok(Next::Continue);
        }

        let instruction = &code.instructions[self.path.pc as usize];
        match &instruction.action {
            Action::Scalar => self.evaluate(instruction),
            Action::SlotAddress(address) => {
                self.put(instruction.results[0], &[(self.frame.local_address + address).into(); LANES]);
            }
            Action::Memory(access, offset) => self.access(instruction, *access, *offset)?,
            Action::Machine => return self.machine(instruction),
            Action::Call(callee) => return self.call(*callee, &instruction.args, instruction),
            Action::CallIndirect => return self.call_indirect(instruction),
            Action::Jump(edge) => {
                self.pass_arguments(edge);
                return Ok(self.jump(edge.target));
            }
            Action::Branch(edges) => return Ok(self.branch(instruction.args[0], edges)),
            Action::Repeat { header, is_stateless } => return Ok(self.repeat(*header, *is_stateless)),
            Action::Return if !self.path.calls.is_empty() => return Ok(self.return_from_call(instruction)),
            Action::Return | Action::Exit => return Ok(self.exit()),
            Action::Trap => return self.trap("the thread traps"),
            Action::Unreachable => {
                return self.trap("the thread gets where it never should, as past a missing `return`");
            }
            Action::Claim(claim) => self.test_claim(claim, &instruction.args)?,
            _ => return self.machine_flow(instruction),
        }
        self.path.pc += 1;
        Ok(Next::Continue)
    }

    fn trap(&self, message: &str) -> Ran<Next> {
        self.finding(Kind::Trap, self.first_lane(), message.to_owned()).stop(Failure::Trap)
    }

    #[inline(never)]
    fn watch(&mut self) -> Next {
        let instruction = &self.launch.code.instructions[self.path.pc as usize];
        // Only at an access can other threads tell that this one has paused.
        if let (Action::Memory(..), Some(random)) = (&instruction.action, &mut self.worker.random)
            && self.path.polls.repeats == 0
            && random.below(8) == 0
        {
            self.worker.activity.changed = true;
            return Next::EndTurn;
        }
        let active = u64::from(self.path.lanes.count_ones());
        if let Some(counts) = self.counts().filter(|_| instruction.op.is_some()) {
            counts.instructions += 1;
            counts.active_lanes += active;
        }
        self.track_unwritten_bits(instruction);
        Next::Continue
    }

    /// The running instruction's part of the profile, if one is kept.
    pub fn counts(&mut self) -> Option<&mut crate::LineProfile> {
        let pc = self.launch.settings.profile.then(|| self.path.positioned_pc(self.launch.code))?;
        self.worker.counts.get_mut(pc as usize)
    }

    #[inline(never)]
    fn evaluate(&mut self, instruction: &Instruction) {
        let (Some(op), [first, ..], [result, ..]) = (instruction.op, &*instruction.args, &*instruction.results) else {
            return;
        };
        let mut operands = [[0; LANES]; 3];
        operands.iter_mut().zip(&instruction.args).for_each(|(values, &arg)| *values = self.get(arg));
        let mut results = [[0; LANES]; 2];
        for lane in lanes_of(self.path.lanes) {
            let args = [operands[0][lane], operands[1][lane], operands[2][lane]];
            let bits = eval::evaluate(op, first.ty, result.ty, &args[..instruction.args.len()]);
            [results[0][lane], results[1][lane]] = bits.unwrap_or_default();
        }
        instruction.results.iter().zip(&results).for_each(|(&register, values)| self.put(register, values));
    }

    #[inline(always)]
    fn pass_arguments(&mut self, edge: &Edge) {
        self.view().apply(&edge.moves);
        if self.is_watched {
            self.move_unwritten_bits(&edge.moves);
        }
    }

    #[inline(always)]
    pub fn jump(&mut self, target: u32) -> Next {
        if target <= self.path.pc {
            return self.repeat(target, false);
        }
        self.path.pc = target;
        if target < self.meeting_point { Next::Continue } else { Next::Reschedule }
    }

    #[inline(always)]
    fn branch(&mut self, condition: Operand, edges: &[Edge; 2]) -> Next {
        let taken = self.view().lanes_where(condition);
        let lanes = [taken, self.path.lanes & !taken];
        let parts = lanes[0] != 0 && lanes[1] != 0;
        let first = if parts { usize::from(edges[1].target < edges[0].target) } else { usize::from(taken == 0) };
        if parts {
            let later = &edges[1 - first];
            self.mask = Mask::new(lanes[1 - first], self.warp.live);
            self.pass_arguments(later);
            self.warp.park(Path { lanes: lanes[1 - first], pc: later.target, ..self.path.clone() });
            self.meeting_point = if self.worker.random.is_some() { 0 } else { self.meeting_point.min(later.target) };
            self.worker.activity.changed = true;
            self.path.lanes = lanes[first];
            self.mask = Mask::new(lanes[first], self.warp.live);
        }
        self.pass_arguments(&edges[first]);
        self.jump(edges[first].target)
    }

    /// Goes back to the start of a loop. This is where a path gives way, so that no other starves.
    #[inline(always)]
    fn repeat(&mut self, header: u32, is_stateless: bool) -> Next {
        self.path.pc = header;
        self.iterations_left -= 1;
        if self.path.polls.current == 0 && self.iterations_left > 0 {
            return Next::Continue;
        }
        self.consider_yielding(is_stateless)
    }

    fn consider_yielding(&mut self, is_stateless: bool) -> Next {
        let (polls, activity) = (&mut self.path.polls, &mut self.worker.activity);
        let seen = std::mem::take(&mut polls.current);
        let is_idle = seen != 0 && seen == polls.previous;
        if seen != 0 {
            (polls.previous, polls.repeats) = (seen, if is_idle { polls.repeats.saturating_add(1) } else { 0 });
            activity.polled = true;
        }
        activity.progressed |= !is_idle;
        activity.changed |= !(is_idle && is_stateless);
        let spins = is_idle && polls.repeats >= SPIN_ITERATIONS;
        activity.spun |= spins;
        if self.iterations_left > 0 && !spins {
            return Next::Continue;
        }
        if self.iterations_left == 0 {
            self.iterations_left = TURN_ITERATIONS;
            self.warp.long_turns = self.warp.long_turns.wrapping_add(1);
        }
        self.path.has_yielded = seen != 0 || self.warp.long_turns.is_multiple_of(PATIENT_TURNS);
        self.warp.evidence.has_drifted |= self.path.has_yielded;
        if self.path.has_yielded { Next::Reschedule } else { Next::EndTurn }
    }

    fn exit(&mut self) -> Next {
        self.warp.live &= !std::mem::take(&mut self.path.lanes);
        (self.worker.activity.progressed, self.worker.activity.changed) = (true, true);
        Next::Reschedule
    }
}
