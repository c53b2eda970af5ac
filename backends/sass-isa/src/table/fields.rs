//! The fields and modifier groups that rows share, and the macros in which rows are written.

use super::{Adjust, Field, Form, Group, Opcode, Place, Style};
use crate::arch::{Arch, Archs};
use crate::instruction::{File, Instruction, Value};

pub const fn general(at: u8) -> Field {
    Field::new(Place::Register(File::General, at))
}

pub const fn uniform(at: u8) -> Field {
    Field::new(Place::Register(File::Uniform, at))
}

pub const fn predicate(at: u8) -> Field {
    Field::new(Place::Register(File::Predicate, at))
}

pub const fn condition(at: u8) -> Field {
    predicate(at).adjust(Adjust::Not)
}

pub const fn number(at: u8, bits: u8) -> Field {
    Field::new(Place::Unsigned(at, bits))
}

pub const fn negatable(field: Field) -> Field {
    field.adjust(Adjust::Negate)
}

pub const fn invertible(field: Field) -> Field {
    field.adjust(Adjust::Complement)
}

pub const fn float(field: Field) -> Field {
    field.adjust(Adjust::Sign).style(Style::Float)
}

pub const fn double(field: Field) -> Field {
    field.adjust(Adjust::Sign).style(Style::Double).pair()
}

pub const fn halves(field: Field) -> Field {
    field.adjust(Adjust::SignAndHalves).style(Style::Halves)
}

pub const fn bit(position: u8) -> u128 {
    1 << position
}

/// A predicate field that is not used holds `PT`.
pub const fn unused(at: u8) -> u128 {
    7 << at
}

/// A carry input that is not used holds `!PT`.
pub const fn no_carry(at: u8) -> u128 {
    15 << at
}

pub const D: Field = general(16);
pub const A: Field = Field::new(Place::A);
pub const B: Field = Field::new(Place::B);
pub const C: Field = Field::new(Place::C);
pub const BC: Field = Field::new(Place::BOrC);
pub const P: Field = predicate(81);
pub const Q: Field = predicate(84);
pub const IF: Field = condition(87);
pub const CARRY: Field = IF.or_false();
pub const SHIFT: Field = number(75, 5);
pub const BARRIER: Field = Field::new(Place::Register(File::Barrier, 16));
pub const TARGET: Field = Field::new(Place::BranchTarget);
pub const SPECIAL: Field = number(72, 8).style(Style::SpecialRegister);
pub const BASE: Field = general(24).style(Style::Address);
pub const BASE64: Field = general(24).style(Style::WideAddress).pair();
pub const OFFSET: Field = Field::new(Place::Signed(40, 24)).style(Style::InAddress);
pub const LOADED: Field = D.sized(access_words);
pub const STORED: Field = general(32).sized(access_words);
pub const SWAPPED: Field = general(64).sized(access_words);
pub const BANK: Field = Field::new(Place::Constant);
pub const BARRIER_NAME: Field = number(54, 4);
pub const THREADS: Field = number(42, 12).optional();
pub const DIMENSIONS: Field = number(61, 3).style(Style::Named(&["1D", "2D", "3D", "CUBE", "ARRAY_1D", "ARRAY_2D"]));
/// A 32-bit offset in place of the usual 24 bits.
pub const LONG_OFFSET: Field = Field::new(Place::Signed(32, 32)).style(Style::InAddress);
pub const NO_C: u128 = 255 << 64;
/// Set when an instruction names a uniform register.
pub const UR: u128 = bit(91);

pub const fn descriptor(at: u8) -> Field {
    uniform(at).style(Style::Descriptor).pair()
}

pub const fn added(at: u8) -> Field {
    uniform(at).style(Style::InAddress)
}

/// A base that is a pair, or one word to add to a pair of uniform registers, as the bit at `at` says.
pub const fn either_base(at: u8) -> Field {
    BASE.adjust(Adjust::Width(at)).sized(base_words)
}

fn base_words(instruction: &Instruction) -> u8 {
    1 + instruction.sources().first().map_or(0, |base| base.part)
}

