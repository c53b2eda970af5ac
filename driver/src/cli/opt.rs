//! `warpc opt`: runs chosen passes and prints the IR.

use std::path::PathBuf;

use clap::Parser;

use super::Console;
use super::arguments::Common;
use super::build::{device_language, refuse_to_overwrite};
use crate::compile::optimize::{self, Goal};
use crate::compile::{Staged, guard};
use crate::files;

/// Runs passes over IR, and prints the result.
#[derive(Parser)]
pub struct Arguments {
    /// An IR, PTX or CUDA file
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The passes to run, in order; none if empty [default: the whole pipeline]
    #[arg(long, value_delimiter = ',')]
    passes: Option<Vec<String>>,
    /// Where to write the result
    #[arg(short, long = "output-file", value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    common: Common,
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<()> {
    console.configure(&arguments.common)?;
    refuse_to_overwrite(&arguments.output, std::slice::from_ref(&arguments.input))?;
    let session = &mut console.session;
    let mut module = session.lower(&arguments.input, device_language(&arguments.input, &arguments.common)?)?.module;
    match arguments.passes {
        Some(mut passes) => {
            passes.retain(|pass| !pass.is_empty());
            guard("the optimiser", || optimize::run_passes(session, &mut module, &passes))?;
        }
        None => module = session.optimize(module, Goal::Ptx)?,
    }
    Ok(files::write(&arguments.output, session.ir_text(&module).as_bytes())?)
}
