//! Writes loads, stores, atomics and their addresses.

use warpc_ir::analysis::split_offset;
use warpc_ir::*;

use super::calls::param_name;
use super::function::{FunctionWriter, emit};
use super::names::*;

/// The modifiers of a load, store or atomic, in the order in which PTX documents them.
fn modifiers(op: Op, access: Access) -> String {
    let visible_to_others = access.space < Space::Local;
    let ordering = match (access.ordering, access.scope) {
        _ if !visible_to_others => String::new(),
        (Ordering::Weak, _) => String::new(),
        (Ordering::Volatile, _) => ".volatile".to_owned(),
        (Ordering::Relaxed, Scope::Device) if matches!(op, Op::Atomic(..)) => String::new(),
        (ordering, scope) => format!(".{ordering}.{scope}"),
    };
    // A generic load of read-only memory can only be of global memory.
    let space =
        if (access.space, access.cache) == (Space::Generic, Cache::ReadOnly) { Space::Global } else { access.space };
    let cached = access.ordering == Ordering::Weak && space <= Space::Global && access.cache != Cache::Default;
    let space = if space == Space::Generic { String::new() } else { format!(".{space}") };
    if cached { format!("{space}.{}", access.cache) } else { ordering + &space }
}

fn atomic_operation(op: AtomicOp, ty: Type) -> String {
    match op {
        AtomicOp::Add if ty.is_float() && ty.element().bits() == 16 => format!("add.noftz.{ty}"),
        AtomicOp::Add | AtomicOp::Inc | AtomicOp::Dec => format!("{op}.{}", number_type(ty, Sign::Unsigned)),
        AtomicOp::SMin | AtomicOp::SMax => format!("{}.{}", &op.name()[1..], number_type(ty, Sign::Signed)),
        AtomicOp::UMin | AtomicOp::UMax => format!("{}.{}", &op.name()[1..], number_type(ty, Sign::Unsigned)),
        _ => format!("{op}.{}", register_type(ty)),
    }
}

impl FunctionWriter<'_, '_> {
    /// The name of the variable, slot or kernel parameter whose address `value` is.
    pub fn symbol(&self, value: Value) -> Option<String> {
        let function = self.function;
        match function.producer(value).map(|inst| inst.op) {
            Some(Op::SlotAddr(slot)) => Some(format!("__local_{slot}")),
            Some(op @ (Op::GlobalAddr(_) | Op::FuncAddr(_))) => {
                Some(identifier(self.writer.module.name_of(op.symbol()?)).into_owned())
            }
            Some(_) => None,
            None if function.def(value) == ValueDef::Param(function.entry()) => {
                let index = function[function.entry()].params.iter().position(|&param| param == value)?;
                matches!(function.params[index].kind, ParamKind::Bytes { .. }).then(|| param_name(function, index))
            }
            None => None,
        }
    }

    /// The base and offset to write for an address, and whether the base is written by name.
    pub fn address_parts(&self, address: Value, space: Space) -> (Value, i32, bool) {
        let (base, offset) = split_offset(self.function, address);
        let (base, offset) = i32::try_from(offset).map_or((address, 0), |offset| (base, offset));
        let home = match self.function.producer(base).map(|inst| inst.op) {
            Some(Op::SlotAddr(_)) => Space::Local,
            Some(Op::GlobalAddr(id)) => self.writer.module.globals[id].space,
            _ => Space::Param,
        };
        (base, offset, home == space && self.symbol(base).is_some())
    }

    fn address(&mut self, address: Value, space: Space) -> String {
        let (base, offset, named) = self.address_parts(address, space);
        let base = self.symbol(base).filter(|_| named).unwrap_or_else(|| self.register(base).to_string());
        if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
    }

    /// The type modifiers and the operand for the values of a load or store.
    fn vector(&mut self, values: &[Value]) -> (String, String) {
        let ty = memory_type(self.function.ty(values[0]));
        let names: Vec<String> = values.iter().map(|&value| self.register(value).to_string()).collect();
        match &names[..] {
            [only] => (ty.to_owned(), only.clone()),
            _ => (format!("v{}.{ty}", names.len()), format!("{{{}}}", names.join(", "))),
        }
    }

    pub fn access(&mut self, inst: &InstData, access: Access) {
        let (modifiers, address) = (modifiers(inst.op, access), self.address(inst.args[0], access.space));
        match inst.op {
            Op::Load(_) => {
                let (ty, values) = self.vector(&inst.results);
                emit!(self, "ld{modifiers}.{ty} {values}, {address}");
            }
            Op::Store(_) => {
                let (ty, values) = self.vector(&inst.args[1..]);
                emit!(self, "st{modifiers}.{ty} {address}, {values}");
            }
            Op::Atomic(op, _) => {
                let operation = atomic_operation(op, self.function.ty(inst.results[0]));
                let values: Vec<String> = inst.args[1..].iter().map(|&arg| self.operand(arg).to_string()).collect();
                let old = self.source(inst.results[0]);
                emit!(self, "atom{modifiers}.{operation} {old}, {address}, {}", values.join(", "));
            }
            op => self.unexpanded(op),
        }
    }
}
