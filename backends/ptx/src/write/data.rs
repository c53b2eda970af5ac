//! Writes a module's variables.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use warpc_ir::{Diagnostic, Global, GlobalId, Relocation, Space, Symbol};

use super::Writer;
use super::names::{identifier, linkage};
use crate::Requirement;

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Unseen,
    /// Waiting for the variables that it refers to.
    Started,
    Declared,
    Written,
}

/// Whether the variable can be an array of 64-bit words, with each address in one.
fn is_words(global: &Global) -> bool {
    !global.relocations.is_empty()
        && global.align >= 8
        && global.size.is_multiple_of(8)
        && global.relocations.iter().all(|relocation| relocation.offset.is_multiple_of(8))
}

fn declaration(global: &Global, defined: bool) -> String {
    let (ty, count) = if is_words(global) { ("u64", global.size / 8) } else { ("b8", global.size) };
    let count = if global.defined { count.max(1).to_string() } else { String::new() };
    let managed = if global.managed { " .attribute(.managed)" } else { "" };
    let (linkage, name) = (linkage(global.linkage, defined), identifier(&global.name));
    format!("{linkage}.{}{managed} .align {} .{ty} {name}[{count}]", global.space, global.align)
}

/// The initial words or bytes of a variable, up to the last that is not zero or holds an address.
fn initial_numbers(global: &Global) -> Vec<String> {
    let end_of_addresses = global.relocations.iter().map(|relocation| relocation.offset as usize + 8).max();
    let end_of_data = global.data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let used = end_of_data.max(end_of_addresses.unwrap_or(0));
    let byte = |index: usize| global.data.get(index).copied().unwrap_or(0);
    if !is_words(global) {
        return (0..used).map(|index| byte(index).to_string()).collect();
    }
    let word = |start: usize| u64::from_le_bytes(std::array::from_fn(|index| byte(start + index)));
    (0..used).step_by(8).map(|start| word(start).to_string()).collect()
}

impl Writer<'_> {
    /// PTX wants a name declared before an initialiser uses it, so variables follow those that they refer to.
    pub(super) fn variables(&mut self) -> Result<(), Diagnostic> {
        let globals = &self.module.globals;
        if !globals.is_empty() {
            self.out.push('\n');
        }
        let mut progress = SecondaryMap::<GlobalId, Progress>::new();
        let mut stack: Vec<(GlobalId, bool)> = globals.keys().rev().map(|id| (id, false)).collect();
        while let Some((id, ready)) = stack.pop() {
            match (progress[id], ready) {
                (Progress::Unseen, _) => {
                    progress[id] = Progress::Started;
                    stack.push((id, true));
                    for relocation in &globals[id].relocations {
                        if let Symbol::Global(target) = relocation.target {
                            stack.push((target, false));
                        }
                    }
                }
                (_, true) => {
                    progress[id] = Progress::Written;
                    self.variable(&globals[id])?;
                }
                (Progress::Started, false) => {
                    progress[id] = Progress::Declared;
                    let _ = writeln!(self.out, "{};", declaration(&globals[id], false));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn variable(&mut self, global: &Global) -> Result<(), Diagnostic> {
        if !global.defined && global.space != Space::Shared && !self.options.relocatable {
            return Err(self.undefined(&global.name, global.loc));
        }
        let mut items = initial_numbers(global);
        for relocation in &global.relocations {
            let (address, offset) = (self.address(relocation), relocation.offset as usize);
            if is_words(global) {
                items[offset / 8] = address;
            } else {
                self.require("an unaligned address in an initialiser", Requirement::new(71, 0), global.loc)?;
                for byte in 0..8 {
                    items[offset + byte] = format!("{:#x}({address})", 0xffu64 << (8 * byte));
                }
            }
        }
        self.out += &declaration(global, global.defined);
        if !items.is_empty() {
            let _ = write!(self.out, " = {{{}}}", items.join(", "));
        }
        self.out += ";\n";
        Ok(())
    }

    fn address(&self, relocation: &Relocation) -> String {
        let name = identifier(self.module.name_of(relocation.target));
        match (relocation.target, relocation.addend) {
            (Symbol::Function(_), _) => name.into_owned(),
            (Symbol::Global(_), 0) => format!("generic({name})"),
            (Symbol::Global(_), addend) => format!("generic({name})+{addend}"),
        }
    }
}