/// A bindless fetch takes the texture, and then any level of detail.
pub fn handle_words(instruction: &Instruction) -> u8 {
    1 + u8::from(instruction.op.has("LL"))
}

pub fn access_words(instruction: &Instruction) -> u8 {
    let words = |name| match name {
        "64" | "S64" | "U64" | "F64.RN" | "2" | "F32x2.FTZ.RN" => Some(2),
        "128" | "4" | "F32x4.FTZ.RN" => Some(4),
        _ => None,
    };
    instruction.op.modifiers().find_map(words).unwrap_or(1)
}

pub fn clock_words(instruction: &Instruction) -> u8 {
    if instruction.op.has("32") { 1 } else { 2 }
}

/// Conversions give the type of the result in their second group and that of the source in their third.
pub fn converted_words<const GROUP: usize>(instruction: &Instruction) -> u8 {
    if instruction.op.modifier(GROUP).ends_with("64") { 2 } else { 1 }
}

pub fn accumulator_words(instruction: &Instruction) -> u8 {
    if instruction.op.has("F16") || instruction.op.has("8816") { 2 } else { 4 }
}

pub fn matrix_a_words(instruction: &Instruction) -> u8 {
    let op = instruction.op;
    match op.modifier(0) {
        "8816" => 1,
        "16816" if op.opcode == Opcode::Imma => 2,
        "1688" if op.has("TF32") => 4,
        "1688" | "1684" => 2,
        _ => 4,
    }
}

pub fn matrix_b_words(instruction: &Instruction) -> u8 {
    matrix_a_words(instruction).div_ceil(2)
}

pub fn coordinate_words(instruction: &Instruction) -> u8 {
    let mut operands = instruction.op.row().fields().zip(&instruction.operands);
    match operands.find(|(field, _)| field.style == DIMENSIONS.style).map(|(_, operand)| operand.value) {
        Some(Value::Immediate(0)) => 1,
        Some(Value::Immediate(1 | 4)) => 2,
        _ => 3,
    }
}

/// A fetch of some channels puts the first two in one pair of registers, and any others in a second.
pub fn channel_words<const SKIPPED: u32>(instruction: &Instruction) -> u8 {
    match instruction.operands.last().map(|operand| operand.value) {
        Some(Value::Immediate(channels)) => channels.count_ones().saturating_sub(SKIPPED).clamp(1, 2) as u8,
        _ => 2,
    }
}

macro_rules! group {
    ([$($position:literal),*] $($name:literal $value:literal)*) => {
        Group { positions: &[$($position),*], choices: &[$(($name, $value)),*] }
    };
}

macro_rules! flag {
    ($name:literal $position:literal) => {
        group!([$position] "" 0 $name 1)
    };
}

/// A word that is always there, with the bit that it stands for, if any.
macro_rules! always {
    ($name:literal) => {
        group!([] $name 0)
    };
    ($name:literal $position:literal) => {
        group!([$position] $name 1)
    };
}

pub const X: Group = always!("X" 74);
pub const E: Group = always!("E" 72);
pub const FTZ: Group = flag!("FTZ" 80);
pub const SAT: Group = flag!("SAT" 77);
pub const BF16: Group = flag!("BF16_V2" 85);
pub const SIGNED: Group = group!([73] "" 1 "U32" 0);
pub const ROUND: Group = group!([78, 79] "" 0 "RM" 1 "RP" 2 "RZ" 3);
pub const ROUND_TO_INTEGER: Group = group!([78, 79] "" 0 "FLOOR" 1 "CEIL" 2 "TRUNC" 3);
pub const FLUSH: Group = group!([80, 76] "" 0 "FTZ" 1 "FMZ" 2);
pub const COMBINE: Group = group!([74, 75] "AND" 0 "OR" 1 "XOR" 2);
pub const HALF_COMBINE: Group = group!([69, 70] "AND" 0 "OR" 1 "XOR" 2);
pub const ORDER: Group = group!([76, 77, 78] "F" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "T" 7);
pub const FLOAT_ORDER: Group = group!([76, 77, 78, 79] "F" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "NUM" 7
    "NAN" 8 "LTU" 9 "EQU" 10 "LEU" 11 "GTU" 12 "NEU" 13 "GEU" 14 "T" 15);
