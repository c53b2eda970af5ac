//! The command without a subcommand: compiles files to whatever the options ask for.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpc_ir::Module;
use warpc_ir::text::Printer;

use super::Console;
use super::arguments::{Build, Common, Stage};
use crate::compile::machine::{self, Form};
use crate::compile::optimize::Goal;
use crate::compile::{Language, Session, Staged, cuda, fail, guard};
use crate::host::{Host, Input, Purpose};
use crate::{Arch, files};

pub fn run(console: &mut Console, arguments: Build) -> Staged<()> {
    console.configure(&arguments.common)?;
    let session = &mut console.session;
    session.options.relocatable |= arguments.device_compile;
    let host = || Host::new(arguments.common.host_options(), Purpose::Program);
    let named_by_options = arguments.common.tuning.iter().chain(&arguments.common.options_file);
    if arguments.print_runtime {
        let path = host()?.runtime_object()?;
        return Ok(files::write(Path::new("-"), format!("{}\n", path.display()).as_bytes())?);
    }

    let folder = arguments.output_directory.as_deref().unwrap_or(Path::new(""));
    let Some(product) = Product::of(&arguments) else {
        let default = if arguments.device_link { "a_dlink.o" } else { "a.out" };
        let output = arguments.output.clone().unwrap_or_else(|| folder.join(default));
        refuse_to_overwrite(&output, &arguments.inputs)?;
        let inputs = classify_all(&arguments.inputs, &arguments.common)?;
        let mut host = host()?;
        if arguments.device_link {
            let object = host.link_device_code(session, &inputs)?;
            return Ok(files::write(&output, &session.files.read_bytes(&object)?)?);
        }
        let program = host.link(session, &inputs, arguments.shared)?;
        files::write_executable(&output, &session.files.read_bytes(&program)?)?;
        host.dependencies.extend(named_by_options.cloned());
        write_dependencies(&arguments, &output, &host.dependencies)?;
        if !arguments.run {
            return Ok(());
        }
        drop(host);
        console.show_warnings();
        let error = Command::new(Path::new(".").join(&output)).exec();
        return Err(files::cannot("run", &output, &error).into());
    };

    if arguments.inputs.len() > 1 && arguments.output.is_some() {
        return fail("-o names one file, but each of these inputs makes its own");
    }
    for input in &arguments.inputs {
        let output = arguments.output.clone().unwrap_or_else(|| product.default_path(folder, input));
        refuse_to_overwrite(&output, &arguments.inputs)?;
        let mut dependencies = BTreeSet::from_iter(named_by_options.clone().chain([input]).cloned());
        let bytes = make(session, &arguments.common, input, product, &mut dependencies)?;
        if arguments.dependencies_only {
            let path = arguments.dependency_file.as_ref().or(arguments.output.as_ref());
            let rule = make_rule(&arguments, &product.default_path(folder, input), &dependencies);
            files::write(path.map_or(Path::new("-"), PathBuf::as_path), rule.as_bytes())?;
            continue;
        }
        files::write(&output, &bytes)?;
        write_dependencies(&arguments, &output, &dependencies)?;
    }
    Ok(())
}

/// What is made from each input on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Product {
    Preprocessed,
    Shown(Stage),
    Ptx,
    Cubin,
    Object,
}

impl Product {
    fn of(arguments: &Build) -> Option<Product> {
        let flags = [
            (arguments.preprocess, Product::Preprocessed),
            (arguments.ptx, Product::Ptx),
            (arguments.cubin, Product::Cubin),
            // Only a whole compilation learns what both the host and the device read.
            (arguments.compile || arguments.device_compile || arguments.dependencies_only, Product::Object),
        ];
        arguments.emit.map(Product::Shown).or(flags.into_iter().find_map(|(given, product)| given.then_some(product)))
    }

