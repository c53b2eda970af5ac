//! The snapshots of a test file. `// show: NAME OPTIONS` keeps what the command prints in `STEM.NAME.snap`.
//!
//! The files are in insta's format, so its tools can review them.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::{directives, error_at};
use crate::Error;
use crate::cli::arguments::Build;
use crate::cli::try_parse;
use crate::files::{self, Files};

pub enum Outcome {
    Unchanged,
    Blessed,
}

/// The name of a snapshot for which the command must fail.
const ERRORS: &str = "errors";

pub fn check(path: &Path, text: &str, bless: bool) -> Result<Outcome, Error> {
    let (mut outcome, mut diagnostics, mut names) = (Outcome::Unchanged, Vec::new(), Vec::new());
    for (line, _, rest) in directives(text).filter(|(_, word, _)| *word == "show") {
        let (name, options) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        let result = match names.contains(&name) {
            true => Err(format!("an earlier snapshot is also called `{name}`")),
            false => check_one(path, name, options, bless),
        };
        names.push(name);
        match result {
            Ok(Outcome::Unchanged) => {}
            Ok(Outcome::Blessed) => outcome = Outcome::Blessed,
            Err(message) => {
                let (message, details) = message.split_once('\n').unwrap_or((&message, ""));
                let mut error = error_at(path, line, message.to_owned());
                error.notes.extend((!details.trim().is_empty()).then(|| details.trim().to_owned()));
                diagnostics.push(error);
            }
        }
    }
    if diagnostics.is_empty() { Ok(outcome) } else { Err(Error { diagnostics }) }
}

fn check_one(path: &Path, name: &str, options: &str, bless: bool) -> Result<Outcome, String> {
    if name.is_empty() || name.starts_with('-') || !name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it)) {
        return Err("write `NAME OPTIONS`, with a name of letters, digits, `-` and `_`".to_owned());
    }
    let printed = show(path, name, options)?;
    let snapshot = path.with_extension(format!("{name}.snap"));
    let stored = Files::default().read_text(&snapshot).map(|text| text.replace("\r\n", "\n"));
    let expected = stored.as_deref().map(|text| text.split_once("\n---\n").map_or(text, |(_, body)| body).trim_end());
    match expected {
        Ok(expected) if expected == printed.trim_end() => Ok(Outcome::Unchanged),
        _ if bless => {
            let source = serde_json::Value::from(path.file_name().unwrap_or_default().to_string_lossy());
            let contents = format!("---\nsource: {source}\n---\n{}\n", printed.trim_end());
            files::write(&snapshot, contents.as_bytes()).map(|()| Outcome::Blessed).map_err(|error| error.message)
        }
        Ok(expected) => {
            let (expected, printed) = (format!("{expected}\n"), format!("{}\n", printed.trim_end()));
            let diff = similar::TextDiff::from_lines(&expected, &printed).unified_diff().to_string();
            Err(format!("the output differs from `{}`; `--bless` accepts it\n{diff}", snapshot.display()))
        }
        Err(error) => Err(format!("{}; `--bless` writes it", error.message)),
    }
}

/// Runs this very command in the file's folder, so that no snapshot holds the path to it.
fn show(path: &Path, name: &str, options: &str) -> Result<String, String> {
    let mut words: Vec<OsString> = options.split_whitespace().map(OsString::from).collect();
    words.extend(["-o".into(), "-".into(), "--".into(), path.file_name().unwrap_or_default().into()]);
    let build: Build = try_parse("warpc", &words).map_err(|error| error.to_string().replacen("error: ", "", 1))?;

    // Test files come from other people, so they may neither write files nor choose programs to run.
    let is_text = build.emit.is_some() || build.ptx || build.preprocess;
    let does_more = build.run || build.write_dependencies || build.dependencies_only || build.print_runtime;
    if !is_text || does_more || build.common.steers_the_host() || !build.common.options_file.is_empty() {
        return Err("a snapshot takes `--emit`, `-ptx` or `-E`, and options for device code alone".to_owned());
    }

    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let output = std::env::current_exe().and_then(|warpc| Command::new(warpc).args(words).current_dir(folder).output());
    let output = output.map_err(|error| format!("cannot run warpc: {error}"))?;
    let printed = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    match (output.status.success(), name == ERRORS) {
        (true, true) => Err(format!("a snapshot called `{ERRORS}` expects errors, but the file compiles")),
        (false, false) => Err(format!("the file does not compile, which only `{ERRORS}` may show\n{printed}")),
        _ => Ok(printed),
    }
}
