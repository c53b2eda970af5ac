//! Short, seeded runs of the fuzzers, and what the fuzzers rely on.

mod analyses;
mod damaged;
mod limits;

use warpc_fuzz::kernel::Kernel;
use warpc_fuzz::launch::{BLOCKS, THREADS};
use warpc_fuzz::routes::Routes;
use warpc_sass_isa::Arch;

fn routes() -> Routes {
    Routes::new(BLOCKS, THREADS, &[Arch::Sm90]).unwrap()
}

#[test]
fn generated_kernels_agree() {
    let kernels: Vec<Kernel> = (0..200).map(Kernel::generate).collect();
    for (kernel, answers) in kernels.iter().zip(warpc_fuzz::compare(&kernels, &mut routes(), true).unwrap()) {
        assert!(answers.agreed().is_some(), "seed {}\n{answers}", kernel.seed);
    }
}
