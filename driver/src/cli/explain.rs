//! `warpc explain`: writes the page that shows every stage.

use std::path::PathBuf;

use clap::Parser;

use super::Console;
use super::arguments::Common;
use super::build::{lower, refuse_to_overwrite};
use crate::compile::Staged;
use crate::files;

/// Writes one web page with a file's source, IR, PTX and machine code side by side.
#[derive(Parser)]
pub struct Arguments {
    /// A CUDA, PTX or IR file
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to write the page [default: the file's name, with .html]
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also show what `warpc run --profile` printed, saved in this file
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<()> {
    console.configure(&arguments.common)?;
    let (session, input) = (&mut console.session, &arguments.input);
    let profile = arguments.profile.map(|path| session.files.read_text(&path)).transpose()?;
    let module = lower(session, &arguments.common, input, &mut Default::default())?;
    let name = PathBuf::from(input.file_name().unwrap_or_default());
    let page = crate::explain::page(session, &name.to_string_lossy(), module, profile.as_deref())?;
    let output = arguments.output.unwrap_or_else(|| name.with_extension("html"));
    refuse_to_overwrite(&output, std::slice::from_ref(input))?;
    Ok(files::write(&output, page.as_bytes())?)
}
