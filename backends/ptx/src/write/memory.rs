//! Writes accesses, addresses, parameters and calls.

use warpc_ir::analysis::split_offset;
use warpc_ir::*;

use super::function::{FunctionWriter, emit, param_name, passing_type, result_declaration};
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

    pub fn unexpanded(&mut self, op: Op) {
        let error = self.writer.module.error_at(self.loc, format!("`{op}` must be expanded before PTX is written"));
        self.report(Err(error));
    }

    pub fn receive_params(&mut self) {
        let function = self.function;
        for (index, &value) in function[function.entry()].params.iter().enumerate() {
            if self.uses[value] == 0 {
                continue;
            }
            let (name, register) = (param_name(function, index), self.source(value));
            match function.params[index].kind {
                ParamKind::Bytes { .. } => emit!(self, "mov.u32 {register}, {name}"),
                _ if function.is_kernel => {
                    emit!(self, "ld.param.{} {register}, [{name}]", memory_type(function.ty(value)))
                }
                _ => self.load_param(&name, 0, value),
            }
        }
    }

    fn load_param(&mut self, name: &str, offset: u32, value: Value) {
        let (ty, register) = (self.function.ty(value), self.source(value));
        if ty.bits() >= 32 {
            return emit!(self, "ld.param.{} {register}, [{name}+{offset}]", register_type(ty));
        }
        let word = self.temporary(Type::I32);
        emit!(self, "ld.param.b32 {word}, [{name}+{offset}]");
        match ty {
            Type::I1 => emit!(self, "setp.ne.b32 {register}, {word}, 0"),
            _ => emit!(self, "cvt.u16.u32 {register}, {word}"),
        }
    }

    pub fn store_param(&mut self, name: &str, offset: u32, value: Value) {
        let (ty, register) = (self.function.ty(value), self.register(value));
        if ty.bits() >= 32 {
            return emit!(self, "st.param.{} [{name}+{offset}], {register}", register_type(ty));
        }
        let word = self.temporary(Type::I32);
        match ty {
            Type::I1 => emit!(self, "selp.b32 {word}, 1, 0, {register}"),
            _ => emit!(self, "cvt.u32.{} {word}, {register}", number_type(ty.as_int(), Sign::Unsigned)),
        }
        emit!(self, "st.param.b32 [{name}+{offset}], {word}");
    }

    pub fn call(&mut self, inst: &InstData) {
        let function = self.function;
        let (callee, args) = match inst.op {
            Op::Call(id) => (identifier(&self.writer.module.functions[id].name).into_owned(), &inst.args[..]),
            _ => (self.register(inst.args[0]).to_string(), &inst.args[1..]),
        };
        self.flag = None;
        self.line(format_args!("\t{{"));
        let names: Vec<String> = (0..args.len()).map(|index| format!("$param{index}")).collect();
        for (name, &arg) in names.iter().zip(args) {
            self.line(format_args!("\t.param .{} {name};", passing_type(function.ty(arg))));
            self.store_param(name, 0, arg);
        }
        let types: Vec<Type> = inst.results.iter().map(|&result| function.ty(result)).collect();
        let mut results = "";
        if let Some(declaration) = result_declaration(&types, "$result") {
            self.line(format_args!("\t{declaration};"));
            results = "($result), ";
        }
        let mut prototype = String::new();
        if inst.op == Op::CallIndirect {
            let (number, returns) = (self.calls, result_declaration(&types, "_").unwrap_or_default());
            let params: Vec<String> =
                args.iter().map(|&arg| format!(".param .{} _", passing_type(function.ty(arg)))).collect();
            self.line(format_args!("\t$prototype{number}: .callprototype ({returns}) _ ({});", params.join(", ")));
            prototype = format!(", $prototype{number}");
            self.calls += 1;
        }
        emit!(self, "call {results}{callee}, ({}){prototype}", names.join(", "));
        (0..).zip(&inst.results).for_each(|(index, &result)| self.load_param("$result", 8 * index, result));
        self.line(format_args!("\t}}"));
    }
}
