//! The list of passes, and the order in which they run.

use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use warpc_ir::analysis::CallGraph;
use warpc_ir::{Bug, Diagnostic, FuncId, Function, Inline, Module, Op};

use crate::*;

/// What the optimised module is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Ptx,
    Machine,
    Simulator,
    /// Only what cannot hide a bug of the program or invent one, whatever the level.
    Checker,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// 0 runs only what back ends need, 1 unrolls only on request, and 2 and 3 run everything.
    pub level: u8,
    pub goal: Goal,
}

impl Options {
    fn optimizes(self) -> bool {
        self.level > 0 && self.goal != Goal::Checker
    }
}

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// Says whether it changed anything.
    pub run: fn(&mut Function, Context) -> bool,
}

macro_rules! passes {
    ($($constant:ident = $name:literal, $run:path, $summary:literal;)*) => {
        $(const $constant: &Pass = &Pass { name: $name, summary: $summary, run: $run };)*
        pub const PASSES: &[&Pass] = &[$($constant),*];
    };
}

passes! {
    INLINE = "inline", inline::run, "replaces calls by the callee's body";
    TAIL_CALLS = "tail-calls", tail_calls::run, "turns a function's last calls of itself into a loop";
    SROA = "sroa", memory::promote::run, "turns stack slots into values";
    SMALL_ARRAYS = "small-arrays", memory::small_arrays::run, "indexes very small local arrays by selects";
    SIMPLIFY = "simplify", simplify::run, "propagates constants, numbers values and applies algebraic rules";
    CFG = "cfg", cfg::run, "merges blocks, and removes decided branches and needless parameters";
    DCE = "dce", dce::run, "removes what no effect depends on";
    SPACES = "spaces", memory::spaces::run, "gives generic accesses their address space";
    PARAMS = "params", memory::params::run, "reads a kernel's aggregate parameters in place";
    IF_CONVERT = "if-convert", if_convert::run, "turns short branches into selects";
    THREAD = "thread", cfg::thread_jumps, "lets an edge skip a branch that it decides";
    UNROLL = "unroll", loops::unroll::fully, "unrolls loops with a known trip count";
    ROTATE = "rotate", loops::rotate::run, "moves a loop's test to its end";
    LICM = "licm", loops::hoist::run, "moves invariant code out of loops";
    UNSWITCH = "unswitch", loops::unswitch::run, "makes one loop for each outcome of an invariant branch";
    REGROUP = "regroup", loops::regroup::run, "brings together the invariant operands of a chain of logic";
    READ_ONLY = "read-only", memory::read_only::run, "marks loads of memory that the kernel never writes";
    LOADS = "loads", memory::forward::run, "removes repeated loads and overwritten stores";
    ACCUMULATE = "accumulate", loops::accumulate::run, "keeps in a register what a loop loads and stores at one place";
    STRENGTH = "strength", loops::strength::run, "turns multiplications in a loop's addresses into additions";
    UNROLL_PARTLY = "unroll-partly", loops::unroll::partly, "unrolls other loops a few times";
    ADDRESSES = "addresses", memory::addresses::run, "splits addresses into shared bases and constant offsets";
    EARLY_LOADS = "early-loads", memory::early::run, "moves loads up across branches, to their neighbours";
    SHARE = "share", share::run, "does once, before a branch, cheap work that is repeated behind it";
    SIDES = "sides", sides::run, "does once what both sides of a branch do";
    EXPAND = "expand", memory::expand::run, "expands memcopy, memset and underaligned accesses";
    VECTORIZE = "vectorize", memory::vectorize::run, "joins neighbouring loads and stores";
    DIVIDE = "divide", divide::run, "replaces divisions by cheaper operations";
    CONTRACT = "contract", contract::run, "fuses multiplications and additions";
    SINK = "sink", sink::run, "moves computations into the branch that needs them";
    UNTANGLE = "untangle", loops::untangle::run, "gives each cycle one entry";
    LAYOUT = "layout", cfg::lay_out, "orders blocks so that each loop is in one piece";
}

/// Watches and steers the pipeline. With one, functions are optimised one after the other.
pub trait Observer: Send {
    /// Whether to run a pass that is not required.
    fn allow(&mut self, pass: &str, function: &Function) -> bool;

