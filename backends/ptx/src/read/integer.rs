//! Integer arithmetic, with carry chains and the packed "video" forms.

use warpc_ir::*;

use super::Result;
use super::lifter::{Carry, Lifter};
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::exactly;
use crate::syntax::Operand;

impl Lifter<'_, '_> {
    fn carry(&mut self) -> &Carry {
        self.state.carry.get_or_insert_with(|| {
            if !self.state.is_inline {
                return Carry::Variable(self.b.declare(Type::I1));
            }
            let slot = self.b.function.new_slot(4, 4, "carry");
            self.b.function[slot].is_carry = true;
            Carry::Slot(slot)
        })
    }

    fn get_carry(&mut self) -> Value {
        match *self.carry() {
            Carry::Variable(variable) => self.b.get(variable),
            Carry::Slot(slot) => {
                let address = self.b.slot_addr(slot);
                let word = self.b.load(Access::plain(Space::Local, 4), Type::I32, address);
                self.b.icmp_imm(IntCond::Ne, word, 0)
            }
        }
    }

    fn set_carry(&mut self, mut carry: Value) {
        if let Some(guard) = self.guard {
            let old = self.get_carry();
            carry = self.b.select(guard, carry, old);
        }
        match *self.carry() {
            Carry::Variable(variable) => self.b.set(variable, carry),
            Carry::Slot(slot) => {
                let (address, word) = (self.b.slot_addr(slot), self.b.resize(Sign::Unsigned, Type::I32, carry));
                self.b.store(Access::plain(Space::Local, 4), address, word);
            }
        }
    }

    /// Adds or subtracts, through the carry flag where the instruction says so.
    ///
    /// Hardware subtracts by adding the complement, so the flag holds "no borrow". Code that feeds a subtraction's
    /// flag to an addition, or the reverse, sees that.
    fn chained(&mut self, m: &mut Modifiers, subtract: bool, a: Value, b: Value) -> Result<Value> {
        let (reads, writes) = (m.opcode.ends_with('c'), m.has("cc"));
        if !reads && !writes {
            return Ok(self.b.binary(if subtract { Op::Sub } else { Op::Add }, a, b));
        }
        if self.b.ty(a) == Type::I16 {
            return Err("a carry needs a type of 32 or 64 bits".to_owned());
        }
        let mut flag = self.b.bool(false);
        if reads {
            flag = self.get_carry();
            flag = if subtract { self.b.not(flag) } else { flag };
        }
        let op = if subtract { Op::SubBorrow } else { Op::AddCarry };
        let results = self.b.emit(op, &[a, b, flag], &[self.b.ty(a), Type::I1]);
        if writes {
            let flag = if subtract { self.b.not(results[1]) } else { results[1] };
            self.set_carry(flag);
        }
        Ok(results[0])
    }

    /// Clamps a signed value to the range of a narrower type.
    fn clamp(&mut self, value: Value, to: PtxType) -> Value {
        let raised = self.b.binary_imm(Op::Max(Sign::Signed), value, to.least());
        self.b.binary_imm(Op::Min(Sign::Signed), raised, to.greatest() as i64)
    }

    fn saturating(&mut self, op: Op, ty: PtxType, a: Value, b: Value) -> Result<Value> {
        if (ty.kind, ty.ty) != (Kind::Signed, Type::I32) {
            return Err("`.sat` needs the type .s32".to_owned());
        }
        let [a, b] = [a, b].map(|value| self.b.resize(Sign::Signed, Type::I64, value));
        let wide = self.b.binary(op, a, b);
        let clamped = self.clamp(wide, ty);
        Ok(self.b.resize(Sign::Signed, Type::I32, clamped))
    }

