//! How values pass between functions: headers, parameters, calls and results.

use warpc_ir::*;

use super::function::{FunctionWriter, emit};
use super::names::*;

/// The type in which a device function takes or returns a value.
fn passing_type(ty: Type) -> &'static str {
    if ty.bits() == 64 { "b64" } else { "b32" }
}

/// The declaration of the results of a device function. Several share an array, eight bytes apart.
fn result_declaration(types: &[Type], name: &str) -> Option<String> {
    match types {
        [] => None,
        [only] => Some(format!(".param .{} {name}", passing_type(*only))),
        _ => Some(format!(".param .align 8 .b8 {name}[{}]", 8 * types.len())),
    }
}

pub fn param_name(function: &Function, index: usize) -> String {
    format!("{}_param_{index}", identifier(&function.name))
}

pub fn header(function: &Function) -> String {
    let param = |(index, param): (usize, &Param)| {
        let name = param_name(function, index);
        match param.kind {
            ParamKind::Bytes { size, align } => format!("\n\t.param .align {align} .b8 {name}[{}]", size.max(1)),
            _ if !function.is_kernel => format!("\n\t.param .{} {name}", passing_type(param.ty)),
            _ if param.ty.is_int() => format!("\n\t.param .{} {name}", number_type(param.ty, Sign::Unsigned)),
            _ => format!("\n\t.param .{} {name}", memory_type(param.ty)),
        }
    };
    let params: Vec<String> = function.params.iter().enumerate().map(param).collect();
    let kind = if function.is_kernel { ".entry" } else { ".func" };
    let results =
        result_declaration(&function.returns, "func_retval0").map_or(String::new(), |text| format!("({text}) "));
    let linkage = linkage(function.linkage, function.is_defined());
    format!("{linkage}{kind} {results}{}({})", identifier(&function.name), params.join(","))
}

impl FunctionWriter<'_, '_> {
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
        let prototype = match inst.op {
            Op::CallIndirect => format!(", {}", self.declare_prototype(args, &types)),
            _ => String::new(),
        };
        emit!(self, "call {results}{callee}, ({}){prototype}", names.join(", "));
        for (index, &result) in (0..).zip(&inst.results) {
            self.load_param("$result", 8 * index, result);
        }
        self.line(format_args!("\t}}"));
    }

    /// Declares the signature of an indirect call, and gives its name.
    fn declare_prototype(&mut self, args: &[Value], results: &[Type]) -> String {
        let name = format!("$prototype{}", self.prototypes);
        self.prototypes += 1;
        let returns = result_declaration(results, "_").unwrap_or_default();
        let params: Vec<String> =
            args.iter().map(|&arg| format!(".param .{} _", passing_type(self.function.ty(arg)))).collect();
        self.line(format_args!("\t{name}: .callprototype ({returns}) _ ({});", params.join(", ")));
        name
    }
}
