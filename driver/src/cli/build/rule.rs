//! The rule for Make that `-M` and `-MD` write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cli::arguments::Build;
use crate::compile::Staged;
use crate::files;

/// For `-MD`: writes the rule as well as the output.
pub fn write_if_asked(arguments: &Build, output: &Path, dependencies: &BTreeSet<PathBuf>) -> Staged<()> {
    if !arguments.write_dependencies {
        return Ok(());
    }
    let path = arguments.dependency_file.clone().unwrap_or_else(|| output.with_extension("d"));
    Ok(files::write(&path, text(arguments, output, dependencies).as_bytes())?)
}

/// For `-M`: writes the rule where the output would go.
pub fn write_alone(arguments: &Build, target: &Path, dependencies: &BTreeSet<PathBuf>) -> Staged<()> {
    let named = arguments.dependency_file.as_deref().or(arguments.output.as_deref());
    Ok(files::write(named.unwrap_or(Path::new("-")), text(arguments, target, dependencies).as_bytes())?)
}

fn text(arguments: &Build, target: &Path, dependencies: &BTreeSet<PathBuf>) -> String {
    let (sources, headers): (Vec<_>, Vec<_>) = dependencies.iter().partition(|path| arguments.inputs.contains(path));

    let mut rule = arguments.dependency_target.clone().unwrap_or_else(|| escaped(target)) + ":";
    for path in sources.iter().chain(&headers) {
        rule += &format!(" \\\n  {}", escaped(path));
    }
    rule.push('\n');
    if arguments.phony_dependencies {
        rule.extend(headers.iter().map(|header| format!("\n{}:\n", escaped(header))));
    }
    rule
}

fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:")
}
