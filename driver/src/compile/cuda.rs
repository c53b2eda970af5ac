//! Calls the CUDA front end.

use std::path::Path;

use super::{Lowered, Session, Staged, fail};

/// A stage of the front end that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Preprocessed,
    Tokens,
    Ast,
}

pub fn lower(_session: &mut Session, _path: &Path) -> Staged<Lowered> {
    fail("the CUDA front end is not available")
}

pub fn show(_session: &mut Session, _path: &Path, _view: View) -> Staged<String> {
    fail("the CUDA front end is not available")
}

/// The names and texts of the built-in headers that the host compiler needs too.
pub fn host_headers() -> Vec<(&'static str, &'static str)> {
    Vec::new()
}

/// The macros that nvcc defines for host code, each as `NAME` or `NAME=VALUE`.
pub fn host_macros(_session: &Session) -> Vec<String> {
    vec!["__CUDACC__".to_owned()]
}
