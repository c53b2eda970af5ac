//! Integer arithmetic.

use rustc_hash::FxHashMap;
use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::{self as ir, InstData, Sign, Type, Value};
use warpc_sass_isa::{File, Opcode};

use super::operands::{commute, complement, minus, signedness, split};
use super::{Selector, Words, one};
use crate::mir::Operand;

/// A value in a sum, and whether it is subtracted.
type Term = (Value, bool);

pub(super) fn terms(inst: &InstData, negated: bool) -> [Term; 2] {
    [(inst.args[0], negated), (inst.args[1], negated != (inst.op == ir::Op::Sub))]
}

fn factors(inst: &InstData) -> [Value; 2] {
    [inst.args[0].min(inst.args[1]), inst.args[0].max(inst.args[1])]
}

pub(super) fn is_sum(inst: &&InstData) -> bool {
    matches!(inst.op, ir::Op::Add | ir::Op::PtrAdd | ir::Op::Sub)
}

impl Selector<'_> {
    pub(super) fn add(&mut self, inst: &InstData) -> Words {
        let [a, b] = terms(inst, false);
        if self.result_type(inst) == Type::I64 {
            return match b {
                (b, true) => self.subtract_pairs(self.words(a.0), self.words(b)),
                (b, false) => self.add_wide(a.0, b),
            };
        }
        for (term, other) in [(b, a), (a, b)] {
            if let Some(sum) = self.count_condition(term, other).or_else(|| self.fuse_into_sum(term, other)) {
                return one(sum);
            }
        }
        for (term, other) in [(a, b), (b, a)] {
            if let Some(inner) = self.absorbable(term.0).filter(is_sum) {
                let [x, y] = terms(inner, term.1);
                if let Some(sum) = self.sum(&[x, y, other].map(|term| self.term(term))) {
                    return one(sum);
                }
            }
        }
        one(self.add_words(self.term(a), self.term(b)))
    }

    pub(super) fn term(&self, (value, negated): Term) -> Operand {
        if negated { minus(self.word(value)) } else { self.word(value) }
    }

    /// Adds up to three words in one instruction, if one can take them all.
    fn sum(&mut self, terms: &[Operand]) -> Option<Operand> {
        let number = terms.iter().filter_map(|term| term.as_number()).fold(0, u32::wrapping_add);
        let mut terms: Vec<Operand> = terms.iter().copied().filter(|term| term.as_number().is_none()).collect();
        terms.extend((number != 0).then_some(Operand::immediate(number)));
        terms.sort_by_key(|term| !term.is_register());
        match terms[..] {
            [] => Some(Operand::ZERO),
            [only] if !only.negate => Some(only),
            [only] => Some(self.compute(Opcode::Iadd3, &[Operand::ZERO, only])),
            _ if terms.iter().filter(|term| term.negate).count() > 1 => None,
            [a, b] => Some(self.compute(Opcode::Iadd3, &[a, b])),
            [a, c, b] if c.is_register() => Some(self.compute(Opcode::Iadd3, &[a, b, c])),
            _ => None,
        }
    }

    /// At most one of the words may be negated.
    pub(super) fn add_words(&mut self, a: Operand, b: Operand) -> Operand {
        self.sum(&[a, b]).unwrap_or_else(|| self.compute(Opcode::Iadd3, &commute(a, b)))
    }

    /// Adds or subtracts a truth value, as a carry.
    fn count_condition(&mut self, (value, subtracts): Term, other: Term) -> Option<Operand> {
        let is_truth = |inst: &&InstData| inst.op == ir::Op::Extend(Unsigned) && self.ir.ty(inst.args[0]) == Type::I1;
        let condition = self.word(self.absorbable(value).filter(is_truth)?.args[0]);
        let count = Some(self.term(other)).filter(|count| count.is_register() && !count.negate)?;
        // Taking one away if it holds is taking one away, and giving it back if it does not.
        let always = Operand::number(if subtracts { u32::MAX } else { 0 });
        Some(self.compute(Opcode::Iadd3X, &[count, always, Operand::ZERO, condition.negated_if(subtracts)]))
    }

    /// Does the multiplication or shift that makes `term` in the same instruction as the addition.
    fn fuse_into_sum(&mut self, term: Term, other: Term) -> Option<Operand> {
        // A product that only sums use disappears too, once each has taken it in.
        let is_shared_product = |inner: &&InstData| {
            inner.op == ir::Op::Mul
                && self.sum_uses[term.0] == self.use_counts[term.0]
                && self.def_blocks[term.0] == Some(self.block)
                && inner.args.iter().any(|&factor| !self.word(factor).is_register())
                && self.word(other.0).is_register()
        };
        let inner = self.absorbable(term.0).or(self.producer(term.0).filter(is_shared_product))?;
        // The hardware finds the highest one, which is what most who count leading zeros are after.
        if let (ir::Op::Clz, Some(number)) = (inner.op, self.term(other).as_number()) {
            let highest = self.compute(Opcode::Flo.with("U32"), &[self.word(inner.args[0])]);
            let number = if term.1 { number.wrapping_sub(31) } else { number.wrapping_add(31) };
            return self.sum(&[highest.negated_if(!term.1), Operand::number(number)]);
        }
        let (addend, is_word) = (self.term(other), self.ir.ty(term.0) == Type::I32);
        let [a, b] = [self.word(*inner.args.first()?), self.word(*inner.args.get(1)?)];
        match (inner.op, b.as_number(), term.1) {
            (ir::Op::Mul, ..) if self.whole_products.contains_key(&factors(inner)) => None,
            (ir::Op::Mul, Some(_), true) => Some(self.compute(Opcode::Imad, &[a, minus(b), addend])),
            (ir::Op::Mul, _, false) => {
                let [a, b] = commute(a, b);
                Some(self.compute(Opcode::Imad, &[a, b, addend]))
            }
            (ir::Op::Shl, Some(1..32), negated) if !(negated && addend.negate) => {
                Some(self.compute(Opcode::Lea, &[a.negated_if(negated), addend, b]))
            }
            (ir::Op::Shr(sign), Some(amount @ 1..32), false) if is_word && !addend.negate => {
                let left = Operand::immediate(32 - amount);
                Some(match sign {
                    Signed => self.compute(Opcode::LeaHiSigned, &[a, addend, left]),
                    Unsigned => self.compute(Opcode::LeaHi, &[a, addend, Operand::ZERO, left]),
                })
            }
            _ => None,
        }
    }

    /// Whether a 64-bit value is its low word, extended in this way.
    fn is_extension(&self, sign: Sign, value: Value) -> bool {
        let limit = if sign == Signed { i32::MAX as u64 } else { u32::MAX.into() };
        let is_small_negative = self.ir.as_signed(value).is_some_and(|number| i32::try_from(number).is_ok());
        self.prepared.bits.max(self.ir, value) <= limit
            || (sign == Signed && is_small_negative)
            || self.producer(value).is_some_and(|inst| inst.op == ir::Op::Extend(sign))
    }

    /// The two 32-bit factors of a 64-bit value, if it has such.
    fn wide_product(&self, inst: &InstData) -> Option<(Sign, [Operand; 2])> {
        [Unsigned, Signed].into_iter().find_map(|sign| {
            let factor = match inst.op {
                ir::Op::Mul if self.is_extension(sign, inst.args[1]) => self.word(inst.args[1]),
                ir::Op::Shl => Operand::number(1 << self.ir.as_const(inst.args[1]).filter(|&amount| amount < 31)?),
                _ => return None,
            };
            self.is_extension(sign, inst.args[0]).then(|| (sign, commute(self.word(inst.args[0]), factor)))
        })
    }

    pub(super) fn multiply_wide(&mut self, sign: Sign, [a, b]: [Operand; 2], addend: Words) -> Words {
        let addend = self.wide_source(addend);
        self.compute_pair(Opcode::ImadWide.with(signedness(sign)), &[a, b, addend])
    }

    /// `base + (index << amount)` for a 32-bit index. With a constant base, a wide multiplication would need a register
    /// for its factor, and it holds up other instructions for longer than these two do.
    fn add_shifted(&mut self, [low, high]: Words, sign: Sign, index: Operand, amount: u32) -> Words {
        let (sum, carry) = (self.fresh(File::General), self.fresh(File::Predicate));
        let amount = Operand::immediate(amount);
        self.emit(Opcode::Lea, &[sum, carry], &[index, low, amount]);
        match sign {
            Signed => [sum, self.compute(Opcode::LeaHiSignedX, &[index, high, amount, carry])],
            Unsigned => [sum, self.compute(Opcode::LeaHiX, &[index, high, Operand::ZERO, amount, carry])],
        }
    }

    fn add_wide(&mut self, a: Value, b: Value) -> Words {
        for (offset, base) in [(b, a), (a, b)] {
            let Some(inner) = self.producer(offset) else { continue };
            let is_here = self.def_blocks[offset] == Some(self.block);
            // One instruction does what would take two, so this pays even if the product is needed anyway.
            if let Some((sign, factors)) = self.wide_product(inner)
                && (is_here || factors[1].as_number().is_some())
            {
                let shifts = inner.op == ir::Op::Shl && !self.word(base).is_register();
                return match factors[1].as_number().filter(|_| shifts) {
                    Some(scale) => self.add_shifted(self.words(base), sign, factors[0], scale.trailing_zeros()),
                    None => self.multiply_wide(sign, factors, self.words(base)),
                };
            }
            if inner.op == ir::Op::Mul && self.absorbable(offset).is_some() {
                return self.multiply_pairs(inner, self.words(base));
            }
            if let Some(sum) = self.multiply_and_carry(offset, base) {
                return sum;
            }
            let [base_low, base_high] = self.words(base);
            let carry = |selector: &mut Self| (selector.fresh(File::General), selector.fresh(File::Predicate));
            match (inner.op, inner.args.get(1).and_then(|&amount| self.ir.as_const(amount))) {
                (ir::Op::Shl, Some(amount @ 1..32)) if is_here => {
                    let ([low, high], amount) = (self.words(inner.args[0]), Operand::immediate(amount as u32));
                    let (sum, carry) = carry(self);
                    self.emit(Opcode::Lea, &[sum, carry], &[low, base_low, amount]);
                    let high = self.register(high);
                    return [sum, self.compute(Opcode::LeaHiX, &[low, base_high, high, amount, carry])];
                }
                (ir::Op::Extend(Signed), _) if self.words(offset)[1] != Operand::ZERO => {
                    let ((sum, carry), low) = (carry(self), self.word(offset));
                    self.emit(Opcode::Iadd3, &[sum, carry], &commute(low, base_low));
                    return [sum, self.compute(Opcode::LeaHiSignedX, &[low, base_high, Operand::immediate(0), carry])];
                }
                _ => {}
            }
        }
        for (sum, c) in [(a, b), (b, a)] {
            let is_plain = |inner: &&InstData| {
                let is_product =
                    |&arg: &Value| self.producer(arg).is_some_and(|inst| matches!(inst.op, ir::Op::Mul | ir::Op::Shl));
                matches!(inner.op, ir::Op::Add | ir::Op::PtrAdd) && !inner.args.iter().any(is_product)
            };
            let Some(inner) = self.absorbable(sum).filter(is_plain) else { continue };
            let mut addends = [inner.args[0], inner.args[1], c].map(|value| self.words(value));
            addends.sort_by_key(|words| !words[0].is_register() || !words[1].is_register());
            if let [x, z, y] = addends
                && z.iter().all(|word| word.is_register())
            {
                let results = [self.fresh(File::General), self.fresh(File::Predicate), self.fresh(File::Predicate)];
                self.emit(Opcode::Iadd3, &results, &[x[0], y[0], z[0]]);
                return [results[0], self.compute(Opcode::Iadd3X, &[x[1], y[1], z[1], results[1], results[2]])];
            }
        }
        self.add_pairs(self.words(a), self.words(b))
    }

    /// `(a * b + word) + carry`, the step of long multiplication. Adding the words first makes the pair that it needs.
    fn multiply_and_carry(&mut self, sum: Value, carry: Value) -> Option<Words> {
        let is_word = |value: Value| self.words(value)[1] == Operand::ZERO;
        let inner = self.absorbable(sum).filter(|inner| inner.op == ir::Op::Add && is_word(carry))?;
        let [x, y] = [inner.args[0], inner.args[1]];
        let (product, word) = if is_word(y) { (x, y) } else { (y, x) };
        let (sign, factors) = self.wide_product(self.absorbable(product).filter(|_| is_word(word))?)?;
        let addend = self.add_pairs(self.words(word), self.words(carry));
        Some(self.multiply_wide(sign, factors, addend))
    }

    pub(super) fn add_pairs(&mut self, a: Words, b: Words) -> Words {
        if a[0] == Operand::ZERO || b[0] == Operand::ZERO {
            return [self.add_words(a[0], b[0]), self.add_words(a[1], b[1])];
        }
        let (low, carry) = self.add_with_carry(a[0], b[0], Operand::FALSE);
        [low, self.add_with_carry(a[1], b[1], carry).0]
    }

    pub(super) fn subtract_pairs(&mut self, a: Words, b: Words) -> Words {
        if b[0] == Operand::ZERO {
            return [a[0], self.add_words(a[1], minus(b[1]))];
        }
        let (low, carry) = self.add_with_carry(a[0], minus(b[0]), Operand::FALSE);
        [low, self.add_with_carry(a[1], complement(b[1]), carry).0]
    }

    /// A negated source means its negative without a carry, and its complement with one.
    fn add_with_carry(&mut self, a: Operand, b: Operand, carry: Operand) -> (Operand, Operand) {
        let ([a, b], results) = (commute(a, b), [self.fresh(File::General), self.fresh(File::Predicate)]);
        match carry {
            Operand::FALSE => self.emit(Opcode::Iadd3, &results, &[a, b]),
            _ => self.emit(Opcode::Iadd3X, &results, &[a, b, Operand::ZERO, carry]),
        }
        (results[0], results[1])
    }

    pub(super) fn carry_chain(&mut self, inst: &InstData) {
        let subtracts = inst.op == ir::Op::SubBorrow;
        // Subtraction adds the complement, and its carry is the opposite of a borrow.
        let mut carry = self.word(inst.args[2]).negated_if(subtracts);
        let mut sum = [Operand::ZERO; 2];
        for (index, (a, b)) in self.used_words(inst.args[0]).zip(self.used_words(inst.args[1])).enumerate() {
            let [a, b] = commute(a, if subtracts { complement(b) } else { b });
            let results = [self.fresh(File::General), self.fresh(File::Predicate)];
            self.emit(Opcode::Iadd3X, &results, &[a, b, Operand::ZERO, carry]);
            [sum[index], carry] = results;
        }
        self.define(inst.results[0], sum);
        self.define(inst.results[1], one(carry.negated_if(subtracts)));
    }

    pub(super) fn multiply(&mut self, inst: &InstData) -> Words {
        let [a, b] = [self.words(inst.args[0]), self.words(inst.args[1])];
        if self.result_type(inst) != Type::I64 {
            return one(self
                .whole_product(inst)
                .map_or_else(|| self.compute(Opcode::Imad, &commute(a[0], b[0])), |words| words[0]));
        }
        if let Some((sign, factors)) = self.wide_product(inst) {
            return self.multiply_wide(sign, factors, [Operand::ZERO; 2]);
        }
        self.multiply_pairs(inst, [Operand::ZERO; 2])
    }

    fn multiply_pairs(&mut self, inst: &InstData, addend: Words) -> Words {
        let [a, b] = [self.words(inst.args[0]), self.words(inst.args[1])];
        let [low, mut high] = self.multiply_wide(Unsigned, commute(a[0], b[0]), addend);
        for [x, y] in [commute(a[1], b[0]), commute(a[0], b[1])] {
            if x != Operand::ZERO && y != Operand::ZERO {
                high = self.compute(Opcode::Imad, &[x, y, high]);
            }
        }
        [low, high]
    }

    pub(super) fn multiply_high(&mut self, sign: Sign, inst: &InstData) -> Words {
        let [a, b] = [self.words(inst.args[0]), self.words(inst.args[1])];
        if self.result_type(inst) == Type::I64 {
            return self.multiply_high_pairs(a, b);
        }
        match self.whole_product(inst) {
            Some(words) => one(words[1]),
            None => one(self.compute(Opcode::ImadHi.with(signedness(sign)), &commute(a[0], b[0]))),
        }
    }

    /// The upper half of an unsigned 128-bit product.
    fn multiply_high_pairs(&mut self, a: Words, b: Words) -> Words {
        let lowest = self.multiply_wide(Unsigned, commute(a[0], b[0]), [Operand::ZERO; 2]);
        let first = self.multiply_wide(Unsigned, commute(a[1], b[0]), [Operand::ZERO; 2]);
        let (middle, overflow, [x, y]) = (self.fresh_tuple(2), self.fresh(File::Predicate), commute(a[0], b[1]));
        let first = self.tuple(&first);
        self.emit(Opcode::ImadWide.with("U32"), &[middle, overflow], &[x, y, first]);
        let (middle, top) = (split(middle), self.add_with_carry(Operand::ZERO, Operand::ZERO, overflow).0);
        let carry = self.add_with_carry(lowest[1], middle[0], Operand::FALSE).1;
        let ([x, y], addend) = (commute(a[1], b[1]), self.tuple(&[middle[1], top]));
        self.compute_pair(Opcode::ImadWideX.with("U32"), &[x, y, addend, carry])
    }

    /// Notes the factors of which the current block wants both halves of the 64-bit product.
    pub(super) fn find_whole_products(&mut self) {
        self.whole_products.clear();
        let ir = self.ir;
        let insts = || ir[self.block].insts.iter().map(|&inst| &ir[inst]);
        let mut highs = FxHashMap::default();
        for inst in insts() {
            if let (ir::Op::MulHi(sign), Type::I32) = (inst.op, inst.args.first().map_or(Type::I1, |&arg| ir.ty(arg))) {
                highs.insert(factors(inst), sign);
            }
        }
        for inst in insts().filter(|inst| inst.op == ir::Op::Mul && !highs.is_empty()) {
            self.whole_products.extend(highs.get(&factors(inst)).map(|&sign| (factors(inst), (sign, None))));
        }
    }

    /// One wide multiplication serves for both halves.
    fn whole_product(&mut self, inst: &InstData) -> Option<Words> {
        let &(sign, known) = self.whole_products.get(&factors(inst))?;
        if matches!(inst.op, ir::Op::MulHi(wanted) if wanted != sign) {
            return None;
        }
        let [a, b] = factors(inst).map(|factor| self.word(factor));
        let words = known.unwrap_or_else(|| self.multiply_wide(sign, commute(a, b), [Operand::ZERO; 2]));
        self.whole_products.insert(factors(inst), (sign, Some(words)));
        Some(words)
    }

    pub(super) fn absolute(&mut self, inst: &InstData) -> Words {
        if self.result_type(inst) != Type::I64 {
            let word = self.extended(Signed, inst.args[0]);
            return one(self.compute(Opcode::Iabs, &[word]));
        }
        let words = self.words(inst.args[0]);
        let negated = self.subtract_pairs([Operand::ZERO; 2], words);
        let is_negative = self.test(Opcode::Isetp.with("LT"), &[words[1], Operand::ZERO]);
        self.choose_pair(is_negative, negated, words)
    }

    pub(super) fn count_bits(&mut self, inst: &InstData) -> Words {
        let word = self.word(inst.args[0]);
        one(match inst.op {
            ir::Op::Popc => self.compute(Opcode::Popc, &[word]),
            ir::Op::Brev => self.compute(Opcode::Brev, &[word]),
            _ => {
                let highest = self.compute(Opcode::Flo.with("U32"), &[word]);
                self.add_words(minus(highest), Operand::number(31))
            }
        })
    }

    pub(super) fn extend(&mut self, sign: Sign, inst: &InstData) -> Words {
        let source = inst.args[0];
        let low = match self.ir.ty(source) {
            Type::I1 => {
                let set = Operand::number(if sign == Signed { u32::MAX } else { 1 });
                self.choose_word(self.word(source), set, Operand::ZERO)
            }
            _ => self.extended(sign, source),
        };
        self.extensions[inst.results[0]] = Some(sign);
        if sign == Unsigned
            || self.result_type(inst) != Type::I64
            || self.prepared.bits.is_non_negative(self.ir, source)
        {
            return one(low);
        }
        [low, self.shift_right(Signed, low, Operand::number(31))]
    }
}
