//! What needs a process of its own. The manual's commands run the other examples.

use std::alloc::System;
use std::path::Path;
use std::process::Command;

use warpc::{Argument, Device, Error, Launch, Options, SimulatorOptions, Source};

#[global_allocator]
static HEAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

/// The steps take turns, so that only warpc moves the heap's count.
#[test]
fn examples() -> Result<(), Error> {
    the_build_script_writes_a_kernel_that_works()?;
    checked_division_aborts_the_launch();
    a_long_lived_program_does_not_leak()
}

fn the_build_script_writes_a_kernel_that_works() -> Result<(), Error> {
    let out_dir = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut script = Command::new(env!("CARGO_BIN_EXE_cudarc-build-script"));
    let output = script.current_dir("../cudarc").env("OUT_DIR", out_dir).output().unwrap();
    assert_eq!(output.stdout, b"cargo::rerun-if-changed=src/hypotenuse.cu\n");

    let program = warpc::compile(&Source::file(out_dir.join("hypotenuse.ptx")), &Options::default())?;
    let mut c = [0.0f32];
    let mut arguments =
        [Argument::input(&[3.0f32]), Argument::input(&[4.0f32]), Argument::output(&mut c), Argument::value(1)];
    Device::auto()?.load(&program)?.launch("hypotenuse", Launch::new(1, 32), &mut arguments)?;
    assert_eq!(c, [5.0]);
    Ok(())
}

fn checked_division_aborts_the_launch() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_checked-division"));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).args(["run", "average.cu", "--device", "sim"]);
    assert_eq!(String::from_utf8_lossy(&command.output().unwrap().stdout), "3\ncudaErrorLaunchFailure\n");
}

fn a_long_lived_program_does_not_leak() -> Result<(), Error> {
    const ROUNDS: usize = 100;
    let lasting = Device::simulator(SimulatorOptions::default())?;
    // This one does not last, since the checker remembers some thousands of freed allocations on purpose.
    let mut checked = SimulatorOptions::default();
    checked.check = true;
    let round = |number: usize| -> Result<(), Error> {
        let text = format!("__device__ int n{number}; __global__ void k(float *x) {{ *x = expf(n{number}++); }}");
        assert!(warpc::compile(&Source::cuda("k.cu", text.replace("expf", "oops")), &Options::default()).is_err());
        let program = warpc::compile(&Source::cuda("k.cu", text), &Options::default())?;
        warpc::compile(&Source::ptx("k.ptx", program.ptx()?), &Options::default())?.cubin()?;
        for device in [&lasting, &Device::simulator(checked)?] {
            device.load(&program)?.launch("k", Launch::new(1, 1), &mut [Argument::output(&mut [0.0f32])])?;
        }
        Ok(())
    };
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();

    // Tables and threads that are made on first use stay.
    (0..10).try_for_each(round)?;
    let (bytes, mapped) = (HEAP.allocated(), mappings());
    (10..10 + ROUNDS).try_for_each(round)?;
    assert!(HEAP.allocated() < bytes + 64 * ROUNDS, "the heap grew from {bytes} to {} bytes", HEAP.allocated());
    assert!(mappings() < mapped + ROUNDS / 2, "the mappings grew from {mapped} to {}", mappings());
    Ok(())
}
