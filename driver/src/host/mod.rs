//! Whole programs. Host code goes to the system's C++ compiler, and device code is embedded in what it makes.
//!
//! For a `.cu` file, that compiler preprocesses, [`rewrite`] turns the result into plain C++, and that is compiled to
//! assembly. Its labels tell which kernel templates to instantiate. [`registry`] then appends the device code.

mod declaration;
mod lambdas;
mod link;
mod records;
mod registry;
mod rewrite;
mod tokens;
mod toolchain;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpc_ir::text::Printer;
use warpc_ir::{Diagnostic, Module, Symbol};

use self::records::{Image, NO_EXECUTABLE_STACK, Records};
use self::registry::{HostCode, LINKED_IMAGE, OWN_IMAGE, RELOCATABLE_SECTION};
use self::toolchain::{Toolchain, fingerprint};
use crate::compile::machine::{self, Form};
use crate::compile::{Failure, Language, Lowered, Session, Staged, cuda, fail};
use crate::files;
use crate::scratch::Scratch;
use crate::symbols;

pub struct HostOptions {
    pub compiler: Option<PathBuf>,
    pub compiler_flags: Vec<String>,
    pub linker_flags: Vec<String>,
    pub libraries: Vec<String>,
    pub library_dirs: Vec<PathBuf>,
    pub reports_resources: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Program,
    /// A program that is thrown away after one run on the simulator, and so needs no code for a GPU.
    SimulatedProgram,
    /// Only to learn which kernel templates are launched.
    FindTemplates,
}

pub enum Input {
    Device(PathBuf, Language),
    Cpp(PathBuf),
    C(PathBuf),
    /// An object file or a library.
    Linkable(PathBuf),
}

/// Every path that a method returns lies in a folder that goes with the `Host`.
pub struct Host {
    options: HostOptions,
    purpose: Purpose,
    toolchain: Toolchain,
    scratch: Scratch,
    scratch_files: usize,
    /// The user's files that have been read.
    pub dependencies: BTreeSet<PathBuf>,
}

impl Host {
    pub fn new(options: HostOptions, purpose: Purpose) -> Staged<Host> {
        let toolchain = Toolchain::find(options.compiler.as_deref())?;
        let scratch = Scratch::new()?;
        Ok(Host { options, purpose, toolchain, scratch, scratch_files: 0, dependencies: BTreeSet::new() })
    }

    pub fn runtime_object(&self) -> Staged<PathBuf> {
        self.toolchain.runtime_object()
    }

    fn scratch_file(&mut self, extension: &str) -> PathBuf {
        self.scratch_files += 1;
        self.scratch.path().join(format!("{}.{extension}", self.scratch_files))
    }

    /// Runs the compiler on one file, and returns what it made.
    fn produce(&mut self, mut command: Command, input: &Path, extension: &str) -> Staged<PathBuf> {
        let output = self.scratch_file(extension);
        self.toolchain.run(command.arg(input).arg("-o").arg(&output))?;
        Ok(output)
    }

    fn compiler(&self, session: &Session, language: &str) -> Command {
        let mut command = self.toolchain.command();
        if self.purpose == Purpose::FindTemplates {
            // nvcc does not compile host code for PTX, so nothing that g++ merely frowns on may stop this.
            command.args(["-w", "-fpermissive"]);
        } else {
            command.arg(format!("-O{}", session.options.opt_level));
        }
        if language != "c" {
            command.arg(format!("-std=c++{}", session.options.standard));
        }
        command.args(&self.options.compiler_flags).args(["-x", language]);
        command
    }

    /// A compiler that will preprocess, and list the headers that it read in `rule`.
    fn preprocessor(&self, session: &Session, language: &str, rule: &Path) -> Command {
        let options = &session.options;
        let mut command = self.compiler(session, language);
        command.arg("-I").arg(self.toolchain.include_dir()).args(["-MMD", "-MT", "_", "-MF"]).arg(rule);
        for folder in &options.include_dirs {
            command.arg("-I").arg(folder);
        }
        command.args(options.defines.iter().flat_map(|define| ["-D", define]));
        command.args(options.undefines.iter().flat_map(|name| ["-U", name]));
        command
    }

    fn note_dependencies(&mut self, rule: &Path) {
        let text = fs::read_to_string(rule).unwrap_or_default().replace("\\\n", " ").replace("\\ ", "\0");
        let unescape = |word: &str| PathBuf::from(word.replace('\0', " ").replace("\\#", "#").replace("$$", "$"));
        let ours = self.toolchain.include_dir();
        self.dependencies.extend(text.split_whitespace().skip(1).map(unescape).filter(|path| !path.starts_with(&ours)));
    }

    /// The host side of a CUDA file, as assembly.
    fn host_assembly(&mut self, session: &Session, path: &Path) -> Staged<String> {
        let rule = self.scratch_file("d");
        let mut command = self.preprocessor(session, "c++", &rule);
        command.args(cuda::host_macros(session).iter().flat_map(|define| ["-D", define]));
        command.args(["-E", "-include"]).arg(self.toolchain.include_dir().join("cuda_runtime.h"));
        add_forced_includes(&mut command, session);
        let source = self.produce(command, path, "ii")?;
        self.note_dependencies(&rule);
        let text = lambdas::wrap(session.files.read_bytes(&source)?, &session.host_lambdas)?;
        files::write(&source, &rewrite::rewrite(&text))?;

        let mut command = self.compiler(session, "c++-cpp-output");
        command.args(["-S", "-fno-lto", "-Wno-unknown-pragmas", "-Wno-unused-parameter"]);
        let assembly = self.produce(command, &source, "s")?;
        Ok(session.files.read_text(&assembly)?)
    }

