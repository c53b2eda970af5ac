//! `warpc opt`: runs chosen passes and prints the IR.

use std::path::PathBuf;

use clap::Parser;
use warpc_ir::text::Printer;

use super::Console;
use super::arguments::Common;
use super::build::device_language;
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
    let session = &mut console.session;
    let mut module = session.lower(&arguments.input, device_language(&arguments.input, &arguments.common)?)?.module;
    match arguments.passes {
        Some(mut passes) => {
            passes.retain(|pass| !pass.is_empty());
            guard("the optimiser", || optimize::run_passes(session, &mut module, &passes))?;
        }
        None => module = session.optimize(module, Goal::Ptx)?,
    }
    let printer = Printer::new(&module);
    let printer = if session.options.line_info { printer.with_locations() } else { printer };
    Ok(files::write(&arguments.output, printer.to_string().as_bytes())?)
}
