//! warpc's fuzzers. This crate is internal, and is not published.
//!
//! | Module | Job |
//! |---|---|
//! | [`kernel`] | writes random kernels whose results are defined |
//! | [`launch`] | says what memory and arguments they get, and what counts as their answer |
//! | [`routes`] | runs a kernel in every way that warpc has |
//! | [`host`] | runs the scalar ones with the system C++ compiler |
//! | [`parsers`] | damages files, and feeds them to the parsers |

pub mod host;
pub mod kernel;
pub mod launch;
pub mod parsers;
pub mod random;
pub mod routes;

use kernel::Kernel;
use routes::{Answers, Routes};

/// What every route makes of each kernel, the system compiler included if `with_host`.
pub fn compare(kernels: &[Kernel], routes: &mut Routes, with_host: bool) -> std::io::Result<Vec<Answers>> {
    let scalar: Vec<&Kernel> = kernels.iter().filter(|kernel| kernel.is_scalar && with_host).collect();
    let mut from_host = host::run(&scalar)?.into_iter();
    let answers_for = |kernel: &Kernel| {
        let mut answers = routes.run(&kernel.file(), kernel.seed);
        if kernel.is_scalar {
            answers.0.extend(from_host.next().map(|answer| ("host".to_owned(), answer)));
        }
        answers
    };
    Ok(kernels.iter().map(answers_for).collect())
}
