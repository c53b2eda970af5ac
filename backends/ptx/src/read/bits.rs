//! Logic, shifts, bit fields and moves.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter};
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::{Fit, exactly};
use crate::syntax::Operand;

const SHR: Op = Op::Shr(Sign::Unsigned);
const MIN: Op = Op::Min(Sign::Unsigned);

fn is_word(ty: PtxType) -> bool {
    matches!(ty.ty, Type::I32 | Type::I64)
}

impl Lifter<'_, '_> {
    /// The `length` bits at `offset`, extended to the value's own width.
    pub fn field(&mut self, sign: Sign, value: Value, offset: u32, length: u32) -> Value {
        let bits = self.b.ty(value).bits();
        if sign == Sign::Unsigned {
            let lowered = self.b.binary_imm(SHR, value, offset.into());
            return self.b.binary_imm(Op::And, lowered, (u64::MAX >> (64 - length)) as i64);
        }
        let raised = self.b.binary_imm(Op::Shl, value, (bits - offset - length).into());
        self.b.binary_imm(Op::Shr(sign), raised, (bits - length).into())
    }

    /// A value whose lowest `count` bits are ones.
    fn low_ones(&mut self, ty: Type, count: Value) -> Value {
        let ones = self.b.int(ty, -1);
        let high = self.b.shl(ones, count);
        self.b.not(high)
    }

    pub fn logic(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let ty = m.ty(|ty| ty.kind != Kind::Float && ty.ty != Type::I8)?;
        let (d, result) = if m.opcode.ends_with("not") {
            let [d, a] = exactly(operands)?;
            let a = self.get(a, ty)?;
            if m.opcode == "not" || ty == PtxType::PRED {
                (d, self.b.not(a))
            } else {
                let is_zero = self.b.icmp_imm(IntCond::Eq, a, 0);
                (d, self.b.resize(Sign::Unsigned, ty.ty, is_zero))
            }
        } else {
            let [d, a, b] = exactly(operands)?;
            let [a, b] = self.get_all([a, b], ty)?;
            (d, self.b.binary(m.opcode.parse()?, a, b))
        };
        self.set(d, ty, result)
    }

