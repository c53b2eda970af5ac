//! Integer minima and maxima, which Hopper can fuse with a sum, a second of their kind, or a clamp at zero.

use warpc_ir::Sign::Signed;
use warpc_ir::{self as ir, InstData, IntCond, Sign, Type};
use warpc_sass_isa::Opcode;

use super::integer::{is_sum, terms};
use super::operands::{commute, signedness};
use super::{Selector, Words, one};
use crate::mir::Operand;

impl Selector<'_> {
    pub(super) fn extreme(&mut self, sign: Sign, inst: &InstData) -> Words {
        let is_max = matches!(inst.op, ir::Op::Max(_));
        if self.result_type(inst) == Type::I64 {
            let [a, b] = [self.words(inst.args[0]), self.words(inst.args[1])];
            let is_less = self.compare_pairs(IntCond::Slt.with_sign(sign), a, b, "AND", Operand::TRUE);
            return self.choose_pair(is_less.negated_if(is_max), a, b);
        }
        self.extensions[inst.results[0]] = Some(sign);
        let is_word = self.result_type(inst) == Type::I32;
        // Clamping at zero comes free with another minimum or maximum.
        let clamps = is_word
            && Opcode::Vimnmx.with("RELU").exists_on(self.arch)
            && inst.op == ir::Op::Max(Signed)
            && self.ir.as_const(inst.args[1]) == Some(0);
        let inner = self
            .absorbable(inst.args[0])
            .filter(|inner| clamps && matches!(inner.op, ir::Op::Min(Signed) | ir::Op::Max(Signed)));
        self.fused_extremes.extend(inner.map(|_| inst.results[0]));
        one(self.extreme_of_words(sign, inner.unwrap_or(inst), if inner.is_some() { "RELU" } else { "" }))
    }

    fn extreme_of_words(&mut self, sign: Sign, inst: &InstData, clamp: &str) -> Operand {
        let is_min = Operand::TRUE.negated_if(matches!(inst.op, ir::Op::Max(_)));
        self.fused_extremes.insert(inst.results[0]);
        for (sum, other) in [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])] {
            let Some(inner) = self.absorbable(sum).filter(|inner| is_sum(inner) && self.ir.ty(sum) == Type::I32) else {
                continue;
            };
            let ([a, b], other) = (terms(inner, false).map(|term| self.term(term)), self.word(other));
            let [a, b] = commute(a, b);
            let fits = a.is_register() && !a.negate && (b.is_register() || other.is_register());
            if fits && Opcode::Viaddmnmx.exists_on(self.arch) {
                return self.compute(Opcode::Viaddmnmx.with(signedness(sign)).with(clamp), &[a, b, other, is_min]);
            }
        }
        for (first, third) in [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])] {
            // An instruction that has taken in another already saves nothing by being taken in.
            let is_plain = |inner: &&InstData| inner.op == inst.op && !self.fused_extremes.contains(&first);
            let Some(inner) = self.absorbable(first).filter(is_plain) else { continue };
            let mut sources = [inner.args[0], inner.args[1], third].map(|value| self.extended(sign, value));
            sources.sort_by_key(|source| !source.is_register());
            if sources[1].is_register() && Opcode::Vimnmx3.exists_on(self.arch) {
                let [a, c, b] = sources;
                return self.compute(Opcode::Vimnmx3.with(signedness(sign)).with(clamp), &[a, b, c, is_min]);
            }
        }
        self.fused_extremes.remove(&inst.results[0]);
        let [a, b] = commute(self.extended(sign, inst.args[0]), self.extended(sign, inst.args[1]));
        self.compute(Opcode::Vimnmx.with(signedness(sign)).with(clamp), &[a, b, is_min])
    }
}
