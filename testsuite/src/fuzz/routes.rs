//! The independent ways to run generated kernels, and their comparison.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use warpc::{Argument, Device, Launch, Options, Program, Source};

use super::{Kernel, PRELUDE, whole_program};

/// What each route made of one kernel: a checksum, or an error.
pub type Answers = BTreeMap<String, String>;

pub fn agree(answers: &Answers) -> bool {
    let is_checksum = |answer: &String| answer.len() == 16 && answer.bytes().all(|byte| byte.is_ascii_hexdigit());
    answers.values().all(|answer| is_checksum(answer) && Some(answer) == answers.values().next())
}

fn options(level: u8) -> Options {
    let mut options = Options::default();
    // Compilers may fuse differently, which would hide real differences.
    (options.opt_level, options.fmad, options.arch) = (level, false, "compute_90".parse().ok());
    options
}

fn checksum(program: &Program, kernel: &str) -> Result<String, warpc::Error> {
    let (input, mut scratch) = (Kernel::input(), vec![0u32; Kernel::SCRATCH_WORDS]);
    let mut out = vec![0u64; (Kernel::BLOCKS * Kernel::THREADS) as usize];
    let mut args = [
        Argument::input(&input),
        Argument::in_out(&mut out),
        Argument::in_out(&mut scratch),
        Argument::value(Kernel::N),
    ];
    Device::simulator(Default::default())?.load(program)?.launch(
        kernel,
        Launch::new(Kernel::BLOCKS, Kernel::THREADS),
        &mut args,
    )?;
    let words = out.into_iter().chain(scratch.into_iter().map(u64::from));
    Ok(format!("{:016x}", words.fold(0u64, |sum, word| sum.wrapping_mul(31).wrapping_add(word))))
}

/// Runs one kernel on the simulator: unoptimised, optimised, and from its own PTX read back.
pub fn simulate(kernel: &Kernel) -> Answers {
    let source = Source::cuda(&format!("{}.cu", kernel.name), format!("{PRELUDE}{}", kernel.source));
    let run = |source: &Source, level: u8| checksum(&warpc::compile(source, &options(level))?, &kernel.name);
    let read_back = || {
        let ptx = warpc::compile(&source, &options(3))?.ptx()?;
        run(&Source::ptx(&format!("{}.ptx", kernel.name), ptx), 3)
    };
    let answers = [("-O0", run(&source, 0)), ("-O3", run(&source, 3)), ("PTX read back", read_back())];
    answers
        .into_iter()
        .map(|(route, answer)| (route.to_owned(), answer.unwrap_or_else(|error| error.to_string())))
        .collect()
}

/// Builds the kernels into one program with `compiler`, a command line, and runs it. Gives each kernel's answer.
pub fn build_and_run(kernels: &[Kernel], compiler: &str) -> std::io::Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let mut words = compiler.split_whitespace();
    let program = words.next().unwrap_or_default();
    let is_cuda = Path::new(program).file_name().is_some_and(|name| !name.to_string_lossy().contains("++"));
    let (source, binary) =
        (folder.path().join(if is_cuda { "batch.cu" } else { "batch.cpp" }), folder.path().join("batch"));
    std::fs::write(&source, whole_program(kernels))?;
    let mut output = Command::new(program).args(words).arg(&source).arg("-o").arg(&binary).output()?;
    if output.status.success() {
        output = Command::new("timeout").arg("20").arg(&binary).output()?;
    }

    let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let mut answers: Vec<String> =
        printed.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect();
    if answers.len() < kernels.len() {
        let cause = errors.lines().find(|line| line.contains("error")).unwrap_or("no answer");
        // A fault ends the program, so the kernels after the culprit get a run of their own.
        let culprit_is_known = binary.exists() || kernels.len() == 1;
        answers.extend(culprit_is_known.then(|| format!("{}: {cause}", output.status)));
        let rest = &kernels[answers.len()..];
        for part in rest.chunks(if culprit_is_known { rest.len().max(1) } else { rest.len().div_ceil(2) }) {
            answers.extend(build_and_run(part, compiler)?);
        }
    }
    Ok(answers)
}

/// The system C++ compiler, told to keep to what the kernels mean.
pub const HOST_COMPILER: &str = "c++ -std=c++17 -O0 -w -ffp-contract=off -fno-strict-aliasing";
