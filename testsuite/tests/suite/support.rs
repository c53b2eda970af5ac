//! What trials share: finding files, and running the command and NVIDIA's tools.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::{Failed, Trial};

pub type Outcome<T = ()> = Result<T, Failed>;

/// A path within the `testsuite` folder.
pub fn in_suite(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files with this extension in a folder of the suite, sorted.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(in_suite(folder)).unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension() == Some(OsStr::new(extension)));
    paths.sort();
    paths
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

/// A trial named `GROUP::FILE` for each file.
pub fn for_each_file(group: &str, paths: Vec<PathBuf>, test: fn(&Path) -> Outcome) -> Vec<Trial> {
    paths.into_iter().map(|path| Trial::test(format!("{group}::{}", stem(&path)), move || test(&path))).collect()
}

/// A trial named `GROUP::FUNCTION` for each function.
macro_rules! trials {
    ($group:literal: $($test:ident),* $(,)?) => {
        vec![$(Trial::test(concat!($group, "::", stringify!($test)), $test)),*]
    };
}
pub(crate) use trials;

/// Marks trials as ignored unless `tool` is on the `PATH`.
pub fn needing(tool: &str, trials: Vec<Trial>) -> Vec<Trial> {
    let is_absent = Command::new(tool).arg("--version").output().is_err();
    trials.into_iter().map(|trial| trial.with_ignored_flag(is_absent)).collect()
}

/// The `warpc` command, with a cache inside the build folder.
pub fn warpc() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpc-under-test"));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env("NO_COLOR", "1");
    command
}

/// What a command prints, if it succeeds.
pub fn stdout_of(command: &mut Command) -> Outcome<String> {
    let Output { status, stdout, stderr } = command.output()?;
    if !status.success() {
        return Err(format!("{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr)).into());
    }
    Ok(String::from_utf8(stdout)?)
}

/// What follows `KEY:` in each comment line of the text that starts with it.
pub fn directives<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        Some(line.trim_start_matches([';', '/', ' ']).strip_prefix(key)?.strip_prefix(':')?.trim())
    })
}

/// Compares text with the snapshot `NAME.snap` beside the input file.
pub fn assert_snapshot(input: &Path, name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => input.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Compares a generated file with what it should hold, or rewrites it when snapshots are being updated.
pub fn assert_current(path: &Path, text: &str) -> Outcome {
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, text)?;
    }
    assert!(std::fs::read_to_string(path)? == text, "{} is stale: run again with INSTA_UPDATE=always", path.display());
    Ok(())
}
