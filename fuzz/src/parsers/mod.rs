//! The five readers of untrusted files behind one interface, for feeding them damaged input.
//!
//! The `libfuzzer` folder compiles this module too, with only the crates that hold parsers.

mod mutate;

use std::io;
use std::path::Path;

pub use mutate::mutate;
use warpc_ir::text::Printer;
use warpc_ir::{Diagnostic, Module, Severity};
use warpc_sass_isa::cubin::Cubin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parser {
    Cuda,
    Ir,
    Ptx,
    Sass,
    Cubin,
}

impl Parser {
    pub const ALL: [Parser; 5] = [Parser::Cuda, Parser::Ir, Parser::Ptx, Parser::Sass, Parser::Cubin];

    pub fn extension(self) -> &'static str {
        match self {
            Parser::Cuda => "cu",
            Parser::Ir => "ir",
            Parser::Ptx => "ptx",
            Parser::Sass => "sass",
            Parser::Cubin => "cubin",
        }
    }

    /// Says whether the input is accepted. Panics if the parser does, or if what it accepted is unsound.
    pub fn accepts(self, input: &[u8]) -> bool {
        let text = || String::from_utf8_lossy(input);
        match self {
            Parser::Cuda => read_cuda(input).inspect(must_verify).is_ok(),
            Parser::Ptx => warpc_ptx::read("input.ptx", &text()).inspect(must_verify).is_ok(),
            Parser::Ir => {
                let module = warpc_ir::text::parse("input.ir", &text());
                module.ok().filter(|module| warpc_ir::verify(module).is_ok()).inspect(must_read_back).is_some()
            }
            Parser::Sass => warpc_sass_isa::text::assemble(&text()).is_ok_and(|it| it.cubin.write().is_ok()),
            Parser::Cubin => Cubin::read(input).map(|cubin| warpc_sass_isa::text::disassemble(&cubin)).is_ok(),
        }
    }
}

/// A world with one file in it.
struct OneFile<'a>(&'a [u8]);

impl warpc_frontend::Files for OneFile<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path.ends_with("input.cu") { Ok(self.0.to_vec()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

/// Runs the front end with its default options, and expands inline PTX.
pub fn read_cuda(input: &[u8]) -> Result<Module, Vec<Diagnostic>> {
    let mut output = warpc_frontend::compile(Path::new("input.cu"), &OneFile(input), &Default::default());
    output.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    assert!(output.result.is_some() || !output.diagnostics.is_empty(), "refused without a message");
    let mut module = output.result.ok_or(output.diagnostics)?.module;
    warpc_ptx::expand_inline_asm(&mut module)?;
    Ok(module)
}

fn must_verify(module: &Module) {
    if let Err(error) = warpc_ir::verify(module) {
        panic!("the reader made bad IR: {}", error.message);
    }
}

fn must_read_back(module: &Module) {
    if let Err(error) = warpc_ir::text::parse("printed.ir", &Printer::new(module).to_string()) {
        panic!("printed IR does not read back: {}", error.message);
    }
}
