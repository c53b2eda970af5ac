//! Turns values into operands, and emits instructions with operands that their encodings allow.

use smallvec::SmallVec;
use warpc_ir::{Sign, Type, Value, ValueDef};
use warpc_sass_isa::table::{Field, Form, Place, Words as FieldWords};
use warpc_sass_isa::{File, Op, Opcode};

use super::{Selector, Words, one};
use crate::mir::{Effect, Inst, Kind, Operand, Tuple};

/// At most this many literals wait in registers throughout one loop.
const MAX_HOISTED_LITERALS: u32 = 20;

/// Puts a register first, since only later sources can be anything else.
pub(super) fn commute(a: Operand, b: Operand) -> [Operand; 2] {
    if a.is_register() || !b.is_register() { [a, b] } else { [b, a] }
}

/// The negative of an integer source.
pub(super) fn minus(operand: Operand) -> Operand {
    operand.as_number().map_or(operand.negated(), |number| Operand::number(number.wrapping_neg()))
}

/// The complement of a source in a carry chain.
pub(super) fn complement(operand: Operand) -> Operand {
    operand.as_number().map_or(operand.negated(), |number| Operand::number(!number))
}

pub(super) fn signedness(sign: Sign) -> &'static str {
    if sign == Sign::Signed { "" } else { "U32" }
}

/// The words of a tuple.
pub(super) fn split(tuple: Operand) -> Words {
    [0, 1].map(|index| tuple.regs().get(index).map_or(Operand::ZERO, |&reg| reg.into()))
}

/// The form in which `field` could take `operand` as it is.
fn form_for(field: &Field, operand: Operand) -> Option<Form> {
    let [immediate, uniform] = match field.place {
        Place::B => [Form::ImmediateB, Form::UniformB],
        Place::C | Place::BOrC => [Form::ImmediateC, Form::UniformC],
        _ => return None,
    };
    match operand.kind {
        Kind::Immediate(_) | Kind::SharedAddress(_) => Some(immediate),
        _ => Some(uniform),
    }
}