    /// Called after each pass that ran. An error stops the pipeline.
    fn after(&mut self, pass: &str, module: &Module, function: &Function, changed: bool) -> Result<(), Diagnostic>;

    /// Runs passes of its own, and says whether they changed anything.
    fn extend(&mut self, _: Point, _: &Module, _: &mut Function) -> Result<bool, Diagnostic> {
        Ok(false)
    }
}

/// Where an [`Observer`] may add to the pipeline. Every function that survives inlining passes each point once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Inlined,
    Optimized,
}

pub struct Optimizer<'a> {
    options: Options,
    observer: Option<Mutex<&'a mut dyn Observer>>,
}

/// Below this many instructions, starting threads costs more than it saves.
const PARALLEL_THRESHOLD: usize = 4000;

impl<'a> Optimizer<'a> {
    pub fn new(options: Options, observer: Option<&'a mut dyn Observer>) -> Optimizer<'a> {
        Optimizer { options, observer: observer.map(Mutex::new) }
    }

    /// Runs the whole pipeline on a module without inline PTX.
    pub fn optimize(&self, module: &mut Module) -> Result<(), Diagnostic> {
        module.remove_unused();
        if self.options.optimizes() {
            memory::vectorize::align_variables(module);
        }
        // Callees are tidied before they are copied into their callers.
        let calls = CallGraph::new(module);
        let mut wishes = FxHashMap::default();
        for id in module.functions.keys().filter(|&id| calls.is_recursive(id)) {
            wishes.insert(id, std::mem::replace(&mut module.functions[id].inline, Inline::Never));
        }
        for &id in calls.bottom_up() {
            if !module.functions[id].is_kernel {
                let wish = wishes.get(&id).filter(|_| self.options.optimizes());
                self.run_on(module, &[id], |run| {
                    run.flatten()?;
                    wish.map_or(Ok(()), |&wish| run.end_recursion(wish))
                })?;
            }
        }
        self.run_on_all(module, |function| function.is_kernel, |run| run.flatten().and_then(|()| run.finish()))?;
        module.remove_unused();
        self.run_on_all(module, |function| !function.is_kernel, |run| run.finish())?;
        if self.options.optimizes() {
            self.outline_tables(module)?;
        }
        module.remove_unused();
        Ok(())
    }

    fn outline_tables(&self, module: &mut Module) -> Result<(), Diagnostic> {
        let all: Vec<FuncId> = module.functions.keys().filter(|&id| module.functions[id].is_defined()).collect();
        let changed: Vec<FuncId> = all.into_iter().filter(|&id| memory::tables::outline(module, id)).collect();
        self.run_on(module, &changed, |run| run.all(&[SIMPLIFY, DCE, LICM, CFG, LAYOUT]).map(drop))
    }

    /// Tidies up after a back end has expanded operations.
    pub fn clean_up(&self, module: &mut Module) -> Result<(), Diagnostic> {
        let passes = [SIMPLIFY, CFG, DCE, LICM, EARLY_LOADS, SIMPLIFY, CFG, DCE, LAYOUT];
        self.run_passes(module, if self.options.level > 0 { &passes } else { &[] })
    }

    /// Gives an optimised module the shape that NVIDIA's assembler can be trusted with.
    pub fn prepare_for_ptxas(&self, module: &mut Module) -> Result<(), Diagnostic> {
        self.run_on_all(module, |_| true, |run| if run.pass(UNTANGLE)? { run.pass(LAYOUT).map(drop) } else { Ok(()) })
    }

    /// Runs each of `passes`, in order, on every function.
    pub fn run_passes(&self, module: &mut Module, passes: &[&Pass]) -> Result<(), Diagnostic> {
        let sequence = |run: &mut Run| run.all(passes).map(drop);
        for id in CallGraph::new(module).bottom_up() {
            if !module.functions[*id].is_kernel {
                self.run_on(module, &[*id], sequence)?;
            }
        }
        self.run_on_all(module, |function| function.is_kernel, sequence)
    }

    fn run_on_all(
        &self,
        module: &mut Module,
        chosen: fn(&Function) -> bool,
        work: impl Work,
    ) -> Result<(), Diagnostic> {
        let ids: Vec<FuncId> =
            module.functions.iter().filter(|(_, function)| chosen(function)).map(|(id, _)| id).collect();
        self.run_on(module, &ids, work)
    }

    fn run_on(&self, module: &mut Module, ids: &[FuncId], work: impl Work) -> Result<(), Diagnostic> {
        let mut take = |&id: &FuncId| {
            let declaration = module.functions[id].declaration();
            std::mem::replace(&mut module.functions[id], declaration)
        };
        let mut functions: Vec<Function> = ids.iter().map(&mut take).collect();
        let context = Context { module, options: self.options };
        let run = |function: &mut Function| match function.is_defined() {
            true => work(&mut Run { function, context, observer: self.observer.as_ref(), idle: Vec::new() }),
            false => Ok(()),
        };
        let is_large = || {
            functions.iter().chain(module.functions.values()).map(Function::inst_count).sum::<usize>()
                > PARALLEL_THRESHOLD
        };
        let result = match ids.len() > 1 && self.observer.is_none() && is_large() {
            true => functions.par_iter_mut().try_for_each(run),
            false => functions.iter_mut().try_for_each(run),
        };
        ids.iter().zip(functions).for_each(|(&id, function)| module.functions[id] = function);
        result
    }
}

trait Work: Fn(&mut Run) -> Result<(), Diagnostic> + Sync {}

impl<T: Fn(&mut Run) -> Result<(), Diagnostic> + Sync> Work for T {}

/// The pipeline at work on one function.
struct Run<'r, 'o> {
    function: &'r mut Function,
    context: Context<'r>,
    observer: Option<&'r Mutex<&'o mut dyn Observer>>,
    /// The passes that have nothing to do until the function changes.
    idle: Vec<&'static str>,
}

/// Steps that feed each other repeat until nothing changes, but no more often than this.
const MAX_ROUNDS: usize = 8;
/// The most branches to take out of one loop. Each may double it.
const MAX_UNSWITCHED: usize = 3;

impl Run<'_, '_> {
    fn apply(&mut self, pass: &Pass) -> bool {
        let outcome = Bug::catch(|| (pass.run)(self.function, self.context));
        outcome.unwrap_or_else(|bug| bug.in_pass(pass.name).resume_in(&self.function.name))
    }

