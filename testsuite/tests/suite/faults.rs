//! One kernel for each way in which other SIMT compilers have gone wrong, run as IR and as machine code.

use std::path::Path;

use libtest_mimic::Trial;

use crate::machine::architectures;
use crate::support::*;

pub fn trials() -> Vec<Trial> {
    for_each_file("faults", files("faults", "cu"), check)
}

fn check(path: &Path) -> Outcome {
    for level in ["-O0", "-O3"] {
        stdout_of(warpc().arg("test").arg(path).args(["--device", "sim", level]))?;
    }
    for arch in architectures(path) {
        stdout_of(warpc().arg("test").arg(path).args(["--device", "sim-sass", &format!("-arch={arch}")]))?;
    }
    Ok(())
}
