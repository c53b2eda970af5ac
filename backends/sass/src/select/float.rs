//! Floating-point arithmetic and conversions.

use warpc_ir::Type::{BF16, F16, F32, F64};
use warpc_ir::{self as ir, FloatMode, InstData, MinMaxMode, Rounding, Sign, Type, Value};
use warpc_sass_isa::{Op, Opcode, part};

use super::logic::INPUTS;
use super::operands::{commute, signedness};
use super::{Selector, Words, one};
use crate::mir::{Kind, Operand};

const SIGN: u32 = 1 << 31;
const SIGNS_OF_HALVES: u32 = SIGN | SIGN >> 16;
const MINUS_ZERO: Operand = Operand::ZERO.negated();

fn rounding_name(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Nearest => "",
        Rounding::Zero => "RZ",
        Rounding::Down => "RM",
        Rounding::Up => "RP",
    }
}

fn integral_name(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Nearest => "",
        Rounding::Zero => "TRUNC",
        Rounding::Down => "FLOOR",
        Rounding::Up => "CEIL",
    }
}

fn sign_bits(ty: Type) -> u32 {
    if ty.element().bits() == 16 { SIGNS_OF_HALVES } else { SIGN }
}

/// Takes the absolute value of a source if asked, and then negates it if asked.
fn with_sign(ty: Type, operand: Operand, absolute: bool, negate: bool) -> Operand {
    let apply =
        |bits: u32| (if absolute { bits & !sign_bits(ty) } else { bits }) ^ if negate { sign_bits(ty) } else { 0 };
    match operand.kind {
        Kind::Immediate(bits) => Operand::immediate(apply(bits)),
        Kind::WideImmediate(low, high) => Operand::new(Kind::WideImmediate(low, apply(high))),
        _ if absolute => Operand { absolute, negate, ..operand },
        _ => operand.negated_if(negate),
    }
}

/// Chooses the result's format, where one is given, and then the source's. Both groups know the same names.
fn converting(opcode: Opcode, result: &str, source: &str) -> Op {
    Op::from(opcode).with_in(1, result).with_in(2, source)
}

fn format_name(ty: Type) -> &'static str {
    match ty {
        F16 => "F16",
        BF16 => "BF16",
        F64 => "F64",
        _ => "F32",
    }
}

/// As most conversions name it: single precision goes without saying.
fn implied_name(ty: Type) -> &'static str {
    if ty == F32 { "" } else { format_name(ty) }
}

fn integer_name(sign: Sign, ty: Type) -> &'static str {
    let [signed, unsigned] = match ty {
        Type::I8 => ["S8", "U8"],
        Type::I16 => ["S16", "U16"],
        Type::I64 => ["S64", "U64"],
        _ => ["", "U32"],
    };
    if sign == Sign::Signed { signed } else { unsigned }
}

fn half_op(opcode: Opcode, ty: Type, ftz: bool) -> Op {
    if ty.element() == BF16 { opcode.with("BF16_V2") } else { Op::from(opcode).with_if(ftz, "FTZ") }
}