impl Selector<'_> {
    pub(super) fn words(&self, value: Value) -> Words {
        let bits = match self.ir.def(value) {
            ValueDef::Const(bits) => bits,
            ValueDef::Undef => 0,
            _ => return self.values[value].expect("blocks are selected after their dominators"),
        };
        match self.ir.ty(value) {
            Type::I1 => one(Operand::TRUE.negated_if(bits == 0)),
            _ => [Operand::number(bits as u32), Operand::number((bits >> 32) as u32)],
        }
    }

    pub(super) fn word(&self, value: Value) -> Operand {
        self.words(value)[0]
    }

    /// As many words as the value has.
    pub(super) fn used_words(&self, value: Value) -> impl Iterator<Item = Operand> + use<> {
        self.words(value).into_iter().take(self.ir.ty(value).bits().div_ceil(32) as usize)
    }

    /// The low word of an integer, with all 32 bits meaningful.
    pub(super) fn extended(&mut self, sign: Sign, value: Value) -> Operand {
        let (ty, word) = (self.ir.ty(value), self.word(value));
        if ty.bits() >= 32 || self.extensions[value] == Some(sign) {
            return word;
        }
        let is_signed = sign == Sign::Signed;
        if let Some(number) = word.as_number() {
            let bits = u64::from(number) & ty.mask();
            return Operand::number(if is_signed { ty.signed(bits) as u32 } else { bits as u32 });
        }
        let (source, first) = self.bytes_of(value);
        let (last, fill) = (first + ty.bytes() - 1, if is_signed { 8 | (first + ty.bytes() - 1) } else { 4 });
        let selector = first | (if ty == Type::I8 { fill } else { last }) << 4 | fill << 8 | fill << 12;
        self.compute(Opcode::Prmt, &[source, Operand::immediate(selector), Operand::ZERO])
    }

    /// The word in which a narrow value already lies, and the byte at which it starts there.
    pub(super) fn bytes_of(&self, value: Value) -> (Operand, u32) {
        use warpc_ir::Op::{Bitcast, Shr, Trunc};
        let bytes = self.ir.ty(value).bytes();
        let mut source = value;
        while let Some(inst) = self.producer(source).filter(|inst| matches!(inst.op, Bitcast | Trunc)) {
            source = inst.args[0];
        }
        if let Some(inst) = self.producer(source).filter(|inst| matches!(inst.op, Shr(_)))
            && let Some(amount) = self.ir.as_const(inst.args[1]).map(|amount| amount.min(64) as u32)
            && amount % (8 * bytes) == 0
            && amount / 8 + bytes <= self.ir.ty(source).bytes()
        {
            return (self.words(inst.args[0])[amount as usize / 32], amount % 32 / 8);
        }
        (self.word(value), 0)
    }

    /// Registers that hold a literal. Inside a loop, they are set before it.
    fn materialize(&mut self, kind: Kind, is_pair: bool) -> Operand {
        let preheader = self.prepared.hot_loop_entry(self.block);
        let known = [preheader, Some(self.block)].into_iter().flatten();
        if let Some(operand) = known.filter_map(|block| self.literals.get(&(block, kind, is_pair))).next() {
            return *operand;
        }
        let block =
            preheader.filter(|&block| self.hoisted_literals[block] < MAX_HOISTED_LITERALS).unwrap_or(self.block);
        let words = match kind {
            Kind::WideImmediate(low, high) => [Operand::number(low), Operand::number(high)],
            // Only a double is both a pair and one immediate, which is then its upper half.
            Kind::Immediate(high) if is_pair => [Operand::ZERO, Operand::number(high)],
            Kind::Constant { bank, offset } => [offset, offset.wrapping_add(4)].map(|at| Operand::constant(bank, at)),
            _ => one(Operand::new(kind)),
        };
        let words = &words[..1 + usize::from(is_pair)];
        let tuple: Tuple = words.iter().map(|_| self.out.new_reg(File::General, self.loc)).collect();
        let moves = tuple.iter().zip(words).map(|(&reg, &word)| Inst::copy(File::General, reg.into(), word));
        self.out.blocks[self.blocks[block]].insts.extend(moves);
        if block != self.block {
            self.hoisted_literals[block] += words.len() as u32;
        }
        self.literals.insert((block, kind, is_pair), tuple.into());
        tuple.into()
    }

    pub(super) fn register(&mut self, operand: Operand) -> Operand {
        if operand.is_register() {
            operand
        } else {
            Operand { kind: self.materialize(operand.kind, false).kind, ..operand }
        }
    }

    /// Consecutive registers that hold these words.
    pub(super) fn tuple(&mut self, words: &[Operand]) -> Operand {
        match *words {
            _ if words.iter().all(|&word| word == Operand::ZERO) => return Operand::ZERO,
            [word] => return self.register(word),
            [low, high] => {
                if let Some(kind) = literal_pair(low, high) {
                    return self.materialize(kind, true);
                }
                if let Some(&pair) = self.mixed_pairs.get(&[low, high]) {
                    return pair;
                }
            }
            _ => {}
        }
        let mut own_register = |word: &Operand| {
            word.reg().unwrap_or_else(|| {
                let reg = self.out.new_reg(File::General, self.loc);
                self.push(Inst::copy(File::General, reg.into(), *word));
                reg
            })
        };
        let tuple = words.iter().map(&mut own_register).collect::<Tuple>().into();
        if let &[low, high] = words
            && !(low.reg().is_some() && high.reg().is_some())
        {
            self.mixed_pairs.insert([low, high], tuple);
        }
        tuple
    }

    /// Two words as one source, which need not be in registers.
    pub(super) fn wide_source(&mut self, words: Words) -> Operand {
        match literal_pair(words[0], words[1]) {
            Some(kind) if words != [Operand::ZERO; 2] => Operand::new(kind),
            _ => self.tuple(&words),
        }
    }

    /// A value's words, in registers.
    pub(super) fn registers_of(&mut self, value: Value) -> Operand {
        let words: SmallVec<[Operand; 2]> = self.used_words(value).collect();
        self.tuple(&words)
    }

    pub(super) fn fresh_tuple(&mut self, words: usize) -> Operand {
        (0..words).map(|_| self.out.new_reg(File::General, self.loc)).collect::<Tuple>().into()
    }

    /// Builds an instruction, first moving to registers whatever sources it cannot take as they are.
    fn legal(&mut self, op: Op, results: &[Operand], sources: &[Operand]) -> Inst {
        let mut inst = Inst::machine(op, results, sources);
        let mut has_literal = false;
        for (field, source) in op.row().sources.iter().zip(&mut inst.sources).rev() {
            if source.is_register() || field.file(false) != Some(File::General) {
                continue;
            }
            if !has_literal && form_for(field, *source).is_some_and(|form| op.row().allows(form)) {
                has_literal = true;
            } else {
                source.kind = self.materialize(source.kind, matches!(field.words, FieldWords::Fixed(2))).kind;
            }
        }
        inst
    }

    pub(super) fn emit(&mut self, op: impl Into<Op>, results: &[Operand], sources: &[Operand]) {
        let inst = self.legal(op.into(), results, sources);
        self.push(inst);
    }

    /// Emits an instruction that does more than compute, under the current guard.
    pub(super) fn emit_effect(&mut self, op: impl Into<Op>, results: &[Operand], sources: &[Operand], effect: Effect) {
        let inst = Inst { effect, guard: self.guard, ..self.legal(op.into(), results, sources) };
        self.push(inst);
    }

    /// Emits an instruction whose first result is a word.
    pub(super) fn compute(&mut self, op: impl Into<Op>, sources: &[Operand]) -> Operand {
        let result = self.fresh(File::General);
        self.emit(op, &[result], sources);
        result
    }

    /// Emits an instruction whose first result is a pair.
    pub(super) fn compute_pair(&mut self, op: impl Into<Op>, sources: &[Operand]) -> Words {
        let result = self.fresh_tuple(2);
        self.emit(op, &[result], sources);
        split(result)
    }

    /// Emits an instruction whose first result has this type.
    pub(super) fn compute_as(&mut self, ty: Type, op: impl Into<Op>, sources: &[Operand]) -> Words {
        if ty.bits() == 64 { self.compute_pair(op, sources) } else { one(self.compute(op, sources)) }
    }

    /// Emits an instruction whose first result is a predicate.
    pub(super) fn test(&mut self, op: impl Into<Op>, sources: &[Operand]) -> Operand {
        let result = self.fresh(File::Predicate);
        self.emit(op, &[result], sources);
        result
    }
}

fn literal_pair(low: Operand, high: Operand) -> Option<Kind> {
    if let (Some(low), Some(high)) = (low.as_number(), high.as_number()) {
        return Some(Kind::WideImmediate(low, high));
    }
    match low.kind {
        Kind::Constant { bank, offset } if offset % 8 == 0 && high == Operand::constant(bank, offset + 4) => {
            Some(low.kind)
        }
        _ => None,
    }
}
