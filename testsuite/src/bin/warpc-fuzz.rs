//! Generates kernels, runs each in several ways, and reports those whose results differ.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rayon::prelude::*;
use warpc_testsuite::fuzz::routes::{self, Answers};
use warpc_testsuite::fuzz::{Kernel, whole_program};

#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// How many kernels go into one program
    #[arg(long, default_value_t = 50)]
    batch: usize,
    /// Also run the scalar kernels through the system C++ compiler
    #[arg(long)]
    host: bool,
    /// Also build whole programs with this command, as in 'nvcc -arch=sm_90 -fmad=false'
    #[arg(long, value_name = "COMMAND")]
    compiler: Vec<String>,
    /// Leave out the simulator's routes
    #[arg(long)]
    no_simulator: bool,
    /// Save each kernel that fails here, as a whole program
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Only print the kernels, as one program
    #[arg(long)]
    print: bool,
}

/// Tries one batch, and gives the number of kernels that failed.
fn try_batch(seeds: &[u64], arguments: &Arguments) -> std::io::Result<usize> {
    // Scalar kernels go first, since only they can run on the host.
    let mut kernels: Vec<Kernel> = seeds.iter().map(|&seed| Kernel::generate(seed)).collect();
    kernels.sort_by_key(|kernel| !kernel.is_scalar);
    let simulate = |kernel| if arguments.no_simulator { Answers::new() } else { routes::simulate(kernel) };
    let mut answers: Vec<Answers> = kernels.iter().map(simulate).collect();
    let scalar = &kernels[..kernels.partition_point(|kernel| kernel.is_scalar)];
    let host = arguments.host.then_some((routes::HOST_COMPILER, scalar));
    for (compiler, kernels) in arguments.compiler.iter().map(|compiler| (compiler.as_str(), &kernels[..])).chain(host) {
        for (answers, answer) in answers.iter_mut().zip(routes::build_and_run(kernels, compiler)?) {
            answers.insert(compiler.to_owned(), answer);
        }
    }

    let failures: Vec<_> = kernels.iter().zip(answers).filter(|(_, answers)| !routes::agree(answers)).collect();
    for (kernel, answers) in &failures {
        let lines: String = answers
            .iter()
            .map(|(route, answer)| format!("\n    {route}: {}", answer.lines().next().unwrap_or_default()))
            .collect();
        println!("{}{lines}", kernel.name);
        if let Some(folder) = &arguments.save {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(format!("{}.cu", kernel.name)), whole_program(std::slice::from_ref(kernel)))?;
        }
    }
    Ok(failures.len())
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let seeds: Vec<u64> = (arguments.seed..arguments.seed + arguments.count).collect();
    if arguments.print {
        print!("{}", whole_program(&seeds.into_iter().map(Kernel::generate).collect::<Vec<_>>()));
        return Ok(ExitCode::SUCCESS);
    }
    let batches = seeds.par_chunks(arguments.batch.max(1)).map(|seeds| try_batch(seeds, &arguments));
    let failures: usize = batches.sum::<std::io::Result<usize>>()?;
    println!("{} of {} kernels agree", seeds.len() - failures, seeds.len());
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
