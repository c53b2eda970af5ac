//! The preprocessor: files and directives. Macros are in [`expand`], `#if` in [`condition`], pragmas in [`pragma`].

mod condition;
mod expand;
mod pragma;

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::{io, vec};

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Problem;
use super::encoding::{decode, explain_lookalike};
use super::source::SourceMap;
use super::token::{Lexer, Token, TokenKind};
pub use expand::{Macro, stringify};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Files read again count again, so that headers cannot multiply without end.
const MAX_TOKENS_READ: usize = 12_000_000;
const MAX_SOURCE_BYTES: usize = 256 << 20;

/// What the preprocessor asks of the world outside it.
pub trait Environment {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn is_builtin_header(&self, name: &str) -> bool;
    /// Hears of every `#include`, with the file that holds it.
    fn note_include(&mut self, from: &Path, name: &str, found: &Found);
    /// What follows `#define` for a macro of the built-in headers included so far.
    fn builtin_macro(&self, name: &str) -> Option<&'static str>;
}

/// Where an included name leads.
pub enum Found {
    File(usize),
    Builtin,
    /// A system header, which only host code can use.
    Skipped,
    Missing,
}

struct OpenFile<'a> {
    index: usize,
    tokens: Peekable<vec::IntoIter<Token<'a>>>,
    conditionals: Vec<Conditional>,
    /// Set by `#line`.
    line_shift: i64,
    presumed_name: Option<&'a str>,
}

struct Conditional {
    offset: u32,
    was_taken: bool,
    has_else: bool,
}

type Result<T> = std::result::Result<T, Problem>;

pub struct Preprocessor<'a, 'e> {
    arena: &'a Bump,
    environment: &'e mut dyn Environment,
    include_dirs: &'e [PathBuf],
    pub sources: SourceMap<'a>,
    pub problems: Vec<Problem>,
    /// `None` hides a built-in macro.
    pub macros: FxHashMap<&'a str, Option<&'a Macro<'a>>>,
    pub output: Vec<Token<'a>>,
    loaded: FxHashMap<PathBuf, Option<usize>>,
    read_once: FxHashSet<&'a str>,
    /// The macro that guards all of a file.
    guards: FxHashMap<usize, &'a str>,
    files: Vec<OpenFile<'a>>,
    tokens_read: usize,
    expansion: expand::State<'a>,
    pushed_macros: Vec<(&'a str, Option<&'a Macro<'a>>)>,
    packing: u32,
    pushed_packings: Vec<u32>,
}

impl<'a, 'e> Preprocessor<'a, 'e> {
    pub fn new(arena: &'a Bump, environment: &'e mut dyn Environment, include_dirs: &'e [PathBuf]) -> Self {
        Preprocessor {
            arena,
            environment,
            include_dirs,
            sources: SourceMap::default(),
            problems: Vec::new(),
            macros: FxHashMap::default(),
            output: Vec::new(),
            loaded: FxHashMap::default(),
            read_once: FxHashSet::default(),
            guards: FxHashMap::default(),
            files: Vec::new(),
            tokens_read: 0,
            expansion: expand::State::default(),
            pushed_macros: Vec::new(),
            packing: 0,
            pushed_packings: Vec::new(),
        }
    }

