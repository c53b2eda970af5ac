//! The system's C++ compiler, and the cache that holds our headers and the runtime built with it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use warpc_ir::Diagnostic;

use crate::compile::{Failure, Staged, cuda, fail};
use crate::files::{self, cannot};
use crate::scratch::Scratch;

macro_rules! embedded {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../runtime/", $folder, "/", $name)))),*]
    };
}

const HEADERS: &[(&str, &str)] = embedded!("include":
    "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "driver_types.h", "host_defines.h", "warpc/attributes.def",
    "warpc/driver_calls.def", "warpc/errors.def", "warpc/launch.h", "warpc/prelude.h", "warpc/results.def",
);

/// Headers of the toolkit whose contents `cuda_runtime.h` has.
const ALIASES: &[&str] = &[
    "builtin_types.h",
    "channel_descriptor.h",
    "cuda_device_runtime_api.h",
    "cuda_profiler_api.h",
    "cuda_texture_types.h",
    "device_atomic_functions.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "device_types.h",
    "driver_functions.h",
    "math_functions.h",
    "texture_fetch_functions.h",
    "texture_indirect_functions.h",
    "texture_types.h",
    "vector_functions.h",
];

const SOURCES: &[(&str, &str)] = embedded!("src":
    "runtime.h", "simulator.h", "simulator_memory.h", "device.cpp", "driver.cpp", "kernels.cpp", "memory.cpp",
    "streams.cpp", "textures.cpp", "simulator.cpp", "simulator_copies.cpp", "simulator_memory.cpp",
    "simulator_streams.cpp", "simulator_textures.cpp",
);

pub struct Toolchain {
    compiler: PathBuf,
    /// This release's folder in the cache.
    home: PathBuf,
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    if name.components().count() > 1 {
        return Some(name.to_owned()).filter(runs);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
}

fn find_compiler(named: Option<&Path>) -> Staged<PathBuf> {
    let usual = ["c++", "g++", "clang++"].map(Path::new);
    let found = match named {
        Some(folder) if folder.is_dir() => usual.iter().find_map(|name| on_path(&folder.join(name))),
        Some(name) => on_path(name),
        None => usual.into_iter().find_map(on_path),
    };
    let error = match named {
        Some(name) => Diagnostic::error(format!("there is no host C++ compiler at `{}`", name.display())),
        None => Diagnostic::error("host code needs a C++ compiler, and there is no c++, g++ or clang++ on PATH"),
    };
    found.ok_or_else(|| error.with_note("install one, or name one with -ccbin").into())
}

fn cache_root() -> Staged<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    match variable("WARPC_CACHE").or_else(|| Some(user_cache()?.join("warpc"))) {
        Some(root) => Ok(root),
        None => fail("there is no home folder to keep the runtime in; name a folder in WARPC_CACHE"),
    }
}

pub fn fingerprint(contents: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Has `build` make `product` unless it exists. Builds that run at once wait for each other.
fn ensure(home: &Path, product: &Path, build: impl FnOnce(&Path) -> Staged<()>) -> Staged<()> {
    if product.exists() {
        return Ok(());
    }
    let trouble = |error: io::Error| cannot("write to", home, &error).with_note("WARPC_CACHE can name another folder");
    fs::create_dir_all(home).map_err(trouble)?;
    let lock = File::create(home.join("lock")).map_err(trouble)?;
    lock.lock().map_err(trouble)?;
    if !product.exists() {
        let scratch = Scratch::inside(home).map_err(trouble)?;
        let partial = scratch.path().join("partial");
        build(&partial)?;
        fs::rename(partial, product).map_err(trouble)?;
    }
    Ok(())
}

fn unpack<'a>(folder: &Path, contents: impl IntoIterator<Item = &'a (&'a str, &'a str)>) -> Staged<()> {
    for (name, text) in contents {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|error| cannot("make", folder, &error))?;
        files::write(&path, text.as_bytes())?;
    }
    Ok(())
}

impl Toolchain {
    pub fn find(named: Option<&Path>) -> Staged<Toolchain> {
        let compiler = find_compiler(named)?;
        let mut headers: Vec<_> = ALIASES.iter().map(|&name| (name, "#include \"cuda_runtime.h\"\n")).collect();
        headers.extend(cuda::host_headers());
        headers.extend(HEADERS);
        let toolchain = Toolchain { compiler, home: cache_root()?.join(fingerprint(&headers)) };
        ensure(&toolchain.home, &toolchain.include_dir(), |folder| unpack(folder, &headers))?;
        Ok(toolchain)
    }

    pub fn include_dir(&self) -> PathBuf {
        self.home.join("include")
    }

    pub fn command(&self) -> Command {
        Command::new(&self.compiler)
    }

    /// Runs the compiler, which prints its own messages.
    pub fn run(&self, command: &mut Command) -> Staged<()> {
        let status = command.status().map_err(|error| cannot("run", &self.compiler, &error))?;
        match status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(Failure(Vec::new())),
            None => fail(format!("the host compiler `{}` ended with {status}", self.compiler.display())),
        }
    }

    /// The runtime, as one object file.
    pub fn runtime_object(&self) -> Staged<PathBuf> {
        let real = self.compiler.canonicalize().ok();
        let modified = self.compiler.metadata().and_then(|it| it.modified()).ok();
        let object = self.home.join(format!("runtime-{}.o", fingerprint((SOURCES, real, modified))));
        ensure(&self.home, &object, |partial| {
            let folder = partial.with_file_name("src");
            let units = SOURCES.iter().filter(|(name, _)| name.ends_with(".cpp"));
            let whole: String = units.map(|(name, _)| format!("#include \"{name}\"\n")).collect();
            unpack(&folder, SOURCES.iter().chain([&("all.cpp", whole.as_str())]))?;
            let mut command = self.command();
            command.args(["-std=c++17", "-O1", "-fPIC", "-fvisibility=hidden", "-c", "-I"]).arg(self.include_dir());
            self.run(command.arg(folder.join("all.cpp")).arg("-o").arg(partial))
        })?;
        Ok(object)
    }
}