impl Selector<'_> {
    /// A source of arithmetic, with any negation or absolute value folded into it.
    pub(super) fn float_source(&mut self, value: Value) -> Operand {
        let ty = self.ir.ty(value);
        let (mut value, mut absolute, mut negate) = (value, false, false);
        while let Some(inst) = self.producer(value).filter(|inst| matches!(inst.op, ir::Op::FNeg | ir::Op::FAbs)) {
            negate ^= inst.op == ir::Op::FNeg && !absolute;
            absolute |= inst.op == ir::Op::FAbs;
            value = inst.args[0];
        }
        let words = self.words(value);
        let operand = match (ty, words[0].as_number()) {
            (F64, Some(0)) if words[1].as_number().is_some() => words[1],
            (F64, _) => self.wide_source(words),
            (F16 | BF16, Some(bits)) => Operand::number((bits & 0xffff) * 0x1_0001),
            (F16 | BF16, None) => {
                let (word, byte) = self.bytes_of(value);
                Operand { part: if byte == 0 { part::LOW_TWICE } else { part::HIGH_TWICE }, ..self.register(word) }
            }
            _ => words[0],
        };
        with_sign(ty, operand, absolute, negate)
    }

    /// The source of a conversion: registers, with a half in the low bits.
    fn conversion_source(&mut self, value: Value) -> Operand {
        match self.ir.ty(value) {
            F32 => self.float_source(value),
            _ => self.registers_of(value),
        }
    }

    pub(super) fn arithmetic(&mut self, mode: FloatMode, inst: &InstData) -> Words {
        let ty = self.result_type(inst);
        let mut sources = [Operand::ZERO; 3];
        for (source, &arg) in sources.iter_mut().zip(&inst.args) {
            *source = self.float_source(arg);
        }
        sources[1] = with_sign(ty, sources[1], false, matches!(inst.op, ir::Op::FSub(_)));
        [sources[0], sources[1]] = commute(sources[0], sources[1]);
        let [single, double, half] = match inst.op {
            ir::Op::FMul(_) => [Opcode::Fmul, Opcode::Dmul, Opcode::Hmul2],
            ir::Op::Fma(_) => [Opcode::Ffma, Opcode::Dfma, Opcode::Hfma2],
            _ => [Opcode::Fadd, Opcode::Dadd, Opcode::Hadd2],
        };
        let op = match ty {
            F32 => single.with(rounding_name(mode.rounding)).with_if(mode.ftz, "FTZ"),
            F64 => double.with(rounding_name(mode.rounding)),
            _ => half_op(half, ty, mode.ftz),
        };
        self.compute_as(ty, op.with_if(mode.saturate, "SAT"), &sources[..inst.args.len()])
    }

    pub(super) fn change_sign(&mut self, inst: &InstData) -> Words {
        let ty = self.result_type(inst);
        if matches!(ty, F32 | F64) {
            let source = self.float_source(inst.results[0]);
            return self.compute_as(ty, if ty == F32 { Opcode::Fadd } else { Opcode::Dadd }, &[MINUS_ZERO, source]);
        }
        let table = if inst.op == ir::Op::FNeg { INPUTS[0] ^ INPUTS[1] } else { INPUTS[0] & !INPUTS[1] };
        one(self.bitwise(table, &[self.word(inst.args[0]), Operand::number(SIGNS_OF_HALVES)]))
    }

    pub(super) fn float_extreme(&mut self, mode: MinMaxMode, inst: &InstData) -> Words {
        let (ty, is_max) = (self.result_type(inst), matches!(inst.op, ir::Op::FMax(_)));
        let [a, b] = [self.float_source(inst.args[0]), self.float_source(inst.args[1])];
        if ty == F64 {
            let takes_first = self.test(Opcode::Dsetp.with(if is_max { "MAX" } else { "MIN" }), &[a, b]);
            return self.choose_pair(takes_first, self.words(inst.args[0]), self.words(inst.args[1]));
        }
        let op = half_op(if ty == F32 { Opcode::Fmnmx } else { Opcode::Hmnmx2 }, ty, mode.ftz);
        let [a, b] = commute(a, b);
        one(self.compute(op.with_if(mode.propagate_nan, "NAN"), &[a, b, Operand::TRUE.negated_if(is_max)]))
    }

    pub(super) fn round(&mut self, mode: FloatMode, inst: &InstData) -> Words {
        let (ty, source) = (self.result_type(inst), self.conversion_source(inst.args[0]));
        let op = match ty {
            F64 => Opcode::Frnd64.into(),
            _ => Opcode::Frnd.with(implied_name(ty)).with_if(mode.ftz && ty == F32, "FTZ"),
        };
        self.compute_as(ty, op.with(integral_name(mode.rounding)), &[source])
    }

    pub(super) fn convert_float(&mut self, mode: FloatMode, inst: &InstData) -> Words {
        let (value, to) = (inst.args[0], self.result_type(inst));
        let from = self.ir.ty(value);
        let flushes = mode.ftz && (from == F32 || to == F32);
        if let Some(inner) = self.absorbable(value).filter(|_| (from, to, mode.saturate) == (F32, F32, true))
            && let ir::Op::FAdd(own) | ir::Op::FSub(own) | ir::Op::FMul(own) | ir::Op::Fma(own) = inner.op
            && own.ftz == mode.ftz
        {
            return self.arithmetic(FloatMode { saturate: true, ..own }, inner);
        }
        let can_pack = Opcode::F2fp.exists_on(self.arch);
        let converted = match (from, to) {
            _ if from == to => self.words(value),
            (F16, F32) => {
                let source = self.float_source(value);
                let source = self.register(source);
                let source = Operand { part: source.part.max(part::LOW_TWICE), ..source };
                one(self.compute(Opcode::Hadd2.with("F32"), &[MINUS_ZERO, source]))
            }
            (BF16, F32) => one(match self.bytes_of(value) {
                (word, 0) => self.shift_left(word, Operand::number(16)),
                (word, _) => self.and(word, Operand::number(0xffff_0000)),
            }),
            (F32, F16 | BF16)
                if can_pack && !flushes && matches!(mode.rounding, Rounding::Nearest | Rounding::Zero) =>
            {
                one(self.pack_floats(to, mode.rounding, Operand::ZERO, self.word(value)))
            }
            _ => {
                let opcode = if from == F64 || to == F64 { Opcode::F2f64 } else { Opcode::F2f };
                let rounding = if to == F64 { "" } else { rounding_name(mode.rounding) };
                let op = converting(opcode, format_name(to), format_name(from)).with(rounding).with_if(flushes, "FTZ");
                let source = self.conversion_source(value);
                self.compute_as(to, op, &[source])
            }
        };
        // Adding zero flushes or saturates.
        let zero = if mode.saturate { Operand::ZERO } else { MINUS_ZERO };
        match to {
            F32 if mode.saturate || (flushes && matches!(from, F32 | BF16)) => {
                let op = Op::from(Opcode::Fadd).with_if(flushes, "FTZ").with_if(mode.saturate, "SAT");
                one(self.compute(op, &[zero, converted[0]]))
            }
            F16 if mode.saturate => one(self.compute(Opcode::Hadd2.with("SAT"), &[zero, converted[0]])),
            _ => converted,
        }
    }

    /// If two values are singles rounded to halves, rounds and joins them in one instruction.
    pub(super) fn round_pair(&mut self, values: &[Value]) -> Option<Operand> {
        let single = |mut value: Value| {
            while let Some(inst) = self.producer(value).filter(|inst| inst.op == ir::Op::Bitcast) {
                value = inst.args[0];
            }
            let inst = self.producer(value).filter(|inst| inst.op == ir::Op::FConvert(FloatMode::IEEE))?;
            (self.ir.ty(inst.args[0]) == F32).then(|| (self.ir.ty(value), self.word(inst.args[0])))
        };
        let &[low, high] = values else { return None };
        let ((ty, low), (other, high)) = (single(low)?, single(high)?);
        (ty == other && Opcode::F2fp.exists_on(self.arch)).then(|| self.pack_floats(ty, Rounding::Nearest, high, low))
    }

    /// Rounds two singles to a pair of halves.
    pub(super) fn pack_floats(&mut self, ty: Type, rounding: Rounding, high: Operand, low: Operand) -> Operand {
        let format = if ty == BF16 { "BF16.F32.PACK_AB" } else { "F16.F32.PACK_AB" };
        self.compute(Opcode::F2fp.with(format).with(rounding_name(rounding)), &[high, low])
    }

    pub(super) fn int_to_float(&mut self, sign: Sign, rounding: Rounding, inst: &InstData) -> Words {
        let (value, to) = (inst.args[0], self.result_type(inst));
        let is_wide = self.ir.ty(value) == Type::I64;
        let source = if is_wide { self.registers_of(value) } else { self.extended(sign, value) };
        let is_simple = !is_wide && to == F32 && matches!(rounding, Rounding::Nearest | Rounding::Zero);
        let op = if is_simple && Opcode::I2fp.exists_on(self.arch) {
            Opcode::I2fp.with(signedness(sign))
        } else {
            let opcode = if is_wide || to == F64 { Opcode::I2f64 } else { Opcode::I2f };
            converting(opcode, implied_name(to), integer_name(sign, if is_wide { Type::I64 } else { Type::I32 }))
        };
        self.compute_as(to, op.with(rounding_name(rounding)), &[source])
    }

    pub(super) fn float_to_int(&mut self, sign: Sign, mode: FloatMode, inst: &InstData) -> Words {
        let (from, to) = (self.ir.ty(inst.args[0]), self.result_type(inst));
        let is_wide = from == F64 || to == Type::I64;
        // Hopper converts only doubles straight to bytes.
        let through = if to == Type::I8 && !is_wide { Type::I32 } else { to };
        let op = converting(
            if is_wide { Opcode::F2i64 } else { Opcode::F2i },
            integer_name(sign, through),
            implied_name(from),
        );
        let op = op.with(integral_name(mode.rounding)).with_if(mode.ftz && from == F32, "FTZ").with_if(!is_wide, "NTZ");
        let source = self.conversion_source(inst.args[0]);
        let mut words = self.compute_as(through, op, &[source]);
        if through != to {
            let bounds: &[(i32, Operand)] = match sign {
                Sign::Signed => &[(i8::MAX.into(), Operand::TRUE), (i8::MIN.into(), Operand::FALSE)],
                Sign::Unsigned => &[(u8::MAX.into(), Operand::TRUE)],
            };
            for &(bound, is_upper) in bounds {
                words[0] = self.compute(
                    Opcode::Vimnmx.with(signedness(sign)),
                    &[words[0], Operand::number(bound as u32), is_upper],
                );
            }
        }
        words
    }
}
