//! `warpc test`: checks the snapshots and runs the launches that a file's comments state.
//!
//! ```text
//! // show: ir --emit=ir
//! // buffer: x f32[4] = 1 2 3 4
//! // launch: scale<<<1, 4>>>(x, 2.0)
//! // expect: x = 2 4 6 8
//! ```

mod launches;
mod snapshots;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use warpc_ir::Label;

use super::Console;
use super::arguments::Common;
use super::run::{DeviceChoice, Running};
use crate::compile::{Staged, fail};
use crate::files::{Files, cannot};
use crate::{Device, Diagnostic, Error, SimulatorOptions};

/// Checks the snapshots and runs the launches that test files state in their comments.
#[derive(Parser)]
#[command(mut_arg("profile", |option| option.hide(true)))]
pub struct Arguments {
    /// CUDA, PTX or IR files, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write the snapshots that are missing or differ, for each file whose launches pass
    #[arg(long)]
    bless: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    common: Common,
}

const DIRECTIVES: [&str; 6] = ["show", "buffer", "launch", "expect", "prints", "finds"];

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<ExitCode> {
    console.configure(&arguments.common)?;
    if arguments.running.profile {
        return fail("--profile is an option of `warpc run`, not of `warpc test`");
    }
    let choice = arguments.running.settled_device()?;
    let mut paths = Vec::new();
    arguments.paths.iter().try_for_each(|path| collect(path, true, &mut paths))?;
    if paths.is_empty() {
        return fail("no file there has a `// launch:` or `// show:` line");
    }

    let mut status = ExitCode::SUCCESS;
    for path in &paths {
        let text = console.session.files.read_text(path)?;
        let Some(open) = opener(&text, choice, &arguments.running) else {
            let _ = writeln!(std::io::stdout(), "ignored  {} (it needs `--device sim`)", path.display());
            continue;
        };
        let launched = match directives(&text).all(|(_, word, _)| word == "show") {
            true => Ok(()),
            false => open().and_then(|device| launches::run(path, &text, &device, &console.session.options)),
        };
        let result = launched.and_then(|()| snapshots::check(path, &text, arguments.bless));
        let verdict = match result {
            Ok(snapshots::Outcome::Unchanged) => "ok",
            Ok(snapshots::Outcome::Blessed) => "blessed",
            Err(_) => "FAILED",
        };
        let _ = writeln!(std::io::stdout(), "{verdict:8} {}", path.display());
        if let Err(error) = result {
            error.diagnostics.iter().for_each(|diagnostic| console.show(diagnostic));
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// What opens the device for a file, unless the chosen one cannot judge it.
fn opener(text: &str, choice: DeviceChoice, running: &Running) -> Option<impl FnOnce() -> Result<Device, Error>> {
    // Only the simulator can tell what a kernel printed, or name a finding.
    let (finds, prints) = (has_directive(text, "finds"), has_directive(text, "prints"));
    let machine_code = choice == DeviceChoice::SimSass;
    if (choice == DeviceChoice::Gpu && (finds || prints)) || (machine_code && finds) {
        return None;
    }
    let simulator = SimulatorOptions { check: running.check || finds, seed: running.seed, machine_code };
    Some(move || match choice {
        DeviceChoice::Gpu => Device::gpu(),
        DeviceChoice::Auto if !finds && !prints => Device::auto(),
        _ => Device::simulator(simulator),
    })
}

/// Finds the test files at `path`. A path that the user named must be one, or be a folder.
fn collect(path: &Path, is_named: bool, found: &mut Vec<PathBuf>) -> Staged<()> {
    if path.is_dir() && (is_named || !path.is_symlink()) {
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| cannot("read", path, &error))?;
        entries.sort();
        return entries.iter().try_for_each(|entry| collect(entry, false, found));
    }
    let is_device_code = matches!(path.extension().and_then(|extension| extension.to_str()), Some("cu" | "ptx" | "ir"));
    if !is_named && !is_device_code {
        return Ok(());
    }

    let text = Files::default().read_text(path)?;
    if has_directive(&text, "launch") || has_directive(&text, "show") {
        found.push(path.to_owned());
    } else if is_named {
        return fail(format!("`{}` has no `// launch:` or `// show:` line", path.display()));
    }
    Ok(())
}

fn has_directive(text: &str, wanted: &str) -> bool {
    directives(text).any(|(_, word, _)| word == wanted)
}

/// Each directive's line number, word and the rest of its line.
fn directives(text: &str) -> impl Iterator<Item = (u32, &str, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| {
        let comment = line.trim_start().strip_prefix(['/', ';'])?;
        let (word, rest) = comment.trim_start_matches(['/', ' ', '\t']).split_once(':')?;
        DIRECTIVES.contains(&word).then_some((number, word, rest.trim()))
    })
}

/// An error that points at a whole line of a test file.
fn error_at(path: &Path, line: u32, message: String) -> Diagnostic {
    let place = Label { file: path.to_string_lossy().into(), line, column: 1, length: 999, message: String::new() };
    Diagnostic::new(warpc_ir::Diagnostic::error(message).with_label(place), &Files::default())
}
