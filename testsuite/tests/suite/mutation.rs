//! The referees of timing must bite. Each stall that compiled code needs is shortened by a cycle and each wait that it
//! needs is dropped, one at a time, and every such mutant must be caught.
//!
//! What is needed is decided here, by following each result and each source to the instructions that depend on it.
//! That shares only the table of latencies with the hazard rules.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use libtest_mimic::Trial;
use warpc_sass_isa::cubin::Cubin;
use warpc_sass_isa::timing::{self, Port};
use warpc_sass_isa::{Access, Arch, Control, File, Instruction, Unit, encode, flow, hazards};
use warpc_sim::{AddressSpace, Device, Kind, MemoryKind, Settings, Shape};

use crate::machine::{architectures, compile_for, kernels};
use crate::support::{Outcome, for_each_file, in_suite};

pub fn trials() -> Vec<Trial> {
    let simulated = |arch| Trial::test(format!("machine::mutants::simulated::{arch}"), move || simulator_bites(arch));
    let mut trials = for_each_file("machine::mutants::checked", kernels(), checker_bites);
    trials.extend(Arch::ALL.map(simulated));
    trials
}

/// A change to the control code of the instruction at an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mutation {
    ShortenStall(usize),
    /// With the number of a scoreboard.
    DropWait(usize, u8),
}

impl Mutation {
    fn apply(self, code: &[Instruction]) -> Vec<Instruction> {
        let mut mutant = code.to_vec();
        match self {
            Mutation::ShortenStall(index) => mutant[index].control.stall -= 1,
            Mutation::DropWait(index, scoreboard) => mutant[index].control.wait &= !(1 << scoreboard),
        }
        mutant
    }
}

/// All accesses to memory share one.
fn queue(instruction: &Instruction) -> Unit {
    match instruction.op.unit() {
        Unit::Shared | Unit::Constant => Unit::Memory,
        unit => unit,
    }
}

/// Finds the mutations that break the code.
struct Needs<'a> {
    arch: Arch,
    code: &'a [Instruction],
    successors: Vec<Vec<usize>>,
    /// Each with the earlier and the later instruction of one dependency that it breaks.
    found: BTreeMap<Mutation, (usize, usize)>,
}

impl Needs<'_> {
    fn of(arch: Arch, code: &[Instruction]) -> BTreeMap<Mutation, (usize, usize)> {
        let blocks = flow::blocks(code);
        let mut successors: Vec<Vec<usize>> = (1..=code.len()).map(|next| vec![next]).collect();
        for block in &blocks {
            successors[block.range.end - 1] = block.successors.iter().map(|&next| blocks[next].range.start).collect();
        }
        let mut needs = Needs { arch, code, successors, found: BTreeMap::new() };
        for (index, instruction) in code.iter().enumerate() {
            let Control { write, read, .. } = instruction.control;
            for access in instruction.tracked_accesses() {
                if timing::is_timed(arch, instruction.op) {
                    needs.follow_stalls(access, &mut vec![index]);
                }
                let is_late_read = access.register.file == File::General && write.is_none();
                if let Some(scoreboard) = if access.written { write } else { read.filter(|_| is_late_read) } {
                    needs.follow_waits(index, access, scoreboard);
                }
            }
        }
        needs.found
    }

    /// The uses by `later` that must not overtake `access`: any of a result, and writes of a source.
    fn dependent_uses(&self, earlier: usize, access: Access, later: usize) -> Vec<Access> {
        let (earlier, later) = (&self.code[earlier], &self.code[later]);
        if earlier.guard == later.guard.negated() {
            return Vec::new();
        }
        let depends = |other: &Access| other.register == access.register && (other.written || access.written);
        later.accesses().into_iter().filter(depends).collect()
    }

    /// The cycles that must lie between two uses of a register, each given with its instruction.
    fn latency(&self, (earlier, first): (usize, Access), (later, second): (usize, Access)) -> u32 {
        let before = Port::at(self.arch, &self.code[earlier], first);
        let after = Port::at(self.arch, &self.code[later], second);
        match (first.written, second.written) {
            (true, false) => timing::read_after_write(before, after),
            (true, true) => timing::write_after_write(before, after),
            (false, _) => timing::write_after_read(before, after),
        }
    }

    /// Extends a path from an access. If a dependent use is exactly far enough away, every stall on the way is needed.
    fn follow_stalls(&mut self, access: Access, path: &mut Vec<usize>) {
        let (code, first, last) = (self.code, path[0], path[path.len() - 1]);
        let cycles: u32 = path.iter().map(|&index| u32::from(code[index].control.stall)).sum();
        let longest = if access.written { timing::LONGEST_LATENCY } else { timing::LONGEST_READ };
        if cycles > longest || code[last].control.stall == 0 || code[last].leaves_function() {
            return;
        }
        for next in self.successors[last].clone() {
            let uses = self.dependent_uses(first, access, next);
            if uses.into_iter().any(|other| cycles == self.latency((first, access), (next, other))) {
                // A stall of zero is not a shorter one.
                let shortenable = path.iter().filter(|&&index| code[index].control.stall > 1);
                self.found.extend(shortenable.map(|&index| (Mutation::ShortenStall(index), (first, next))));
            }
            path.push(next);
            self.follow_stalls(access, path);
            path.pop();
        }
    }

    /// The first wait for the scoreboard is needed if its own instruction depends on the access.
    fn follow_waits(&mut self, earlier: usize, access: Access, scoreboard: u8) {
        let code = self.code;
        // A unit works in order, so waiting for one of its later instructions may do as well.
        let is_alike = |index: usize| queue(&code[earlier]) == queue(&code[index]);
        let mut pending: Vec<(usize, u8)> = self.successors[earlier].iter().map(|&next| (next, 0)).collect();
        let mut seen = HashSet::new();
        while let Some((index, mut stand_ins)) = pending.pop() {
            let control = code[index].control;
            if !seen.insert((index, stand_ins)) || control.wait & stand_ins != 0 || code[index].leaves_function() {
                continue;
            }
            if control.wait >> scoreboard & 1 == 1 {
                // A write by the same unit stays behind without a wait.
                let needs_wait = |other: Access| !other.written || !is_alike(index);
                if self.dependent_uses(earlier, access, index).into_iter().any(needs_wait) {
                    self.found.insert(Mutation::DropWait(index, scoreboard), (earlier, index));
                    // A wait that comes too soon does not see the scoreboard raised.
                    if index == earlier + 1 && u32::from(code[earlier].control.stall) == timing::SCOREBOARD_DELAY {
                        self.found.insert(Mutation::ShortenStall(earlier), (earlier, index));
                    }
                }
                continue;
            }
            // A barrier of Turing holds the warp until its accesses to memory have read their sources.
            if self.arch == Arch::Sm75 && code[index].op.row().name == "BAR" && !access.written {
                continue;
            }
            let may_be_overtaken = access.written && matches!(code[earlier].op.unit(), Unit::Memory | Unit::Constant);
            if is_alike(index) && !may_be_overtaken {
                let others = [control.write, control.read].into_iter().flatten().filter(|&other| other != scoreboard);
                stand_ins = others.fold(stand_ins, |all, other| all | 1 << other);
            }
            pending.extend(self.successors[index].iter().map(|&next| (next, stand_ins)));
        }
    }
}

