//! Links objects into a program, after joining the relocatable device code that they carry.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::records::{NO_EXECUTABLE_STACK, Records};
use super::registry::{LINKED_IMAGE, RELOCATABLE_SECTION};
use super::toolchain::fingerprint;
use super::{Host, Input};
use crate::compile::{Session, Staged};

/// The runtime does their work.
const NVIDIA_LIBRARIES: [&str; 4] = ["cuda", "cudart", "cudart_static", "cudadevrt"];

impl Host {
    fn objects(&mut self, session: &mut Session, inputs: &[Input]) -> Staged<Vec<PathBuf>> {
        let object = |input: &Input| match input {
            Input::Linkable(path) => Ok(path.clone()),
            _ => self.compile(session, input),
        };
        inputs.iter().map(object).collect()
    }

    /// Links the relocatable device code of the objects, and of the static libraries that `-l` names.
    fn linked_image(&self, session: &mut Session, objects: &[PathBuf]) -> Staged<Records> {
        let archives = self.options.libraries.iter().filter_map(|name| {
            self.options.library_dirs.iter().map(|folder| folder.join(format!("lib{name}.a"))).find(|it| it.exists())
        });
        let mut modules = Vec::new();
        let mut seen = BTreeSet::new();
        for path in objects.iter().cloned().chain(archives) {
            for text in relocatable_ir(&session.files.read_bytes(&path)?) {
                if seen.insert(fingerprint(&text)) {
                    modules.push(warpc_ir::text::parse(&path.to_string_lossy(), &text)?);
                }
            }
        }
        let mut records = Records::default();
        if !modules.is_empty() {
            records.image(LINKED_IMAGE, &self.image(session, warpc_ir::link(modules)?)?);
        }
        Ok(records)
    }

    /// Makes the object that a link by other tools needs beside those compiled with `-rdc=true`.
    pub fn link_device_code(&mut self, session: &mut Session, inputs: &[Input]) -> Staged<PathBuf> {
        let objects = self.objects(session, inputs)?;
        let records = self.linked_image(session, &objects)?;
        self.assemble(&(records.text + NO_EXECUTABLE_STACK))
    }

    /// Makes a program, or a shared library.
    pub fn link(&mut self, session: &mut Session, inputs: &[Input], shared: bool) -> Staged<PathBuf> {
        let objects = self.objects(session, inputs)?;
        let mut records = self.linked_image(session, &objects)?;
        records.string("__warpc_command", std::env::current_exe().unwrap_or_default().as_os_str().as_bytes());
        let extras = self.assemble(&(records.text + NO_EXECUTABLE_STACK))?;

        let options = &self.options;
        let mut command = self.toolchain.command();
        command.args(&options.compiler_flags).args(shared.then_some("-shared")).arg(extras).args(&objects);
        command.args(options.linker_flags.iter().flat_map(|flag| ["-Xlinker", flag]));
        for folder in &options.library_dirs {
            command.arg("-L").arg(folder);
        }
        let libraries = options.libraries.iter().filter(|name| !NVIDIA_LIBRARIES.contains(&name.as_str()));
        command.args(libraries.map(|name| format!("-l{name}")));
        let output = self.scratch_file("out");
        command.arg(self.runtime_object()?).args(["-lstdc++", "-lm", "-ldl", "-pthread", "-o"]).arg(&output);
        self.toolchain.run(&mut command)?;
        Ok(output)
    }
}

/// The IR texts in an object file, or in the members of an archive.
fn relocatable_ir(file: &[u8]) -> Vec<String> {
    if let Ok(archive) = ArchiveFile::parse(file) {
        let members = archive.members().filter_map(|member| member.ok()?.data(file).ok());
        return members.flat_map(relocatable_ir).collect();
    }
    let object = object::File::parse(file).ok().filter(|object| object.kind() == object::ObjectKind::Relocatable);
    let data = object.and_then(|object| object.section_by_name(RELOCATABLE_SECTION)?.data().ok());
    let texts = data.unwrap_or_default().split(|&byte| byte == 0).filter(|text| !text.is_empty());
    texts.map(|text| String::from_utf8_lossy(text).into_owned()).collect()
}
