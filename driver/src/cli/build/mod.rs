//! The command without a subcommand: compiles files to whatever the options ask for.

mod inputs;
mod rule;

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::inputs::classify;
pub use self::inputs::{classify_all, device_language, lower, refuse_to_overwrite};
use super::arguments::{Build, Common, Stage};
use super::{Console, heap};
use crate::compile::machine::{self, Form};
use crate::compile::optimize::Goal;
use crate::compile::{Language, Session, Staged, cuda, fail, guard};
use crate::host::{Host, Purpose};
use crate::{Arch, files};

pub fn run(console: &mut Console, arguments: Build) -> Staged<()> {
    heap::reuse_everything();
    console.configure(&arguments.common)?;
    console.session.options.relocatable |= arguments.device_compile;
    if arguments.print_runtime {
        let path = Host::new(arguments.common.host_options(), Purpose::Program)?.runtime_object()?;
        return Ok(files::write(Path::new("-"), format!("{}\n", path.display()).as_bytes())?);
    }

    let folder = arguments.output_directory.as_deref().unwrap_or(Path::new(""));
    match Product::of(&arguments) {
        Some(product) => make_each(&mut console.session, &arguments, product, folder),
        None => link(console, &arguments, folder),
    }
}

/// Makes one result from all the inputs: a program, a shared library, or the object of `-dlink`.
fn link(console: &mut Console, arguments: &Build, folder: &Path) -> Staged<()> {
    let default_name = if arguments.device_link { "a_dlink.o" } else { "a.out" };
    let output = arguments.output.clone().unwrap_or_else(|| folder.join(default_name));
    refuse_to_overwrite(&output, &arguments.inputs)?;
    let inputs = classify_all(&arguments.inputs, &arguments.common)?;

    let session = &mut console.session;
    let mut host = Host::new(arguments.common.host_options(), Purpose::Program)?;
    if arguments.device_link {
        let object = host.link_device_code(session, &inputs)?;
        return Ok(files::write(&output, &session.files.read_bytes(&object)?)?);
    }
    let program = host.link(session, &inputs, arguments.shared)?;
    files::write_executable(&output, &session.files.read_bytes(&program)?)?;
    host.dependencies.extend(arguments.common.files_named().cloned());
    rule::write_if_asked(arguments, &output, &host.dependencies)?;
    if !arguments.run {
        return Ok(());
    }

    // The program takes this process over, so the host's scratch folder has to go first.
    drop(host);
    console.show_warnings();
    let error = Command::new(Path::new(".").join(&output)).exec();
    Err(files::cannot("run", &output, &error).into())
}

fn make_each(session: &mut Session, arguments: &Build, product: Product, folder: &Path) -> Staged<()> {
    if arguments.inputs.len() > 1 && arguments.output.is_some() {
        return fail("-o names one file, but each of these inputs makes its own");
    }
    for input in &arguments.inputs {
        let default_path = product.default_path(folder, input);
        let output = arguments.output.as_ref().unwrap_or(&default_path);
        refuse_to_overwrite(output, &arguments.inputs)?;

        let mut dependencies = BTreeSet::from_iter(arguments.common.files_named().chain([input]).cloned());
        let bytes = make(session, &arguments.common, input, product, &mut dependencies)?;
        if arguments.dependencies_only {
            rule::write_alone(arguments, &default_path, &dependencies)?;
        } else {
            files::write(output, &bytes)?;
            rule::write_if_asked(arguments, output, &dependencies)?;
        }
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
        if let Some(stage) = arguments.emit {
            Some(Product::Shown(stage))
        } else if arguments.preprocess {
            Some(Product::Preprocessed)
        } else if arguments.ptx {
            Some(Product::Ptx)
        } else if arguments.cubin {
            Some(Product::Cubin)
        } else if arguments.compile || arguments.device_compile || arguments.dependencies_only {
            // Only a whole compilation learns what both the host and the device read.
            Some(Product::Object)
        } else {
            None
        }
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
    let text = match product {
        Product::Cubin => return machine_code(session, common, input, Form::Cubin, dependencies),
        Product::Shown(Stage::Mir) => return machine_code(session, common, input, Form::Mir, dependencies),
        Product::Shown(Stage::Sass) => return machine_code(session, common, input, Form::Sass, dependencies),
        Product::Object => {
            let mut host = Host::new(common.host_options(), Purpose::Program)?;
            let object = host.compile(session, &classify(input, common)?)?;
            dependencies.append(&mut host.dependencies);
            return Ok(session.files.read_bytes(&object)?);
        }
        Product::Preprocessed => front_end_view(session, common, input, cuda::View::Preprocessed)?,
        Product::Shown(Stage::Tokens) => front_end_view(session, common, input, cuda::View::Tokens)?,
        Product::Shown(Stage::Ast) => front_end_view(session, common, input, cuda::View::Ast)?,
        Product::Shown(stage @ (Stage::Ir | Stage::Divergence)) => {
            let module = lower(session, common, input, dependencies)?;
            let module = session.optimize(module, Goal::Ptx)?;
            match stage {
                Stage::Divergence => warpc_ir::analysis::print_divergence(&module),
                _ => session.ir_text(&module),
            }
        }
        Product::Ptx | Product::Shown(Stage::Ptx) => {
            let module = lower(session, common, input, dependencies)?;
            session.write_ptx(module)?.text
        }
    };
    Ok(text.into_bytes())
}

fn front_end_view(session: &mut Session, common: &Common, input: &Path, view: cuda::View) -> Staged<String> {
    match device_language(input, common)? {
        Language::Cuda => guard("the front end", || cuda::show(session, input, view)),
        _ => fail(format!("`{}` is not CUDA source, so it has no such stage", input.display())),
    }
}

fn machine_code(
    session: &mut Session,
    common: &Common,
    input: &Path,
    form: Form,
    dependencies: &mut BTreeSet<PathBuf>,
) -> Staged<Vec<u8>> {
    let arch = *session.options.arch.get_or_insert(Arch::HOPPER);
    if !arch.has_machine_code() || !machine::supports(arch.number()) {
        return fail(format!("warpc makes no machine code for {arch}; use -arch=sm_90, or -ptx"));
    }
    let module = lower(session, common, input, dependencies)?;
    let compiled = session.write_machine_code(module, form)?;
    if common.reports_resources() {
        eprint!("{}", compiled.resource_usage);
    }
    Ok(compiled.bytes)
}
