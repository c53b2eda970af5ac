//! Checks that control codes keep every instruction from using a register too early.
//!
//! This shares only the latencies with [`control`](crate::control). An instruction is in [`Flight`] until its results
//! have certainly arrived and its sources have certainly been read. [`check`] follows each flight along all paths, and
//! the simulator follows it along the path that its lanes take.

mod rules;

use rustc_hash::{FxHashMap, FxHashSet};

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

/// Finds, for each instruction, one that follows it too closely. Paths lead through direct calls and their returns,
/// and end at a jump or call through a register.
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
    /// For each `RET`, the instructions after the direct calls of its function.
    return_sites: FxHashMap<usize, Vec<usize>>,
    pending: Vec<Step>,
    seen: FxHashSet<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    flight: Flight,
    /// The instruction that the flight meets next.
    at: usize,
    /// Where the running function returns to, if the flight began before its call.
    returns_to: Option<usize>,
}

fn callee(instruction: &Instruction) -> Option<usize> {
    let target = instruction.target().filter(|_| instruction.op.opcode == Opcode::Call);
    target.map(|offset| (offset / INSTRUCTION_BYTES) as usize)
}

fn return_sites(code: &[Instruction]) -> FxHashMap<usize, Vec<usize>> {
    let mut by_callee = FxHashMap::<usize, Vec<usize>>::default();
    for (index, instruction) in code.iter().enumerate() {
        if let Some(entry) = callee(instruction) {
            by_callee.entry(entry).or_default().push(index + 1);
        }
    }
    let mut by_return = FxHashMap::<usize, Vec<usize>>::default();
    for (entry, sites) in by_callee {
        let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
        while let Some(index) = pending.pop() {
            let Some(instruction) = code.get(index).filter(|_| seen.insert(index)) else { continue };
            if instruction.op.opcode == Opcode::Ret {
                by_return.entry(index).or_default().extend(&sites);
            }
            pending.extend(instruction.falls_through().then_some(index + 1).into_iter().chain(instruction.jump()));
        }
    }
    by_return
}

impl<'a> Walk<'a> {
    fn new(rules: &'a Rules, code: &'a [Instruction]) -> Walk<'a> {
        let return_sites = return_sites(code);
        let targets = code.iter().filter_map(|instruction| instruction.jump().or(callee(instruction)));
        let mut is_target = vec![false; code.len()];
        for target in targets.chain(return_sites.values().flatten().copied()) {
            if target < code.len() {
                is_target[target] = true;
            }
        }
        Walk { rules, code, is_target, return_sites, pending: Vec::new(), seen: FxHashSet::default() }
    }

    /// Sends a flight on from the instruction that it has just met. Says whether all that can come next is known.
    fn go_on(&mut self, step: Step) -> bool {
        let (instruction, index, flight) = (&self.code[step.at], step.at, step.flight);
        let calls = instruction.leaves_function() && !instruction.is_guarded();
        let next = (instruction.falls_through() && !calls).then_some(index + 1);
        self.pending.extend(next.into_iter().chain(instruction.jump()).map(|at| Step { at, ..step }));
        self.pending.extend(callee(instruction).map(|at| Step { flight, at, returns_to: Some(index + 1) }));
        if instruction.op.opcode == Opcode::Ret {
            let any_site = self.return_sites.get(&index).map_or(&[][..], Vec::as_slice);
            let sites = if step.returns_to.is_some() { step.returns_to.as_slice() } else { any_site };
            self.pending.extend(sites.iter().map(|&at| Step { flight, at, returns_to: None }));
        }
        !instruction.leaves_function() || instruction.op.opcode == Opcode::Call || self.rules.lands_at_once(flight)
    }

    fn follow(&mut self, earlier: usize) -> Result<Ending, Hazard> {
        let Some(flight) = self.rules.launch(earlier) else { return Ok(Ending::Landed) };
        self.pending.clear();
        self.seen.clear();
        let mut is_known = self.go_on(Step { flight, at: earlier, returns_to: None });
        while let Some(step) = self.pending.pop() {
            if step.at >= self.code.len() || (self.is_target[step.at] && !self.seen.insert(step)) {
                continue;
            }
            if let Some(flight) = self.rules.meet(self.code, step.flight, step.at)? {
                is_known &= self.go_on(Step { flight, ..step });
            }
        }
        Ok(if is_known { Ending::Landed } else { Ending::Lost })
    }
}
