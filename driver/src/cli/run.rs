//! `warpc run`: builds a program and runs it.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::{Args, Parser, ValueEnum};

use super::Console;
use super::arguments::Common;
use super::build::classify_all;
use crate::compile::{Staged, fail};
use crate::host::{Host, Purpose};
use crate::{Arch, files};

/// Builds a program and runs it, on a GPU or on the simulator.
#[derive(Parser)]
pub struct Arguments {
    /// CUDA files, with any host sources, objects and libraries
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(last = true, value_name = "ARGS")]
    program_arguments: Vec<OsString>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    common: Common,
}

/// Where kernels run, and how closely they are watched.
#[derive(Args)]
pub struct Running {
    /// Where to run kernels; `auto` takes a GPU that can, else the simulator
    #[arg(long, env = "WARPC_DEVICE", default_value = "auto")]
    pub device: DeviceChoice,
    /// Look for bad accesses, races and misused barriers, on the simulator
    #[arg(long)]
    pub check: bool,
    /// Report each line's lane utilisation, memory sectors and bank conflicts, on the simulator
    #[arg(long)]
    pub profile: bool,
    /// Have the simulator pick another legal schedule
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DeviceChoice {
    Auto,
    Gpu,
    Sim,
    /// The simulator, running our machine code
    SimSass,
}

impl Running {
    /// The device, once the options that only the simulator has are taken into account.
    pub fn settled_device(&self) -> Staged<DeviceChoice> {
        match (self.device, self.check || self.profile || self.seed.is_some()) {
            (DeviceChoice::Gpu, true) => fail("--check, --profile and --seed need the simulator, not `--device gpu`"),
            (DeviceChoice::SimSass, _) if self.check || self.profile => {
                fail("--check and --profile need `--device sim`")
            }
            (DeviceChoice::Auto, true) => Ok(DeviceChoice::Sim),
            (device, _) => Ok(device),
        }
    }
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<ExitCode> {
    console.configure(&arguments.common)?;
    let running = &arguments.running;
    let (device, purpose) = match running.settled_device()? {
        DeviceChoice::Auto => ("auto", Purpose::Program),
        DeviceChoice::Gpu => ("gpu", Purpose::Program),
        DeviceChoice::Sim => ("sim", Purpose::SimulatedProgram),
        DeviceChoice::SimSass => {
            console.session.options.arch.get_or_insert(Arch::HOPPER);
            ("sim-sass", Purpose::Program)
        }
    };
    let mut host = Host::new(arguments.common.host_options(), purpose)?;
    let path = host.link(&mut console.session, &classify_all(&arguments.inputs, &arguments.common)?, false)?;
    console.show_warnings();

    // Running the program through a descriptor lets its folder go now, so that an interrupt leaves nothing behind.
    let program = File::open(&path).map_err(|error| files::cannot("open", &path, &error))?;
    drop(host);
    let mut command = Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()));
    command.arg0(arguments.inputs[0].with_extension("")).args(&arguments.program_arguments);
    command.env("WARPC_DEVICE", device);
    command.envs(running.check.then_some(("WARPC_CHECK", "1")));
    command.envs(running.profile.then_some(("WARPC_PROFILE", "1")));
    command.envs(running.seed.map(|seed| ("WARPC_SEED", seed.to_string())));
    let status = command.status().or_else(|error| fail(format!("cannot start the program: {error}")))?;

    let Some(signal) = status.signal() else { return Ok(ExitCode::from(status.code().unwrap_or(1) as u8)) };
    const SEGMENTATION_FAULT: i32 = 11;
    let hint = if signal == SEGMENTATION_FAULT { " (a bad access in host code, perhaps to device memory)" } else { "" };
    eprintln!("warpc: the program was ended by signal {signal}{hint}");
    Ok(ExitCode::from(128 + signal as u8))
}
