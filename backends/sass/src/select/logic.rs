//! Bitwise operations and shifts.

use smallvec::{SmallVec, smallvec};
use warpc_ir::{self as ir, InstData, Sign, Type, Value};
use warpc_sass_isa::{File, Opcode};

use super::{Selector, Words, one};
use crate::mir::Operand;

/// The truth tables of a logic instruction's three inputs.
pub(super) const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// How many ways of computing each value are kept.
const MAX_CUTS: usize = 6;
const LITERAL_COST: f32 = 0.6;

type Leaves = SmallVec<[Value; 6]>;

/// Values that a value is a function of, and about how many instructions it takes to compute it from them.
#[derive(Clone)]
pub(super) struct Cut {
    leaves: Leaves,
    cost: f32,
}

/// The table of a function whose inputs have these tables.
fn apply(table: u8, [a, b, c]: [u8; 3]) -> u8 {
    let row = |bit: u8| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | (c >> bit & 1);
    (0..8).fold(0, |result, bit| result | (table >> row(bit) & 1) << bit)
}

impl Selector<'_> {
    fn is_all_ones(&self, value: Value) -> bool {
        self.ir.as_const(value) == Some(self.ir.ty(value).mask())
    }

    /// The cuts through which a user may see `value`: the value itself, and its own cuts if it is logic nearby.
    fn cuts_of(&self, value: Value) -> SmallVec<[Cut; MAX_CUTS + 1]> {
        if self.is_all_ones(value) {
            return smallvec![Cut { leaves: Leaves::new(), cost: 0.0 }];
        }
        let is_complement =
            self.producer(value).is_some_and(|inst| inst.op == ir::Op::Xor && self.is_all_ones(inst.args[1]));
        let own = self.cuts.get(&value).filter(|_| is_complement || self.def_blocks[value] == Some(self.block));
        let mut cuts: SmallVec<_> = smallvec![Cut { leaves: smallvec![value], cost: 0.0 }];
        cuts.extend(own.into_iter().flatten().cloned());
        cuts
    }

    /// A user's share of the instructions that exist only to compute `value`.
    fn share_of(&self, value: Value) -> f32 {
        let only_feeds_logic =
            self.logic_uses[value] == self.use_counts[value] && self.def_blocks[value] == Some(self.block);
        let cuts = self.cuts.get(&value).filter(|_| only_feeds_logic);
        cuts.map_or(0.0, |cuts| cuts[0].cost / self.use_counts[value] as f32)
    }

    /// At most three values of which a logic instruction is a function, chosen by area flow as in mapping to lookup
    /// tables (Mishchenko et al., "Combinational and Sequential Mapping with Priority Cuts").
    fn leaves(&mut self, inst: &InstData) -> Leaves {
        let (left, right) = (self.cuts_of(inst.args[0]), self.cuts_of(inst.args[1]));
        let mut cuts: Vec<Cut> = Vec::new();
        for (left, right) in left.iter().flat_map(|left| right.iter().map(move |right| (left, right))) {
            let mut leaves: Leaves = left.leaves.iter().chain(&right.leaves).copied().collect();
            leaves.sort_unstable();
            leaves.dedup();
            if leaves.len() <= 3 && !cuts.iter().any(|known| known.leaves == leaves) {
                // A second literal needs a register, though perhaps one that others share.
                let literals = leaves.iter().filter(|&&leaf| !self.word(leaf).is_register()).count();
                let own = 1.0 + LITERAL_COST * literals.saturating_sub(1) as f32;
                cuts.push(Cut { cost: leaves.iter().map(|&leaf| self.share_of(leaf)).sum::<f32>() + own, leaves });
            }
        }
        cuts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        cuts.truncate(MAX_CUTS);
        let best = cuts[0].leaves.clone();
        self.cuts.insert(inst.results[0], cuts);
        best
    }

    /// `known` starts as the leaves with their tables.
    fn truth_table(&self, value: Value, known: &mut Vec<(Value, u8)>) -> u8 {
        if let Some(&(_, table)) = known.iter().rfind(|&&(other, _)| other == value) {
            return table;
        }
        let Some(inst) = self.producer(value) else { return 0xff };
        let [a, b] = [self.truth_table(inst.args[0], known), self.truth_table(inst.args[1], known)];
        let table = match inst.op {
            ir::Op::And => a & b,
            ir::Op::Or => a | b,
            _ => a ^ b,
        };
        known.push((value, table));
        table
    }

    pub(super) fn logic(&mut self, inst: &InstData) -> Words {
        let ty = self.result_type(inst);
        if ty == Type::I1 {
            return one(self.predicate_logic(inst));
        }
        if let Some(byte) = self.masked_byte(inst) {
            return one(byte);
        }
        if let Some(merged) = self.merged_fields(inst) {
            return one(merged);
        }
        let leaves = self.leaves(inst);
        let table = self.truth_table(inst.results[0], &mut leaves.iter().copied().zip(INPUTS).collect());
        let mut words = [Operand::ZERO; 2];
        for (index, word) in words.iter_mut().enumerate().take(ty.bits().div_ceil(32) as usize) {
            let inputs: SmallVec<[Operand; 3]> = leaves.iter().map(|&leaf| self.words(leaf)[index]).collect();
            *word = self.bitwise(table, &inputs);
        }
        words
    }

    /// `a & mask | b & !mask` with a constant mask, as in `copysign`. One of the two constants is enough.
    fn merged_fields(&mut self, inst: &InstData) -> Option<Operand> {
        let field = |value: Value| {
            let masked = self.absorbable(value).filter(|masked| masked.op == ir::Op::And)?;
            Some((self.word(masked.args[0]), self.ir.as_const(masked.args[1])? as u32))
        };
        let ((a, mask), (b, other_mask)) = (field(inst.args[0])?, field(inst.args[1])?);
        let [from_a, chosen, from_b] = INPUTS;
        let is_merge = inst.op != ir::Op::And && self.result_type(inst) == Type::I32 && mask == !other_mask;
        is_merge.then(|| self.bitwise(from_a & chosen | from_b & !chosen, &[a, Operand::number(mask), b]))
    }

    /// `x >> 8 & 0xff` and the like.
    fn masked_byte(&mut self, inst: &InstData) -> Option<Operand> {
        let shift = self.absorbable(inst.args[0]).filter(|shift| matches!(shift.op, ir::Op::Shr(_)))?;
        let amount = self.ir.as_const(shift.args[1]).filter(|amount| matches!(amount, 8 | 16))?;
        let is_byte = inst.op == ir::Op::And && self.ir.as_const(inst.args[1]) == Some(0xff);
        let sources = [self.word(shift.args[0]), Operand::immediate(0x4440 | (amount as u32 / 8)), Operand::ZERO];
        (is_byte && self.result_type(inst) == Type::I32).then(|| self.compute(Opcode::Prmt, &sources))
    }

    /// The sources of a `LOP3`, with a literal in the second place and the table to match.
    pub(super) fn bitwise_sources(&self, table: u8, inputs: &[Operand]) -> [Operand; 4] {
        let (mut sources, mut tables) = ([Operand::ZERO; 4], [0; 3]);
        let is_variable = |input: &Operand| !matches!(input.as_number(), Some(0 | u32::MAX));
        let literal = inputs.iter().position(|input| is_variable(input) && !input.is_register());
        let mut places = [0, 1, 2].into_iter().filter(|&place| literal.is_none() || place != 1);
        for (index, input) in inputs.iter().enumerate() {
            let place = if literal == Some(index) { Some(1) } else { places.next().filter(|_| is_variable(input)) };
            match place {
                Some(place) => (sources[place], tables[index]) = (*input, INPUTS[place]),
                None => tables[index] = if *input == Operand::ZERO { 0 } else { 0xff },
            }
        }
        sources[3] = Operand::immediate(apply(table, tables).into());
        sources
    }

    /// Any function of up to three words, given by its table over [`INPUTS`].
    pub(super) fn bitwise(&mut self, table: u8, inputs: &[Operand]) -> Operand {
        let sources = self.bitwise_sources(table, inputs);
        let table = sources[3].as_number().unwrap_or(0) as u8;
        if let Some(place) = INPUTS.iter().position(|&input| input == table) {
            return sources[place];
        }
        if matches!(table, 0 | 0xff) {
            return Operand::number(i32::from(table as i8) as u32);
        }
        let result = self.fresh(File::General);
        self.emit(Opcode::Lop3, &[Operand::TRUE, result], &sources);
        result
    }

    pub(super) fn and(&mut self, a: Operand, b: Operand) -> Operand {
        self.bitwise(INPUTS[0] & INPUTS[1], &[a, b])
    }

    /// Any function of three predicates.
    pub(super) fn predicate_function(&mut self, table: u8, [a, b, c]: [Operand; 3]) -> Operand {
        self.test(Opcode::Plop3, &[a, b, c, Operand::immediate(table.into())])
    }

    fn predicate_logic(&mut self, inst: &InstData) -> Operand {
        let combine = match inst.op {
            ir::Op::And => "AND",
            ir::Op::Or => "OR",
            _ => "XOR",
        };
        for (value, other) in [(inst.args[1], inst.args[0]), (inst.args[0], inst.args[1])] {
            if inst.op == ir::Op::Xor && self.is_all_ones(other) {
                return self.word(value).negated();
            }
        }
        for (value, other) in [(inst.args[1], inst.args[0]), (inst.args[0], inst.args[1])] {
            if let Some(inner) =
                self.absorbable(value).filter(|inner| matches!(inner.op, ir::Op::ICmp(_) | ir::Op::FCmp { .. }))
            {
                return self.compare(inner, combine, self.word(other));
            }
        }
        let table = self.truth_table(inst.results[0], &mut inst.args.iter().copied().zip(INPUTS).collect());
        self.predicate_function(table, [self.word(inst.args[0]), self.word(inst.args[1]), Operand::TRUE])
    }

    pub(super) fn shift_left(&mut self, word: Operand, amount: Operand) -> Operand {
        match (word.as_number(), amount.as_number()) {
            (Some(0), _) | (_, Some(0)) => word,
            (_, Some(32..)) => Operand::ZERO,
            _ => self.compute(Opcode::Shf.with("L"), &[word, amount, Operand::ZERO]),
        }
    }

    pub(super) fn shift_right(&mut self, sign: Sign, word: Operand, amount: Operand) -> Operand {
        if word == Operand::ZERO || amount == Operand::ZERO {
            return word;
        }
        let op = Opcode::Shf.with("R").with(if sign == Sign::Signed { "S32" } else { "U32" }).with("HI");
        self.compute(op, &[Operand::ZERO, amount, word])
    }

    pub(super) fn shift(&mut self, inst: &InstData) -> Words {
        let (value, amount) = (inst.args[0], self.word(inst.args[1]));
        let [low, high] = self.words(value);
        let beyond_word = amount.as_number().and_then(|amount| amount.checked_sub(32)).map(Operand::number);
        match (inst.op, self.ir.ty(value) == Type::I64, beyond_word) {
            (ir::Op::Shr(sign), false, _) => {
                let word = self.extended(sign, value);
                self.extensions[inst.results[0]] = Some(sign);
                one(self.shift_right(sign, word, amount))
            }
            (ir::Op::Shr(Sign::Unsigned), true, Some(rest)) => one(self.shift_right(Sign::Unsigned, high, rest)),
            (ir::Op::Shr(sign), true, Some(rest)) => {
                [rest, Operand::number(31)].map(|by| self.shift_right(sign, high, by))
            }
            (ir::Op::Shr(sign), true, None) => {
                let op = Opcode::Shf.with("R").with(if sign == Sign::Signed { "S64" } else { "U64" });
                [self.compute(op, &[low, amount, high]), self.shift_right(sign, high, amount)]
            }
            (_, false, _) => one(self.shift_left(low, amount)),
            (_, true, Some(rest)) => [Operand::ZERO, self.shift_left(low, rest)],
            (_, true, None) => {
                let upper = self.compute(Opcode::Shf.with("L").with("U64").with("HI"), &[low, amount, high]);
                [self.shift_left(low, amount), upper]
            }
        }
    }

    pub(super) fn rearrange(&mut self, inst: &InstData) -> Words {
        let op = match inst.op {
            ir::Op::FunnelLeft => Opcode::Shf.with("L").with("W").with("HI"),
            ir::Op::FunnelRight => Opcode::Shf.with("R").with("W"),
            _ if let Some(selector) = self.ir.as_const(inst.args[2]) => return one(self.permute(inst, selector as u32)),
            _ => Opcode::Prmt.into(),
        };
        one(self.compute(op, &[0, 2, 1].map(|index| self.word(inst.args[index]))))
    }

    /// An operand need not be widened if only its own bytes are chosen.
    fn permute(&mut self, inst: &InstData, mut selector: u32) -> Operand {
        let [low, high] = [0, 1].map(|index| {
            let digits = [0, 4, 8, 12].into_iter().filter(move |shift| (selector >> shift & 4) == 4 * index as u32);
            if digits.clone().next().is_none() {
                return Operand::ZERO;
            }
            let is_enough = |extension: &&InstData| {
                matches!(extension.op, ir::Op::Extend(_))
                    && digits
                        .clone()
                        .all(|shift| 8 * (selector >> shift & 3) + 8 <= self.ir.ty(extension.args[0]).bits())
            };
            let Some(extension) = self.producer(inst.args[index]).filter(is_enough) else {
                return self.word(inst.args[index]);
            };
            let (word, start) = self.bytes_of(extension.args[0]);
            digits.for_each(|shift| selector += start << shift);
            word
        });
        self.compute(Opcode::Prmt, &[low, Operand::immediate(selector), high])
    }

    pub(super) fn pack(&mut self, inst: &InstData) -> Words {
        match self.result_type(inst) {
            Type::I64 => [self.word(inst.args[0]), self.word(inst.args[1])],
            _ => one(self.pack_narrow(&inst.args)),
        }
    }

    /// Joins narrow values, lowest first, in one word.
    pub(super) fn pack_narrow(&mut self, values: &[Value]) -> Operand {
        if let Some(word) = self.round_pair(values) {
            return word;
        }
        let (low, high) = values.split_at(values.len() / 2);
        let [(low_word, low_at), (high_word, high_at)] = [low, high].map(|half| match half {
            &[value] => self.bytes_of(value),
            _ => (self.pack_narrow(half), 0),
        });
        let bytes = self.ir.ty(values[0]).bytes() * low.len() as u32;
        let picks = (low_at..low_at + bytes).chain(4 + high_at..4 + high_at + bytes);
        let selector = picks.rev().fold(0, |selector, pick| selector << 4 | pick);
        self.compute(Opcode::Prmt, &[low_word, Operand::immediate(selector), high_word])
    }
}
