//! Calls the optimiser and the analyses.

use warpc_ir::text::Printer;
use warpc_ir::{Diagnostic, Function, Module};
pub use warpc_opt::Goal;
use warpc_opt::{Observer, Optimizer, PASSES, Pass};

use super::{Session, Staged};
use crate::Extensions;
use crate::ir::Point;
use crate::options::DebugOptions;

pub fn run(session: &mut Session, module: &mut Module, goal: Goal) -> Staged<()> {
    with_optimizer(session, goal, None, |optimizer| optimizer.optimize(module))
}

/// Is told the name of each pass that changed a function, and the result.
pub type Recorder<'a> = &'a mut (dyn FnMut(&str, &Module, &Function) + Send);

pub fn run_recorded(session: &mut Session, module: &mut Module, goal: Goal, recorder: Recorder) -> Staged<()> {
    with_optimizer(session, goal, Some(recorder), |optimizer| optimizer.optimize(module))
}

/// Tidies a module after the machine back end has expanded operations in it.
pub fn clean_up(session: &mut Session, module: &mut Module) -> Staged<()> {
    with_optimizer(session, Goal::Machine, None, |optimizer| optimizer.clean_up(module))
}

pub fn prepare_for_ptxas(session: &mut Session, module: &mut Module) -> Staged<()> {
    with_optimizer(session, Goal::Ptx, None, |optimizer| optimizer.prepare_for_ptxas(module))
}

/// Runs the named passes, in order, for `warpc opt`.
pub fn run_passes(session: &mut Session, module: &mut Module, passes: &[String]) -> Staged<()> {
    let passes = passes.iter().map(|name| pass_named(name)).collect::<Result<Vec<_>, _>>()?;
    with_optimizer(session, Goal::Ptx, None, |optimizer| optimizer.run_passes(module, &passes))
}

fn pass_named(name: &str) -> Result<&'static Pass, Diagnostic> {
    PASSES.iter().copied().find(|pass| pass.name == name).ok_or_else(|| {
        let list: Vec<String> = PASSES.iter().map(|pass| format!("{}: {}", pass.name, pass.summary)).collect();
        Diagnostic::error(format!("there is no pass `{name}`")).with_note(list.join("\n"))
    })
}

fn with_optimizer(
    session: &mut Session,
    goal: Goal,
    recorder: Option<Recorder>,
    work: impl FnOnce(&Optimizer) -> Result<(), Diagnostic>,
) -> Staged<()> {
    let (debug, extensions) = (&session.options.debug, &session.options.extensions);
    let is_built_in = |name: &&String| *name != "all" && extensions.passes.iter().all(|(_, pass)| pass.name() != *name);
    debug.print_after.iter().filter(is_built_in).try_for_each(|name| pass_named(name).map(drop))?;
    let is_debugged = !debug.print_after.is_empty() || debug.opt_bisect.is_some() || debug.verify_each;
    let is_watched = is_debugged || recorder.is_some() || !extensions.passes.is_empty();
    let mut watcher = Watcher { debug, extensions, recorder, turns: &mut session.pass_turns };
    let options = warpc_opt::Options { level: session.options.opt_level, goal };
    Ok(work(&Optimizer::new(options, is_watched.then_some(&mut watcher as &mut dyn Observer)))?)
}

/// Runs the passes of other crates, and carries out `--print-after`, `--opt-bisect` and `--verify-each`.
struct Watcher<'a, 'r> {
    debug: &'a DebugOptions,
    extensions: &'a Extensions,
    recorder: Option<Recorder<'r>>,
    turns: &'a mut u32,
}

impl Observer for Watcher<'_, '_> {
    fn extend(&mut self, here: warpc_opt::Point, module: &Module, function: &mut Function) -> Result<bool, Diagnostic> {
        let here = match here {
            warpc_opt::Point::Inlined => Point::Inlined,
            warpc_opt::Point::Optimized => Point::Optimized,
        };
        let mut any_changed = false;
        for (point, pass) in &self.extensions.passes {
            if *point == here && self.allow(pass.name(), function) {
                let changed = crate::ir::run_pass(&**pass, module, function)?;
                self.after(pass.name(), module, function, changed)?;
                any_changed |= changed;
            }
        }
        Ok(any_changed)
    }

    fn allow(&mut self, pass: &str, function: &Function) -> bool {
        let Some(limit) = self.debug.opt_bisect else { return true };
        *self.turns += 1;
        let verb = if *self.turns <= limit { "running" } else { "skipping" };
        eprintln!("opt-bisect {}: {verb} {pass} on {}", self.turns, function.name);
        *self.turns <= limit
    }

    fn after(&mut self, pass: &str, module: &Module, function: &Function, changed: bool) -> Result<(), Diagnostic> {
        if self.debug.print_after.iter().any(|name| name == pass || (name == "all" && changed)) {
            eprintln!("; after {pass}\n{}", Printer::new(module).function(function));
        }
        if let Some(record) = self.recorder.as_mut().filter(|_| changed) {
            record(pass, module, function);
        }
        match self.debug.verify_each {
            true => warpc_ir::verify_function(module, function)
                .map_err(|error| error.with_note(format!("after the pass `{pass}`"))),
            false => Ok(()),
        }
    }
}
