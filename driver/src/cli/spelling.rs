//! Rewrites a command line from nvcc's spelling to the one that clap reads.

use std::ffi::OsString;
use std::path::Path;

use clap::Command;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::compile::{Staged, fail};
use crate::files::Files;

/// Options of nvcc that we lack, and that would otherwise pass for `-l`, `-o` or `-t` with a value.
const NOT_SHORT: [&str; 9] = ["ldir", "lib", "lto", "ltoir", "objtemp", "opt-info", "optix-ir", "target-dir", "time"];

/// Follows each `--options-file FILE,...` with the words in those files.
pub fn with_options_files(words: Vec<OsString>, files: &Files) -> Staged<Vec<OsString>> {
    let (mut expanded, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let (name, value) = text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value.into())));
        expanded.push(word);
        if name == "--" {
            break;
        }
        if !matches!(name, "--options-file" | "-options-file" | "-optf" | "--optf") {
            continue;
        }
        let list = value.or_else(|| words.next().inspect(|list| expanded.push(list.clone()))).unwrap_or_default();
        for path in list.to_string_lossy().split_terminator(',') {
            let Some(inside) = shlex::split(&files.read_text(Path::new(path))?.replace('\r', "")) else {
                return fail(format!("a quotation in `{path}` does not end"));
            };
            if inside.iter().any(|word| word.ends_with("-optf") || word.contains("-options-file")) {
                return fail(format!("`{path}` names another options file, which is not supported"));
            }
            expanded.extend(inside.into_iter().map(OsString::from));
        }
    }
    expanded.extend(words);
    Ok(expanded)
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
        let (name, value) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        if name == "Werror" {
            let next = words.next_if(|next| value.is_none() && is_list_of_warnings(&next.to_string_lossy()));
            let kinds = value.or(next.as_ref().and_then(|next| next.to_str())).unwrap_or_default();
            let flag = |kind| if kind == "spills" { "--Werror-spills" } else { "--Werror" }.into();
            spelled.extend(kinds.split(',').map(flag));
            continue;
        }

        let long = command.get_arguments().find(|argument| {
            argument.get_long() == Some(name) || argument.get_all_aliases().is_some_and(|all| all.contains(&name))
        });
        let short = command.get_arguments().find(|argument| {
            let takes_rest = argument.get_action().takes_values();
            argument.get_short().is_some_and(|letter| option.starts_with(letter) && (takes_rest || option.len() == 1))
        });
        // An unknown option goes on as a long one, so that clap suggests what was meant.
        let is_short = long.is_none() && !NOT_SHORT.contains(&name) && (short.is_some() || matches!(option, "h" | "V"));
        let value_follows = match long {
            Some(argument) => argument.get_action().takes_values() && value.is_none(),
            None => short.is_some_and(|argument| argument.get_action().takes_values()) && option.len() == 1,
        };
        if forwards && long.is_none() && !is_short {
            spelled.push(format!("--Xcompiler=-{}", option.replace(',', "\\,")).into());
            continue;
        }
        spelled.push(if is_short { word.clone() } else { format!("--{bare}").into() });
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
