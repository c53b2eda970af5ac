//! Reading sources, from memory or disk, and writing results whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use warpc_ir::Diagnostic;

/// Files in memory, which hide those of the same name on disk.
#[derive(Clone, Debug, Default)]
pub struct Files {
    in_memory: BTreeMap<PathBuf, Vec<u8>>,
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|component| *component != Component::CurDir).collect()
}

impl Files {
    pub fn add(&mut self, path: &Path, contents: Vec<u8>) {
        self.in_memory.insert(without_dots(path), contents);
    }

    pub fn is_in_memory(&self, path: &Path) -> bool {
        self.in_memory.contains_key(&without_dots(path))
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.in_memory.get(&without_dots(path)).cloned().map_or_else(|| fs::read(path), Ok)
    }

    pub fn read_bytes(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        self.read(path).map_err(|error| cannot("read", path, &error))
    }

    pub fn read_text(&self, path: &Path) -> Result<String, Diagnostic> {
        let bytes = self.read_bytes(path)?;
        Ok(warpc_frontend::decode(&bytes).map_err(|error| cannot("read", path, &error))?.into_owned())
    }
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {verb} `{}`: {error}", path.display()))
}

/// Writes a file, or standard output if the path is `-`.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    write_with_mode(path, contents, 0o666)
}

pub fn write_executable(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    write_with_mode(path, contents, 0o777)
}

fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result<(), Diagnostic> {
    let written = if path == Path::new("-") {
        io::stdout().write_all(contents).and_then(|()| io::stdout().flush())
    } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        // A device or a pipe, such as `/dev/null`, must not be replaced.
        fs::write(path, contents)
    } else {
        replace(&path.canonicalize().unwrap_or_else(|_| path.to_owned()), contents, mode)
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot("write", path, &error)),
        _ => Ok(()),
    }
}

fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata()?;
    let mut builder = tempfile::Builder::new();
    let mut partial = builder.prefix(".warpc").permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    partial.write_all(contents)?;
    partial.persist(path)?;
    Ok(())
}
