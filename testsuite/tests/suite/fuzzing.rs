//! A short, seeded run of the differential fuzzer.

use libtest_mimic::Trial;
use warpc_testsuite::fuzz::{Kernel, routes};

use crate::support::Outcome;

pub fn trials() -> Vec<Trial> {
    let scalar = Trial::test("fuzzing::scalar_kernels_agree_with_the_host", || agree((0..120).step_by(2)));
    vec![scalar, Trial::test("fuzzing::simt_kernels_agree", || agree((1..120).step_by(2)))]
}

fn agree(seeds: impl Iterator<Item = u64>) -> Outcome {
    let kernels: Vec<Kernel> = seeds.map(Kernel::generate).collect();
    let host = if kernels[0].is_scalar { routes::build_and_run(&kernels, routes::HOST_COMPILER)? } else { Vec::new() };
    for (index, kernel) in kernels.iter().enumerate() {
        let mut answers = routes::simulate(kernel);
        answers.extend(host.get(index).map(|answer| ("host".to_owned(), answer.clone())));
        assert!(routes::agree(&answers), "{}: {answers:#?}", kernel.name);
    }
    Ok(())
}
