//! Rewrites a command line from nvcc's spelling to the one that clap reads.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command};

use crate::compile::{Staged, fail};
use crate::files::Files;

/// Options of nvcc that we lack, and that would otherwise pass for `-l`, `-o` or `-t` with a value.
const NOT_SHORT: [&str; 9] = ["ldir", "lib", "lto", "ltoir", "objtemp", "opt-info", "optix-ir", "target-dir", "time"];

/// Splits `name=value`.
fn name_and_value(option: &str) -> (&str, Option<&str>) {
    match option.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    }
}

/// Follows each `--options-file FILE,...` with the words in those files.
pub fn with_options_files(words: Vec<OsString>, files: &Files) -> Staged<Vec<OsString>> {
    let mut expanded = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        expanded.push(word);
        let list = match name_and_value(&text) {
            ("--", _) => break,
            ("--options-file" | "-options-file" | "-optf" | "--optf", Some(list)) => OsString::from(list),
            ("--options-file" | "-options-file" | "-optf" | "--optf", None) => {
                let Some(list) = words.next() else { break };
                expanded.push(list.clone());
                list
            }
            _ => continue,
        };
        for path in list.to_string_lossy().split_terminator(',') {
            expanded.extend(read_options(path, files)?.into_iter().map(OsString::from));
        }
    }
    expanded.extend(words);
    Ok(expanded)
}

fn read_options(path: &str, files: &Files) -> Staged<Vec<String>> {
    let text = files.read_text(Path::new(path))?.replace('\r', "");
    let Some(words) = shlex::split(&text) else {
        return fail(format!("a quotation in `{path}` does not end"));
    };
    if words.iter().any(|word| word.ends_with("-optf") || word.contains("-options-file")) {
        return fail(format!("`{path}` names another options file, which is not supported"));
    }
    Ok(words)
}

fn takes_value(argument: &Arg) -> bool {
    argument.get_action().takes_values()
}

fn long_option<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        argument.get_long() == Some(name) || argument.get_all_aliases().is_some_and(|all| all.contains(&name))
    })
}

/// The option that is the first letter of `text`, where the rest can be its value.
fn short_option<'a>(command: &'a Command, text: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        let has_letter = argument.get_short().is_some_and(|letter| text.starts_with(letter));
        has_letter && (takes_value(argument) || text.len() == 1)
    })
}

/// Gives nvcc's one-dash long options the second dash that clap expects.
pub fn with_two_dashes(command: &Command, words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let words: Vec<OsString> = words.into_iter().collect();
    let forwards = words.iter().any(|word| word.to_string_lossy().ends_with("-forward-unknown-to-host-compiler"));
    let mut spelled = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let Some(option) = word.to_str().and_then(|text| text.strip_prefix('-')).filter(|rest| !rest.is_empty()) else {
            spelled.push(word);
            continue;
        };
        if option == "-" {
            spelled.push(word);
            spelled.extend(words);
            break;
        }

        let bare = option.strip_prefix('-').unwrap_or(option);
        let (name, value) = name_and_value(bare);
        if name == "Werror" {
            let next = words.next_if(|next| value.is_none() && is_list_of_warnings(&next.to_string_lossy()));
            let kinds = value.or(next.as_ref().and_then(|next| next.to_str())).unwrap_or_default();
            let flag = |kind| if kind == "spills" { "--Werror-spills" } else { "--Werror" }.into();
            spelled.extend(kinds.split(',').map(flag));
            continue;
        }

        let short = short_option(command, option);
        let value_follows;
        if let Some(long) = long_option(command, name) {
            value_follows = takes_value(long) && value.is_none();
            spelled.push(format!("--{bare}").into());
        } else if !NOT_SHORT.contains(&name) && (short.is_some() || matches!(option, "h" | "V")) {
            value_follows = short.is_some_and(takes_value) && option.len() == 1;
            spelled.push(word);
        } else if forwards {
            value_follows = false;
            spelled.push(format!("--Xcompiler=-{}", option.replace(',', "\\,")).into());
        } else {
            // An unknown option goes on as a long one, so that clap suggests what was meant.
            value_follows = false;
            spelled.push(format!("--{bare}").into());
        }
        spelled.extend(words.next_if(|_| value_follows));
    }
    spelled
}

/// Whether a word after `--Werror` is its value, and no file.
fn is_list_of_warnings(word: &str) -> bool {
    const KINDS: &str = "spills all-warnings cross-execution-space-call reorder deprecated-declarations \
                         default-stream-launch missing-launch-bounds ext-lambda-captures-this";
    word.split(',').all(|kind| KINDS.split(' ').any(|known| known == kind))
}

/// Replaces clap's advice on an unknown option, which is to pass it as a file, by the likelier one.
pub fn with_advice(mut error: clap::Error) -> clap::Error {
    if let (ErrorKind::UnknownArgument, Some(ContextValue::String(option))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
        && let Some(name) = option.strip_prefix("--")
    {
        let advice = format!("if it is for the host compiler, write '-Xcompiler -{name}'");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
    }
    error
}
