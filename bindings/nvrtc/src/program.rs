//! What an `nvrtcProgram` holds, and its compilation, in safe Rust.

use std::ffi::CString;
use std::path::Path;

use warpc::Source;

use crate::Status;

#[derive(Default)]
pub struct Program {
    pub name: String,
    pub text: String,
    /// Each header's name and text.
    pub headers: Vec<(String, String)>,
    pub expressions: Vec<String>,
    pub log: String,
    pub compiled: Option<Compiled>,
}

pub struct Compiled {
    program: warpc::Program,
    /// Made at once for a virtual architecture, and otherwise only if it is asked for.
    ptx: Option<String>,
    pub cubin: Vec<u8>,
    /// The symbol of each name expression.
    pub lowered: Vec<CString>,
}

/// Headers in memory sit in this folder, which is searched first.
const HEADERS: &str = "<headers>";

impl Program {
    pub fn compile(&mut self, words: &[String]) -> Result<(), Status> {
        (self.compiled, self.log) = (None, String::new());
        let mut request = crate::options::parse(words).map_err(|message| {
            self.log = message + "\n";
            Status::InvalidOption
        })?;
        request.options.include_dirs.insert(0, HEADERS.into());
        request.options.instantiations.clone_from(&self.expressions);
        let compiled = self.translate(&request.options).map_err(|error| {
            self.log = error.to_string();
            Status::Compilation
        })?;
        if request.shows_warnings {
            self.log = compiled.program.warnings().iter().map(ToString::to_string).collect();
        }
        self.compiled = Some(compiled);
        Ok(())
    }

    fn translate(&self, options: &warpc::Options) -> Result<Compiled, warpc::Error> {
        let mut source = Source::cuda(&self.name, &self.text);
        for (name, text) in &self.headers {
            source = source.with_header(&Path::new(HEADERS).join(name).to_string_lossy(), text);
        }
        let program = warpc::compile(&source, options)?;
        let (ptx, cubin) = match options.arch.is_some_and(warpc::Arch::has_machine_code) {
            true => (None, program.cubin()?),
            false => (Some(program.ptx()?), Vec::new()),
        };
        let lowered =
            program.instantiated().iter().map(|symbol| CString::new(symbol.as_str()).unwrap_or_default()).collect();
        Ok(Compiled { program, ptx, cubin, lowered })
    }

    pub fn ptx(&mut self) -> Result<&str, Status> {
        let Some(compiled) = &mut self.compiled else { return Ok("") };
        if compiled.ptx.is_none() {
            compiled.ptx = Some(compiled.program.ptx().map_err(|_| Status::Compilation)?);
        }
        Ok(compiled.ptx.as_deref().unwrap_or_default())
    }
}
