//! Keeps the manual's listings current: a `console` block holds one `$ warpc ...` line and what that prints.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut pages = files("../docs", "md");
    pages.retain(|page| std::fs::read_to_string(page).is_ok_and(|text| text.contains(OPENING)));
    for_each_file("docs", pages, check)
}

const OPENING: &str = "```console\n$ warpc ";

fn check(page: &Path) -> Outcome {
    let text = std::fs::read_to_string(page)?;
    let mut pieces = text.split(OPENING);
    let mut current = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (command, rest) = (piece.lines().next().unwrap(), piece.split_once("```").unwrap().1);
        let output = warpc().current_dir(in_suite("..")).args(command.split(' ')).output()?;
        let printed = String::from_utf8([output.stderr, output.stdout].concat())?;
        // The padding after a kernel says nothing.
        let lines: String =
            printed.lines().filter(|line| !line.contains(" NOP ")).flat_map(|line| [line, "\n"]).collect();
        current += &format!("{OPENING}{command}\n{lines}```{rest}");
    }
    assert_current(page, &current)
}
