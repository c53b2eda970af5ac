//! Finds the instructions that become part of another: constant offsets of addresses, the extensions before a
//! `mul.wide`, and the product in a `mad` with carry.

use warpc_ir::*;

use super::function::FunctionWriter;

/// A factor of `mul.wide`.
#[derive(Clone, Copy)]
pub enum Factor {
    Narrow(Value),
    Constant(u64),
}

impl<'a> FunctionWriter<'_, 'a> {
    /// Moves uses from the instructions that will be folded into others to their operands.
    pub fn plan_folding(&mut self) {
        let function = self.function;
        for inst in function.all_insts().map(|inst| &function[inst]) {
            if let Some(access) = inst.op.access() {
                let (base, _, named) = self.address_parts(inst.args[0], access.space);
                self.uses[base] += u32::from(!named);
                self.release(inst.args[0]);
            } else if let Some((_, factors)) = self.wide_multiply(inst) {
                for (factor, &arg) in factors.into_iter().zip(&inst.args) {
                    if let Factor::Narrow(narrow) = factor {
                        self.uses[narrow] += 1;
                        self.release(arg);
                    }
                }
            } else if let Some((index, product)) = self.fused_product(inst) {
                product.args.iter().for_each(|&factor| self.uses[factor] += 1);
                self.release(inst.args[index]);
            }
        }
    }

    /// Drops one use of a value, and if that was the last, the uses that computing it would have made.
    fn release(&mut self, value: Value) {
        self.uses[value] -= 1;
        let producer = self.function.producer(value).filter(|_| self.uses[value] == 0);
        if let Some(inst) = producer.filter(|inst| inst.op == Op::PtrAdd) {
            self.release(inst.args[0]);
        }
    }

    /// A 64-bit product, or left shift, of values that are extended from 32 bits.
    pub fn wide_multiply(&self, inst: &InstData) -> Option<(Sign, [Factor; 2])> {
        let function = self.function;
        if !matches!(inst.op, Op::Mul | Op::Shl) || function.ty(inst.args[0]) != Type::I64 {
            return None;
        }
        let extension = |value: Value| match function.producer(value)? {
            InstData { op: Op::Extend(sign), args, .. } if function.ty(args[0]) == Type::I32 => Some((*sign, args[0])),
            _ => None,
        };
        let (sign, first) = extension(inst.args[0])?;
        let second = match (inst.op, function.as_const(inst.args[1])) {
            (Op::Shl, Some(amount)) if amount < 31 => Factor::Constant(1 << amount),
            (Op::Mul, Some(constant)) if constant < 1 << 31 => Factor::Constant(constant),
            (Op::Mul, None) => Factor::Narrow(extension(inst.args[1]).filter(|(other, _)| *other == sign)?.1),
            _ => return None,
        };
        Some((sign, [Factor::Narrow(first), second]))
    }

    /// The operand of an add with carry that is a product, which `mad` can compute in the same step.
    pub fn fused_product(&self, inst: &InstData) -> Option<(usize, &'a InstData)> {
        if inst.op != Op::AddCarry || self.function.ty(inst.args[0]) != Type::I32 {
            return None;
        }
        let product = |index: usize| {
            let producer = self.function.producer(inst.args[index])?;
            matches!(producer.op, Op::Mul | Op::MulHi(Sign::Unsigned)).then_some((index, producer))
        };
        product(0).or_else(|| product(1))
    }
}