    fn pass(&mut self, pass: &Pass) -> Result<bool, Diagnostic> {
        if self.idle.contains(&pass.name) {
            return Ok(false);
        }
        let blocks = self.function.layout.len();
        let changed = self.observed(pass)?;
        // A pass over loops may have added preheaders, and then found nothing to do.
        if changed || self.function.layout.len() != blocks {
            self.idle.clear();
        }
        if !changed || pass.name == DCE.name {
            self.idle.push(pass.name);
        }
        Ok(changed)
    }

    fn observed(&mut self, pass: &Pass) -> Result<bool, Diagnostic> {
        let Some(mut observer) = self.observer.and_then(|observer| observer.lock().ok()) else {
            return Ok(self.apply(pass));
        };
        if pass.name != EXPAND.name && !observer.allow(pass.name, self.function) {
            return Ok(false);
        }
        let changed = self.apply(pass);
        observer.after(pass.name, self.context.module, self.function, changed)?;
        Ok(changed)
    }

    fn all(&mut self, passes: &[&Pass]) -> Result<bool, Diagnostic> {
        passes.iter().try_fold(false, |changed, pass| Ok(self.pass(pass)? | changed))
    }

    /// Runs `passes`, and tidies up if they changed anything.
    fn step(&mut self, passes: &[&Pass]) -> Result<bool, Diagnostic> {
        let changed = self.all(passes)?;
        if changed {
            self.tidy()?;
        }
        Ok(changed)
    }

    fn tidy(&mut self) -> Result<(), Diagnostic> {
        self.pass(CFG)?;
        for _ in 0..MAX_ROUNDS {
            self.pass(SIMPLIFY)?;
            if !self.pass(CFG)? {
                break;
            }
        }
        self.pass(DCE).map(drop)
    }