pub const DOUBLE_ORDER: Group = group!([76, 77, 78, 79] "MIN" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "NUM" 7
    "NAN" 8 "LTU" 9 "EQU" 10 "LEU" 11 "GTU" 12 "NEU" 13 "GEU" 14 "MAX" 15);
pub const SIZE: Group = group!([73, 74, 75] "" 4 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "64" 5 "128" 6);
pub const EVICT: Group = group!([84, 85, 86] "" 1 "EF" 0 "EL" 2 "LU" 3 "EU" 4 "NA" 5);
pub const PREFETCH: Group = group!([68, 69] "" 0 "LTC64B" 1 "LTC128B" 2 "LTC256B" 3);
pub const COHERENCE: Group = group!([77, 78, 79, 80] "" 0 "CONSTANT" 4 "STRONG.SM" 5 "STRONG.GPU" 7 "STRONG.SYS" 10);
pub const ATOMIC: Group =
    group!([87, 88, 89, 90] "ADD" 0 "MIN" 1 "MAX" 2 "INC" 3 "DEC" 4 "AND" 5 "OR" 6 "XOR" 7 "EXCH" 8);
pub const REDUCTION: Group = group!([87, 88, 89] "ADD" 0 "MIN" 1 "MAX" 2 "INC" 3 "DEC" 4 "AND" 5 "OR" 6 "XOR" 7);
pub const ATOMIC_SIZE: Group = group!([73, 74, 75] "" 0 "S32" 1 "64" 2 "S64" 3 "128" 4);
pub const FLOAT_ATOMIC: Group = group!([88, 89] "ADD" 0 "MIN" 1 "MAX" 2);
pub const FLOAT_ATOMIC_TYPE: Group = group!([73, 74, 75, 76] "F32.FTZ.RN" 9 "F16x2.RN" 0 "BF16x2.RN" 3
    "F32x2.FTZ.RN" 10 "F32x4.FTZ.RN" 11 "F64.RN" 15);
pub const COMPARE_AND_SWAP: Group = group!([87, 88] "CAS" 0 "CAST" 1 "CAST.SPIN" 3);
pub const FUNCTION: Group = group!([74, 75, 76, 77] "COS" 0 "SIN" 1 "EX2" 2 "LG2" 3 "RCP" 4 "RSQ" 5 "SQRT" 8 "TANH" 9);
pub const SHUFFLE: Group = group!([58, 59] "IDX" 0 "UP" 1 "DOWN" 2 "BFLY" 3);
pub const VOTE: Group = group!([72, 73] "ALL" 0 "ANY" 1 "EQ" 2);
pub const BARRIER_KIND: Group = group!([77, 80] "SYNC.DEFER_BLOCKING" 2 "SYNC" 0 "ARV" 1);
pub const BARRIER_REDUCTION: Group = group!([74, 75, 78] "RED.POPC" 4 "RED.AND" 5 "RED.OR" 6);
pub const DEFER: Group = group!([80] "DEFER_BLOCKING" 1 "" 0);
pub const MATRIX_LAYOUT: Group = group!([78] "16.M88" 0 "16.MT88" 1);
pub const MATRIX_COUNT: Group = group!([72, 73] "" 0 "2" 1 "4" 2);
pub const FLOAT_RESULT: Group = group!([75, 76, 77] "F32" 2 "F16" 1 "F64" 3 "BF16" 4);
pub const FLOAT_SOURCE: Group = group!([84, 85, 86] "F32" 2 "F16" 1 "F64" 3 "BF16" 4);
pub const IMPLIED_FLOAT_RESULT: Group = group!([75, 76, 77] "" 2 "F16" 1 "F64" 3 "BF16" 4);
pub const IMPLIED_FLOAT_SOURCE: Group = group!([84, 85, 86] "" 2 "F16" 1 "F64" 3 "BF16" 4);
pub const INTEGER_RESULT: Group = group!([72, 75, 76] "" 5 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "U32" 4 "U64" 6 "S64" 7);
pub const INTEGER_SOURCE: Group = group!([74, 84, 85] "" 5 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "U32" 4 "U64" 6 "S64" 7);
/// Turing says how strong an access is, and then its scope.
pub const TURING_COHERENCE: Group = group!([77, 78, 79, 80] "SYS" 7 "CONSTANT.SYS" 3 "STRONG.CTA" 8 "STRONG.GPU" 10
    "STRONG.SYS" 11);
