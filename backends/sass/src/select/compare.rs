//! Comparisons and selections.

use warpc_ir::{self as ir, FloatCond, InstData, IntCond, Sign, Type};
use warpc_sass_isa::Opcode;

use super::logic::INPUTS;
use super::operands::{commute, signedness};
use super::{Selector, Words, one};
use crate::mir::Operand;

fn int_name(cond: IntCond) -> &'static str {
    use IntCond::*;
    match cond {
        Eq => "EQ",
        Ne => "NE",
        Slt | Ult => "LT",
        Sle | Ule => "LE",
        Sgt | Ugt => "GT",
        Sge | Uge => "GE",
    }
}

fn float_name(cond: FloatCond) -> &'static str {
    // The hardware also numbers a condition by the outcomes for which it holds.
    Opcode::Fsetp.row().groups[0].choices[usize::from(cond.outcomes())].0
}

impl Selector<'_> {
    /// Compares, and combines the outcome with another predicate by `AND`, `OR` or `XOR`.
    pub(super) fn compare(&mut self, inst: &InstData, combine: &str, other: Operand) -> Operand {
        let (a, b) = (inst.args[0], inst.args[1]);
        let ty = self.ir.ty(a);
        let cond = match inst.op {
            ir::Op::ICmp(cond) if let Some(swap) = [a, b].into_iter().find(|&it| self.says_only_success(it)) => {
                return self.compare_words(cond, self.word(swap), Operand::number(1), combine, other);
            }
            ir::Op::ICmp(cond) => cond,
            ir::Op::FCmp { cond, ftz } => {
                let [a, b] = [self.float_source(a), self.float_source(b)];
                let (cond, a, b) = if a.is_register() { (cond, a, b) } else { (cond.swapped(), b, a) };
                let op = match ty {
                    Type::F64 => Opcode::Dsetp.into(),
                    Type::F32 => Opcode::Fsetp.with(if ftz { "FTZ" } else { "" }),
                    Type::BF16 => Opcode::Hsetp2.with("BF16_V2"),
                    _ => Opcode::Hsetp2.with(if ftz { "FTZ" } else { "" }),
                };
                return self.test(op.with(float_name(cond)).with(combine), &[a, b, other]);
            }
            _ => return other,
        };
        if ty == Type::I64 {
            return self.compare_pairs(cond, self.words(a), self.words(b), combine, other);
        }
        let flag = |value| {
            self.producer(value)
                .filter(|inner| inner.op == ir::Op::Extend(Sign::Unsigned) && self.ir.ty(inner.args[0]) == Type::I1)
        };
        if let (Some(first), Some(second), None, Operand::TRUE, "AND") = (flag(a), flag(b), cond.sign(), other, combine)
        {
            let (first, second) = (first.args[0], self.word(second.args[0]).negated_if(cond == IntCond::Eq));
            return match self.producer(first).filter(|inner| {
                matches!(inner.op, ir::Op::ICmp(_)) && self.use_counts[first] == 1 && self.use_counts[a] == 1
            }) {
                Some(inner) => self.compare(inner, "XOR", second),
                None => self.predicate_function(INPUTS[0] ^ INPUTS[1], [self.word(first), second, Operand::TRUE]),
            };
        }
        // A logic instruction tells for free whether its result is zero.
        if let Some(inner) = self.absorbable(a).filter(|inner| inner.op == ir::Op::And)
            && (ty, cond.sign(), self.ir.as_const(b), combine, other)
                == (Type::I32, None, Some(0), "AND", Operand::TRUE)
        {
            let sources =
                self.bitwise_sources(INPUTS[0] & INPUTS[1], &[0, 1].map(|index| self.word(inner.args[index])));
            return self.test(Opcode::Lop3, &sources).negated_if(cond == IntCond::Eq);
        }
        let sign = cond.sign().or(self.extensions[a]).unwrap_or(Sign::Unsigned);
        let [a, b] = [self.extended(sign, a), self.extended(sign, b)];
        self.compare_words(cond, a, b, combine, other)
    }

    pub(super) fn compare_words(
        &mut self,
        cond: IntCond,
        a: Operand,
        b: Operand,
        combine: &str,
        other: Operand,
    ) -> Operand {
        let (cond, a, b) = if a.is_register() { (cond, a, b) } else { (cond.swapped(), b, a) };
        let op = Opcode::Isetp.with(int_name(cond)).with(cond.sign().map_or("", signedness)).with(combine);
        self.test(op, &[a, b, other])
    }

    pub(super) fn compare_pairs(
        &mut self,
        cond: IntCond,
        a: Words,
        b: Words,
        combine: &str,
        other: Operand,
    ) -> Operand {
        let (cond, a, b) = if a[0].is_register() { (cond, a, b) } else { (cond.swapped(), b, a) };
        if a[1] == Operand::ZERO && b[1] == Operand::ZERO {
            return self.compare_words(cond.with_sign(Sign::Unsigned), a[0], b[0], combine, other);
        }
        if a[0] == Operand::ZERO && b[0] == Operand::ZERO {
            return self.compare_words(cond, a[1], b[1], combine, other);
        }
        if b == [Operand::ZERO; 2] && matches!(cond, IntCond::Slt | IntCond::Sge) {
            return self.compare_words(cond, a[1], b[1], combine, other);
        }
        let low = self.test(Opcode::Isetp.with(int_name(cond)).with("U32"), &[a[0], b[0]]);
        let op = Opcode::IsetpEx.with(int_name(cond)).with(cond.sign().map_or("", signedness)).with(combine);
        self.test(op, &[a[1], b[1], other, low])
    }

    pub(super) fn choose(&mut self, inst: &InstData) -> Words {
        let [condition, a, b] = [0, 1, 2].map(|index| self.words(inst.args[index]));
        if self.result_type(inst) == Type::F32 {
            let sources = [self.float_source(inst.args[1]), self.float_source(inst.args[2])];
            // Unlike `SEL`, this can change signs.
            if sources.iter().any(|source| source.negate || source.absolute) {
                let [first, second] = commute(sources[0], sources[1]);
                return one(self.compute(Opcode::Fsel, &[first, second, condition[0].negated_if(first != sources[0])]));
            }
        }
        if self.extensions[inst.args[1]] == self.extensions[inst.args[2]] {
            self.extensions[inst.results[0]] = self.extensions[inst.args[1]];
        }
        if self.result_type(inst) != Type::I1 {
            return self.choose_pair(condition[0], a, b);
        }
        let [first, second, third] = INPUTS;
        one(self.predicate_function((first & second) | (!first & third), [condition[0], a[0], b[0]]))
    }

    pub(super) fn choose_pair(&mut self, condition: Operand, a: Words, b: Words) -> Words {
        [0, 1].map(|index| self.choose_word(condition, a[index], b[index]))
    }

    pub(super) fn choose_word(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        match a {
            _ if a == b => a,
            _ if a.is_register() => self.compute(Opcode::Sel, &[a, b, condition]),
            _ => self.compute(Opcode::Sel, &[b, a, condition.negated()]),
        }
    }
}
