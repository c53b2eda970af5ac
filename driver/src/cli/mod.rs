//! The `warpc` command.

mod arguments;
mod assembler;
mod build;
mod completions;
mod explain;
mod heap;
mod opt;
mod profile;
mod reduce;
mod run;
mod simulate;
mod spelling;
mod test;
mod tune;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Common, DiagnosticFormat};
use crate::compile::{Failure, Session, Staged, fail, on_big_stack};
use crate::tune::Settings;
use crate::{Diagnostic, Extensions, Options};

/// The whole `warpc` command with your extensions in its pipeline, to be called from `main`. It reads the process's
/// arguments, and may end the process.
pub fn run_command(extensions: Extensions) -> ExitCode {
    // A panic becomes an internal error that names its stage. Those who ask for a backtrace get it as well.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    heap::prepare();
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let mut console = Console::default();
    console.session.options.extensions = extensions;
    let outcome = on_big_stack(|| console.dispatch(words));
    console.finish(outcome)
}

/// A session, and how its diagnostics are to be shown.
#[derive(Default)]
struct Console {
    session: Session,
    format: DiagnosticFormat,
    hides_warnings: bool,
}

impl Console {
    fn dispatch(&mut self, words: Vec<OsString>) -> Staged<ExitCode> {
        let words = spelling::with_options_files(words, &self.session.files)?;
        let rest = words.get(1..).unwrap_or_default();
        match words.first().and_then(|first| first.to_str()) {
            Some("run") => return run::run(self, parse("warpc run", rest)),
            Some("test") => return test::run(self, parse("warpc test", rest)),
            Some("tune") => return tune::run(self, parse("warpc tune", rest)),
            Some("completions") => completions::run(parse("warpc completions", rest))?,
            Some("simulate") => simulate::run(self, parse("warpc simulate", rest))?,
            Some("explain") => explain::run(self, parse("warpc explain", rest))?,
            Some("reduce") => reduce::run(self, parse("warpc reduce", rest))?,
            Some("opt") => opt::run(self, parse("warpc opt", rest))?,
            Some("asm") => assembler::assemble(&mut self.session, parse("warpc asm", rest))?,
            Some("disasm") => assembler::disassemble(&mut self.session, parse("warpc disasm", rest))?,
            _ => build::run(self, parse("warpc", &words))?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn configure(&mut self, common: &Common) -> Staged<()> {
        self.format = common.diagnostics_format;
        self.hides_warnings = common.disable_warnings;
        let extensions = std::mem::take(&mut self.session.options.extensions);
        self.session.options = Options { extensions, ..common.options().or_else(fail)? };
        if let Some(path) = &common.tuning {
            let settings = Settings::parse(&self.session.files.read_text(path)?);
            let refuse = |problem| fail(format!("`{}` holds no settings from `warpc tune`: {problem}", path.display()));
            self.session.options.tuning = Some(settings.or_else(refuse)?);
        }
        Ok(())
    }

    fn show(&self, diagnostic: &Diagnostic) {
        let mut stderr = std::io::stderr();
        let text = match self.format {
            DiagnosticFormat::Json => serde_json::to_string(diagnostic).unwrap_or_default() + "\n",
            DiagnosticFormat::Text => diagnostic.render(stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none()),
        };
        let _ = stderr.write_all(text.as_bytes());
    }

    fn show_warnings(&mut self) {
        for warning in std::mem::take(&mut self.session.warnings) {
            if !self.hides_warnings {
                self.show(&Diagnostic::new(warning, &self.session.files));
            }
        }
    }

    fn show_failure(&mut self, Failure(errors): Failure) {
        self.session.warnings.retain(|warning| !errors.contains(warning));
        self.show_warnings();
        for error in errors {
            self.show(&Diagnostic::new(with_reproduction(error), &self.session.files));
        }
    }

    fn finish(mut self, outcome: Staged<ExitCode>) -> ExitCode {
        let status = outcome.unwrap_or_else(|failure| {
            self.show_failure(failure);
            ExitCode::FAILURE
        });
        self.show_warnings();
        status
    }
}

/// Tells the reader of an internal error how to make it happen again.
fn with_reproduction(error: warpc_ir::Diagnostic) -> warpc_ir::Diagnostic {
    if !error.message.starts_with(warpc_ir::Bug::HEADING) {
        return error;
    }
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    error
        .with_note(format!("to reproduce it: {command}"))
        .with_note("`warpc -E` puts the source and its headers in one file, and `warpc reduce` shrinks that")
}

fn try_parse<T: Parser>(name: &'static str, words: &[OsString]) -> Result<T, clap::Error> {
    let command = T::command().bin_name(name).no_binary_name(true).args_override_self(true);
    let words = spelling::with_two_dashes(&command, words.iter().cloned());
    T::from_arg_matches_mut(&mut command.try_get_matches_from(words).map_err(spelling::with_advice)?)
}

/// Ends the process after printing help, or with status 1 after a mistake.
fn parse<T: Parser>(name: &'static str, words: &[OsString]) -> T {
    try_parse(name, words).unwrap_or_else(|error| {
        let _ = error.print();
        std::process::exit(error.use_stderr().into())
    })
}

#[cfg(test)]
mod tests {
    use warpc_opt::{Goal, Optimizer, Options, Pass};

    #[test]
    fn an_internal_error_says_where_it_struck_and_how_to_reproduce_it() {
        let mut module = warpc_ir::text::parse("a.ir", "warpc-ir 1\nkernel @k() {\n^entry:\n    return\n}").unwrap();
        let broken = Pass { name: "broken", summary: "", run: |_, _| panic!("out of range") };
        let optimizer = Optimizer::new(Options { level: 3, goal: Goal::Ptx }, None);
        let failure = crate::compile::guard("the optimiser", || Ok(optimizer.run_passes(&mut module, &[&broken])?));
        let error = super::with_reproduction(failure.unwrap_err().0.remove(0));
        assert_eq!(
            error.message,
            "internal error in the optimiser, in the pass `broken`, working on `k`: out of range"
        );
        assert!(error.notes[1].starts_with("to reproduce it: ") && error.notes[1].contains("warpc"), "{error}");
    }
}
