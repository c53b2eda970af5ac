//! Floating-point arithmetic and conversions.

use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::{BF16, BF16x2, F16, F16x2, F32, F64, I1, I8, I16, I32, I64};
use warpc_ir::{FloatCond, FloatMode, IntCond, Intrinsic, MinMaxMode, Op, Rounding, Sign, Type};
use warpc_sass_isa::{Value, part};

use super::{Translated, Translator, Unknown};
use crate::code::Operand;

/// The type that a modifier names, where no name means single precision.
fn float_type(name: &str) -> Type {
    match name {
        "F16" => F16,
        "BF16" => BF16,
        "F64" => F64,
        _ => F32,
    }
}

/// The type and sign that a modifier names, where no name means a signed word.
fn integer_type(name: &str) -> (Type, Sign) {
    let ty = match name.get(1..) {
        Some("8") => I8,
        Some("16") => I16,
        Some("64") => I64,
        _ => I32,
    };
    (ty, if name.starts_with('U') { Unsigned } else { Signed })
}

impl Translator<'_> {
    pub(super) fn float(&mut self) -> Translated {
        if ["FMZ", "XORSIGN", "RELU"].iter().any(|name| self.has(name)) {
            return Err(Unknown);
        }
        let (name, mode, op) = (self.name(), self.mode(), self.instruction.op);
        let ty = match name.as_bytes()[0] {
            b'D' => F64,
            b'H' if self.has("BF16_V2") => BF16x2,
            b'H' => F16x2,
            _ => F32,
        };
        let result = match name {
            "HADD2" if self.has("F32") => {
                let terms = [0, 1].map(|index| {
                    let half = self.halves(index, ty)[0];
                    self.compute(Op::FConvert(FloatMode::IEEE), F32, &[half])
                });
                self.compute(Op::FAdd(mode), F32, &terms)
            }
            "FADD" | "DADD" | "HADD2" => self.arithmetic(Op::FAdd(mode), ty, 2),
            "FMUL" | "DMUL" | "HMUL2" => {
                let mut factors = [self.real(0, ty), self.real(1, ty)];
                let scales = [("D8", 0.125), ("D4", 0.25), ("D2", 0.5), ("M2", 2.0), ("M4", 4.0), ("M8", 8.0)];
                if let Some(scale) = self.choose(&scales).map(f32::to_bits) {
                    factors[0] = self.apply_number(Op::FMul(FloatMode::IEEE), factors[0], scale.into());
                }
                self.compute(Op::FMul(mode), ty, &factors)
            }
            "FFMA" | "DFMA" | "HFMA2" => self.arithmetic(Op::Fma(mode), ty, 3),
            "FMNMX" | "HMNMX2" => {
                let mode = MinMaxMode { ftz: mode.ftz, propagate_nan: self.has("NAN") };
                let operands = [self.real(0, ty), self.real(1, ty)];
                self.extreme(Op::FMin(mode), Op::FMax(mode), operands, 2)
            }
            "FSEL" => {
                let (a, b, condition) = (self.real(0, ty), self.real(1, ty), self.condition(2));
                self.select(condition, a, b)
            }
            "FSETP" | "DSETP" | "FSET" => {
                let operands = [self.real(0, ty), self.real(1, ty)];
                let outcome = self.compare_floats(operands);
                self.set_outcome(outcome);
                self.truth(outcome, F32, 1f32.to_bits().into())
            }
            "HSETP2" | "HSET2" => self.compare_halves(ty),
            // The slow path that this chooses is right for all operands.
            "FCHK" => {
                let always = self.number(I1, 1);
                self.set_predicate(0, always);
                return Ok(());
            }
            "MUFU" => self.function()?,
            "F2F" => {
                let source = self.real(0, float_type(op.modifier(2)));
                self.compute(Op::FConvert(mode), float_type(op.modifier(1)), &[source])
            }
            "FRND" => self.arithmetic(Op::FRound(mode), float_type(op.modifier(0)), 1),
            "F2I" => {
                let (to, sign) = integer_type(op.modifier(1));
                let source = self.real(0, float_type(op.modifier(2)));
                let whole = self.compute(Op::FloatToInt(sign, mode), to, &[source]);
                if to.bits() < 32 { self.compute(Op::Extend(sign), I32, &[whole]) } else { whole }
            }
            "I2F" | "I2FP" => {
                let (to, from) = if name == "I2F" { (op.modifier(1), op.modifier(2)) } else { ("", op.modifier(1)) };
                let (from, sign) = integer_type(from);
                let source = if from == I64 { self.pair(0) } else { self.piece(0, from) };
                self.compute(Op::IntToFloat(sign, mode.rounding), float_type(to), &[source])
            }
            "F2FP" => self.convert_pairs(mode)?,
            _ => return Err(Unknown),
        };
        self.set(result);
        Ok(())
    }

    fn mode(&self) -> FloatMode {
        use Rounding::*;
        let roundings = [("RM", Down), ("FLOOR", Down), ("RP", Up), ("CEIL", Up), ("RZ", Zero), ("TRUNC", Zero)];
        FloatMode {
            rounding: self.choose(&roundings).unwrap_or(Nearest),
            ftz: self.has("FTZ"),
            saturate: self.has("SAT"),
        }
    }

    /// The half or byte of a word that a conversion reads.
    fn piece(&mut self, index: usize, ty: Type) -> Operand {
        let word = self.word(index);
        if ty.bits() == 32 {
            return word.as_type(ty);
        }
        let shifted =
            self.apply_number(Op::Shr(Unsigned), word, u64::from(self.source(index).part) * u64::from(ty.bits()));
        self.compute(Op::Trunc, ty.as_int(), &[shifted]).as_type(ty)
    }

    /// A source, with its choice of halves, absolute value and negation applied.
    fn real(&mut self, index: usize, ty: Type) -> Operand {
        let source = self.source(index);
        let mut bits = match (ty, source.value) {
            (F64, Value::Immediate(high)) => self.number(I64, u64::from(high) << 32),
            (F64, _) => self.pair(index),
            (F16x2 | BF16x2, _) if source.part >= part::LOW_TWICE => {
                let (word, selector) = (self.word(index), if source.part == part::LOW_TWICE { 0x1010 } else { 0x3232 });
                let selector = self.number(I32, selector);
                self.compute(Op::Permute, I32, &[word, word, selector])
            }
            _ => self.piece(index, ty.as_int()),
        };
        let signs = if ty.is_packed() { 0x8000_8000 } else { ty.sign_bit() };
        if source.absolute {
            bits = self.apply_number(Op::And, bits, !signs);
        }
        if source.negate {
            bits = self.apply_number(Op::Xor, bits, signs);
        }
        bits.as_type(ty)
    }

    fn halves(&mut self, index: usize, ty: Type) -> [Operand; 2] {
        let word = self.real(index, ty).as_type(I32);
        let high = self.apply_number(Op::Shr(Unsigned), word, 16);
        [word, high].map(|part| self.compute(Op::Trunc, I16, &[part]).as_type(ty.element()))
    }

    fn arithmetic(&mut self, op: Op, ty: Type, sources: usize) -> Operand {
        let operands: Vec<Operand> = (0..sources).map(|index| self.real(index, ty)).collect();
        self.compute(op, ty, &operands)
    }

    fn compare_floats(&mut self, [a, b]: [Operand; 2]) -> Operand {
        let mode = MinMaxMode::default();
        // These two say whether the first operand is the one wanted.
        if let Some(op) = self.choose(&[("MIN", Op::FMin(mode)), ("MAX", Op::FMax(mode))]) {
            let wanted = self.apply(op, a, b);
            return self.compute(Op::ICmp(IntCond::Eq), I1, &[wanted.as_type(I64), a.as_type(I64)]);
        }
        match self.instruction.op.modifiers().find_map(|name| FloatCond::from_name(&name.to_lowercase())) {
            Some(cond) => self.compute(Op::FCmp { cond, ftz: self.has("FTZ") }, I1, &[a, b]),
            None => self.number(I1, self.has("T").into()),
        }
    }

    /// An outcome as a number: `one` with `.BF`, and otherwise all ones.
    fn truth(&mut self, outcome: Operand, ty: Type, one: u64) -> Operand {
        let holds = self.combine(outcome);
        let yes = self.number(ty, if self.has("BF") { one } else { u64::MAX });
        let no = self.number(ty, 0);
        self.select(holds, yes, no)
    }

    fn compare_halves(&mut self, ty: Type) -> Operand {
        let (a, b) = (self.halves(0, ty), self.halves(1, ty));
        let outcomes = [0, 1].map(|half| self.compare_floats([a[half], b[half]]));
        if self.has("H_AND") {
            let both = self.apply(Op::And, outcomes[0], outcomes[1]);
            self.set_outcome(both);
        } else {
            for (position, outcome) in outcomes.into_iter().enumerate() {
                let combined = self.combine(outcome);
                self.set_predicate(position, combined);
            }
        }
        let truths = outcomes.map(|outcome| self.truth(outcome, I16, if ty == F16x2 { 0x3c00 } else { 0x3f80 }));
        self.compute(Op::Pack, I32, &truths)
    }

    fn function(&mut self) -> Translated<Operand> {
        use Intrinsic::*;
        if let Some(function) = self.choose(&[("RCP64H", RcpHigh), ("RSQ64H", RsqrtHigh)]) {
            let words = [self.number(I32, 0), self.real(0, F32).as_type(I32)];
            let double = self.compute(Op::Pack, I64, &words).as_type(F64);
            let result = self.compute(function, F64, &[double]);
            return Ok(self.halves_of(result)[1]);
        }
        let functions = [("COS", CosFtz), ("SIN", SinFtz), ("EX2", Exp2Ftz), ("LG2", Log2Ftz), ("RCP", RcpFtz)];
        let others = [("RSQ", RsqrtFtz), ("SQRT", SqrtFtz), ("TANH", Tanh)];
        let function = self.choose(&functions).or(self.choose(&others)).ok_or(Unknown)?;
        let (ty, convert) = (float_type(self.instruction.op.modifier(1)), Op::FConvert(FloatMode::IEEE));
        let source = self.real(0, ty);
        let mut operand = if ty == F32 { source } else { self.compute(convert, F32, &[source]) };
        // The hardware takes an angle in whole turns.
        if matches!(function, CosFtz | SinFtz) {
            let whole = self.compute(Op::FRound(FloatMode::IEEE), F32, &[operand]);
            let turns = self.apply(Op::FSub(FloatMode::IEEE), operand, whole);
            operand = self.apply_number(Op::FMul(FloatMode::IEEE), turns, std::f32::consts::TAU.to_bits().into());
        }
        let result = self.compute(function, F32, &[operand]);
        Ok(if ty == F32 { result } else { self.compute(convert, ty, &[result]) })
    }

    /// The first source goes to the high half.
    fn convert_pairs(&mut self, mode: FloatMode) -> Translated<Operand> {
        use Intrinsic::*;
        if let Some(unpack) = self.choose(&[("F16.E4M3", UnpackE4M3), ("F16.E5M2", UnpackE5M2)]) {
            let bytes = self.piece(0, I16);
            return Ok(self.compute(unpack, F16x2, &[bytes]));
        }
        let (high, low) = (self.real(0, F32), self.real(1, F32));
        let halves = match self.choose(&[("E4M3", PackE4M3), ("E5M2", PackE5M2)]) {
            Some(pack) => [self.compute(pack, I16, &[high, low]), self.piece(2, I16)],
            None if self.has("SATFINITE") => return Err(Unknown),
            None => {
                let to = if self.has("BF16.F32.PACK_AB") { BF16 } else { F16 };
                [low, high].map(|single| self.compute(Op::FConvert(mode), to, &[single]).as_type(I16))
            }
        };
        Ok(self.compute(Op::Pack, I32, &halves))
    }
}
