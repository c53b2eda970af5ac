//! Keeps the manual true. `.ci/commands.py` runs its shell and Python, and `examples/library` tests its Rust.
//!
//! A `console` block holds one `$ warpc ...` line, and what that prints at the top of the repository. A block after the
//! line `<!-- file: PATH -->` holds that file.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut pages = [files("..", "md"), files("../docs", "md"), files("../docs/course", "md")].concat();
    let all = pages.clone();
    pages.retain(|page| std::fs::read_to_string(page).is_ok_and(|text| text.contains(COMMAND) || text.contains(FILE)));
    let mut trials = for_each_file("docs", pages, listings_are_current);
    trials.push(Trial::test("docs::links", move || all.iter().try_for_each(|page| links_lead_somewhere(page))));
    trials
}

const COMMAND: &str = "```console\n$ warpc ";
const FILE: &str = "<!-- file: ";

fn listings_are_current(page: &Path) -> Outcome {
    let text = refill(&std::fs::read_to_string(page)?, COMMAND, "\n", output_of)?;
    assert_current(page, &refill(&text, FILE, "```", contents_of)?)
}

/// Replaces the contents of each block that begins with `opening`, whose head runs to the end of the line with `last`.
fn refill(text: &str, opening: &str, last: &str, contents: fn(&str) -> Outcome<String>) -> Outcome<String> {
    let mut pieces = text.split(opening);
    let mut current = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let last_line = piece.find(last).unwrap();
        let (head, rest) = piece.split_at(last_line + piece[last_line..].find('\n').unwrap() + 1);
        let rest = &rest[rest.find("```").unwrap()..];
        current += &[opening, head, &contents(head.lines().next().unwrap())?, rest].concat();
    }
    Ok(current)
}

fn output_of(arguments: &str) -> Outcome<String> {
    let output = warpc().current_dir(in_suite("..")).args(arguments.split(' ')).output()?;
    let printed = String::from_utf8([output.stderr, output.stdout].concat())?;
    // The padding after a kernel says nothing.
    Ok(printed.lines().filter(|line| !line.contains(" NOP ")).flat_map(|line| [line, "\n"]).collect())
}

fn contents_of(rest_of_comment: &str) -> Outcome<String> {
    Ok(std::fs::read_to_string(in_suite("..").join(rest_of_comment.trim_end_matches(" -->")))?)
}

fn links_lead_somewhere(page: &Path) -> Outcome {
    let text = std::fs::read_to_string(page)?;
    let prose: String = text.split('`').step_by(2).collect();
    let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    for link in links.filter(|link| !link.contains("://")) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        let is_heading = |line: &str| line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == anchor;
        let exists =
            target.exists() && (anchor.is_empty() || std::fs::read_to_string(&target)?.lines().any(is_heading));
        assert!(exists, "{} links to {link}, which is not there", page.display());
    }
    Ok(())
}
