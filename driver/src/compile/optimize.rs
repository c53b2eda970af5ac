//! Calls the optimiser and the analyses.

use warpc_ir::text::Printer;
use warpc_ir::{Diagnostic, Function, Module};
pub use warpc_opt::Goal;
use warpc_opt::{Observer, Optimizer, PASSES, Pass};

use super::{Session, Staged};
use crate::options::DebugOptions;

pub fn run(session: &mut Session, module: &mut Module, goal: Goal) -> Staged<()> {
    with_optimizer(session, goal, |optimizer| optimizer.optimize(module))
}

/// Tidies a module after the machine back end has expanded operations in it.
pub fn clean_up(session: &mut Session, module: &mut Module) -> Staged<()> {
    with_optimizer(session, Goal::Machine, |optimizer| optimizer.clean_up(module))
}

/// Runs the named passes, in order, for `warpc opt`.
pub fn run_passes(session: &mut Session, module: &mut Module, passes: &[String]) -> Staged<()> {
    let passes = passes.iter().map(|name| pass_named(name)).collect::<Result<Vec<_>, _>>()?;
    with_optimizer(session, Goal::Ptx, |optimizer| optimizer.run_passes(module, &passes))
}

/// The IR, with what is divergent and why.
pub fn show_divergence(module: &Module) -> Staged<String> {
    Ok(warpc_ir::analysis::print_divergence(module))
}

fn pass_named(name: &str) -> Result<&'static Pass, Diagnostic> {
    PASSES.iter().copied().find(|pass| pass.name == name).ok_or_else(|| {
        let list: Vec<String> = PASSES.iter().map(|pass| format!("{}: {}", pass.name, pass.summary)).collect();
        Diagnostic::error(format!("there is no pass `{name}`")).with_note(list.join("\n"))
    })
}

fn with_optimizer(
    session: &Session,
    goal: Goal,
    work: impl FnOnce(&Optimizer) -> Result<(), Diagnostic>,
) -> Staged<()> {
    let debug = &session.options.debug;
    debug.print_after.iter().filter(|name| *name != "all").try_for_each(|name| pass_named(name).map(drop))?;
    let mut watcher = Watcher { debug, runs: 0 };
    let is_watched = !debug.print_after.is_empty() || debug.opt_bisect.is_some() || debug.verify_each;
    let options = warpc_opt::Options { level: session.options.opt_level, goal };
    Ok(work(&Optimizer::new(options, is_watched.then_some(&mut watcher as &mut dyn Observer)))?)
}

/// Carries out `--print-after`, `--opt-bisect` and `--verify-each`.
struct Watcher<'a> {
    debug: &'a DebugOptions,
    runs: u32,
}

impl Observer for Watcher<'_> {
    fn allow(&mut self, pass: &str, function: &Function) -> bool {
        self.runs += 1;
        let Some(limit) = self.debug.opt_bisect else { return true };
        let verb = if self.runs <= limit { "running" } else { "skipping" };
        eprintln!("opt-bisect {}: {verb} {pass} on {}", self.runs, function.name);
        self.runs <= limit
    }

    fn after(&mut self, pass: &str, module: &Module, function: &Function, changed: bool) -> Result<(), Diagnostic> {
        if self.debug.print_after.iter().any(|name| name == pass || (name == "all" && changed)) {
            eprintln!("; after {pass}\n{}", Printer::new(module).function(function));
        }
        match self.debug.verify_each {
            true => warpc_ir::verify_function(module, function)
                .map_err(|error| error.with_note(format!("after the pass `{pass}`"))),
            false => Ok(()),
        }
    }
}
