//! Random kernels that are free of undefined behaviour and of races.
//!
//! Each thread ends by storing a hash of its variables. It owns a row of sixteen words in each of global, shared and
//! local memory, and reads others' rows only across a barrier.

mod collective;
mod control;
mod expression;
mod features;
mod generator;
mod idioms;
mod outline;
mod statement;
mod types;

use generator::Generator;

/// What every generated file starts with. Without CUDA, it lets a C++ compiler run the scalar kernels.
const PRELUDE: &str = include_str!("prelude.cuh");

pub struct Kernel {
    /// The kernel's name is `k` and this number.
    pub seed: u64,
    source: String,
    /// Its threads are independent and use little of CUDA, so a C++ compiler can run them one by one.
    pub is_scalar: bool,
}

impl Kernel {
    pub fn generate(seed: u64) -> Kernel {
        let is_scalar = seed.is_multiple_of(3);
        let mut generator = Generator::new(seed, is_scalar);
        generator.file(&format!("k{seed}"));
        Kernel { seed, source: generator.text, is_scalar }
    }

    /// A CUDA file with only this kernel in it.
    pub fn file(&self) -> String {
        format!("{PRELUDE}{}", self.source)
    }
}

/// A program that runs the kernels and prints each one's name and checksum.
pub fn whole_program(kernels: &[&Kernel]) -> String {
    let sources: String = kernels.iter().map(|kernel| kernel.source.as_str()).collect();
    let runs: String = kernels.iter().map(|it| format!("    run(\"k{0}\", k{0}_parts::k{0});\n", it.seed)).collect();
    format!("#define WHOLE_PROGRAM\n{PRELUDE}{sources}int main() {{\n{runs}}}\n")
}
