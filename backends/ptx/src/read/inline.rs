//! Expands `asm` statements in place, so that no later stage sees opaque text.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter, Register, State, Unit};
use super::modifiers::PtxType;
use crate::syntax;

/// Replaces every [`Op::Asm`] by the operations that its PTX stands for.
///
/// Registers and scopes last from one statement of a function to the next, in layout order.
pub fn expand_inline_asm(module: &mut Module) -> Result<(), Vec<Diagnostic>> {
    if module.functions.values().all(|function| function.asms.is_empty()) {
        return Ok(());
    }
    let mut unit = Unit::new(std::mem::take(module));
    let mut errors = Vec::new();
    for id in unit.module.functions.keys() {
        if unit.module.functions[id].asms.is_empty() {
            continue;
        }
        let declaration = unit.module.functions[id].declaration();
        let mut function = std::mem::replace(&mut unit.module.functions[id], declaration);
        let asms = std::mem::take(&mut function.asms);
        let mut state = State::new(true);
        Builder::rewrite(&mut function, |builder, inst| {
            let Op::Asm(asm) = builder.function[inst].op else { return None };
            let data = builder.function[inst].clone();
            let outputs = Lifter::new(builder, &mut unit, &mut state).inline_asm(&asms[asm], &data);
            let report = |message| {
                let error =
                    unit.module.error_at(data.loc.or(builder.function.loc), format!("in inline PTX: {message}"));
                errors.push(error.with_note(format!("the statement is: {}", asms[asm].template.trim())));
            };
            outputs.map_err(report).ok()
        });
        unit.module.functions[id] = function;
    }
    *module = unit.module;
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Turns `%%` into `%`, and pastes in the operands that are integer constants, since those may stand anywhere.
fn substitute(template: &str, constants: &[Option<i64>]) -> Result<String> {
    let mut text = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let digits = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let Ok(index) = after[..digits].parse::<usize>() else {
            text.push('%');
            rest = after.strip_prefix('%').unwrap_or(after);
            continue;
        };
        match constants.get(index).ok_or_else(|| format!("there is no operand %{index}"))? {
            Some(constant) => text += &constant.to_string(),
            None => text += &format!("%{index}"),
        }
        rest = &after[digits..];
    }
    Ok(text + rest)
}

impl Lifter<'_, '_> {
    fn inline_asm(&mut self, asm: &InlineAsm, inst: &InstData) -> Result<Values> {
        let (mut inputs, mut results) = (inst.args.iter().copied(), inst.results.iter().copied());
        let (mut constants, mut outputs) = (Vec::new(), Vec::new());
        for (index, &operand) in asm.operands.iter().enumerate() {
            let input = if operand == AsmOperand::Out { None } else { inputs.next() };
            let output = if operand == AsmOperand::In { None } else { results.next() };
            let ty = self.b.ty(input.or(output).ok_or("the statement has too few operands")?);
            let register = self.new_register(PtxType::bits(ty));
            let start = input.unwrap_or_else(|| self.b.function.undef(ty));
            self.b.set(register.variable, start);
            self.bind_outermost(format!("%{index}"), Binding::Register(register));
            constants.push(self.b.function.as_signed(start).filter(|_| ty.is_int() && output.is_none()));
            outputs.extend(output.map(|output| (register, self.b.ty(output))));
        }

        let text = substitute(&asm.template, &constants)?;
        let items = syntax::parse(&text).map_err(|problem| problem.message)?;
        let mut labels = Lifter::find_labels(&items);
        self.state.is_volatile = asm.volatile;
        self.state.pasted = constants.into_iter().flatten().collect();
        self.declare_labels(labels.remove(&None))?;
        for (index, item) in items.iter().enumerate() {
            self.item(item, labels.remove(&Some(index)))?;
        }
        let read = |(register, ty): (Register, Type)| {
            let value = self.b.get(register.variable);
            self.b.bitcast(ty, value)
        };
        Ok(outputs.into_iter().map(read).collect())
    }
}
