//! The table of instruction forms as a page of the manual.

use std::fmt::Write;

use warpc_ir::Intrinsic;

use crate::Requirement;
use crate::forms::{Form, UNIMPLEMENTED, example_of, forms, requirement_of_intrinsic};

const INTRODUCTION: &str = "\
# PTX instruction reference

This page is generated from the table in `backends/ptx/src/forms.rs`; a test keeps it current.

A form is an opcode with modifiers that must all be present, in any order; `/` separates alternatives.
An instruction needs the greatest version and target among the forms that it matches. In the examples, `p` is
a predicate, and `h`, `r` and `d` are registers of 16, 32 and 64 bits.

| Form | Least PTX | Least target | Example |
|---|---|---|---|
";

/// The text of `docs/ptx-instructions.md`.
pub fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    for Form { pattern, requirement: Requirement { version, target }, example } in forms() {
        let pattern = pattern.replace('|', "/");
        let example = example.replace('|', "\\|");
        let _ = writeln!(page, "| `{pattern}` | {version} | sm_{target} | `{example}` |");
    }

    page += "\n## Also read and written, on every target\n\n";
    for &intrinsic in Intrinsic::ALL.iter() {
        if requirement_of_intrinsic(intrinsic, 0).is_none() {
            let _ = writeln!(page, "- `{}`", example_of(intrinsic));
        }
    }

    page += "\n## Refused by name\n\n";
    for opcode in UNIMPLEMENTED.split(' ') {
        let _ = write!(page, "`{opcode}`, ");
    }
    page + "`cp.async.bulk`, and everything on clusters.\n"
}