    /// Reads a file into the source map, unless it is there already.
    pub fn load(&mut self, path: &Path) -> io::Result<usize> {
        let path: PathBuf = path.components().collect();
        match self.loaded.get(&path) {
            Some(&Some(index)) => return Ok(index),
            Some(None) => return Err(io::ErrorKind::NotFound.into()),
            None => {}
        }
        let bytes = self.environment.read(&path).inspect_err(|error| {
            if error.kind() == io::ErrorKind::NotFound {
                self.loaded.insert(path.clone(), None);
            }
        })?;
        if self.sources.end() as usize + bytes.len() > MAX_SOURCE_BYTES {
            return Err(io::Error::other(format!("the source exceeds the limit of {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        let text = self.arena.alloc_str(&decode(&bytes)?);
        let index = self.sources.add(path.clone(), text);
        self.loaded.insert(path, Some(index));
        Ok(index)
    }

    /// Preprocesses a loaded file onto the end of the output. Returns whether it was read to its end.
    pub fn run(&mut self, file: usize) -> bool {
        let result = self.enter(file, 0).and_then(|()| self.drain());
        result.map_err(|problem| self.problems.push(problem)).is_ok()
    }

    /// Acts as `-include NAME` does.
    pub fn force_include(&mut self, name: &Path) -> bool {
        let name = name.to_string_lossy();
        let problem = match self.find(&name, Some(Path::new("")), 0) {
            Ok(Found::File(file)) => return self.run(file),
            Ok(Found::Missing) => format!("cannot find `{name}` to include"),
            Ok(found) => {
                self.environment.note_include(Path::new(""), &name, &found);
                return true;
            }
            Err(problem) => problem,
        };
        self.problems.push(Problem::error(0, problem));
        false
    }

    /// Defines a macro from what would follow `#define`.
    pub fn define_text(&mut self, definition: &str) {
        let tokens: Vec<_> = Lexer::new(self.arena, self.arena.alloc_str(definition), 0).collect();
        if let Err(problem) = self.define(&tokens, 0) {
            self.problems.push(Problem::error(0, format!("in the definition `{definition}`: {}", problem.message)));
        }
    }

    pub fn undefine(&mut self, name: &str) {
        self.macros.insert(self.arena.alloc_str(name), None);
    }

    fn drain(&mut self) -> Result<()> {
        while let Some(mut token) = self.next_expanded()? {
            match token.text {
                "_Pragma" => self.pragma_operator(token)?,
                text => {
                    if self.packing != 0 && matches!(text, "struct" | "class" | "union") {
                        token.extra = self.packing;
                    }
                    self.output.push(token);
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, index: usize, from: u32) -> Result<()> {
        let file = &self.sources.files[index];
        let (text, base) = (file.text, file.base);
        let guard = self.guards.get(&index).copied();
        if guard.is_some_and(|name| self.is_defined(name)) || self.read_once.contains(text) {
            return Ok(());
        }
        if self.files.len() >= MAX_INCLUDE_DEPTH {
            return Err(Problem::error(from, format!("includes nest beyond the limit of {MAX_INCLUDE_DEPTH}")));
        }
        let mut lexer = Lexer::new(self.arena, text, base);
        let mut tokens = Vec::with_capacity(text.len().min(1 << 24) / 4);
        tokens.extend(lexer.by_ref().take(MAX_TOKENS_READ));
        self.problems.extend(lexer.problem);
        self.tokens_read += tokens.len();
        if self.tokens_read >= MAX_TOKENS_READ {
            return Err(Problem::error(from, format!("the source exceeds the limit of {MAX_TOKENS_READ} tokens")));
        }
        if let Some(name) = include_guard(&tokens) {
            self.guards.insert(index, name);
        }
        self.output.reserve(tokens.len());
        let tokens = tokens.into_iter().peekable();
        self.files.push(OpenFile { index, tokens, conditionals: Vec::new(), line_shift: 0, presumed_name: None });
        Ok(())
    }

    /// The next token of the files that is not part of a directive.
    fn next_from_files(&mut self) -> Result<Option<Token<'a>>> {
        while let Some(file) = self.files.last_mut() {
            match file.tokens.next() {
                Some(token) if is_directive(&token) => {
                    self.directive(token)?;
                    if let Some(made) = self.expansion.next_pending() {
                        return Ok(Some(made));
                    }
                }
                Some(token) => return Ok(Some(token)),
                None => {
                    if let Some(open) = file.conditionals.last() {
                        self.problems.push(Problem::error(open.offset, "this conditional has no `#endif`"));
                    }
                    self.files.pop();
                }
            }
        }
        Ok(None)
    }

    fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        let Some(file) = self.files.last_mut() else { return Vec::new() };
        std::iter::from_fn(|| file.tokens.next_if(|token| !token.starts_line)).collect()
    }

    /// Carries out a directive. Only what makes going on pointless comes back as an error.
    fn directive(&mut self, hash: Token<'a>) -> Result<()> {
        let line = self.rest_of_line();
        let Some((name, rest)) = line.split_first() else { return Ok(()) };
        let offset = name.pos.offset;
        let outcome = match name.text {
            "include" | "include_next" => return self.include(name, rest),
            "if" | "ifdef" | "ifndef" => {
                let was_taken = self.test(name, rest)?;
                if let Some(file) = self.files.last_mut() {
                    file.conditionals.push(Conditional { offset, was_taken, has_else: false });
                }
                return if was_taken { Ok(()) } else { self.skip_groups() };
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                return if self.next_group(name, rest)? { Ok(()) } else { self.skip_groups() };
            }
            "define" => self.define(rest, offset),
            "undef" => macro_name(rest, offset).map(|name| self.undefine(name)),
            "pragma" => self.pragma(rest, hash.pos),
            "line" => self.expand_all(rest).and_then(|rest| self.set_line(&rest, offset)),
            _ if name.kind == TokenKind::Number => self.set_line(&line, offset),
            "error" | "warning" => {
                let message = format!("#{} {}", name.text, stringify(rest));
                Err(Problem { offset, message, is_warning: name.text == "warning" })
            }
            "ident" => Ok(()),
            other => Err(Problem::error(offset, format!("unknown directive `#{other}`"))),
        };
        self.problems.extend(outcome.err());
        Ok(())
    }

    fn test(&mut self, directive: &Token<'a>, rest: &[Token<'a>]) -> Result<bool> {
        let offset = directive.pos.offset;
        let outcome = match directive.text {
            "ifdef" | "elifdef" => macro_name(rest, offset).map(|name| self.is_defined(name)),
            "ifndef" | "elifndef" => macro_name(rest, offset).map(|name| !self.is_defined(name)),
            _ => condition::evaluate(&self.expand_condition(rest)?, offset),
        };
        Ok(outcome.map_err(|problem| self.problems.push(problem)).unwrap_or(false))
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the text after it is to be read.
    fn next_group(&mut self, directive: &Token<'a>, rest: &[Token<'a>]) -> Result<bool> {
        let offset = directive.pos.offset;
        let Some(mut conditional) = self.files.last_mut().and_then(|file| file.conditionals.pop()) else {
            self.problems.push(Problem::error(offset, format!("`#{}` without `#if`", directive.text)));
            return Ok(true);
        };
        if directive.text == "endif" {
            return Ok(true);
        }
        if conditional.has_else {
            self.problems.push(Problem::error(offset, format!("`#{}` after `#else`", directive.text)));
        }
        conditional.has_else = directive.text == "else";
        let is_taken = !conditional.was_taken && (conditional.has_else || self.test(directive, rest)?);
        conditional.was_taken |= is_taken;
        if let Some(file) = self.files.last_mut() {
            file.conditionals.push(conditional);
        }
        Ok(is_taken)
    }

    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0usize;
        while self.files.last_mut().is_some_and(|file| file.tokens.any(|token| is_directive(&token))) {
            let line = self.rest_of_line();
            let Some((name, rest)) = line.split_first() else { continue };
            match name.text {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 && self.next_group(name, rest)? => {
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn current_path(&self) -> PathBuf {
        self.files.last().map(|file| self.sources.files[file.index].path.clone()).unwrap_or_default()
    }

    /// Searches the including folder, if given, then the built-ins, then `-I` from `first_dir` on.
    fn find(&mut self, name: &str, beside: Option<&Path>, first_dir: usize) -> std::result::Result<Found, String> {
        let is_builtin = self.environment.is_builtin_header(name);
        let dirs = if is_builtin { &[] } else { &self.include_dirs[first_dir..] };
        for dir in beside.into_iter().chain(dirs.iter().map(PathBuf::as_path)) {
            match self.load(&dir.join(name)) {
                Ok(index) => return Ok(Found::File(index)),
                Err(error) if is_absent(&error) => {}
                Err(error) => return Err(format!("cannot read `{}`: {error}", dir.join(name).display())),
            }
        }
        // System headers are sometimes included with quotes.
        let is_system = || !name.contains('.') || self.environment.read(&Path::new("/usr/include").join(name)).is_ok();
        Ok(if is_builtin {
            Found::Builtin
        } else if beside.is_none() || is_system() {
            Found::Skipped
        } else {
            Found::Missing
        })
    }

    /// Resolves `"name"` or `<name>`.
    fn find_named(&mut self, tokens: &[Token<'a>], is_next: bool, offset: u32) -> Result<(String, Found)> {
        let from = self.current_path();
        let (name, beside) = match tokens {
            [first, ..] if first.text.starts_with('"') && first.kind == TokenKind::String => {
                (first.text.trim_matches('"').to_owned(), from.parent().filter(|_| !is_next))
            }
            [first, inside @ .., last] if first.text == "<" && last.text == ">" => (stringify(inside), None),
            _ => {
                let cause = tokens.iter().flat_map(|token| token.text.chars()).find_map(explain_lookalike);
                let message = cause.unwrap_or_else(|| "expected a file name in quotes or angle brackets".into());
                return Err(Problem::error(offset, message));
            }
        };
        let holder = self.include_dirs.iter().position(|dir| is_next && from.starts_with(dir));
        let found = self.find(&name, beside, holder.map_or(0, |at| at + 1));
        Ok((name, found.map_err(|message| Problem::error(offset, message))?))
    }

    fn include(&mut self, directive: &Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        let offset = rest.first().unwrap_or(directive).pos.offset;
        let tokens = if rest.first().is_some_and(Token::is_name) { self.expand_all(rest)? } else { rest.to_vec() };
        let (name, found) = self.find_named(&tokens, directive.text == "include_next", offset)?;
        let from = self.current_path();
        self.environment.note_include(&from, &name, &found);
        match found {
            Found::File(index) => self.enter(index, offset),
            Found::Builtin | Found::Skipped => Ok(()),
            Found::Missing => Err(Problem::error(offset, format!("cannot find `{name}` to include"))),
        }
    }

    fn set_line(&mut self, tokens: &[Token<'a>], offset: u32) -> Result<()> {
        let number = tokens.first().and_then(|token| token.text.parse::<u32>().ok());
        let number = number.ok_or_else(|| Problem::error(offset, "expected a line number"))?;
        if let Some(file) = self.files.last_mut() {
            let (line, _) = self.sources.files[file.index].line_and_column(offset);
            file.line_shift = i64::from(number) - i64::from(line) - 1;
            file.presumed_name = tokens.get(1).map(|token| token.text).or(file.presumed_name);
        }
        Ok(())
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory | io::ErrorKind::NotADirectory)
}

fn is_directive(token: &Token<'_>) -> bool {
    token.starts_line && token.text == "#"
}

fn macro_name<'a>(tokens: &[Token<'a>], offset: u32) -> Result<&'a str> {
    let name = tokens.first().filter(|token| token.is_name());
    name.map(|token| token.text).ok_or_else(|| Problem::error(offset, "expected a macro name"))
}

/// The macro whose `#ifndef` encloses the whole file.
fn include_guard<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let [Token { text: "#", .. }, Token { text: "ifndef", .. }, name, ..] = tokens else { return None };
    let mut depth = 0usize;
    for (at, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| is_directive(&pair[0])) {
        match pair[1].text {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "elif" | "elifdef" | "elifndef" | "else" if depth == 1 => return None,
            "endif" if depth == 1 => return (at + 2 == tokens.len()).then_some(name.text),
            "endif" => depth -= 1,
            _ => {}
        }
    }
    None
}
