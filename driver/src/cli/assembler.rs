//! `warpc asm` and `warpc disasm`: between SASS text and cubin files.

use std::path::{Path, PathBuf};

use clap::Parser;
use warpc_ir::{Diagnostic, Label};
use warpc_sass_isa::cubin::Cubin;
use warpc_sass_isa::text::{self, Message};

use super::build::refuse_to_overwrite;
use crate::compile::{Failure, Session, Staged};
use crate::files;

/// Turns assembly text into a cubin (`asm`), or a cubin into text (`disasm`).
#[derive(Parser)]
pub struct Arguments {
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to write the result
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Points a diagnostic at the whole of a message's line.
fn locate(diagnostic: Diagnostic, path: &Path, lines: &[&str], message: &Message) -> Diagnostic {
    let line = lines.get(message.line - 1).copied().unwrap_or_default();
    diagnostic.with_label(Label {
        file: path.to_string_lossy().into_owned(),
        line: message.line as u32,
        column: (line.len() - line.trim_start().len()) as u32 + 1,
        length: line.trim().len() as u32,
        message: String::new(),
    })
}

pub fn assemble(session: &mut Session, arguments: Arguments) -> Staged<()> {
    let path = &arguments.input;
    let source = session.files.read_text(path)?;
    let lines: Vec<&str> = source.lines().collect();
    let report = |messages: &[Message], make: fn(String) -> Diagnostic| {
        messages.iter().map(|message| locate(make(message.text.clone()), path, &lines, message)).collect()
    };
    let assembled = text::assemble(&source).map_err(|errors| Failure(report(&errors, Diagnostic::error)));
    let assembled = assembled.map_err(|failure| failure.with_lookalikes_in(&source))?;
    session.report(report(&assembled.warnings, Diagnostic::warning))?;
    let bytes = assembled.cubin.write().map_err(Diagnostic::error)?;
    let beside_here = || Path::new(path.file_name().unwrap_or_default()).with_extension("cubin");
    let output = arguments.output.unwrap_or_else(beside_here);
    refuse_to_overwrite(&output, std::slice::from_ref(path))?;
    Ok(files::write(&output, &bytes)?)
}

pub fn disassemble(session: &mut Session, arguments: Arguments) -> Staged<()> {
    let fail = |reason: String| Diagnostic::error(format!("{}: {reason}", arguments.input.display()));
    let cubin = Cubin::read(&session.files.read_bytes(&arguments.input)?).map_err(fail)?;
    let output = arguments.output.as_deref().unwrap_or(Path::new("-"));
    refuse_to_overwrite(output, std::slice::from_ref(&arguments.input))?;
    Ok(files::write(output, text::disassemble(&cubin).as_bytes())?)
}
