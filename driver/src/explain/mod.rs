//! `warpc explain`: one page that shows every stage of a file. This module gathers the facts; `page.js` draws them.

mod ir;
mod machine;

use std::path::Path;

use serde::Serialize;
use warpc_ir::{Loc, Module};

use crate::compile::{Session, Staged, fail, guard, ptx};

/// One line of a listing.
#[derive(Default, Serialize)]
struct Line {
    text: String,
    /// The index of its source file, and the line there.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<(u16, u32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    divergence: Option<ir::Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timing: Option<machine::Timing>,
}

impl Line {
    fn new(text: impl Into<String>, loc: Loc) -> Line {
        Line { text: text.into(), source: (!loc.is_none()).then_some((loc.file, loc.line)), ..Line::default() }
    }
}

#[derive(Serialize)]
struct Facts {
    title: String,
    source: Vec<Line>,
    ir: Vec<Line>,
    ptx: Vec<Line>,
    sass: Vec<Line>,
    passes: Vec<ir::PassDiff>,
    graphs: Vec<ir::Graph>,
    kernels: Vec<machine::Resources>,
    profile: Vec<ProfileRow>,
}

/// The page for a module, with the text of a profile that `warpc run --profile` printed, if there is one.
pub fn page(session: &mut Session, title: &str, lowered: Module, profile: Option<&str>) -> Staged<String> {
    let rows = profile.unwrap_or_default().lines().filter_map(|row| read_profile_row(row, &lowered.files));
    let rows: Vec<ProfileRow> = rows.collect();
    if profile.is_some() && rows.is_empty() {
        return fail(format!("the profile has no line of `{title}`; it comes from `warpc run --profile 2> FILE`"));
    }
    session.options.line_info = true;
    let (optimized, passes) = guard("the optimiser", || ir::optimize_with_history(session, lowered.clone()))?;
    let (ir, graphs) = ir::describe(&optimized);
    let ptx = ptx_lines(&guard("the PTX writer", || ptx::write(session, optimized))?.text);
    let files = lowered.files.clone();
    let (sass, kernels) = machine::describe(session, lowered)?;
    let source = source_lines(session, &files, &ir);
    let facts = Facts { title: title.to_owned(), source, ir, ptx, sass, passes, graphs, kernels, profile: rows };

    // With no `<` in it, the data cannot end its script element or start a comment.
    let data = serde_json::to_string(&facts).unwrap_or_default().replace('<', "\\u003c");
    let page = include_str!("page.html").replace("/* style */", include_str!("page.css"));
    Ok(page.replace("/* script */", include_str!("page.js")).replace("/* data */", &data))
}

/// The text of every file that some code came from.
fn source_lines(session: &Session, files: &[String], ir: &[Line]) -> Vec<Line> {
    let mut lines = Vec::new();
    for (file, name) in (0..).zip(files) {
        if ir.iter().any(|line| line.source.is_some_and(|(used, _)| used == file)) {
            let text = session.files.read_text(Path::new(name)).unwrap_or_default();
            lines.push(Line::new(name, Loc::NONE));
            lines.extend((1..).zip(text.lines()).map(|(line, text)| Line::new(text, Loc { file, line, column: 1 })));
        }
    }
    lines
}

/// Each instruction takes its position from the `.loc` before it, and those directives are left out.
fn ptx_lines(text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut loc = Loc::NONE;
    for line in text.lines().filter(|line| !line.starts_with(".file")) {
        if let Some(next) = read_loc(line) {
            loc = next;
            continue;
        }
        if line == "}" {
            loc = Loc::NONE;
        }
        let is_in_body = line.starts_with('\t');
        lines.push(Line::new(line.replace('\t', "    "), if is_in_body { loc } else { Loc::NONE }));
    }
    lines
}

/// `.loc FILE LINE COLUMN`, where files count from 1.
fn read_loc(line: &str) -> Option<Loc> {
    let mut numbers = line.strip_prefix("\t.loc ")?.split(' ');
    let file: u16 = numbers.next()?.parse().ok()?;
    Some(Loc { file: file.checked_sub(1)?, line: numbers.next()?.parse().ok()?, column: 1 })
}

#[derive(Serialize)]
struct ProfileRow {
    source: (u16, u32),
    /// Instructions, lane utilisation, sectors per request and bank conflicts, as printed.
    figures: Vec<String>,
}

/// Reads a row of the table that `cli/profile.rs` prints, if it is about one of these files.
fn read_profile_row(row: &str, files: &[String]) -> Option<ProfileRow> {
    const FIGURES: usize = 4;
    let (place, figures) = row.split_once("  ")?;
    let (path, line) = place.rsplit_once(':')?;

    // The run may have named the file from another folder.
    let has_same_name = |file: &String| Path::new(file).file_name() == Path::new(path).file_name();
    let file = files.iter().position(|file| file == path).or_else(|| files.iter().position(has_same_name))?;

    let figures: Vec<String> = figures.split_whitespace().take(FIGURES).map(String::from).collect();
    (figures.len() == FIGURES).then_some(ProfileRow { source: (file as u16, line.parse().ok()?), figures })
}
