//! The ways in which warpc can run one kernel on the CPU. They call the stages as the driver does, but share what
//! they can, since a campaign is as good as it is long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, io};

use warpc_ir::{Diagnostic, Function, Module};
use warpc_opt::{Goal, Observer, Optimizer};
use warpc_sass_isa::Arch;
use warpc_sim::{AddressSpace, Device, MemoryKind, ModuleId, Settings, Shape};

use crate::launch::{self, Answer, Effects};
use crate::parsers;
use crate::random::Random;

/// The name and answer of each route.
#[derive(Debug)]
pub struct Answers(pub Vec<(String, Answer)>);

impl Answers {
    /// The effects, if every route had the same.
    pub fn agreed(&self) -> Option<&Effects> {
        let (_, first) = self.0.first()?;
        first.as_ref().ok().filter(|_| self.0.iter().all(|(_, answer)| answer == first))
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for alike in self.0.chunk_by(|(_, first), (_, second)| first == second) {
            let routes = alike.iter().map(|(route, _)| route.as_str()).collect::<Vec<_>>().join(", ");
            match &alike[0].1 {
                Ok(effects) => writeln!(formatter, "    {routes}: {effects}")?,
                Err(cause) => writeln!(formatter, "    {routes}: error: {cause}")?,
            }
        }
        Ok(())
    }
}

type Staged<T> = Result<T, String>;

fn describe(error: &Diagnostic) -> String {
    let line = error.labels.first().map(|label| format!(" (line {})", label.line)).unwrap_or_default();
    format!("{}{line} {}", error.message, error.notes.join("; "))
}

/// Turns a panic into an error.
fn guarded<T>(work: impl FnOnce() -> Staged<T>) -> Staged<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("a panic".to_owned()))
}

/// Lets only so many passes run, as `--opt-bisect` does.
struct Countdown(usize);

impl Observer for Countdown {
    fn allow(&mut self, _: &str, _: &Function) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }

    fn after(&mut self, _: &str, _: &Module, _: &Function, _: bool) -> Result<(), Diagnostic> {
        Ok(())
    }
}

pub fn optimize(mut module: Module, level: u8, goal: Goal, observer: Option<&mut dyn Observer>) -> Staged<Module> {
    let optimizer = Optimizer::new(warpc_opt::Options { level, goal }, observer);
    optimizer.optimize(&mut module).and_then(|()| warpc_ir::verify(&module)).map_err(|error| describe(&error))?;
    Ok(module)
}

fn through_ptx(mut optimized: Module) -> Staged<Module> {
    let optimizer = Optimizer::new(warpc_opt::Options { level: 0, goal: Goal::Ptx }, None);
    optimizer.prepare_for_ptxas(&mut optimized).map_err(|error| describe(&error))?;
    let options = warpc_ptx::Options { target: Some(90), ..Default::default() };
    let ptx = warpc_ptx::write(optimized, &options).map_err(|error| describe(&error))?;
    warpc_ptx::read("input.ptx", &ptx.text).map_err(|errors| describe(&errors[0]))
}

pub fn machine_code(mut optimized: Module, arch: Arch, level: u8, verify: bool) -> Staged<Vec<u8>> {
    warpc_ptx::expand_for_target(&mut optimized, arch.number() as u16);
    warpc_sass::legalize(&mut optimized);
    let optimizer = Optimizer::new(warpc_opt::Options { level, goal: Goal::Machine }, None);
    let options = warpc_sass::Options { arch, optimize: level > 0, verify, ..Default::default() };
    let output = optimizer.clean_up(&mut optimized).and_then(|()| warpc_sass::compile(&optimized, &options));
    output.map_err(|error| describe(&error))?.cubin.write()
}

/// A simulated device, with room for a launch's memory.
struct Simulator {
    device: Device,
    address: u64,
    memory: Vec<u8>,
    shape: Shape,
}

impl Simulator {
    fn new(check_analyses: bool, shape: Shape) -> io::Result<Simulator> {
        let mut device = Device::new(Settings { check_analyses, ..Settings::default() }, AddressSpace::private()?)?;
        let memory = launch::memory();
        let address = device.allocate(memory.len() as u64, MemoryKind::Device).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(Simulator { device, address, memory, shape })
    }

    fn run_ir(&mut self, module: Module, kernel: &str) -> Answer {
        let loaded = self.device.load(module).map_err(|error| describe(&error))?;
        self.launch(loaded, kernel)
    }

