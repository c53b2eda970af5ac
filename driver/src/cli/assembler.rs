//! `warpc asm` and `warpc disasm`: between SASS text and cubin files.

use std::path::PathBuf;

use clap::Parser;

use crate::compile::{Session, Staged, fail};

#[derive(Parser)]
pub struct Arguments {
    input: PathBuf,
    /// Where to write the result
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn assemble(_session: &mut Session, _arguments: Arguments) -> Staged<()> {
    fail("the assembler is not available")
}

pub fn disassemble(_session: &mut Session, _arguments: Arguments) -> Staged<()> {
    fail("the disassembler is not available")
}