    pub fn add(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b]) = (m.number_type()?, exactly(operands)?);
        let [a, b] = self.get_all([a, b], ty)?;
        let subtract = m.opcode.starts_with("sub");
        let result = match m.has("sat") {
            true => self.saturating(if subtract { Op::Sub } else { Op::Add }, ty, a, b)?,
            false => self.chained(m, subtract, a, b)?,
        };
        self.set(d, ty, result)
    }

    pub fn multiply(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, part) = (m.number_type()?, m.require(&["lo", "hi", "wide"])?);
        let (d, a, b, addend) = match m.opcode.starts_with("mad") {
            true => exactly(operands).map(|[d, a, b, c]| (d, a, b, Some(c)))?,
            false => exactly(operands).map(|[d, a, b]| (d, a, b, None))?,
        };
        let (sign, factors) = (ty.sign(), self.get_all([a, b], ty)?);
        let product = match (part, Type::int_with_bits(2 * ty.ty.bits())) {
            ("lo" | "hi", Some(Type::I64)) if m.opcode.ends_with("24") => {
                let [a, b] = factors.map(|value| {
                    let narrow = self.field(sign, value, 0, 24);
                    self.b.resize(sign, Type::I64, narrow)
                });
                let product = self.b.mul(a, b);
                self.b.extract(Type::I32, product, if part == "hi" { 16 } else { 0 })
            }
            _ if m.opcode.ends_with("24") => return Err(format!("`{}` needs a type of 32 bits", m.opcode)),
            ("lo", _) => self.b.mul(factors[0], factors[1]),
            ("hi", _) => self.b.binary(Op::MulHi(sign), factors[0], factors[1]),
            (_, Some(wide)) => {
                let [a, b] = factors.map(|value| self.b.resize(sign, wide, value));
                self.b.mul(a, b)
            }
            _ => return Err("`.wide` needs a type of 16 or 32 bits".to_owned()),
        };
        let ty = PtxType { ty: self.b.ty(product), ..ty };
        let result = match addend.map(|addend| self.get(addend, ty)).transpose()? {
            Some(addend) if m.has("sat") => self.saturating(Op::Add, ty, product, addend)?,
            Some(addend) => self.chained(m, false, product, addend)?,
            None => product,
        };
        self.set(d, ty, result)
    }

    fn integer_op(&mut self, m: &Modifiers, sign: Sign, relu: bool, a: Value, b: Value) -> Value {
        let op = match m.opcode {
            "add" => Op::Add,
            "div" => Op::Div(sign),
            "rem" => Op::Rem(sign),
            "min" => Op::Min(sign),
            _ => Op::Max(sign),
        };
        let result = self.b.binary(op, a, b);
        if relu { self.b.binary_imm(Op::Max(sign), result, 0) } else { result }
    }

    pub fn integer_binary(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b]) = (m.number_type()?, exactly(operands)?);
        let [a, b] = self.get_all([a, b], ty)?;
        let relu = m.opcode.starts_with('m') && m.has("relu");
        let result = self.integer_op(m, ty.sign(), relu, a, b);
        self.set(d, ty, result)
    }

    pub fn packed_integer(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let sign = if m.require(&["s16x2", "u16x2"])? == "s16x2" { Sign::Signed } else { Sign::Unsigned };
        let (relu, [d, a, b]) = (m.has("relu"), exactly(operands)?);
        let words = self.get_all([a, b], PtxType::B32)?;
        let halves = [0, 16].map(|offset| {
            let [a, b] = words.map(|word| self.b.extract(Type::I16, word, offset));
            self.integer_op(m, sign, relu, a, b)
        });
        let result = self.b.concatenate(Type::I32, &halves);
        self.set(d, PtxType::B32, result)
    }

    pub fn integer_sign(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a]) = (m.ty(|ty| ty.kind == Kind::Signed && ty.ty != Type::I8)?, exactly(operands)?);
        let a = self.get(a, ty)?;
        let result = if m.opcode == "abs" { self.b.unary(Op::Abs, a) } else { self.b.neg(a) };
        self.set(d, ty, result)
    }

    fn set_to_intrinsic(&mut self, destination: &Operand, intrinsic: Intrinsic, args: &[Value]) -> Result {
        let result = self.b.op(intrinsic, Type::I32, args);
        self.set(destination, PtxType::U32, result)
    }

    pub fn sum_of_differences(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b, c]) = (m.number_type()?, exactly(operands)?);
        let [a, b, c] = self.get_all([a, b, c], ty)?;
        if ty.ty == Type::I32 {
            let intrinsic = if ty.sign() == Sign::Signed { Intrinsic::SadS } else { Intrinsic::SadU };
            return self.set_to_intrinsic(d, intrinsic, &[a, b, c]);
        }
        let [high, low] = [Op::Max(ty.sign()), Op::Min(ty.sign())].map(|op| self.b.binary(op, a, b));
        let difference = self.b.sub(high, low);
        let result = self.b.add(difference, c);
        self.set(d, ty, result)
    }

    pub fn dot_pairs(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let start = if m.require(&["lo", "hi"])? == "hi" { 16 } else { 0 };
        let (a_type, b_type, [d, a, b, c]) = (m.number_type()?, m.number_type()?, exactly(operands)?);
        let [a, b, mut sum] = self.get_all([a, b, c], PtxType::U32)?;
        if a_type.sign() == b_type.sign() {
            let intrinsic = match (start, a_type.sign()) {
                (0, Sign::Signed) => Intrinsic::Dp2aLowS,
                (0, Sign::Unsigned) => Intrinsic::Dp2aLowU,
                (_, Sign::Signed) => Intrinsic::Dp2aHighS,
                (_, Sign::Unsigned) => Intrinsic::Dp2aHighU,
            };
            return self.set_to_intrinsic(d, intrinsic, &[a, b, sum]);
        }
        for index in 0..2 {
            let half = self.field(a_type.sign(), a, 16 * index, 16);
            let byte = self.field(b_type.sign(), b, start + 8 * index, 8);
            let product = self.b.mul(half, byte);
            sum = self.b.add(sum, product);
        }
        self.set(d, PtxType::U32, sum)
    }

    /// The SIMD video instructions, with their default lane selectors.
    pub fn video(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (name, lanes) = m.opcode.split_at(m.opcode.len() - 1);
        let lane = if lanes == "4" { Type::I8 } else { Type::I16 };
        let (d_type, a_type, b_type) = (m.number_type()?, m.number_type()?, m.number_type()?);
        let (saturate, accumulate, [d, a, b, c]) = (m.has("sat"), m.has("add"), exactly(operands)?);
        let [a, b, mut sum] = self.get_all([a, b, c], PtxType::U32)?;
        if (name, lane) == ("vabsdiff", Type::I8)
            && !saturate
            && [a_type, b_type].map(|ty| ty.sign()) == [Sign::Unsigned; 2]
        {
            return match accumulate {
                true => self.set_to_intrinsic(d, Intrinsic::Sad4, &[a, b, sum]),
                false => self.set_to_intrinsic(d, Intrinsic::AbsDiff4, &[a, b]),
            };
        }
        let mut parts = Vec::new();
        for offset in (0..32).step_by(lane.bits() as usize) {
            let x = self.field(a_type.sign(), a, offset, lane.bits());
            let y = self.field(b_type.sign(), b, offset, lane.bits());
            let mut result = match name {
                "vadd" | "vavrg" => self.b.add(x, y),
                "vsub" | "vabsdiff" => self.b.sub(x, y),
                "vmin" => self.b.binary(Op::Min(Sign::Signed), x, y),
                _ => self.b.binary(Op::Max(Sign::Signed), x, y),
            };
            if name == "vabsdiff" {
                result = self.b.unary(Op::Abs, result);
            } else if name == "vavrg" {
                // Halves round away from zero.
                let non_negative = self.b.icmp_imm(IntCond::Sge, result, 0);
                let bias = self.b.resize(Sign::Unsigned, Type::I32, non_negative);
                result = self.b.add(result, bias);
                result = self.b.binary_imm(Op::Shr(Sign::Signed), result, 1);
            }
            if saturate {
                result = self.clamp(result, PtxType { ty: lane, ..d_type });
            }
            if accumulate {
                sum = self.b.add(sum, result);
            } else {
                parts.push(self.b.extract(lane, result, 0));
            }
        }
        let result = if accumulate { sum } else { self.b.concatenate(Type::I32, &parts) };
        self.set(d, PtxType::U32, result)
    }
}
