//! The route that shares nothing with warpc: the system C++ compiler, running the threads one by one.

use std::io;
use std::process::Command;

use crate::kernel::{Kernel, whole_program};
use crate::launch::{Answer, Effects};

/// Without `-frounding-math`, GCC turns `0.0 - (float)n` into a negation, which is wrong for zero.
const FLAGS: [&str; 7] =
    ["-std=c++17", "-O0", "-w", "-pipe", "-ffp-contract=off", "-fno-strict-aliasing", "-frounding-math"];

/// Builds scalar kernels into one program, and gives the answer of each.
pub fn run(kernels: &[&Kernel]) -> io::Result<Vec<Answer>> {
    if kernels.is_empty() {
        return Ok(Vec::new());
    }
    let folder = tempfile::tempdir()?;
    let (source, binary) = (folder.path().join("batch.cpp"), folder.path().join("batch"));
    std::fs::write(&source, whole_program(kernels))?;
    let mut output = Command::new("c++").args(FLAGS).arg(&source).arg("-o").arg(&binary).output()?;
    if output.status.success() {
        output = Command::new(&binary).output()?;
    }

    let printed = String::from_utf8_lossy(&output.stdout);
    let mut checksums = printed.lines().filter_map(|line| u64::from_str_radix(line.split_once(' ')?.1, 16).ok());
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = format!("{}: {}", output.status, errors.lines().find(|it| it.contains("error")).unwrap_or_default());
    let answer = |_| checksums.next().map(|checksum| Effects { checksum, printed: String::new() }).ok_or(cause.clone());
    Ok(kernels.iter().map(answer).collect())
}
