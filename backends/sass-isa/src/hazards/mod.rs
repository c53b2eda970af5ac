//! Checks that control codes keep every instruction from using a register too early.
//!
//! This shares only the latencies with [`control`](crate::control). An instruction is in [`Flight`] until its results
//! have certainly arrived and its sources have certainly been read. [`check`] follows each flight along all paths, and
//! the simulator follows it along the path that its lanes take.

mod rules;

use rustc_hash::FxHashSet;

use crate::arch::Arch;
use crate::instruction::{INSTRUCTION_BYTES, Instruction, Register};
use crate::table::Opcode;
pub use rules::{Flight, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

/// Two instructions, by index, that may use a register in the wrong order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub earlier: usize,
    pub later: usize,
    pub register: Register,
    pub conflict: Conflict,
    /// The cycles between them and the cycles needed, unless it is a wait for a scoreboard that is missing.
    pub cycles: Option<(u32, u32)>,
}

impl Hazard {
    pub fn describe(&self, arch: Arch, code: &[Instruction]) -> String {
        let (does, did) = match self.conflict {
            Conflict::ReadAfterWrite => ("reads", "written"),
            Conflict::WriteAfterWrite => ("overwrites", "written"),
            Conflict::WriteAfterRead => ("overwrites", "read"),
        };
        let cause = match self.cycles {
            Some((found, needed)) => format!("they are {found} cycles apart and need {needed}"),
            None => "it does not wait for a scoreboard".to_owned(),
        };
        let (earlier, later) = (code[self.earlier].spelled(arch), code[self.later].spelled(arch));
        format!("`{later}` {does} {} before `{earlier}` has {did} it: {cause}", self.register)
    }
}

/// Finds, for each instruction, one that follows it too closely. Returns and indirect jumps end a path.
pub fn check(arch: Arch, code: &[Instruction]) -> Vec<Hazard> {
    let rules = Rules::new(arch, code);
    let mut walk = Walk::new(&rules, code);
    (0..code.len()).filter_map(|index| walk.follow(index).err()).collect()
}

/// Which instructions must be watched as the code runs: those that have a hazard on some path, and those that are
/// still in flight where only running can tell what comes next.
pub fn suspects(rules: &Rules, code: &[Instruction]) -> Vec<bool> {
    let mut walk = Walk::new(rules, code);
    (0..code.len()).map(|index| walk.follow(index) != Ok(Ending::Landed)).collect()
}

#[derive(PartialEq)]
enum Ending {
    Landed,
    /// It is still in flight at a return or an indirect jump.
    Lost,
}

struct Walk<'a> {
    rules: &'a Rules,
    code: &'a [Instruction],
    is_target: Vec<bool>,
    /// Flights, each with the instruction that it meets next.
    pending: Vec<(Flight, usize)>,
    seen: FxHashSet<(Flight, usize)>,
}

fn callee(instruction: &Instruction) -> Option<usize> {
    let target = instruction.target().filter(|_| instruction.op.opcode == Opcode::Call);
    target.map(|offset| (offset / INSTRUCTION_BYTES) as usize)
}

impl<'a> Walk<'a> {
    fn new(rules: &'a Rules, code: &'a [Instruction]) -> Walk<'a> {
        let mut is_target = vec![false; code.len()];
        let targets = code.iter().filter_map(|instruction| instruction.jump().or(callee(instruction)));
        targets.filter(|&target| target < code.len()).for_each(|target| is_target[target] = true);
        Walk { rules, code, is_target, pending: Vec::new(), seen: FxHashSet::default() }
    }

    /// Sends a flight on from the instruction at `index`. Says whether all that can come next is known.
    fn go_on(&mut self, flight: Flight, index: usize) -> bool {
        let instruction = &self.code[index];
        let calls = instruction.leaves_function() && !instruction.is_guarded();
        let next = (instruction.falls_through() && !calls).then_some(index + 1);
        let successors = next.into_iter().chain(instruction.jump()).chain(callee(instruction));
        self.pending.extend(successors.filter(|&at| at < self.code.len()).map(|at| (flight, at)));
        !instruction.leaves_function() || instruction.op.opcode == Opcode::Call || self.rules.lands_at_once(flight)
    }

    fn follow(&mut self, earlier: usize) -> Result<Ending, Hazard> {
        let Some(flight) = self.rules.launch(earlier) else { return Ok(Ending::Landed) };
        self.pending.clear();
        self.seen.clear();
        let mut is_known = self.go_on(flight, earlier);
        while let Some((flight, at)) = self.pending.pop() {
            if self.is_target[at] && !self.seen.insert((flight, at)) {
                continue;
            }
            if let Some(flight) = self.rules.meet(self.code, flight, at)? {
                is_known &= self.go_on(flight, at);
            }
        }
        Ok(if is_known { Ending::Landed } else { Ending::Lost })
    }
}