pub const ANY_ATOMIC_TYPE: Group =
    group!([73, 74, 75] "" 0 "S32" 1 "64" 2 "F32.FTZ.RN" 3 "F16x2.RN" 4 "S64" 5 "F64.RN" 6);
pub const TEXTURE_LEVEL: Group = group!([87, 88, 89] "LL" 3 "LZ" 1);
pub const NO_INCREMENT: Group = always!("NOINC" 86);

pub const CONVERTED: Field = D.sized(converted_words::<1>);
pub const UNCONVERTED: Field = B.sized(converted_words::<2>);
pub const ACCUMULATOR: Field = D.sized(accumulator_words);
pub const MATRIX_A: Field = A.sized(matrix_a_words);
pub const MATRIX_B: Field = B.sized(matrix_b_words);
pub const MATRIX_C: Field = C.sized(accumulator_words);

pub const fn forms(list: &[Form]) -> u8 {
    match list {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u8 | forms(rest),
    }
}

/// No flexible source: the opcode has all twelve bits.
pub const FIXED: u8 = 0;
pub const REGISTERS: u8 = forms(&[Form::Registers]);
pub const ANY_B: u8 = forms(&[Form::Registers, Form::ImmediateB, Form::ConstantB, Form::UniformB]);
pub const ANY_C: u8 = forms(&[Form::Registers, Form::ImmediateC, Form::ConstantC, Form::UniformC]);
pub const ANY: u8 = ANY_B | ANY_C;
pub const ANY_WIDE: u8 = ANY & !forms(&[Form::ImmediateC]);
pub const ANY_LEA: u8 = ANY_B | forms(&[Form::ImmediateC]);
pub const NO_IMMEDIATE: u8 = ANY_B & !forms(&[Form::ImmediateB]);

pub const HOPPER: Archs = Archs::since(Arch::Sm90);
pub const SINCE_SM80: Archs = Archs::since(Arch::Sm80);
pub const SINCE_SM86: Archs = Archs::since(Arch::Sm86);
pub const SINCE_SM89: Archs = Archs::since(Arch::Sm89);

pub const TURING: Archs = Archs::between(Arch::Sm75, Arch::Sm75);
pub const AMPERE_AND_ADA: Archs = Archs::between(Arch::Sm80, Arch::Sm89);
pub const BEFORE_HOPPER: Archs = Archs::between(Arch::Sm75, Arch::Sm89);

/// Mnemonic, unit, forms, (fixed bits), [modifiers], [results], [sources], `twin` if it can be uniform, and after `@`
/// the architectures that have it, if not all do.
macro_rules! row {
    (@twin) => { false };
    (@twin twin) => { true };
    (@archs) => { Archs::ALL };
    (@archs $archs:ident) => { $archs };
    ($name:literal $unit:ident $forms:ident ($bits:expr)
        [$($group:expr),*] [$($result:expr),*] [$($source:expr),*] $($twin:ident)? $(@$archs:ident)?) => {
        Row {
            name: $name,
            bits: $bits,
            unit: Unit::$unit,
            groups: &[$($group),*],
            results: &[$($result),*],
            sources: &[$($source),*],
            forms: $forms,
            has_uniform_twin: row!(@twin $($twin)?),
            archs: row!(@archs $($archs)?),
        }
    };
}