    fn lower_for(session: &mut Session, path: &Path, host_code: &HostCode) -> Staged<Lowered> {
        session.options.instantiations = host_code.instantiations();
        let lowered = session.lower(path, Language::Cuda);
        session.options.instantiations.clear();
        lowered
    }

    pub fn lower_with_launched_templates(&mut self, session: &mut Session, path: &Path) -> Staged<Lowered> {
        let assembly = self.host_assembly(session, path)?;
        Host::lower_for(session, path, &HostCode::new(&assembly))
    }

    /// Makes an object file.
    pub fn compile(&mut self, session: &mut Session, input: &Input) -> Staged<PathBuf> {
        let (path, language) = match input {
            Input::Linkable(path) => return fail(format!("`{}` is already compiled", path.display())),
            Input::Device(path, language) => return self.compile_device_file(session, path, *language),
            Input::Cpp(path) => (path, "c++"),
            Input::C(path) => (path, "c"),
        };
        let rule = self.scratch_file("d");
        let mut command = self.preprocessor(session, language, &rule);
        add_forced_includes(&mut command, session);
        command.arg("-c");
        let object = self.produce(command, path, "o")?;
        self.note_dependencies(&rule);
        Ok(object)
    }

    fn compile_device_file(&mut self, session: &mut Session, path: &Path, language: Language) -> Staged<PathBuf> {
        // Device code goes first, since its errors come in a millisecond, and would confuse the host compiler.
        let mut lowered = session.lower(path, language)?;
        let assembly = match language {
            Language::Cuda => self.host_assembly(session, path)?,
            _ if session.options.relocatable => NO_EXECUTABLE_STACK.to_owned(),
            _ => {
                return fail(format!(
                    "`{}` has no host code; use -ptx or -cubin, or link it with -rdc=true",
                    path.display()
                ));
            }
        };
        let host_code = HostCode::new(&assembly);
        if !host_code.instantiations().is_empty() {
            lowered = Host::lower_for(session, path, &host_code)?;
        }
        self.dependencies.extend(lowered.dependencies.iter().cloned());

        let mut records = Records::default();
        let image = if session.options.relocatable {
            let suffix = fingerprint((path, &assembly, ir_text(&lowered.module)));
            host_code.make_private_names_unique(&mut lowered.module, &format!("${suffix}"));
            records.bytes_in(&format!("{RELOCATABLE_SECTION},\"\""), ir_text(&lowered.module).as_bytes());
            LINKED_IMAGE
        } else {
            records.image(OWN_IMAGE, &self.image(session, lowered.module.clone())?);
            OWN_IMAGE
        };
        self.assemble(&host_code.registered(&lowered, image, records)?)
    }

    fn assemble(&mut self, assembly: &str) -> Staged<PathBuf> {
        let source = self.scratch_file("s");
        files::write(&source, assembly.as_bytes())?;
        let mut command = self.toolchain.command();
        command.arg("-c");
        self.produce(command, &source, "o")
    }

    fn image(&self, session: &mut Session, module: Module) -> Staged<Image> {
        require_definitions(&module)?;
        let mut image = Image { ir: ir_text(&module), opt_level: session.options.opt_level, ..Image::default() };
        if self.purpose == Purpose::SimulatedProgram {
            return Ok(image);
        }
        match session.options.arch.filter(|arch| arch.has_machine_code()) {
            Some(arch) if machine::supports(arch.number()) => {
                let compiled = session.write_machine_code(module.clone(), Form::Cubin)?;
                if self.options.reports_resources {
                    eprint!("{}", compiled.resource_usage);
                }
                image.cubin = Some((compiled.bytes, arch.number()));
            }
            Some(arch) => {
                let message = format!("warpc makes no machine code for {arch}, so the program carries PTX alone");
                let advice = format!("-arch=compute_{} asks for just that", arch.number());
                session.report(vec![Diagnostic::warning(message).with_note(advice)])?;
            }
            None => {}
        }
        let ptx = session.write_ptx(module)?;
        image.ptx = Some((ptx.text, ptx.target));
        Ok(image)
    }
}

fn add_forced_includes(command: &mut Command, session: &Session) {
    for header in &session.options.forced_includes {
        command.arg("-include").arg(header);
    }
}

fn ir_text(module: &Module) -> String {
    Printer::new(module).with_locations().to_string()
}

/// Fails for each thing that a kernel uses and no file defines.
fn require_definitions(module: &Module) -> Staged<()> {
    let mut errors = Vec::new();
    for symbol in module.reachable(module.kernels().map(|(id, _)| Symbol::Function(id))) {
        let (is_there, loc) = match symbol {
            Symbol::Function(id) => {
                let function = &module.functions[id];
                (function.is_defined() || warpc_ir::SYSTEM_CALLS.contains(&function.name.as_str()), function.loc)
            }
            Symbol::Global(id) => {
                let global = &module.globals[id];
                (global.defined || global.is_dynamic_shared(), global.loc)
            }
        };
        if !is_there {
            let name = symbols::declaration(module.name_of(symbol));
            let error = module.error_at(loc, format!("device code uses `{name}`, which is not defined"));
            errors.push(error.with_note("to define it in another file, compile both with -rdc=true"));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure(errors)) }
}
