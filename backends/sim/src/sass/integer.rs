//! Moves, integer arithmetic and logic.

use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::{I1, I32, I64};
use warpc_ir::{IntCond, Intrinsic, Op, Sign};
use warpc_sass_isa::{self as isa, File, Register};

use super::operands::storage;
use super::{Translated, Translator, Unknown};
use crate::code::Operand;

impl Translator<'_> {
    pub(super) fn integer(&mut self) -> Translated {
        if self.instruction.op.modifiers().any(|name| name.ends_with("16x2")) {
            return Err(Unknown);
        }
        let sign = if self.has("U32") { Unsigned } else { Signed };
        let mut result = match self.name() {
            "MOV" | "UMOV" | "R2UR" => self.word(0),
            "SEL" => {
                let (a, b, condition) = (self.word(0), self.word(1), self.condition(2));
                self.select(condition, a, b)
            }
            "PRMT" if self.instruction.op.modifiers().next().is_none() => {
                let [a, selector, b] = [0, 1, 2].map(|index| self.word(index));
                self.compute(Op::Permute, I32, &[a, b, selector])
            }
            "IADD3" | "VIADD" => {
                let terms: Vec<_> =
                    (0..self.instruction.sources().len().min(3)).map(|index| self.term(index)).collect();
                self.sum(&terms, 3)
            }
            "IMAD" => self.multiply_add(sign),
            "LEA" => self.shift_and_add(),
            "IABS" => {
                let a = self.word(0);
                self.compute(Op::Abs, I32, &[a])
            }
            "IMNMX" | "VIMNMX" => {
                let (a, b) = (self.word(0), self.word(1));
                self.extreme(Op::Min(sign), Op::Max(sign), [a, b], 2)
            }
            "VIMNMX3" => {
                let [a, b, c] = [0, 1, 2].map(|index| self.word(index));
                let first = self.extreme(Op::Min(sign), Op::Max(sign), [a, b], 3);
                self.extreme(Op::Min(sign), Op::Max(sign), [first, c], 3)
            }
            "VIADDMNMX" => {
                let terms = [self.term(0), self.term(1)];
                let operands = [self.sum(&terms, usize::MAX), self.word(2)];
                self.extreme(Op::Min(sign), Op::Max(sign), operands, 3)
            }
            "IDP" | "VABSDIFF" | "VABSDIFF4" => {
                let intrinsic = self.lane_intrinsic().ok_or(Unknown)?;
                let operands = [0, 1, 2].map(|index| self.word(index));
                self.compute(intrinsic, I32, &operands[..intrinsic.info().params.len()])
            }
            "ISETP" => {
                self.compare_integers(sign);
                return Ok(());
            }
            "LOP3" => self.logic(),
            "PLOP3" => {
                let inputs = [0, 1, 2].map(|index| self.condition(index));
                for position in 0..2 {
                    let value = self.look_up(self.immediate(3 + position), &inputs);
                    self.set_predicate(position, value);
                }
                return Ok(());
            }
            "SHF" => self.funnel_shift(),
            "SGXT" => {
                let (a, width, all) = (self.word(0), self.amount(1, 32), self.number(I32, 32));
                let unused = self.apply(Op::Sub, all, width);
                let raised = self.apply(Op::Shl, a, unused);
                self.apply(Op::Shr(sign), raised, unused)
            }
            "BMSK" => {
                let (position, width, ones) = (self.amount(0, 32), self.amount(1, 32), self.number(I32, u64::MAX));
                let beyond = self.apply(Op::Shl, ones, width);
                let field = self.apply(Op::Xor, beyond, ones);
                self.apply(Op::Shl, field, position)
            }
            "FLO" | "UFLO" => self.leading_one(sign),
            "BREV" | "UBREV" | "POPC" | "UPOPC" => {
                let a = self.inverted(0);
                self.compute(if self.name().ends_with("BREV") { Op::Brev } else { Op::Popc }, I32, &[a])
            }
            "I2I" => {
                let ranges = [("U8", (0, 255)), ("S8", (-128, 127)), ("U16", (0, 65535)), ("S16", (-32768, 32767))];
                let ((least, greatest), a): ((i64, i64), _) = (self.choose(&ranges).ok_or(Unknown)?, self.word(0));
                let raised = self.apply_number(Op::Max(Signed), a, least as u64);
                self.apply_number(Op::Min(Signed), raised, greatest as u64)
            }
            "P2R" | "R2P" => return self.move_predicates(),
            _ => return Err(Unknown),
        };
        if self.has("RELU") {
            result = self.apply_number(Op::Max(Signed), result, 0);
        }
        self.set(result);
        Ok(())
    }

    /// The source at `index`, complemented if it says so.
    pub(super) fn inverted(&mut self, index: usize) -> Operand {
        let word = self.word(index);
        if self.source(index).negate { self.apply_number(Op::Xor, word, u64::MAX) } else { word }
    }

    /// A source of a sum, and whether it is negated.
    fn term(&mut self, index: usize) -> (Operand, bool) {
        (self.word(index), self.source(index).negate)
    }

    /// Adds words as the adder does. Negating a term inverts it and, but for `.X`, adds one. With `.X`, the sources
    /// from `first_carry` on are carries. Any predicate results get the carries out.
    fn sum(&mut self, terms: &[(Operand, bool)], first_carry: usize) -> Operand {
        let ty = if self.wants_predicate() { I64 } else { I32 };
        let ones = if self.has("X") { 0 } else { terms.iter().filter(|(_, is_negated)| *is_negated).count() };
        let mut addends: Vec<Operand> = Vec::new();
        for &(word, is_negated) in terms {
            addends.push(if is_negated { self.apply_number(Op::Xor, word, u64::MAX) } else { word });
        }
        for index in first_carry..self.instruction.sources().len() {
            addends.push(self.condition(index).as_type(I32));
        }
        let zero = self.number(I32, 0);
        let mut total = self.number(ty, ones as u64);
        for addend in addends.into_iter().filter(|&addend| addend != zero) {
            let addend = if ty == I64 { self.compute(Op::Extend(Unsigned), I64, &[addend]) } else { addend };
            total = if total == zero { addend } else { self.apply(Op::Add, total, addend) };
        }
        if ty == I32 {
            return total;
        }
        let [low, carries] = self.halves_of(total);
        for position in 0..2 {
            let is_set = self.apply_number(Op::ICmp(IntCond::Ugt), carries, position as u64);
            self.set_predicate(position, is_set);
        }
        low
    }

    /// The intrinsic that does what a dot product or an absolute difference does.
    fn lane_intrinsic(&self) -> Option<Intrinsic> {
        use Intrinsic::*;
        match self.name() {
            "IDP" if self.has("S8") => {
                self.choose(&[("4A.U8", Dp4aUS), ("4A.S8", Dp4aSS), ("2A.LO.S16", Dp2aLowS), ("2A.HI.S16", Dp2aHighS)])
            }
            "IDP" => {
                self.choose(&[("4A.U8", Dp4aUU), ("4A.S8", Dp4aSU), ("2A.LO.U16", Dp2aLowU), ("2A.HI.U16", Dp2aHighU)])
            }
            "VABSDIFF" => Some(if self.has("U32") { SadU } else { SadS }),
            _ => self.has("U8").then(|| if self.has("ACC") { Sad4 } else { AbsDiff4 }),
        }
    }

    fn multiply_add(&mut self, sign: Sign) -> Operand {
        let (a, b) = (self.word(0), self.word(1));
        if !self.has("WIDE") && !self.has("HI") {
            let terms = [(self.apply(Op::Mul, a, b), false), self.term(2)];
            return self.sum(&terms, 3);
        }
        let [a, b] = [a, b].map(|word| self.compute(Op::Extend(sign), I64, &[word]));
        let product = self.apply(Op::Mul, a, b);
        let mut addend = self.pair(2);
        let is_negated = self.source(2).negate;
        if is_negated {
            addend = self.apply_number(Op::Xor, addend, u64::MAX);
        }
        let total = if self.has("X") || is_negated || self.wants_predicate() {
            let carry = if self.has("X") { self.condition(3) } else { self.number(I1, is_negated.into()) };
            let results = self.compute_all(Op::AddCarry, &[I64, I1], &[product, addend, carry]);
            self.set_predicate(0, results[1]);
            results[0]
        } else {
            self.apply(Op::Add, product, addend)
        };
        if self.has("HI") { self.halves_of(total)[1] } else { total }
    }

    fn shift_and_add(&mut self) -> Operand {
        let has_high_source = self.has("HI") && !self.has("SX32");
        let amount_index = 2 + usize::from(has_high_source);
        let (low, amount) = (self.word(0), self.word(amount_index));
        let shifted = if self.has("HI") {
            let high = if has_high_source { self.word(2) } else { self.apply_number(Op::Shr(Signed), low, 31) };
            self.compute(Op::FunnelLeft, I32, &[low, high, amount])
        } else {
            self.apply(Op::Shl, low, amount)
        };
        let terms = [(shifted, self.source(0).negate), self.term(1)];
        self.sum(&terms, amount_index + 1)
    }

    /// The predicate at `chooser` is true for the lesser.
    pub(super) fn extreme(&mut self, lesser: Op, greater: Op, [a, b]: [Operand; 2], chooser: usize) -> Operand {
        match self.source(chooser) {
            isa::Operand::TRUE => self.apply(lesser, a, b),
            never if never == isa::Operand::TRUE.negated() => self.apply(greater, a, b),
            _ => {
                let wants_lesser = self.condition(chooser);
                let least = self.apply(lesser, a, b);
                let most = self.apply(greater, a, b);
                self.select(wants_lesser, least, most)
            }
        }
    }

    /// Joins the outcome of a comparison with the predicate that is its third source.
    pub(super) fn combine(&mut self, outcome: Operand) -> Operand {
        let other = self.condition(2);
        self.apply(self.choose(&[("OR", Op::Or), ("XOR", Op::Xor)]).unwrap_or(Op::And), outcome, other)
    }

    /// The second result is for the opposite outcome.
    pub(super) fn set_outcome(&mut self, outcome: Operand) {
        let opposite = self.apply_number(Op::Xor, outcome, 1);
        for (position, outcome) in [outcome, opposite].into_iter().enumerate() {
            let combined = self.combine(outcome);
            self.set_predicate(position, combined);
        }
    }

    fn compare_integers(&mut self, sign: Sign) {
        use IntCond::*;
        let operands = [self.word(0), self.word(1)];
        let conditions = [("LT", Slt), ("EQ", Eq), ("LE", Sle), ("GT", Sgt), ("NE", Ne), ("GE", Sge)];
        let mut outcome = match self.choose(&conditions) {
            Some(condition) => self.compute(Op::ICmp(condition.with_sign(sign)), I1, &operands),
            None => self.number(I1, self.has("T").into()),
        };
        // Equal high words leave it to the low words.
        if self.has("EX") {
            let (are_equal, low) = (self.compute(Op::ICmp(Eq), I1, &operands), self.condition(3));
            outcome = self.select(are_equal, low, outcome);
        }
        self.set_outcome(outcome);
    }

    /// A truth table in which the first input is the most significant, by Shannon's expansion.
    fn look_up(&mut self, table: u32, inputs: &[Operand]) -> Operand {
        let (first, rest) = (inputs[0], &inputs[1..]);
        let (half, all) = (1 << rest.len(), (1 << (1 << rest.len())) - 1);
        let (when_set, when_clear) = (table >> half & all, table & all);
        if (when_set, when_clear) == (all, 0) {
            return first;
        }
        let part = |translator: &mut Self, table: u32| match table {
            0 => translator.number(first.ty, 0),
            _ if table == all => translator.number(first.ty, u64::MAX),
            _ => translator.look_up(table, rest),
        };
        if when_set == when_clear {
            return part(self, when_clear);
        }
        let difference = part(self, when_set ^ when_clear);
        let change = if when_set ^ when_clear == all { first } else { self.apply(Op::And, first, difference) };
        if when_clear == 0 {
            return change;
        }
        let base = part(self, when_clear);
        self.apply(Op::Xor, base, change)
    }

    fn logic(&mut self) -> Operand {
        let inputs = [0, 1, 2].map(|index| self.word(index));
        let result = self.look_up(self.immediate(3), &inputs);
        if self.wants_predicate() {
            let (is_set, other) = (self.apply_number(Op::ICmp(IntCond::Ne), result, 0), self.condition(4));
            let outcome = self.apply(if self.has("PAND") { Op::And } else { Op::Or }, is_set, other);
            self.set_predicate(0, outcome);
        }
        result
    }

    /// An amount that wraps around `limit` with `.W`, and otherwise stops at it.
    fn amount(&mut self, index: usize, limit: u64) -> Operand {
        let given = self.word(index);
        match self.has("W") {
            true => self.apply_number(Op::And, given, limit - 1),
            false => self.apply_number(Op::Min(Unsigned), given, limit),
        }
    }

    fn funnel_shift(&mut self) -> Operand {
        let words = [self.word(0), self.word(2)];
        let pair = self.compute(Op::Pack, I64, &words);
        let amount = self.amount(1, if self.has("U64") || self.has("S64") { 64 } else { 32 });
        let sign = if self.has("S32") || self.has("S64") { Signed } else { Unsigned };
        let shifted = self.apply(if self.has("L") { Op::Shl } else { Op::Shr(sign) }, pair, amount);
        self.halves_of(shifted)[usize::from(self.has("HI"))]
    }

    fn leading_one(&mut self, sign: Sign) -> Operand {
        let mut word = self.inverted(0);
        if sign == Signed {
            let signs = self.apply_number(Op::Shr(Signed), word, 31);
            word = self.apply(Op::Xor, word, signs);
        }
        let (zeros, none) = (self.compute(Op::Clz, I32, &[word]), self.number(I32, u64::MAX));
        let found = if self.has("SH") { zeros } else { self.apply_number(Op::Xor, zeros, 31) };
        let has_one = self.apply_number(Op::ICmp(IntCond::Ne), word, 0);
        self.set_predicate(0, has_one);
        self.select(has_one, found, none)
    }

    /// The last source says which predicates move, to or from the bits of a register.
    fn move_predicates(&mut self) -> Translated {
        let last = self.instruction.sources().len() - 1;
        if self.source(last).as_register().is_some() {
            return Err(Unknown);
        }
        let first_bit = self.choose(&[("B1", 8), ("B2", 16), ("B3", 24)]).unwrap_or(0);
        let mut word = self.word(last - 1);
        let moving = self.immediate(last);
        for index in (0..7).filter(|index| moving >> index & 1 == 1) {
            let (predicate, position) = (Register::new(File::Predicate, index), first_bit + u64::from(index));
            if self.name() == "R2P" {
                let shifted = self.apply_number(Op::Shr(Unsigned), word, position);
                let bit = self.apply_number(Op::And, shifted, 1);
                self.writes.push((predicate, bit));
            } else {
                let bit = self.apply_number(Op::Shl, storage(predicate).as_type(I32), position);
                let others = self.apply_number(Op::And, word, !(1 << position));
                word = self.apply(Op::Or, others, bit);
            }
        }
        self.set(word);
        Ok(())
    }
}
