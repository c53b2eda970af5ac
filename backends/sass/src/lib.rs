//! The machine back end: from IR to a cubin.
//!
//! [`legalize`] expands, in IR, what the hardware lacks. After the optimiser has cleaned up, [`compile`] takes each
//! function through these stages, and then links every kernel with the functions that it calls.
//!
//! | Stage | Job |
//! |---|---|
//! | `prepare` | turns short branches into guards, and plans where lanes reconverge |
//! | `select` | chooses instructions, giving machine IR |
//! | `tidy` | removes dead code and folds selections |
//! | `pipes` | moves work from the integer pipe to the multiplier |
//! | `schedule` | orders instructions, and chooses a register budget |
//! | `allocate` | assigns registers, spilling if it must |
//! | `emit` | adds frames, branches and control codes |
//!
//! This crate is internal to warpc and changes without notice.

mod allocate;
mod emit;
mod legalize;
mod link;
mod mir;
mod pipes;
mod prepare;
mod schedule;
mod select;
mod symbols;
mod target;
mod tidy;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use warpc_ir::{Bug, Diagnostic, FuncId, Function, Module, Space};
use warpc_sass_isa::Arch;
use warpc_sass_isa::cubin::Cubin;

use allocate::Allocation;
pub use allocate::Spill;
use schedule::{Limits, Scheduler};
pub use schedule::{Orderer, Step};
use symbols::{KernelContents, Symbols};
pub use target::warps_per_multiprocessor;

/// Threads pay only for a module with more instructions than this.
const PARALLEL_THRESHOLD: usize = 4000;
/// How many registers to hold back when a schedule did not fit after all.
const SECOND_TRY_SPARE: u32 = 4;

#[derive(Clone, Debug)]
pub struct Options {
    pub arch: Arch,
    /// Whether to predicate and schedule.
    pub optimize: bool,
    pub max_registers: Option<u32>,
    /// Lets every instruction finish before the next begins.
    pub safe: bool,
    /// Checks the register allocation and the control codes.
    pub verify: bool,
    /// Whether to fill [`Output::mir`].
    pub keep_mir: bool,
    /// Whether the cubin file gets a table of source lines. Its kernels know their lines either way.
    pub line_info: bool,
    pub tuning: Tuning,
    /// Takes the place of the list scheduler.
    pub orderer: Option<Arc<dyn Orderer>>,
}

/// Choices that change only speed.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Schedule for this many registers, whatever the cost model says.
    pub registers: Option<u32>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            arch: Arch::Sm90,
            optimize: true,
            max_registers: None,
            safe: false,
            verify: false,
            keep_mir: false,
            line_info: false,
            tuning: Tuning::default(),
            orderer: None,
        }
    }
}

/// What one kernel needs, with the functions that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub kernel: String,
    pub registers: u32,
    /// The most registers that it was allowed.
    pub register_limit: u32,
    pub barriers: u32,
    pub stack_bytes: u32,
    pub spill_store_bytes: u32,
    pub spill_load_bytes: u32,
    pub shared_bytes: u32,
    pub constant_bytes: u32,
    pub spills: Vec<Spill>,
}

pub struct Output {
    pub cubin: Cubin,
    pub usage: Vec<Usage>,
    /// Each function after scheduling, if [`Options::keep_mir`] asked for it.
    pub mir: String,
}

struct Compiled {
    code: emit::Code,
    allocation: Allocation,
    barriers: u32,
    mir: String,
}

/// Expands the operations that have no machine instruction. It must run once before [`compile`].
pub fn legalize(module: &mut Module) {
    for function in module.functions.values_mut() {
        Bug::catch(|| legalize::legalize(function)).unwrap_or_else(|bug| bug.resume_in(&function.name));
    }
}