    fn default_path(self, folder: &Path, input: &Path) -> PathBuf {
        let named = |extension| folder.join(input.file_name().unwrap_or_default()).with_extension(extension);
        match self {
            Product::Preprocessed | Product::Shown(_) => "-".into(),
            Product::Ptx => named("ptx"),
            Product::Cubin => named("cubin"),
            Product::Object => named("o"),
        }
    }
}

fn make(
    session: &mut Session,
    common: &Common,
    input: &Path,
    product: Product,
    dependencies: &mut BTreeSet<PathBuf>,
) -> Staged<Vec<u8>> {
    let machine_form = match product {
        Product::Cubin => Some(Form::Cubin),
        Product::Shown(Stage::Mir) => Some(Form::Mir),
        Product::Shown(Stage::Sass) => Some(Form::Sass),
        _ => None,
    };
    if let Some(form) = machine_form {
        let arch = *session.options.arch.get_or_insert(Arch::HOPPER);
        if !arch.has_machine_code() || !machine::supports(arch.number()) {
            return fail(format!("warpc makes no machine code for {arch}; use -arch=sm_90, or -ptx"));
        }
        let module = lower(session, common, input, dependencies)?;
        let compiled = session.write_machine_code(module, form)?;
        if common.reports_resources() {
            eprint!("{}", compiled.resource_usage);
        }
        return Ok(compiled.bytes);
    }

    let show = |session: &mut Session, view| match device_language(input, common)? {
        Language::Cuda => guard("the front end", || cuda::show(session, input, view)),
        _ => fail(format!("`{}` is not CUDA source, so it has no such stage", input.display())),
    };
    let text = match product {
        Product::Object => {
            let mut host = Host::new(common.host_options(), Purpose::Program)?;
            let object = host.compile(session, &classify(input, common)?)?;
            dependencies.append(&mut host.dependencies);
            return Ok(session.files.read_bytes(&object)?);
        }
        Product::Preprocessed => show(session, cuda::View::Preprocessed)?,
        Product::Shown(Stage::Tokens) => show(session, cuda::View::Tokens)?,
        Product::Shown(Stage::Ast) => show(session, cuda::View::Ast)?,
        Product::Shown(stage @ (Stage::Ir | Stage::Divergence)) => {
            let module = lower(session, common, input, dependencies)?;
            let module = session.optimize(module, Goal::Ptx)?;
            match stage {
                Stage::Divergence => warpc_ir::analysis::print_divergence(&module),
                _ if session.options.line_info => Printer::new(&module).with_locations().to_string(),
                _ => Printer::new(&module).to_string(),
            }
        }
        _ => {
            let module = lower(session, common, input, dependencies)?;
            session.write_ptx(module)?.text
        }
    };
    Ok(text.into_bytes())
}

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

fn classify(path: &Path, common: &Common) -> Staged<Input> {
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

fn write_dependencies(arguments: &Build, output: &Path, dependencies: &BTreeSet<PathBuf>) -> Staged<()> {
    if !arguments.write_dependencies {
        return Ok(());
    }
    let path = arguments.dependency_file.clone().unwrap_or_else(|| output.with_extension("d"));
    Ok(files::write(&path, make_rule(arguments, output, dependencies).as_bytes())?)
}

fn make_rule(arguments: &Build, output: &Path, dependencies: &BTreeSet<PathBuf>) -> String {
    let escape = |path: &Path| {
        let name = path.to_string_lossy().replace('$', "$$");
        [' ', '#', ':'].into_iter().fold(name, |name, special| name.replace(special, &format!("\\{special}")))
    };
    let mut rule = arguments.dependency_target.clone().unwrap_or_else(|| escape(output)) + ":";
    let (sources, headers): (Vec<_>, Vec<_>) = dependencies.iter().partition(|path| arguments.inputs.contains(path));
    for path in sources.iter().chain(&headers) {
        rule += &format!(" \\\n  {}", escape(path));
    }
    rule.push('\n');
    if arguments.phony_dependencies {
        rule.extend(headers.iter().map(|header| format!("\n{}:\n", escape(header))));
    }
    rule
}