fn compiled(arch: Arch, source: &Path) -> Outcome<(Cubin, Vec<Instruction>)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out.cubin");
    compile_for(arch, source, &path, &["-cubin"])?;
    let cubin = Cubin::read(&std::fs::read(path)?)?;
    let code = cubin.kernels[0].decode(arch).map_err(|offset| format!("cannot decode {offset:#x}"))?;
    Ok((cubin, code))
}

fn checker_bites(source: &Path) -> Outcome {
    for arch in architectures(source) {
        let (_, code) = compiled(arch, source)?;
        assert_eq!(hazards::check(arch, &code), []);
        let needs = Needs::of(arch, &code);
        assert!(needs.len() >= 5, "only {needs:?} for {arch}");
        for (mutation, (earlier, later)) in needs {
            let hazards = hazards::check(arch, &mutation.apply(&code));
            let is_caught = hazards.iter().any(|hazard| hazard.earlier == earlier);
            let (earlier, later) = (code[earlier].spelled(arch), code[later].spelled(arch));
            assert!(is_caught, "{arch}: {mutation:?}, between `{earlier}` and `{later}`, was not caught");
        }
    }
    Ok(())
}

/// Runs the one kernel of `mutants.cu`, and gives the message of any hazard.
fn simulate(cubin: &Cubin) -> Outcome<Option<String>> {
    let mut device = Device::new(Settings::default(), AddressSpace::private()?)?;
    let module = device.load_machine_code(&cubin.write()?).map_err(|error| error.message)?;
    let kernel = device.kernel(module, "mixture").map_err(|error| error.message)?.ok_or("no kernel")?;
    let buffer = device.allocate(4096, MemoryKind::Device).ok_or("no memory")?;
    let shape = Shape { grid: [1; 3], block: [64, 1, 1], dynamic_shared_bytes: 0 };
    let outcome = device.launch(kernel.id, shape, &buffer.to_le_bytes()).ok_or("no launch")?;
    assert_eq!(outcome.failure.is_some(), outcome.findings.iter().any(|finding| finding.kind == Kind::Hazard));
    Ok(outcome.findings.into_iter().next().map(|finding| finding.diagnostic.message))
}

fn simulator_bites(arch: Arch) -> Outcome {
    let (mut cubin, code) = compiled(arch, &in_suite("tests/suite/mutants.cu"))?;
    assert_eq!(simulate(&cubin)?, None);
    let needs = Needs::of(arch, &code);
    let stalls = needs.keys().filter(|mutation| matches!(mutation, Mutation::ShortenStall(_))).count();
    assert!(stalls >= 20 && needs.len() - stalls >= 10, "only {needs:?}");
    for mutation in needs.into_keys() {
        let mutant = mutation.apply(&code);
        for (index, word) in cubin.kernels[0].code.iter_mut().enumerate() {
            *word = encode(arch, &mutant[index], 16 * index as u32)?;
        }
        let message = simulate(&cubin)?.ok_or(format!("{mutation:?} was not caught"))?;
        let is_named = |index: usize| message.contains(&format!("`{}`", mutant[index].spelled(arch)));
        let hazards = hazards::check(arch, &mutant);
        assert!(hazards.iter().any(|hazard| is_named(hazard.earlier) && is_named(hazard.later)), "{message}");
    }
    Ok(())
}
