//! Prints tokens: as source text again, or one to a line.

use std::fmt::Write;

use crate::text::source::SourceMap;
use crate::text::token::{self, Token, UNROLL};

/// Writes each token's position, kind and text.
pub fn tokens(tokens: &[Token<'_>], map: &SourceMap<'_>) -> String {
    let mut text = String::new();
    for token in tokens {
        let (_, line, column) = locate(token, map);
        let (position, kind) = (format!("{line}:{column}"), format!("{:?}", token.kind));
        let _ = writeln!(text, "{position:<8}{kind:<13}{}", token.text);
    }
    text
}

fn locate(token: &Token<'_>, map: &SourceMap<'_>) -> (usize, u32, u32) {
    let Some(file) = map.file_at(token.pos.offset) else { return (0, 1, 1) };
    let (line, column) = map.files[file].line_and_column(token.pos.offset);
    (file, line, column)
}

/// Writes tokens on the lines that they came from, as `-E` does.
pub fn preprocessed(tokens: &[Token<'_>], map: &SourceMap<'_>) -> String {
    let mut text = String::new();
    let (mut current_file, mut current_line) = (usize::MAX, 0);
    let mut previous = "";
    let mut rest = tokens;
    while let [token, after @ ..] = rest {
        let (file, line, column) = locate(token, map);
        if file != current_file || line > current_line + 8 {
            let name = crate::text::literal::quote(&map.files[file].path.to_string_lossy());
            let _ = writeln!(text, "{}# {line} {name}", if text.is_empty() { "" } else { "\n" });
            (current_file, current_line) = (file, line);
        }
        text.extend(std::iter::repeat_n('\n', line.saturating_sub(current_line) as usize));
        current_line = current_line.max(line);
        if text.ends_with('\n') {
            text.extend(std::iter::repeat_n(' ', column.min(200) as usize - 1));
        } else if token.follows_space || would_join(previous, token.text) {
            text.push(' ');
        }
        (previous, rest) = (token.text, after);
        if token.text != UNROLL {
            text.push_str(token.text);
            continue;
        }
        let (count, beyond) = after.split_at(token::closing_parenthesis(after).map_or(0, |close| close + 1));
        let count = count.get(1..count.len().saturating_sub(1)).unwrap_or(&[]);
        let _ = write!(text, "_Pragma(\"{}\")", format!("unroll {}", token::spell(count)).trim_end());
        rest = beyond;
    }
    text + "\n"
}

/// Whether two tokens would read as something else with no space between them.
fn would_join(first: &str, second: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '"' | '\'');
    let is_operator = |c: char| "+-*/%&|^<>=!:#.".contains(c);
    let ends = first.chars().last().zip(second.chars().next());
    ends.is_some_and(|(a, b)| {
        (is_word(a) && is_word(b))
            || (is_operator(a) && is_operator(b) && !matches!((first, second), ("<<", "<") | (">>", ">")))
    })
}
