//! Turns a local array that only ever holds constants into a read-only variable, which no thread has to fill.
//!
//! Scalar replacement removes most such arrays. This is for those that are indexed by a variable. It adds to the
//! module, so it runs after the passes over functions.

use std::collections::BTreeMap;

use smallvec::smallvec;
use warpc_ir::analysis::{Aliases, Cfg, Root, split_offset};
use warpc_ir::*;

/// The bytes that are stored in a slot, by their offsets.
type Contents = BTreeMap<u64, u8>;

/// Says whether the function changed.
pub fn outline(module: &mut Module, id: FuncId) -> bool {
    let tables = find_tables(module, &module.functions[id]);
    let mut globals = BTreeMap::new();
    for (&slot, contents) in &tables.contents {
        let function = &module.functions[id];
        let mut name = format!("__table${}", module.globals.len());
        while module.global_named(&name).is_some() || module.function_named(&name).is_some() {
            name.push('$');
        }
        let mut global = Global::new(name, Space::Global, function[slot].size, function[slot].align);
        global.read_only = true;
        global.data = vec![0; contents.last_key_value().map_or(0, |(&last, _)| last as usize + 1)];
        contents.iter().for_each(|(&offset, &byte)| global.data[offset as usize] = byte);
        globals.insert(slot, module.globals.push(global));
    }
    if globals.is_empty() {
        return false;
    }

    // Addresses in the slot become offsets in the variable.
    Builder::rewrite(&mut module.functions[id], |b, inst| {
        let &global = globals.get(tables.users.get(&inst)?)?;
        match b.function[inst].op {
            Op::SlotAddr(_) => Some(smallvec![b.i32(0)]),
            Op::PtrAdd => Some(smallvec![b.add(b.function[inst].args[0], b.function[inst].args[1])]),
            Op::Store(_) => Some(Values::new()),
            Op::Load(access) => {
                let start = b.op(Op::GlobalAddr(global), Type::I64, &[]);
                let offset = b.resize(Sign::Signed, Type::I64, b.function[inst].args[0]);
                b.function[inst].args[0] = b.ptr_add(start, offset);
                b.function[inst].op = Op::Load(Access { space: Space::Global, cache: Cache::ReadOnly, ..access });
                None
            }
            _ => None,
        }
    });
    true
}

#[derive(Default)]
struct Tables {
    contents: BTreeMap<Slot, Contents>,
    /// The slot that each instruction makes or uses an address of.
    users: BTreeMap<Inst, Slot>,
}

fn find_tables(module: &Module, function: &Function) -> Tables {
    let mut tables = Tables::default();
    for inst in function.all_insts() {
        if let Op::SlotAddr(slot) = function[inst].op {
            tables.contents.insert(slot, Contents::new());
            tables.users.insert(inst, slot);
        }
    }
    if tables.contents.is_empty() {
        return tables;
    }
    let aliases = Aliases::new(module, function, &Cfg::new(function));
    for inst in function.all_insts() {
        for &arg in &function[inst].args {
            let Root::Slot(slot) = aliases.root(arg) else { continue };
            let Some(contents) = tables.contents.get_mut(&slot) else { continue };
            let keeps_constant = match function[inst].op {
                Op::Load(access) => access.is_simple(),
                Op::Store(access) => access.is_simple() && record(function, &function[inst], slot, contents).is_some(),
                op => matches!(op, Op::PtrAdd | Op::Select),
            };
            tables.users.insert(inst, slot);
            if !keeps_constant {
                tables.contents.remove(&slot);
            }
        }
    }
    tables.contents.retain(|&slot, contents| !contents.is_empty() && !aliases.escapes(Root::Slot(slot)));
    tables
}

/// Notes the bytes of a store. It fails unless they and their place are constant, and agree with all others.
fn record(function: &Function, store: &InstData, slot: Slot, contents: &mut Contents) -> Option<()> {
    let (base, offset) = split_offset(function, store.args[0]);
    function.producer(base).filter(|address| address.op == Op::SlotAddr(slot))?;
    let mut offset = u64::try_from(offset).ok()?;
    for &value in &store.args[1..] {
        let bytes = function.as_const(value)?.to_le_bytes();
        for &byte in &bytes[..function.ty(value).bytes() as usize] {
            if offset >= function[slot].size || *contents.entry(offset).or_insert(byte) != byte {
                return None;
            }
            offset += 1;
        }
    }
    Some(())
}
