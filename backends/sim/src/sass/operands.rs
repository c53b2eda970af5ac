//! Reading an instruction's sources and writing its results.

use warpc_ir::Type::{I1, I32, I64};
use warpc_ir::{Access, Op, Sign, Space, Type};
use warpc_sass_isa::cubin::PARAMETER_BANK;
use warpc_sass_isa::{self as isa, Register, Value};

use super::Translator;
use crate::code::{Action, Operand, Parameter};

/// What an entry of the pool of constants holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pooled {
    Number {
        is_wide: bool,
        bits: u64,
    },
    /// The word at this offset of bank 0, which each launch fills in.
    Parameter(u16),
}

/// The interpreter's register that stands for one of the hardware's.
pub fn storage(register: Register) -> Operand {
    Operand { index: register.number() as u32, ty: if register.file.is_predicate() { I1 } else { I32 } }
}

impl Translator<'_> {
    pub(super) fn number(&mut self, ty: Type, bits: u64) -> Operand {
        let (pool, bits) = (&mut self.code.pool, bits & ty.mask());
        let entry = self.pooled.entry(Pooled::Number { is_wide: ty.bits() == 64, bits });
        let index = *entry.or_insert_with(|| pool.add_constant(ty, bits).index);
        Operand { index, ty }
    }

    pub(super) fn source(&self, index: usize) -> isa::Operand {
        self.instruction.sources().get(index).copied().unwrap_or(isa::Operand::immediate(0))
    }

    pub(super) fn immediate(&self, index: usize) -> u32 {
        if let Value::Immediate(bits) = self.source(index).value { bits } else { 0 }
    }

    /// One word of an operand, as it is stored.
    pub(super) fn word_of(&mut self, operand: isa::Operand, word: u8) -> Operand {
        match operand.value {
            Value::Register(register) if register.is_zero() => self.number(I32, 0),
            Value::Register(register) => storage(register.offset(word)),
            Value::Immediate(bits) | Value::Target(bits) => self.number(I32, if word == 0 { bits.into() } else { 0 }),
            Value::Constant { bank, offset } => self.constant_word(bank, offset.wrapping_add(4 * u16::from(word))),
        }
    }

    fn constant_word(&mut self, bank: u8, offset: u16) -> Operand {
        if bank == PARAMETER_BANK {
            let code = &mut self.code;
            let index = *self.pooled.entry(Pooled::Parameter(offset)).or_insert_with(|| {
                let entry = code.pool.add_constant(I32, 0);
                code.pooled_parameters.push((entry, Parameter { offset: offset.into(), size: 4 }));
                entry.index
            });
            return Operand { index, ty: I32 };
        }
        let known = self.banks.get(&bank).and_then(|bank| bank.contents.as_ref()?.get(offset.into()..)?.first_chunk());
        if let Some(&bytes) = known {
            return self.number(I32, u32::from_le_bytes(bytes).into());
        }
        let index = self.number(I32, offset.into());
        self.load_constant(bank, index, &[I32])[0]
    }

    pub(super) fn load_constant(&mut self, bank: u8, index: Operand, types: &[Type]) -> Vec<Operand> {
        if bank == PARAMETER_BANK {
            return self.load(Access::plain(Space::Param, 16), index, types);
        }
        let index = self.compute(Op::Extend(Sign::Unsigned), I64, &[index]);
        let address = self.apply_number(Op::Add, index, self.banks.get(&bank).map_or(0, |bank| bank.address));
        self.load(Access::plain(Space::Global, 16), address, types)
    }

    pub(super) fn load(&mut self, access: Access, address: Operand, types: &[Type]) -> Vec<Operand> {
        let results: Vec<Operand> = types.iter().map(|&ty| self.temporary(ty)).collect();
        self.emit(Action::Memory(access, 0), Op::Load(access), &[address], &results);
        results
    }

    /// The first word of the source at `index`.
    pub(super) fn word(&mut self, index: usize) -> Operand {
        self.word_of(self.source(index), 0)
    }

    pub(super) fn pair_of(&mut self, operand: isa::Operand, first_word: u8) -> Operand {
        let words = [self.word_of(operand, first_word), self.word_of(operand, first_word + 1)];
        self.compute(Op::Pack, I64, &words)
    }

    /// The first two words of the source at `index`, as one value.
    pub(super) fn pair(&mut self, index: usize) -> Operand {
        self.pair_of(self.source(index), 0)
    }

    /// All the words that the table gives a source.
    pub(super) fn words(&mut self, index: usize) -> Vec<Operand> {
        let count = self.instruction.op.row().sources.get(index).map_or(0, |field| field.words(self.instruction));
        (0..count).map(|word| self.word_of(self.source(index), word)).collect()
    }

    pub(super) fn predicate(&mut self, operand: isa::Operand) -> Operand {
        match operand.as_register().filter(|register| !register.is_zero()) {
            Some(register) if operand.negate => self.apply_number(Op::Xor, storage(register), 1),
            Some(register) => storage(register),
            None => self.number(I1, u64::from(!operand.negate)),
        }
    }

    /// The source at `index`, which is a predicate, with any negation applied.
    pub(super) fn condition(&mut self, index: usize) -> Operand {
        self.predicate(self.source(index))
    }

    pub(super) fn halves_of(&mut self, pair: Operand) -> [Operand; 2] {
        let high = self.apply_number(Op::Shr(Sign::Unsigned), pair.as_type(I64), 32);
        [pair.as_type(I64), high].map(|part| self.compute(Op::Trunc, I32, &[part]))
    }

    /// The results that are predicates, or those that are not, in order.
    fn results(&self, predicates: bool) -> impl Iterator<Item = Register> + use<'_> {
        let registers = self.instruction.results().iter().filter_map(|operand| operand.as_register());
        registers.filter(move |register| register.file.is_predicate() == predicates)
    }

    pub(super) fn wants_predicate(&self) -> bool {
        self.results(true).any(|register| !register.is_zero())
    }

    /// `position` counts only the results that are predicates.
    pub(super) fn set_predicate(&mut self, position: usize, value: Operand) {
        let register = self.results(true).nth(position).filter(|register| !register.is_zero());
        self.writes.extend(register.map(|register| (register, value)));
    }

    /// Writes consecutive registers of a result. A 64-bit value fills two.
    pub(super) fn set_nth(&mut self, position: usize, values: &[Operand]) {
        let Some(mut next) = self.results(false).nth(position) else { return };
        for &value in values {
            let words = if value.is_wide() { self.halves_of(value).to_vec() } else { vec![value] };
            for word in words {
                self.writes.extend((!next.is_zero()).then_some((next, word)));
                next = next.offset(1);
            }
        }
    }

    /// Writes the first result that is not a predicate.
    pub(super) fn set(&mut self, value: Operand) {
        self.set_nth(0, &[value]);
    }
}
