//! The files that a command names: what each one holds, and its device code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use warpc_ir::Module;

use crate::cli::arguments::Common;
use crate::compile::{Language, Session, Staged, fail};
use crate::host::{Host, Input, Purpose};

/// The device code of a file, with the kernel templates that its host code launches.
pub fn lower(
    session: &mut Session,
    common: &Common,
    input: &Path,
    dependencies: &mut BTreeSet<PathBuf>,
) -> Staged<Module> {
    let mut lowered = session.lower(input, device_language(input, common)?)?;
    if lowered.may_launch_templates {
        let mut host = Host::new(common.host_options(), Purpose::FindTemplates)?;
        lowered = host.lower_with_launched_templates(session, input)?;
    }
    dependencies.extend(lowered.dependencies);
    Ok(lowered.module)
}

pub fn classify(path: &Path, common: &Common) -> Staged<Input> {
    let name = path.to_string_lossy();
    let owned = path.to_owned();
    Ok(match (path.extension().and_then(|extension| extension.to_str()), common.language.as_deref()) {
        (Some("o" | "obj" | "a" | "so"), _) => Input::Linkable(owned),
        _ if name.contains(".so.") => Input::Linkable(owned),
        (Some("ptx"), _) => Input::Device(owned, Language::Ptx),
        (Some("ir"), _) => Input::Device(owned, Language::Ir),
        (_, Some("cu")) | (Some("cu" | "cuh"), None) => Input::Device(owned, Language::Cuda),
        (_, Some("c")) | (Some("c"), None) => Input::C(owned),
        (_, Some(_)) | (Some("cpp" | "cc" | "cxx" | "C" | "c++"), None) => Input::Cpp(owned),
        _ => return fail(format!("cannot tell from its name what `{name}` holds; for CUDA source, add `-x cu`")),
    })
}

pub fn classify_all(paths: &[PathBuf], common: &Common) -> Staged<Vec<Input>> {
    paths.iter().map(|path| classify(path, common)).collect()
}

pub fn device_language(path: &Path, common: &Common) -> Staged<Language> {
    match classify(path, common)? {
        Input::Device(_, language) => Ok(language),
        _ => fail(format!("`{}` is no CUDA, PTX or IR file; for CUDA source, add `-x cu`", path.display())),
    }
}

pub fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Staged<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return fail(format!("the output would replace the input `{}`; name another with -o", output.display()));
    }
    Ok(())
}
