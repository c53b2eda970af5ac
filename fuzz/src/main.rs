//! Generates kernels, runs each in several ways, and reports those whose results differ.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use clap::Parser;
use warpc_fuzz::kernel::{Kernel, whole_program};
use warpc_fuzz::launch;
use warpc_fuzz::routes::Routes;
use warpc_sass_isa::Arch;

/// How many kernels share one run of the system compiler.
const BATCH: u64 = 100;

#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Run machine code for these architectures
    #[arg(long, value_delimiter = ',', value_parser = architecture, default_value = "75,80,86,89,90")]
    arch: Vec<Arch>,
    /// Leave out the system C++ compiler
    #[arg(long)]
    no_host: bool,
    /// Stop after this many kernels have failed
    #[arg(long, default_value_t = 20)]
    max_failures: u64,
    /// Call it a hang if one batch takes this many seconds
    #[arg(long, default_value_t = 300)]
    patience: u64,
    /// Save each kernel that fails here, as a whole program
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Only print the kernels, as one program
    #[arg(long)]
    print: bool,
    /// Only write the memory that every launch starts with
    #[arg(long)]
    print_memory: bool,
    /// With a file, launch one thread
    #[arg(long)]
    one_thread: bool,
    /// Run this file's kernel instead, and print what each route makes of it
    file: Option<PathBuf>,
}

fn architecture(number: &str) -> Result<Arch, String> {
    number.parse().ok().and_then(Arch::from_number).ok_or(format!("there are only {}", Arch::NAMES))
}

fn try_file(path: &Path, arguments: &Arguments) -> io::Result<bool> {
    let (blocks, threads) = if arguments.one_thread { (1, 1) } else { (launch::BLOCKS, launch::THREADS) };
    let answers = Routes::new(blocks, threads, &arguments.arch)?.run(&std::fs::read_to_string(path)?, arguments.seed);
    print!("{answers}");
    Ok(answers.agreed().is_some())
}

fn campaign(arguments: &Arguments, progress: &mpsc::Sender<u64>) -> io::Result<bool> {
    let end = arguments.seed + arguments.count;
    let (mut agreed, mut scalar, mut failed) = (0, 0, 0);
    for first in (arguments.seed..end).step_by(BATCH as usize) {
        let _ = progress.send(first);
        let kernels: Vec<Kernel> = (first..end.min(first + BATCH)).map(Kernel::generate).collect();
        let mut routes = Routes::new(launch::BLOCKS, launch::THREADS, &arguments.arch)?;
        for (kernel, answers) in kernels.iter().zip(warpc_fuzz::compare(&kernels, &mut routes, !arguments.no_host)?) {
            if answers.agreed().is_some() {
                agreed += 1;
                scalar += u64::from(kernel.is_scalar && !arguments.no_host);
                continue;
            }
            failed += 1;
            print!("seed {}\n{answers}", kernel.seed);
            if let Some(folder) = &arguments.save {
                std::fs::create_dir_all(folder)?;
                std::fs::write(folder.join(format!("k{}.cu", kernel.seed)), whole_program(&[kernel]))?;
            }
        }
        if failed >= arguments.max_failures {
            break;
        }
    }
    println!("{agreed} kernels agree ({scalar} of them with the system compiler too), and {failed} do not");
    Ok(failed == 0)
}

fn run(arguments: &Arguments, progress: &mpsc::Sender<u64>) -> io::Result<bool> {
    if arguments.print {
        let kernels: Vec<Kernel> = (0..arguments.count).map(|index| Kernel::generate(arguments.seed + index)).collect();
        io::stdout().write_all(whole_program(&Vec::from_iter(&kernels)).as_bytes())?;
    } else if arguments.print_memory {
        io::stdout().write_all(&launch::memory())?;
    } else if let Some(path) = &arguments.file {
        return try_file(path, arguments);
    } else {
        return campaign(arguments, progress);
    }
    Ok(true)
}

/// Ends the process if no batch starts for a while, since wrong code may loop for ever.
fn watch(batches: mpsc::Receiver<u64>, patience: Duration) {
    let mut first = 0;
    loop {
        match batches.recv_timeout(patience) {
            Ok(seed) => first = seed,
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                println!("seed {first} or one of the next {BATCH} hangs");
                std::process::exit(1);
            }
        }
    }
}

fn main() -> io::Result<ExitCode> {
    let arguments = Arguments::parse();
    // Launches this small run fastest on one core. To use more, start several campaigns.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().map_err(io::Error::other)?;
    let (progress, batches) = mpsc::channel();
    let patience = Duration::from_secs(arguments.patience);
    std::thread::spawn(move || watch(batches, patience));
    let all_agree = warpc_frontend::on_deep_stack(|| run(&arguments, &progress))??;
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
