//! The pipeline: source to IR, through the optimiser, to PTX or machine code. Each stage's crate is called from
//! one small file beside this one.

pub mod cuda;
pub mod machine;
pub mod optimize;
pub mod ptx;

use std::path::{Path, PathBuf};

use warpc_ir::text::Printer;
use warpc_ir::{Bug, Diagnostic, Module, Severity};

use crate::Options;
use crate::files::Files;

/// The errors that stopped a stage. It is empty if another program has already printed them.
#[derive(Debug)]
pub struct Failure(pub Vec<Diagnostic>);

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure(vec![diagnostic])
    }
}

impl Failure {
    /// Names the curly quotes and the like that the errors point at in `text`.
    pub fn with_lookalikes_in(mut self, text: &str) -> Failure {
        let lines: Vec<&str> = text.lines().collect();
        for error in &mut self.0 {
            let Some(label) = error.labels.first() else { continue };
            let line = lines.get(label.line.saturating_sub(1) as usize).copied().unwrap_or_default();
            let from_column = line.get(label.column.saturating_sub(1) as usize..).unwrap_or_default();
            let mut marked = from_column.chars().take(label.length as usize);
            error.notes.extend(marked.find_map(warpc_frontend::explain_lookalike));
        }
        self
    }
}

pub type Staged<T> = Result<T, Failure>;

pub fn fail<T>(message: impl Into<String>) -> Staged<T> {
    Err(Diagnostic::error(message).into())
}

/// The languages that device code comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Ptx,
    Ir,
}

/// One file's device code, before optimisation.
#[derive(Clone, Debug, Default)]
pub struct Lowered {
    pub module: Module,
    /// The kernel symbol of each of [`Options::instantiations`].
    pub instantiated: Vec<String>,
    /// Host code may launch a kernel template, so the host compiler has to be asked which.
    pub may_launch_templates: bool,
    /// The files on disk that were read, for `-MD`.
    pub dependencies: Vec<PathBuf>,
}

/// What the stages of one compilation share.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub options: Options,
    pub files: Files,
    /// Warnings and notes that nobody has shown yet.
    pub warnings: Vec<Diagnostic>,
    /// What the front end found of the `__device__` lambdas in the latest CUDA file.
    pub host_lambdas: Vec<Option<warpc_frontend::HostLambda>>,
    /// How many optional passes have had their turn, so that `--opt-bisect` numbers them across all stages.
    pub pass_turns: u32,
}

impl Session {
    pub fn new(options: Options) -> Session {
        Session { options, ..Session::default() }
    }

    /// Keeps the warnings, and fails if there is an error among them.
    pub fn report(&mut self, mut diagnostics: Vec<Diagnostic>) -> Staged<()> {
        if self.options.warnings_are_errors {
            let warnings = diagnostics.iter_mut().filter(|diagnostic| diagnostic.severity == Severity::Warning);
            warnings.for_each(|warning| warning.severity = Severity::Error);
        }
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Failure(diagnostics));
        }
        // The front end runs again once it knows which templates the host launches.
        diagnostics.retain(|diagnostic| !self.warnings.contains(diagnostic));
        self.warnings.append(&mut diagnostics);
        Ok(())
    }

    /// Reads a file into verified IR with no inline PTX left in it.
    pub fn lower(&mut self, path: &Path, language: Language) -> Staged<Lowered> {
        let mut lowered = match language {
            Language::Cuda => guard("the front end", || cuda::lower(self, path))?,
            Language::Ptx | Language::Ir => {
                let (name, text) = (path.to_string_lossy(), self.files.read_text(path)?);
                let module = match language {
                    Language::Ptx => guard("the PTX reader", || ptx::read(&name, &text)),
                    _ => guard("the IR reader", || Ok(warpc_ir::text::parse(&name, &text)?)),
                };
                let module = module.map_err(|failure| failure.with_lookalikes_in(&text))?;
                Lowered { module, dependencies: vec![path.to_owned()], ..Lowered::default() }
            }
        };
        guard("inline PTX", || ptx::expand_inline_asm(&mut lowered.module))?;
        guard("the verifier", || Ok(warpc_ir::verify(&lowered.module)?))?;
        if self.options.debug.through_ptx {
            let text = self.write_ptx(std::mem::take(&mut lowered.module))?.text;
            let name = format!("{}.ptx", path.display());
            self.files.add(Path::new(&name), text.clone().into_bytes());
            lowered.module = guard("the PTX reader", || ptx::read(&name, &text))?;
        }
        Ok(lowered)
    }

    pub fn optimize(&mut self, mut module: Module, goal: optimize::Goal) -> Staged<Module> {
        guard("the optimiser", || optimize::run(self, &mut module, goal))?;
        Ok(module)
    }

    /// The text form, with source positions under `-lineinfo`.
    pub fn ir_text(&self, module: &Module) -> String {
        let printer = Printer::new(module);
        if self.options.line_info { printer.with_locations().to_string() } else { printer.to_string() }
    }

    pub fn write_ptx(&mut self, lowered: Module) -> Staged<ptx::Written> {
        let module = self.optimize(lowered, optimize::Goal::Ptx)?;
        guard("the PTX writer", || ptx::write(self, module))
    }

    pub fn write_machine_code(&mut self, lowered: Module, form: machine::Form) -> Staged<machine::Compiled> {
        let level = self.options.opt_level;
        self.options.opt_level = self.options.tuning.map_or(level, |settings| settings.opt_level);
        let module = self.optimize(lowered, optimize::Goal::Machine);
        self.options.opt_level = level;
        let module = module?;
        guard("the machine back end", || machine::compile(self, module, form))
    }
}

/// Turns a bug of ours into an error that says where it struck.
pub fn guard<T>(stage: &str, work: impl FnOnce() -> Staged<T>) -> Staged<T> {
    let advice = concat!("this is a bug in warpc ", env!("CARGO_PKG_VERSION"), ", not in your program");
    Bug::catch(work).unwrap_or_else(|bug| Err(bug.report(stage).with_note(advice).into()))
}

/// Runs `work` on a stack that holds the deepest nesting that the parsers accept.
pub fn on_big_stack<T: Send>(work: impl FnOnce() -> Staged<T> + Send) -> Staged<T> {
    let outcome = warpc_frontend::on_deep_stack(|| guard("the driver", work));
    outcome.unwrap_or_else(|error| fail(format!("cannot reserve a stack: {error}")))
}
