//! A temporary folder of files in which a trial runs the command. Its name needs quoting, to catch code that forgets.

use std::process::Command;

use tempfile::TempDir;

use crate::support::{Outcome, stdout_of, warpc};

pub struct Project(pub TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Outcome<Project> {
        let folder = tempfile::Builder::new().prefix("a \"folder\" ").tempdir()?;
        files.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
        Ok(Project(folder))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = warpc();
        command.current_dir(self.0.path()).args(arguments.split(' ')).env("WARPC_DEVICE", "sim");
        command
    }

    pub fn warpc(&self, arguments: &str) -> Outcome<String> {
        stdout_of(&mut self.command(arguments))
    }

    /// What a command that must fail says.
    pub fn refusal(&self, arguments: &str) -> Outcome<String> {
        let output = self.command(arguments).output()?;
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        Ok(String::from_utf8(output.stderr)?)
    }

    /// What a program that was built here prints on the simulator.
    pub fn run(&self, program: &str) -> Outcome<String> {
        stdout_of(Command::new(self.0.path().join(program)).env("WARPC_DEVICE", "sim"))
    }
}
