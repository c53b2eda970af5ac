//! Temporary folders that go away even if the process is interrupted or killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use warpc_ir::Diagnostic;

use crate::files::cannot;

pub struct Scratch {
    folder: TempDir,
    /// A shell that removes the folder once our end of its pipe closes. Unlike a signal handler, it sees every death.
    janitor: Option<Child>,
}

impl Scratch {
    pub fn new() -> Result<Scratch, Diagnostic> {
        let parent = std::env::temp_dir();
        Scratch::inside(&parent).map_err(|error| cannot("write to", &parent, &error))
    }

    pub fn inside(parent: &Path) -> io::Result<Scratch> {
        let folder = TempDir::with_prefix_in("warpc", parent)?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r _; rm -rf -- \"$0\""]).arg(folder.path());
        // In a group of its own, it outlives Ctrl-C.
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Scratch { folder, janitor: shell.spawn().ok() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(janitor) = &mut self.janitor {
            let _ = janitor.kill().and_then(|()| janitor.wait());
        }
    }
}
