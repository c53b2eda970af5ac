//! `warpc completions`: a script that completes the command's options in a shell.

use std::path::Path;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::{arguments, assembler, explain, opt, reduce, run, test, tune};
use crate::compile::Staged;
use crate::files;

/// Prints a script that completes warpc's options.
#[derive(Parser)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Staged<()> {
    let mut command = arguments::Build::command().subcommand_negates_reqs(true).subcommands([
        run::Arguments::command().name("run"),
        test::Arguments::command().name("test"),
        explain::Arguments::command().name("explain"),
        tune::Arguments::command().name("tune"),
        reduce::Arguments::command().name("reduce"),
        opt::Arguments::command().name("opt"),
        assembler::Arguments::command().name("asm"),
        assembler::Arguments::command().name("disasm"),
        Arguments::command().name("completions"),
    ]);
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "warpc", &mut script);
    Ok(files::write(Path::new("-"), &script)?)
}
