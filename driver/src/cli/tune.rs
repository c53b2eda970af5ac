//! `warpc tune`: times a kernel under several settings, and saves the best.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use super::Console;
use super::arguments::Common;
use super::build::refuse_to_overwrite;
use crate::compile::{Staged, fail};
use crate::tune::{Candidate, Settings, Workload, search, winner};
use crate::{Arch, Device, SimulatorOptions, Source, files};

/// Times a launch on the GPU under several settings, and saves the fastest for --tuning.
#[derive(Parser)]
pub struct Arguments {
    /// A CUDA, PTX or IR file
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The launch and its inputs [default: FILE's name with .toml]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Where to save the settings [default: FILE's name with .tuning.json]
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: Option<PathBuf>,
    /// How often to time each candidate
    #[arg(long, value_name = "N", default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Try a launch file out on the simulator, whose times say nothing of a GPU's
    #[arg(long)]
    simulate: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<ExitCode> {
    console.configure(&arguments.common)?;
    let launch = arguments.launch.unwrap_or_else(|| arguments.input.with_extension("toml"));
    let output = arguments.output.unwrap_or_else(|| arguments.input.with_extension("tuning.json"));
    refuse_to_overwrite(&output, &[arguments.input.clone(), launch.clone()])?;
    let parsed = toml::from_str(&console.session.files.read_text(&launch)?);
    let workload: Workload = parsed.or_else(|error| fail(format!("in `{}`: {error}", launch.display())))?;
    let mut options = console.session.options.clone();
    if !options.arch.get_or_insert(Arch::HOPPER).has_machine_code() {
        return fail("only machine code can be tuned; use -arch=sm_90");
    }

    let simulator = SimulatorOptions { machine_code: true, ..SimulatorOptions::default() };
    let searched = crate::compile(&Source::file(&arguments.input), &options).and_then(|program| {
        let device = if arguments.simulate { Device::simulator(simulator) } else { Device::gpu() };
        search(&device?, &program, &workload, arguments.rounds)
    });
    let candidates = match searched {
        Ok(candidates) => candidates,
        Err(error) => {
            error.diagnostics.iter().for_each(|diagnostic| console.show(diagnostic));
            return Ok(ExitCode::FAILURE);
        }
    };

    let best = winner(&candidates).settings;
    files::write(Path::new("-"), table(&candidates, best).as_bytes())?;
    files::write(&output, (serde_json::to_string_pretty(&best).unwrap_or_default() + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Speeds are relative to the first candidate, which has the default settings.
fn table(candidates: &[Candidate], best: Settings) -> String {
    let mut table = "level  registers  milliseconds  speed\n".to_owned();
    for candidate in candidates {
        let registers = candidate.settings.registers.map_or("default".to_owned(), |count| count.to_string());
        let verdict = match candidate.milliseconds.zip(candidates[0].milliseconds) {
            Some((own, default)) => format!("{own:12.4}  {:.3}", default / own),
            None => "its results differ".to_owned(),
        };
        let mark = if candidate.settings == best { "  saved" } else { "" };
        let _ = writeln!(table, "{:5}  {registers:>9}  {verdict}{mark}", candidate.settings.opt_level);
    }
    table
}
