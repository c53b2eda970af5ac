//! Tests of the optimiser, judged by the reference evaluator.
//!
//! A file in `passes` names its passes in a `; passes:` line, and states results in `; run: NAME(ARGS) = RESULT` lines.
//! Those must hold before and after each pass, also of the whole pipeline. An argument `buffer` is 64 words that hold
//! their own indices. The output of the named passes is a snapshot.

use std::path::Path;

use libtest_mimic::Trial;
use warpc_ir::eval::Evaluator;
use warpc_ir::{Diagnostic, Function, Module, Space, Type};
use warpc_opt::{Goal, Observer, Optimizer, Options, PASSES};

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut trials = for_each_file("passes", files("passes", "ir"), check);
    trials.extend(trials!["passes": a_running_minimum_loads_each_element_once]);
    trials
}

/// Unrolled, this loop has too many blocks for the search that finds a repeated load.
fn a_running_minimum_loads_each_element_once() -> Outcome {
    let source = "__global__ void k(int *rows, int count) {
        __shared__ int column[32][32];
        column[threadIdx.y][threadIdx.x] = rows[threadIdx.x];
        __syncthreads();
        for (int row = 0; row < count; row++) {
            int least = rows[row];
            for (int k = 0; k < 32; k++)
                if (column[k][threadIdx.x] + row < least) least = column[k][threadIdx.x] + row;
            rows[row] = least;
        }
    }";
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("k.cu"), source)?;
    let ptx = stdout_of(warpc().current_dir(folder.path()).args(["k.cu", "-ptx", "-o", "-"]))?;
    assert_eq!(ptx.matches("ld.shared").count(), 32);
    Ok(())
}

/// Tests the `run` lines against a module, and as an observer, after each pass.
struct Referee<'a> {
    runs: Vec<&'a str>,
}

fn number(text: &str) -> u64 {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
        None => text.parse::<i64>().unwrap() as u64,
    }
}

impl Referee<'_> {
    fn judge(&self, module: &Module, only: Option<&str>, stage: &str) {
        warpc_ir::verify(module).unwrap_or_else(|error| panic!("{stage}: {error}"));
        for run in &self.runs {
            let (name, rest) = run.split_once('(').unwrap();
            let (args, expected) = rest.split_once(") = ").unwrap();
            if only.is_some_and(|only| only != name) {
                continue;
            }
            let id = module.function_named(name).unwrap();
            let (function, mut evaluator) = (&module.functions[id], Evaluator::new(module));
            let buffer = evaluator.allocate(Space::Global, &(0..64u32).flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
            let value = |(text, ty): (&str, Type)| if text == "buffer" { buffer } else { number(text) & ty.mask() };
            let args: Vec<u64> = args.split(", ").zip(function.param_types()).map(value).collect();
            let returned = evaluator.call(id, &args).unwrap_or_else(|stop| panic!("{stage}: {run}: {stop:?}"));
            // A kernel's result is the first word of the buffer.
            let first_word = u32::from_le_bytes(evaluator.bytes(buffer, 4).unwrap().try_into().unwrap());
            let mask = function.returns.first().map_or(u32::MAX.into(), |ty| ty.mask());
            let result = returned.first().copied().unwrap_or(first_word.into());
            assert_eq!(result, number(expected) & mask, "{stage}: {run}");
        }
    }
}

impl Observer for Referee<'_> {
    fn allow(&mut self, _: &str, _: &Function) -> bool {
        true
    }

    fn after(&mut self, pass: &str, module: &Module, function: &Function, _: bool) -> Result<(), Diagnostic> {
        let mut module = module.clone();
        let id = module.function_named(&function.name).unwrap();
        module.functions[id] = function.clone();
        self.judge(&module, Some(&function.name), pass);
        Ok(())
    }
}

fn check(path: &Path) -> Outcome {
    let text = std::fs::read_to_string(path)?;
    let original = warpc_ir::text::parse("test.ir", &text)?;
    let mut referee = Referee { runs: directives(&text, "run").collect() };
    referee.judge(&original, None, "the input");

    let names = directives(&text, "passes").flat_map(|line| line.split(','));
    let passes: Vec<_> = names.map(|name| *PASSES.iter().find(|pass| pass.name == name).unwrap()).collect();
    let options = Options { level: 3, goal: Goal::Ptx };
    let (mut module, mut whole) = (original.clone(), original);
    Optimizer::new(options, Some(&mut referee)).run_passes(&mut module, &passes)?;
    Optimizer::new(options, Some(&mut referee)).optimize(&mut whole)?;
    referee.judge(&whole, None, "the whole pipeline");

    let printed = module.to_string();
    assert_eq!(warpc_ir::text::parse("printed.ir", &printed)?.to_string(), printed, "the text does not parse back");
    assert_snapshot(path, &stem(path), &printed);
    Ok(())
}