pub fn compile(module: &Module, options: &Options) -> Result<Output, Diagnostic> {
    let symbols = Symbols::new(module, options.arch)?;
    let kernels = module.kernels().map(|(id, _)| KernelContents::new(module, &symbols, id));
    let kernels = kernels.collect::<Result<Vec<_>, _>>()?;

    // A device function must fit the registers of every kernel that calls it.
    let mut jobs = FxHashMap::<FuncId, (Limits, &KernelContents)>::default();
    for contents in &kernels {
        let limits = limits_of(&module.functions[contents.functions[0]], contents, options);
        for &id in &contents.functions {
            let known = &mut jobs.entry(id).or_insert((limits, contents)).0;
            known.registers = known.registers.min(limits.registers);
        }
    }
    let order: Vec<FuncId> = symbols.functions.iter().copied().filter(|id| jobs.contains_key(id)).collect();
    let run = |id: &FuncId| {
        let outcome = Bug::catch(|| compile_function(module, &symbols, *id, jobs[id], options));
        outcome.unwrap_or_else(|bug| bug.resume_in(&module.functions[*id].name))
    };
    let size: usize = order.iter().map(|&id| module.functions[id].inst_count()).sum();
    let results: Vec<_> = match order.len() > 1 && size > PARALLEL_THRESHOLD {
        true => order.par_iter().map(run).collect(),
        false => order.iter().map(run).collect(),
    };
    let functions = order
        .iter()
        .zip(results)
        .map(|(&id, result)| Ok((id, result?)))
        .collect::<Result<FxHashMap<_, _>, Diagnostic>>()?;

    let files = if options.line_info { module.files.clone() } else { Vec::new() };
    let addresses = symbols.addresses.iter().map(|&symbol| module.name_of(symbol).to_owned()).collect();
    let cubin =
        Cubin { arch: options.arch, kernels: Vec::new(), variables: symbols.variables(module), addresses, files };
    let mut output =
        Output { cubin, usage: Vec::new(), mir: order.iter().map(|id| functions[id].mir.as_str()).collect() };
    let linker = link::Linker { module, symbols: &symbols, functions: &functions, verify: options.verify };
    let constants = module.globals.values().filter(|global| global.space == Space::Const);
    let constant_bytes = constants.map(|global| global.size as u32).sum();
    for contents in &kernels {
        let id = contents.functions[0];
        let kernel = linker.link(contents).map_err(|message| module.error_at(module.functions[id].loc, message))?;
        let allocations = || contents.functions.iter().map(|id| &functions[id].allocation);
        output.usage.push(Usage {
            kernel: kernel.name.clone(),
            registers: kernel.registers,
            register_limit: jobs[&id].0.registers,
            barriers: kernel.barriers,
            stack_bytes: kernel.stack_bytes,
            spill_store_bytes: allocations().map(|allocation| allocation.stored_bytes).sum(),
            spill_load_bytes: allocations().map(|allocation| allocation.loaded_bytes).sum(),
            shared_bytes: kernel.shared_bytes.saturating_sub(options.arch.first_shared_address()),
            constant_bytes,
            spills: allocations().flat_map(|allocation| allocation.spills.iter().copied()).collect(),
        });
        output.cubin.kernels.push(kernel);
    }
    Ok(output)
}

/// As in nvcc, a kernel's own bounds win over the command line.
fn limits_of(kernel: &Function, contents: &KernelContents, options: &Options) -> Limits {
    let bounds = kernel.bounds;
    let threads =
        bounds.required_threads.map(|shape| shape.into_iter().fold(1, u32::saturating_mul)).or(bounds.max_threads);
    let to_launch = threads
        .map_or(target::MAX_REGISTERS, |threads| target::registers_to_fit(threads, bounds.min_blocks.unwrap_or(1)));
    let asked = bounds.max_registers.or(options.max_registers.filter(|_| bounds.min_blocks.is_none()));
    let registers = asked.map_or(to_launch, |asked| asked.min(to_launch)).max(target::MIN_REGISTERS);
    Limits { arch: options.arch, registers, threads, shared_bytes: contents.shared_bytes }
}

fn compile_function(
    module: &Module,
    symbols: &Symbols,
    id: FuncId,
    (limits, contents): (Limits, &KernelContents),
    options: &Options,
) -> Result<Compiled, Diagnostic> {
    let source = &module.functions[id];
    let prepared = prepare::prepare(module, source, options.optimize);
    // Allocation uses the function up. A second try is rare, so it selects again and the first needs no copy.
    let select = || -> Result<mir::Function, Diagnostic> {
        let shared_addresses = source.is_kernel.then_some(&contents.shared_addresses);
        let mut function = select::select(module, symbols, shared_addresses, &prepared)?;
        tidy::remove_dead_code(&mut function);
        if options.optimize {
            tidy::fold_selections(&mut function);
            pipes::balance(&mut function);
            tidy::sink_steps(&mut function);
        }
        Ok(function)
    };
    let mut function = select()?;

    let allocate = |mut function: mir::Function, wanted: u32| {
        let mir = if options.keep_mir { function.to_string() } else { String::new() };
        let allocation = allocate::allocate(&mut function, wanted, limits.registers, options.verify);
        allocation.map(|allocation| (function, allocation, mir)).map_err(|message| module.error_at(source.loc, message))
    };
    let (mut function, allocation, mir) = if options.optimize {
        let scheduler = Scheduler::new(&function, &prepared.aliases);
        let plan = match options.tuning.registers {
            Some(registers) => scheduler.plan(registers.clamp(target::MIN_REGISTERS, limits.registers), 0),
            None => scheduler.best_plan(limits),
        };
        let excess = |allocation: &Allocation| {
            (allocation.loaded_bytes, (allocation.registers + target::HIDDEN_REGISTERS).saturating_sub(plan.registers))
        };
        if let Some(orderer) = &options.orderer {
            scheduler.defer_to(orderer.as_ref(), &mut function, plan.registers);
            allocate(function, plan.registers)?
        } else {
            let first = allocate(plan.apply(function), plan.registers)?;
            let retry = || allocate(scheduler.plan(plan.registers, SECOND_TRY_SPARE).apply(select()?), plan.registers);
            let second = (excess(&first.1) != (0, 0)).then(retry).transpose()?;
            second.filter(|second| excess(&second.1) < excess(&first.1)).unwrap_or(first)
        }
    } else {
        allocate(function, target::MIN_REGISTERS)?
    };
    let code = emit::emit(&mut function, &allocation.used, options);
    Ok(Compiled { code, allocation, barriers: function.barriers, mir })
}
