//! `warpc reduce`: shrinks a file while it still shows some fault.
//!
//! Follows Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing Input" (2002), but removes whole
//! statements and bracketed groups, since few other cuts leave a program that compiles.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Parser;

use super::Console;
use crate::compile::{Staged, fail};
use crate::files::{self, cannot};
use crate::scratch::Scratch;

/// Shrinks a CUDA, PTX or IR file for as long as a command of yours finds it interesting.
#[derive(Parser)]
pub struct Arguments {
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to keep the smallest file so far
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: PathBuf,
    /// Gets a candidate's path as its last argument, and exits with 0 if the fault is still there
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<()> {
    let mut text = console.session.files.read_text(&arguments.input)?;
    let folder = Scratch::new()?;
    let candidate = folder.path().join(arguments.input.file_name().unwrap_or_default());
    let (program, options) = (&arguments.command[0], &arguments.command[1..]);
    let mut is_interesting = |text: &str| -> Staged<bool> {
        files::write(&candidate, text.as_bytes())?;
        let status =
            Command::new(program).args(options).arg(&candidate).stdout(Stdio::null()).stderr(Stdio::null()).status();
        let verdict = status.map_err(|error| cannot("run", Path::new(program), &error))?.success();
        if verdict {
            files::write(&arguments.output, text.as_bytes())?;
        }
        Ok(verdict)
    };
    if !is_interesting(&text)? {
        return fail("the command must exit with 0 on the file as it is");
    }
    while shrink(&mut text, &mut is_interesting)? {
        eprintln!("{} lines, {} bytes", text.lines().count(), text.len());
    }
    Ok(())
}

/// Tries every cut once, and says whether any was kept. Going backwards removes uses before their definitions.
fn shrink(text: &mut String, is_interesting: &mut dyn FnMut(&str) -> Staged<bool>) -> Staged<bool> {
    let before = text.len();
    let coarse_to_fine: [fn(&str) -> Cuts; 4] =
        [|text| lines(text, 16), |text| lines(text, 4), |text| lines(text, 1), groups];
    for cuts in coarse_to_fine {
        // The text before this offset is still as the cuts saw it.
        let mut limit = text.len();
        for (range, replacement) in cuts(text).into_iter().rev() {
            if range.end > limit || range.len() <= replacement.len() {
                continue;
            }
            let smaller = [&text[..range.start], replacement, &text[range.end..]].concat();
            if is_interesting(&smaller)? {
                (*text, limit) = (smaller, range.start);
            }
        }
    }
    Ok(text.len() < before)
}

/// Stretches of the text, each with what would replace it.
type Cuts = Vec<(Range<usize>, &'static str)>;

/// Runs of `count` lines, each lengthened until its braces balance.
fn lines(text: &str, count: usize) -> Cuts {
    let starts: Vec<usize> =
        std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).chain([text.len()]).collect();
    let balanced = |first: usize| {
        let mut depth = 0;
        for (taken, line) in starts[first..].windows(2).enumerate() {
            let line_text = &text[line[0]..line[1]];
            depth += line_text.matches('{').count() as isize - line_text.matches('}').count() as isize;
            if depth < 0 || (depth == 0 && taken + 1 >= count) {
                return (depth == 0).then_some((starts[first]..line[1], ""));
            }
        }
        None
    };
    let mut cuts: Cuts = (0..starts.len()).step_by(count).filter_map(balanced).collect();
    cuts.sort_by_key(|(range, _)| (range.end, std::cmp::Reverse(range.start)));
    cuts
}

/// What stands between each pair of parentheses or square brackets, to be replaced by a constant.
fn groups(text: &str) -> Cuts {
    let (mut open, mut cuts) = (Vec::new(), Cuts::new());
    for (at, bracket) in text.match_indices(['(', '[', ')', ']']) {
        match bracket {
            "(" | "[" => open.push(at + 1),
            _ => cuts.extend(open.pop().map(|start| (start..at, "1"))),
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_only_what_the_test_needs() {
        let mut text = "int a;\nvoid f() {\n  if (x) {\n    g();\n  }\n  bug(a + b);\n}\nint c;\n".to_owned();
        while super::shrink(&mut text, &mut |text| Ok(text.contains("f() {") && text.contains("bug("))).unwrap() {}
        assert_eq!(text, "void f() {\n  bug(1);\n}\n");
    }
}
