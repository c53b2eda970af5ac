//! `asm` statements. Only the operands are checked here; the text is for the PTX reader.

use warpc_ir::{self as ir, Op};

use super::Sema;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast;
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn asm(&mut self, asm: &'a ast::Asm<'a>, pos: Pos) -> Result<Stmt<'a>> {
        let template = self.arena.alloc_str(&self.string_text(asm.template)?);
        let mut operands = Vec::new();
        for (index, operand) in asm.outputs.iter().chain(asm.inputs).enumerate() {
            operands.push(self.asm_operand(operand, index < asm.outputs.len())?);
        }
        let is_volatile = asm.is_volatile || asm.clobbers_memory || asm.outputs.is_empty();
        Ok(Stmt::Asm(self.alloc(Asm { template, is_volatile, operands: self.list(&operands), pos })))
    }

    fn asm_operand(&mut self, operand: &ast::AsmOperand<'a>, is_output: bool) -> Result<AsmOperand<'a>> {
        let (constraint, pos) = (operand.constraint, operand.value.pos);
        let mut value = self.typed_expression(operand.value)?;
        let direction = match (is_output, constraint.chars().next()) {
            (true, Some('=')) => ir::AsmOperand::Out,
            (true, Some('+')) => ir::AsmOperand::InOut,
            (true, _) => fail!(pos, "the constraint of an output must start with `=` or `+`"),
            (false, _) => ir::AsmOperand::In,
        };
        if !is_output {
            value = self.value(value)?;
        } else if value.category != Category::Lvalue {
            fail!(pos, "an output of `asm` must be something that can be assigned to");
        } else if matches!(value.kind, ExprKind::Conditional(..)) {
            self.address_of(value)?;
        }
        if value.ty.is_aggregate() || value.ty.is_void() {
            fail!(pos, "an operand of `asm` must be a scalar, not {}", self.describe(value));
        }
        let register = match constraint.trim_start_matches(['=', '+', '&']) {
            "c" => ir::Type::I8,
            "h" => ir::Type::I16,
            "r" => ir::Type::I32,
            "l" => ir::Type::I64,
            "f" => ir::Type::F32,
            "d" => ir::Type::F64,
            "n" | "i" if !is_output => {
                if value.constant().is_none()
                    && let Some(bits) = attempt(self.evaluate_scalar(value))?
                {
                    value = self.constant(value.ty, bits, pos);
                }
                value = self.promote(value, value);
                value.ty.ir()
            }
            other => fail!(pos, "the `asm` constraint `{other}` is not supported"),
        };
        let held = value.ty.ir();
        let widens = held.is_int() && register.is_int() && held.bits() < register.bits();
        if held.bits() != register.bits() && !widens && value.constant().is_none() {
            fail!(
                pos,
                "{} does not fit the constraint `{constraint}`, which is for {} bits",
                self.describe(value),
                register.bits()
            );
        }
        if held.is_float() && held.bits() != register.bits() {
            let wanted = if register.bits() == 32 { Type::FLOAT } else { Type::DOUBLE };
            value = self.operation(Op::FConvert(ir::FloatMode::IEEE), &[value], wanted, pos);
        }
        Ok(AsmOperand { direction, register, value })
    }
}