    /// Inlines calls and promotes variables, which is all that a function needs before it is inlined itself.
    fn flatten(&mut self) -> Result<(), Diagnostic> {
        self.pass(INLINE)?;
        if self.context.options.goal == Goal::Checker {
            return self.all(&[SROA, CFG, SROA, CFG]).map(drop);
        }
        if self.context.options.level == 0 {
            return Ok(());
        }
        self.pass(SROA)?;
        if self.function.is_kernel {
            self.all(&[SPACES, DCE])?;
        }
        self.tidy()?;
        for _ in 0..MAX_ROUNDS {
            // Promoting a pointer may free what it pointed to, or reveal the target of a call.
            if !self.step(&[IF_CONVERT, THREAD, SROA, INLINE])? {
                break;
            }
        }
        Ok(())
    }

    /// A function that no longer calls anything can be inlined as its author wished.
    fn end_recursion(&mut self, wish: Inline) -> Result<(), Diagnostic> {
        if self.step(&[TAIL_CALLS])?
            && !self.function.all_insts().any(|inst| matches!(self.function[inst].op, Op::Call(_)))
        {
            self.function.inline = wish;
        }
        Ok(())
    }

    /// The generic addresses go first, so that the rules that narrow an offset see it used once.
    fn infer_spaces(&mut self) -> Result<bool, Diagnostic> {
        let changed = self.pass(SPACES)?;
        if self.pass(DCE)? && changed {
            self.tidy()?;
        }
        Ok(changed)
    }

    fn extend(&mut self, point: Point) -> Result<bool, Diagnostic> {
        self.idle.clear();
        let observer = self.observer.and_then(|observer| observer.lock().ok());
        observer.map_or(Ok(false), |mut observer| observer.extend(point, self.context.module, self.function))
    }

    fn finish(&mut self) -> Result<(), Diagnostic> {
        let optimizes = self.context.options.optimizes();
        let is_extended = self.extend(Point::Inlined)?;
        if optimizes {
            if is_extended {
                self.tidy()?;
            }
            self.improve()?;
        } else {
            self.all(&[EXPAND, LAYOUT])?;
        }
        if self.extend(Point::Optimized)? {
            self.all(if optimizes { &[EXPAND, DCE, CFG, LAYOUT] } else { &[EXPAND, LAYOUT] })?;
        }
        Ok(())
    }

    fn improve(&mut self) -> Result<(), Diagnostic> {
        self.infer_spaces()?;
        // The repeated load of `if (a[i] < least) least = a[i]` keeps the branch, and so would each unrolled copy.
        if self.step(&[LOADS])? {
            self.step(&[IF_CONVERT])?;
        }
        for _ in 0..MAX_ROUNDS {
            if !self.step(&[UNROLL])? {
                break;
            }
            while self.step(&[SROA, INLINE])? && (self.infer_spaces()? | self.step(&[IF_CONVERT])?) {}
        }
        if self.pass(SMALL_ARRAYS)? {
            self.all(&[DCE, SROA])?;
            self.tidy()?;
        }
        self.step(&[PARAMS, EXPAND, IF_CONVERT, THREAD, ROTATE])?;
        if self.all(&[READ_ONLY, LICM])? && self.pass(REGROUP)? {
            self.all(&[DCE, LICM])?;
        }
        for _ in 0..MAX_UNSWITCHED {
            if !self.step(&[UNSWITCH])? {
                break;
            }
            self.all(&[IF_CONVERT, LICM])?;
        }
        self.step(&[LOADS, ACCUMULATE, DIVIDE, STRENGTH])?;
        // Contraction comes before anything that depends on the goal, so that every route computes the same bits.
        self.pass(CONTRACT)?;
        self.step(&[SIDES, IF_CONVERT])?;
        self.step(&[UNROLL_PARTLY])?;
        self.step(&[ADDRESSES, DCE, SHARE, IF_CONVERT])?;
        self.pass(LICM)?;
        self.step(&[LOADS, EARLY_LOADS, VECTORIZE, IF_CONVERT])?;
        self.all(&[DCE, CFG, SINK, LAYOUT]).map(drop)
    }
}