    fn run_cubin(&mut self, cubin: &[u8], kernel: &str) -> Answer {
        let loaded = self.device.load_machine_code(cubin).map_err(|error| describe(&error))?;
        self.launch(loaded, kernel)
    }

    fn launch(&mut self, module: ModuleId, kernel: &str) -> Answer {
        let found = self.device.kernel(module, kernel).map_err(|error| describe(&error))?;
        self.device.write(self.address, &self.memory);
        let arguments = launch::arguments(&self.memory, self.address);
        let outcome = found.and_then(|found| self.device.launch(found.id, self.shape, &arguments));
        self.device.unload(module);
        let outcome = outcome.ok_or("the kernel has the wrong parameters")?;
        if let Some(finding) = outcome.findings.first() {
            return Err(describe(&finding.diagnostic));
        }
        let memory = self.device.bytes(self.address, self.memory.len() as u64).unwrap_or_default();
        Ok(Effects::new(memory, &outcome.printed))
    }
}

pub struct Routes {
    plain: Simulator,
    /// It also tests what the analyses claim.
    sceptical: Simulator,
    architectures: Vec<Arch>,
}

impl Routes {
    pub fn new(blocks: u32, threads: u32, architectures: &[Arch]) -> io::Result<Routes> {
        let shape = Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], dynamic_shared_bytes: 0 };
        let (plain, sceptical) = (Simulator::new(false, shape)?, Simulator::new(true, shape)?);
        Ok(Routes { plain, sceptical, architectures: architectures.to_vec() })
    }

    /// Runs the first kernel of a CUDA file. The seed picks one of the rarer routes, to add to the usual ones.
    pub fn run(&mut self, source: &str, seed: u64) -> Answers {
        let lower = || {
            let lowered = parsers::read_cuda(source.as_bytes()).map_err(|errors| describe(&errors[0]))?;
            let kernel = lowered.kernels().next().ok_or("there is no kernel")?.1.name.clone();
            let unoptimized = optimize(lowered.clone(), 0, Goal::Machine, None)?;
            Ok((kernel, unoptimized, optimize(lowered.clone(), 3, Goal::Machine, None)?, lowered))
        };
        let (kernel, unoptimized, optimized, lowered) = match guarded(lower) {
            Ok(parts) => parts,
            Err(cause) => return Answers(vec![("compiling".to_owned(), Err(cause))]),
        };

        let Routes { plain, sceptical, architectures } = self;
        let mut answers = Vec::new();
        let mut add = |name: &str, route: &mut dyn FnMut() -> Answer| answers.push((name.to_owned(), guarded(route)));
        add("-O0", &mut || plain.run_ir(unoptimized.clone(), &kernel));
        add("-O3", &mut || sceptical.run_ir(optimized.clone(), &kernel));
        add("PTX", &mut || plain.run_ir(optimize(through_ptx(optimized.clone())?, 0, Goal::Simulator, None)?, &kernel));
        let mut random = Random(!seed);
        let (chosen, passes) = (random.pick(architectures), random.below(120));
        for &arch in architectures.iter() {
            add(&format!("sm_{}", arch.number()), &mut || {
                plain.run_cubin(&machine_code(optimized.clone(), arch, 3, arch == chosen)?, &kernel)
            });
        }
        let at_level = |level: u8, goal: Goal| optimize(lowered.clone(), level, goal, None);
        match random.below(32) {
            0 => add(&format!("sm_{} -O0", chosen.number()), &mut || {
                plain.run_cubin(&machine_code(unoptimized.clone(), chosen, 0, true)?, &kernel)
            }),
            1 => add(&format!("sm_{} -O1", chosen.number()), &mut || {
                plain.run_cubin(&machine_code(at_level(1, Goal::Machine)?, chosen, 1, true)?, &kernel)
            }),
            2 => add("PTX, optimised again", &mut || {
                let read_back = through_ptx(at_level(3, Goal::Ptx)?)?;
                sceptical.run_ir(optimize(read_back, 3, Goal::Simulator, None)?, &kernel)
            }),
            3..=6 => add(&format!("{passes} passes"), &mut || {
                sceptical.run_ir(optimize(lowered.clone(), 3, Goal::Simulator, Some(&mut Countdown(passes)))?, &kernel)
            }),
            _ => {}
        }
        Answers(answers)
    }
}
