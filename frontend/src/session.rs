//! One run of the front end, from the main file to a module or a printed stage.

use std::io;
use std::path::Path;

use bumpalo::Bump;
use warpc_ir::Diagnostic;

use crate::builtins::{self, Included};
use crate::error::Error;
use crate::listing;
use crate::lower::Unit;
use crate::report::Report;
use crate::sema::{Roots, Sema};
use crate::stack::Guard;
use crate::stack::on_deep_stack;
use crate::text::preprocess::{Environment, Found, Preprocessor};
use crate::text::source::SourceMap;
use crate::text::token::{self, Token};
use crate::{Compiled, Files, Options, Output, View};

/// A file after preprocessing.
pub struct Source<'a> {
    arena: &'a Bump,
    options: &'a Options,
    included: &'a Included,
    map: &'a SourceMap<'a>,
    tokens: Vec<Token<'a>>,
    guard: Guard<'a>,
}

struct World<'f> {
    files: &'f dyn Files,
    included: Included,
}

impl Environment for World<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(path)
    }

    fn is_builtin_header(&self, name: &str) -> bool {
        builtins::is_header(name)
    }

    fn note_include(&mut self, _from: &Path, name: &str, found: &Found) {
        match found {
            Found::Builtin => self.included.add(name),
            Found::Skipped => self.included.skip(name),
            Found::File(_) | Found::Missing => {}
        }
    }

    fn builtin_macro(&self, name: &str) -> Option<&'static str> {
        self.included.definition(name)
    }
}

/// The macros that nvcc defines for host and device code alike, each as `NAME=VALUE`.
pub fn predefined_macros(options: &Options) -> Vec<String> {
    let mut macros = vec!["__CUDACC__=1", "__NVCC__=1", "__WARPC__=1", "__CUDACC_RELAXED_CONSTEXPR__=1"];
    macros.extend(["__CUDACC_VER_MAJOR__=13", "__CUDACC_VER_MINOR__=0", "__CUDACC_VER_BUILD__=0"]);
    macros.push("__CUDACC_EXTENDED_LAMBDA__=1");
    macros.extend(options.rdc.then_some("__CUDACC_RDC__=1"));
    macros.extend(options.fast_math.then_some("__USE_FAST_MATH__=1"));
    macros.into_iter().map(String::from).chain([format!("__CUDA_ARCH_LIST__={}0", options.arch)]).collect()
}

type Stage<'f, T> = dyn for<'a> Fn(Source<'a>, &mut Report<'a>) -> Option<T> + 'f;

/// Preprocesses, and hands the result to a stage.
pub fn run<T>(
    path: &Path,
    files: &dyn Files,
    options: &Options,
    stage: impl for<'a> Fn(Source<'a>, &mut Report<'a>) -> Option<T>,
) -> Output<T> {
    on_deep_stack(|| run_here(path, files, options, &stage))
        .unwrap_or_else(|error| failure(format!("cannot reserve a stack: {error}")))
}

fn failure<T>(message: String) -> Output<T> {
    Output { result: None, diagnostics: vec![Diagnostic::error(message)], files_read: Vec::new() }
}

fn run_here<T>(path: &Path, files: &dyn Files, options: &Options, stage: &Stage<'_, T>) -> Output<T> {
    let arena = Bump::with_capacity(64 << 10);
    let guard = Guard::new(&arena);
    let mut world = World { files, included: Included::prelude() };
    let mut preprocessor = Preprocessor::new(&arena, &mut world, &options.include_dirs);
    let main = match preprocessor.load(path) {
        Ok(main) => main,
        Err(error) => return failure(format!("cannot read `{}`: {error}", path.display())),
    };
    let version = match options.standard {
        3 | 98 => 199711,
        11 => 201103,
        14 => 201402,
        17 => 201703,
        _ => 202002,
    };
    let device = [format!("__CUDA_ARCH__={}0", options.arch), format!("__cplusplus={version}L")];
    for define in predefined_macros(options).iter().chain(&device).chain(&options.defines) {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        preprocessor.define_text(&format!("{name} {value}"));
    }
    options.undefines.iter().for_each(|name| preprocessor.undefine(name));
    let is_complete =
        options.forced_includes.iter().all(|name| preprocessor.force_include(name)) && preprocessor.run(main);
    let Preprocessor { sources, problems, output: tokens, .. } = preprocessor;

    let mut report = Report::new(&sources);
    report.problems(problems);
    let source = Source { arena: &arena, options, included: &world.included, map: &sources, tokens, guard };
    let result = (is_complete && !report.has_errors()).then(|| stage(source, &mut report)).flatten();
    let files_read = sources.files.iter().map(|file| file.path.clone()).collect();
    Output { result: result.filter(|_| !report.has_errors()), diagnostics: report.finish(), files_read }
}

/// Indexes the file, lets `work` use the checker, and reports whatever went wrong.
fn check<'a, T>(
    source: Source<'a>,
    report: &mut Report<'a>,
    work: impl for<'t> FnOnce(&mut Sema<'t>, &'t [Token<'t>], &'t SourceMap<'t>) -> Result<T, Error>,
) -> Option<T> {
    let tokens = token::prepare(source.tokens, 1).map_err(|problems| report.problems(problems)).ok()?;
    let mut sema = Sema::new(source.arena, source.options, source.included, source.guard);
    let result = work(&mut sema, &tokens, source.map);
    sema.errors.drain(..).for_each(|error| report.error(error));
    result.map_err(|error| report.error(error)).ok()
}

pub fn compile<'a>(source: Source<'a>, report: &mut Report<'a>) -> Option<Compiled> {
    check(source, report, |sema, tokens, map| {
        let main = &map.files[0];
        let roots = sema.analyze(tokens, main.base..main.base + main.text.len() as u32)?;
        let mut unit = Unit::new(sema, map);
        unit.lower(&roots)?;
        let instantiated = roots.instantiated.iter().map(|&id| unit.symbol_of(id)).collect();
        let Roots { may_launch_templates, host_lambdas, .. } = roots;
        Ok(Compiled { module: unit.module, instantiated, may_launch_templates, host_lambdas })
    })
}

pub fn show<'a>(source: Source<'a>, report: &mut Report<'a>, view: View) -> Option<String> {
    let map = source.map;
    match view {
        View::Preprocessed => Some(listing::preprocessed(&source.tokens, map)),
        View::Tokens => {
            let tokens = token::prepare(source.tokens, 1).map_err(|problems| report.problems(problems)).ok()?;
            Some(listing::tokens(&tokens, map))
        }
        View::Ast => {
            check(source, report, |sema, tokens, _| sema.analyze(tokens, 0..0).and_then(|_| sema.print_device_code()))
        }
    }
}
