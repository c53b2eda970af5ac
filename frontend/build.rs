//! Indexes the built-in headers, so that a compilation reads only the declarations that it uses.
//!
//! All headers under `include/` are preprocessed and outlined here, with the compiler's own code.
//! The result is one string and a few tables of integers, which `src/builtins.rs` reads.

// The compiler uses the rest of the module.
#[allow(dead_code)]
#[path = "src/text/mod.rs"]
mod text;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use text::outline::{Entry, USING_DIRECTIVE, outline};
use text::preprocess::{Environment, Found, Preprocessor, stringify};
use text::source::SourceMap;
use text::token::{self, Token};

struct Header {
    name: String,
    path: PathBuf,
    serves_host: bool,
    includes: Vec<usize>,
}

struct Headers(Vec<Header>);

impl Headers {
    fn walk(&mut self, root: &Path, folder: &Path) -> io::Result<()> {
        for path in fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<BTreeSet<_>>>()? {
            if path.is_dir() {
                self.walk(root, &path)?;
            } else if let Ok(name) = path.strip_prefix(root) {
                let name = name.to_string_lossy().replace('\\', "/");
                self.0.push(Header { name, path, serves_host: root.ends_with("both"), includes: Vec::new() });
            }
        }
        Ok(())
    }

    fn at_path(&self, path: &Path) -> Option<usize> {
        self.0.iter().position(|header| header.path == path)
    }
}

impl Environment for Headers {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Every header is read once. The comment tells apart headers with equal text.
        let once = format!("#pragma once // {}\n#line 1\n", path.display());
        Ok([once.into_bytes(), fs::read(path)?].concat())
    }

    fn is_builtin_header(&self, _name: &str) -> bool {
        false
    }

    fn note_include(&mut self, from: &Path, name: &str, _found: &Found) {
        let included = self.0.iter().position(|header| header.name == name);
        let included = included.unwrap_or_else(|| panic!("{} includes {name}, which is not built in", from.display()));
        if let Some(from) = self.at_path(from) {
            self.0[from].includes.push(included);
        }
    }

    fn builtin_macro(&self, _name: &str) -> Option<&'static str> {
        None
    }
}

/// One name of a declaration or macro.
struct Row {
    name: String,
    /// The enclosing namespaces as `a::b`, or `#` for a macro.
    scope: String,
    text: String,
    offset: u32,
}

fn collect(tokens: &[Token<'_>], scope: &str, linkage: &str, rows: &mut Vec<Row>) {
    let row = |name: &str, text: String, at: &Token<'_>| Row {
        name: name.into(),
        scope: scope.into(),
        text,
        offset: at.pos.offset,
    };
    for entry in outline(tokens, None) {
        match entry {
            Entry::Namespace { path, is_inline, body } => {
                let (Some(first), Some(outermost)) = (body.first(), path.first()) else { continue };
                let mut inner = scope.to_owned();
                for name in &path {
                    rows.push(Row { scope: inner.clone(), ..row(name, String::new(), first) });
                    inner = if inner.is_empty() { (*name).into() } else { format!("{inner}::{name}") };
                }
                if is_inline {
                    rows.push(row(USING_DIRECTIVE, (*outermost).into(), first));
                }
                collect(body, &inner, linkage, rows);
            }
            Entry::Linkage { is_c, body } => collect(body, scope, if is_c { "extern \"C\" " } else { "" }, rows),
            Entry::UsingDirective(name) => rows.push(row(USING_DIRECTIVE, token::spell(name), &name[0])),
            Entry::Access(_) => {}
            Entry::Declaration(found) => {
                let text = format!("{linkage}{}", token::spell(found.tokens));
                assert!(!found.traits.is_qualified, "built-in headers define members inside their class: {text}");
                for name in found.names.iter().collect::<BTreeSet<_>>() {
                    rows.push(row(name, text.clone(), &found.tokens[0]));
                }
            }
        }
    }
}

fn fail(problems: &[text::Problem], sources: &SourceMap<'_>) -> ! {
    for problem in problems {
        if let Some(file) = sources.file_at(problem.offset).map(|index| &sources.files[index]) {
            eprint!("{}:{}: ", file.path.display(), file.line_and_column(problem.offset).0 - 2);
        }
        eprintln!("{}", problem.message);
    }
    std::process::exit(1)
}

fn write_tables(headers: &Headers, sources: &SourceMap<'_>, mut rows: Vec<Row>) -> io::Result<()> {
    let buckets = rows.len().next_power_of_two();
    let bucket = |row: &Row| text::name_hash(&row.name) % buckets;
    rows.sort_by_key(bucket);
    let mut blob = String::new();
    let mut store = |text: &str| {
        blob.push_str(text);
        format!("[{}, {}]", blob.len() - text.len(), blob.len())
    };
    let mut code = format!("static ROWS: [Row; {}] = [\n", rows.len());
    for row in &rows {
        let header = sources.file_at(row.offset).and_then(|file| headers.at_path(&sources.files[file].path));
        let Some(header) = header else { panic!("{} belongs to no header", row.name) };
        let (name, scope, text) = (store(&row.name), store(&row.scope), store(&row.text));
        let _ = writeln!(code, "Row {{ name: {name}, scope: {scope}, text: {text}, header: {header} }},");
    }
    let starts: Vec<_> = (0..=buckets).map(|at| rows.partition_point(|row| bucket(row) < at)).collect();
    let _ = writeln!(code, "];\nstatic BUCKETS: [u32; {}] = {starts:?};", starts.len());
    let _ = writeln!(code, "static HEADERS: [Header; {}] = [", headers.0.len());
    for Header { name, path, serves_host, includes } in &headers.0 {
        let text = if *serves_host { fs::read_to_string(path)? } else { String::new() };
        let (name, text) = (store(name), store(&text));
        let _ = writeln!(code, "Header {{ name: {name}, host_text: {text}, includes: &{includes:?} }},");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("builtins.txt"), blob)?;
    fs::write(out.join("builtins.rs"), code + "];\n")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=include");
    let roots = [PathBuf::from("include/device"), PathBuf::from("include/both")];
    let mut headers = Headers(Vec::new());
    for root in &roots {
        headers.walk(root, root)?;
    }
    let paths: Vec<_> = headers.0.iter().map(|header| header.path.clone()).collect();

    let arena = bumpalo::Bump::new();
    let mut preprocessor = Preprocessor::new(&arena, &mut headers, &roots);
    // The target is not known yet, so the macro stands for a constant that the compiler supplies.
    preprocessor.define_text("__CUDA_ARCH__ __warpc_arch");
    preprocessor.define_text("__cplusplus 201703L");
    for path in std::iter::once(&roots[0].join("warpc/prelude.h")).chain(&paths) {
        let file = preprocessor.load(path)?;
        preprocessor.run(file);
    }
    let Preprocessor { sources, problems, macros, output, .. } = preprocessor;
    if !problems.is_empty() {
        fail(&problems, &sources);
    }
    let tokens = token::prepare(output, 0).unwrap_or_else(|problems| fail(&problems, &sources));

    let mut rows = Vec::new();
    collect(&tokens, "", "", &mut rows);
    let mut definitions: Vec<_> = macros.values().flatten().map(|found| found.definition).collect();
    definitions.retain(|definition| !definition[0].pos.is_builtin());
    definitions.sort_by_key(|definition| definition[0].pos.offset);
    for definition in definitions {
        let Token { text: name, pos, .. } = definition[0];
        rows.push(Row { name: name.into(), scope: "#".into(), text: stringify(definition), offset: pos.offset });
    }
    write_tables(&headers, &sources, rows)
}
