//! The library's way to compile: from a [`Source`] to a [`Program`], and on to PTX or machine code.

use std::path::{Path, PathBuf};

use warpc_ir::text::Printer;

use crate::compile::machine::{self, Form};
use crate::compile::optimize::Goal;
use crate::compile::{Failure, Language, Lowered, Session, Staged, fail, on_big_stack};
use crate::files::Files;
use crate::{Arch, Diagnostic, Error, Options};

/// Something to compile, with any headers that exist only in memory.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    language: Language,
    files: Files,
}

impl Source {
    fn in_memory(name: &str, language: Language, text: String) -> Source {
        Source { path: name.into(), language, files: Files::default() }.with_header(name, text)
    }

    /// CUDA C++ text. The name appears in diagnostics.
    pub fn cuda(name: &str, text: impl Into<String>) -> Source {
        Source::in_memory(name, Language::Cuda, text.into())
    }

    /// PTX text, from any compiler.
    pub fn ptx(name: &str, text: impl Into<String>) -> Source {
        Source::in_memory(name, Language::Ptx, text.into())
    }

    /// The text form of warpc's IR.
    pub fn ir(name: &str, text: impl Into<String>) -> Source {
        Source::in_memory(name, Language::Ir, text.into())
    }

    /// A file on disk: PTX if its name ends in `.ptx`, IR if in `.ir`, and otherwise CUDA.
    pub fn file(path: impl Into<PathBuf>) -> Source {
        let path = path.into();
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("ptx") => Language::Ptx,
            Some("ir") => Language::Ir,
            _ => Language::Cuda,
        };
        Source { path, language, files: Files::default() }
    }

    /// Adds a file that `#include` finds at `path`, as if it were on disk.
    pub fn with_header(mut self, path: &str, text: impl Into<String>) -> Source {
        self.files.add(Path::new(path), text.into().into_bytes());
        self
    }
}

/// Device code that has been read and checked. Its methods run the later stages.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) session: Session,
    pub(crate) lowered: Lowered,
}

/// Reads and checks device code. Host code in the same source is skipped, and no host compiler is needed.
pub fn compile(source: &Source, options: &Options) -> Result<Program, Error> {
    let mut session = Session { files: source.files.clone(), ..Session::new(options.clone()) };
    let lowered = in_session(&mut session, |session| session.lower(&source.path, source.language))?;
    Ok(Program { session, lowered })
}

fn in_session<T: Send>(session: &mut Session, work: impl FnOnce(&mut Session) -> Staged<T> + Send) -> Result<T, Error> {
    on_big_stack(|| work(session)).map_err(|Failure(errors)| Error {
        diagnostics: errors.into_iter().map(|error| Diagnostic::new(error, &session.files)).collect(),
    })
}

impl Program {
    /// Runs later stages on a copy of the module.
    pub(crate) fn stage<T: Send>(
        &self,
        work: impl FnOnce(&mut Session, warpc_ir::Module) -> Staged<T> + Send,
    ) -> Result<T, Error> {
        in_session(&mut self.session.clone(), |session| work(session, self.lowered.module.clone()))
    }

    /// What the front end warned of.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.session.warnings.iter().map(|warning| Diagnostic::new(warning.clone(), &self.session.files)).collect()
    }

    /// The symbols of the kernels.
    pub fn kernels(&self) -> Vec<&str> {
        self.lowered.module.kernels().map(|(_, kernel)| kernel.name.as_str()).collect()
    }

    /// The kernel symbol of each of [`Options::instantiations`], in the same order.
    pub fn instantiated(&self) -> &[String] {
        &self.lowered.instantiated
    }

    /// The files on disk that were read, which a build script should watch.
    pub fn files_read(&self) -> Vec<&Path> {
        let paths = self.lowered.dependencies.iter().map(PathBuf::as_path);
        paths.filter(|path| !self.session.files.is_in_memory(path)).collect()
    }

    /// The optimised IR, as text.
    pub fn ir(&self) -> Result<String, Error> {
        self.stage(|session, module| Ok(Printer::new(&session.optimize(module, Goal::Ptx)?).to_string()))
    }

    /// PTX for the NVIDIA driver.
    pub fn ptx(&self) -> Result<String, Error> {
        self.stage(|session, module| Ok(session.write_ptx(module)?.text))
    }

    /// Machine code, as a cubin file.
    pub fn cubin(&self) -> Result<Vec<u8>, Error> {
        self.machine_code(Form::Cubin)
    }

    /// Machine code, as assembly text.
    pub fn sass(&self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.machine_code(Form::Sass)?).into_owned())
    }

    fn machine_code(&self, form: Form) -> Result<Vec<u8>, Error> {
        self.stage(|session, module| {
            let arch = *session.options.arch.get_or_insert(Arch::HOPPER);
            if !machine::supports(arch.number()) {
                return fail(format!("warpc makes no machine code for {arch}"));
            }
            Ok(session.write_machine_code(module, form)?.bytes)
        })
    }
}