    pub fn lookup_logic(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b, c, table]) = (m.ty(|ty| ty == PtxType::B32)?, exactly(operands)?);
        let inputs = self.get_all([a, b, c], ty)?;
        let table = self.get_constant(table)?;
        let result = self.truth_table(&inputs, table & 0xff);
        self.set(d, ty, result)
    }

    /// Splits on the first input: `f = f0 ^ (x & (f0 ^ f1))`. The optimiser removes the trivial parts.
    fn truth_table(&mut self, inputs: &[Value], table: u64) -> Value {
        let Some((&first, rest)) = inputs.split_first().filter(|_| table != 0) else {
            return self.b.i32(-(table as i32));
        };
        let half = 1 << rest.len();
        let (when_clear, when_set) = (table & ((1 << half) - 1), table >> half);
        let [base, change] = [when_clear, when_clear ^ when_set].map(|table| self.truth_table(rest, table));
        let applied = self.b.and(first, change);
        self.b.xor(base, applied)
    }

    pub fn shift(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, amount]) = (m.ty(|ty| ty.kind != Kind::Float && ty.ty.bits() >= 16)?, exactly(operands)?);
        let (a, amount) = (self.get(a, ty)?, self.get(amount, PtxType::U32)?);
        let result = self.b.binary(if m.opcode == "shl" { Op::Shl } else { Op::Shr(ty.sign()) }, a, amount);
        self.set(d, ty, result)
    }

    pub fn funnel(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (left, clamp) = (m.require(&["l", "r"])? == "l", m.require(&["wrap", "clamp"])? == "clamp");
        let (ty, [d, low, high, amount]) = (m.ty(|ty| ty == PtxType::B32)?, exactly(operands)?);
        let [low, high, amount] = self.get_all([low, high, amount], ty)?;
        let mut result =
            self.b.op(if left { Op::FunnelLeft } else { Op::FunnelRight }, Type::I32, &[low, high, amount]);
        if clamp {
            let whole_word = self.b.icmp_imm(IntCond::Uge, amount, 32);
            result = self.b.select(whole_word, if left { low } else { high }, result);
        }
        self.set(d, ty, result)
    }

    pub fn count_bits(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a]) = (m.ty(is_word)?, exactly(operands)?);
        let mut a = self.get(a, ty)?;
        let result = match m.opcode {
            "brev" => self.b.unary(Op::Brev, a),
            "bfind" => {
                if ty.kind == Kind::Signed {
                    let sign = self.b.binary_imm(Op::Shr(Sign::Signed), a, 63);
                    a = self.b.xor(a, sign);
                }
                let zeros = self.b.op(Op::Clz, Type::I32, &[a]);
                if m.has("shiftamt") {
                    let (none, not_found) = (self.b.icmp_imm(IntCond::Eq, a, 0), self.b.i32(-1));
                    self.b.select(none, not_found, zeros)
                } else {
                    let top = self.b.i32(ty.ty.bits() as i32 - 1);
                    self.b.sub(top, zeros)
                }
            }
            opcode => self.b.op(opcode.parse::<Op>()?, Type::I32, &[a]),
        };
        self.set(d, PtxType::bits(self.b.ty(result)), result)
    }

    fn field_bounds(&mut self, position: &Operand, length: &Operand) -> Result<[Value; 2]> {
        Ok(self.get_all([position, length], PtxType::U32)?.map(|value| self.b.binary_imm(Op::And, value, 0xff)))
    }

    pub fn extract_field(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, position, length]) = (m.ty(|ty| ty.is_number() && is_word(ty))?, exactly(operands)?);
        let (a, [position, length]) = (self.get(a, ty)?, self.field_bounds(position, length)?);
        let lowered = self.b.binary(Op::Shr(ty.sign()), a, position);
        let result = self.keep_low(ty.sign(), lowered, length);
        self.set(d, ty, result)
    }

    /// Extends the lowest `length` bits; none give zero.
    fn keep_low(&mut self, sign: Sign, value: Value, length: Value) -> Value {
        let ty = self.b.ty(value);
        if sign == Sign::Unsigned {
            let mask = self.low_ones(ty, length);
            return self.b.and(value, mask);
        }
        let width = self.b.i32(ty.bits() as i32);
        let length = self.b.binary(MIN, length, width);
        let unused = self.b.sub(width, length);
        let raised = self.b.shl(value, unused);
        self.b.binary(Op::Shr(sign), raised, unused)
    }

    pub fn insert_field(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, field, base, position, length]) = (m.ty(is_word)?, exactly(operands)?);
        let ([field, base], [position, length]) =
            (self.get_all([field, base], ty)?, self.field_bounds(position, length)?);
        let ones = self.low_ones(ty.ty, length);
        let [mask, placed] = [ones, field].map(|value| self.b.shl(value, position));
        let outside = self.b.not(mask);
        let (kept, inserted) = (self.b.and(base, outside), self.b.and(placed, mask));
        let result = self.b.or(kept, inserted);
        self.set(d, ty, result)
    }

    pub fn mask_or_extend(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let wrap = m.require(&["wrap", "clamp"])? == "wrap";
        let (ty, [d, a, b]) = (m.ty(|ty| ty.ty == Type::I32)?, exactly(operands)?);
        let [a, b] = self.get_all([a, b], ty)?;
        let [position, length] = [a, b].map(|value| if wrap { self.b.binary_imm(Op::And, value, 31) } else { value });
        let result = if m.opcode == "bmsk" {
            let ones = self.low_ones(Type::I32, length);
            self.b.shl(ones, position)
        } else {
            self.keep_low(ty.sign(), a, length)
        };
        self.set(d, ty, result)
    }

    /// `fns`: the position of the n-th set bit, counting up or down from a base.
    pub fn find_nth_set(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, mask, base, offset]) = (m.ty(|ty| ty == PtxType::B32)?, exactly(operands)?);
        let [mask, base, offset] = self.get_all([mask, base, offset], ty)?;
        let b = &mut *self.b;
        // Counting down is counting up in the mirror image.
        let down = b.icmp_imm(IntCond::Slt, offset, 0);
        let (mirrored_mask, mirrored_base) = (b.unary(Op::Brev, mask), b.binary_imm(Op::Xor, base, 31));
        let (mask, start) = (b.select(down, mirrored_mask, mask), b.select(down, mirrored_base, base));
        let (is_here, wanted) = (b.icmp_imm(IntCond::Eq, offset, 0), b.unary(Op::Abs, offset));
        let (ones, one) = (b.i32(-1), b.i32(1));
        let window = b.select(is_here, one, ones);
        let (window, wanted) = (b.shl(window, start), b.select(is_here, one, wanted));
        let candidates = b.and(mask, window);

        // Find the greatest position with fewer than `wanted` candidates below it.
        let mut position = self.b.i32(0);
        for step in [16, 8, 4, 2, 1] {
            let next = self.b.binary_imm(Op::Add, position, step);
            let below = self.keep_low(Sign::Unsigned, candidates, next);
            let count = self.b.unary(Op::Popc, below);
            let too_few = self.b.icmp(IntCond::Ult, count, wanted);
            position = self.b.select(too_few, next, position);
        }
        let b = &mut *self.b;
        let (total, mirrored) = (b.unary(Op::Popc, candidates), b.binary_imm(Op::Xor, position, 31));
        let (exists, position) = (b.icmp(IntCond::Uge, total, wanted), b.select(down, mirrored, position));
        let result = b.select(exists, position, ones);
        self.set(d, ty, result)
    }

    pub fn permute(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b, selector]) = (m.ty(|ty| ty == PtxType::B32)?, exactly(operands)?);
        let [a, b, mut selector] = self.get_all([a, b, selector], ty)?;
        // Each special mode chooses one of four default-mode selectors by its two lowest bits.
        let choices: Option<u64> = m.take(|mode| match mode {
            "f4e" => Some(0x6543_5432_4321_3210),
            "b4e" => Some(0x0123_7012_6701_5670),
            "rc8" => Some(0x3333_2222_1111_0000),
            "ecl" => Some(0x3333_3222_3211_3210),
            "ecr" => Some(0x3210_2210_1110_0000),
            "rc16" => Some(0x3232_1010_3232_1010),
            _ => None,
        });
        if let Some(choices) = choices {
            let (choices, index) = (self.b.int(Type::I64, choices as i64), self.b.binary_imm(Op::And, selector, 3));
            let shift = self.b.binary_imm(Op::Shl, index, 4);
            let chosen = self.b.binary(SHR, choices, shift);
            selector = self.b.extract(Type::I32, chosen, 0);
        }
        let result = self.b.op(Op::Permute, Type::I32, &[a, b, selector]);
        self.set(d, ty, result)
    }

    /// How many elements a vector operand has.
    fn vector_length(&self, operand: &Operand) -> Option<usize> {
        match operand {
            Operand::Vector(items) if items.len() > 1 => Some(items.len()),
            Operand::Name(name) if let Ok(Binding::Vector(registers)) = self.lookup(name) => Some(registers.len()),
            _ => None,
        }
    }

    /// `mov`, which also packs and unpacks vectors.
    pub fn copy(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a]) = (m.ty(|ty| ty.ty != Type::I8)?, exactly(operands)?);
        if let Some(lanes) = m.one_of(&["v2", "v4"]) {
            let values = self.get_vector(a, if lanes == "v2" { 2 } else { 4 }, ty, Fit::Exact)?;
            return self.set_vector(d, ty, Fit::Exact, &values);
        }
        let part = |count: usize| {
            let part = Type::int_with_bits(ty.ty.bits() / count as u32).filter(|&part| part != Type::I1);
            let part = part.filter(|part| part.bits() as usize * count == ty.ty.bits() as usize);
            part.map(PtxType::bits).ok_or_else(|| format!("{ty} does not split into {count} parts"))
        };
        let value = match self.vector_length(a) {
            Some(count) => {
                let parts = self.get_vector(a, count, part(count)?, Fit::Exact)?;
                self.b.concatenate(ty.ty, &parts)
            }
            None => self.get(a, ty)?,
        };
        let Some(count) = self.vector_length(d) else { return self.set(d, ty, value) };
        let part = part(count)?;
        let parts: Vec<Value> =
            (0..count as u32).map(|index| self.b.extract(part.ty, value, index * part.ty.bits())).collect();
        self.set_vector(d, part, Fit::Exact, &parts)
    }
}
