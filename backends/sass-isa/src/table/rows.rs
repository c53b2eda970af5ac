//! The rows of the instruction table, and the fields and modifier groups that they share.
//!
//! Encodings come from flipping bits of compiled instructions and reading what nvdisasm makes of them.

use super::{Adjust, Field, Form, Group, Place, Row, Style, Unit};
use crate::arch::{Arch, Archs};
use crate::instruction::{File, Instruction, Value};

const fn general(at: u8) -> Field {
    Field::new(Place::Register(File::General, at))
}

const fn uniform(at: u8) -> Field {
    Field::new(Place::Register(File::Uniform, at))
}

const fn predicate(at: u8) -> Field {
    Field::new(Place::Register(File::Predicate, at))
}

const fn condition(at: u8) -> Field {
    predicate(at).adjust(Adjust::Not)
}

const fn number(at: u8, bits: u8) -> Field {
    Field::new(Place::Unsigned(at, bits))
}

const fn negatable(field: Field) -> Field {
    field.adjust(Adjust::Negate)
}

const fn invertible(field: Field) -> Field {
    field.adjust(Adjust::Complement)
}

const fn float(field: Field) -> Field {
    field.adjust(Adjust::Sign).style(Style::Float)
}

const fn double(field: Field) -> Field {
    field.adjust(Adjust::Sign).style(Style::Double).pair()
}

const fn halves(field: Field) -> Field {
    field.adjust(Adjust::SignAndHalves).style(Style::Halves)
}

const fn bit(position: u8) -> u128 {
    1 << position
}

/// A predicate field that is not used holds `PT`.
const fn unused(at: u8) -> u128 {
    7 << at
}

/// A carry input that is not used holds `!PT`.
const fn no_carry(at: u8) -> u128 {
    15 << at
}

const D: Field = general(16);
const A: Field = Field::new(Place::A);
const B: Field = Field::new(Place::B);
const C: Field = Field::new(Place::C);
const BC: Field = Field::new(Place::BOrC);
const P: Field = predicate(81);
const Q: Field = predicate(84);
const IF: Field = condition(87);
const CARRY: Field = IF.or_false();
const SHIFT: Field = number(75, 5);
const BARRIER: Field = Field::new(Place::Register(File::Barrier, 16));
const TARGET: Field = Field::new(Place::BranchTarget);
const SPECIAL: Field = number(72, 8).style(Style::SpecialRegister);
const BASE: Field = general(24).style(Style::Address);
const BASE64: Field = general(24).style(Style::WideAddress).pair();
const OFFSET: Field = Field::new(Place::Signed(40, 24)).style(Style::InAddress);
const LOADED: Field = D.sized(access_words);
const STORED: Field = general(32).sized(access_words);
const SWAPPED: Field = general(64).sized(access_words);
const BANK: Field = Field::new(Place::Constant);
const BARRIER_NAME: Field = number(54, 4);
const THREADS: Field = number(42, 12).optional();
const DIMENSIONS: Field = number(61, 3).style(Style::Named(&["1D", "2D", "3D", "CUBE", "ARRAY_1D", "ARRAY_2D"]));
const NO_C: u128 = 255 << 64;
/// Set when an instruction names a uniform register.
const UR: u128 = bit(91);

const fn descriptor(at: u8) -> Field {
    uniform(at).style(Style::Descriptor).pair()
}

const fn added(at: u8) -> Field {
    uniform(at).style(Style::InAddress)
}

fn access_words(instruction: &Instruction) -> u8 {
    let words = |name| match name {
        "64" | "S64" | "U64" | "F64.RN" | "2" | "F32x2.FTZ.RN" => Some(2),
        "128" | "4" | "F32x4.FTZ.RN" => Some(4),
        _ => None,
    };
    instruction.op.modifiers().find_map(words).unwrap_or(1)
}

fn clock_words(instruction: &Instruction) -> u8 {
    if instruction.op.has("32") { 1 } else { 2 }
}

/// Conversions give the type of the result in their second group and that of the source in their third.
fn converted_words<const GROUP: usize>(instruction: &Instruction) -> u8 {
    if instruction.op.modifier(GROUP).ends_with("64") { 2 } else { 1 }
}

fn accumulator_words(instruction: &Instruction) -> u8 {
    if instruction.op.has("F16") || instruction.op.has("8816") { 2 } else { 4 }
}

fn matrix_a_words(instruction: &Instruction) -> u8 {
    let op = instruction.op;
    match op.modifier(0) {
        "8816" => 1,
        "16816" if op.opcode == Opcode::Imma => 2,
        "1688" if op.has("TF32") => 4,
        "1688" | "1684" => 2,
        _ => 4,
    }
}

fn matrix_b_words(instruction: &Instruction) -> u8 {
    matrix_a_words(instruction).div_ceil(2)
}

fn coordinate_words(instruction: &Instruction) -> u8 {
    let mut operands = instruction.op.row().fields().zip(&instruction.operands);
    match operands.find(|(field, _)| field.style == DIMENSIONS.style).map(|(_, operand)| operand.value) {
        Some(Value::Immediate(0)) => 1,
        Some(Value::Immediate(1 | 4)) => 2,
        _ => 3,
    }
}

/// A fetch of some channels puts the first two in one pair of registers, and any others in a second.
fn channel_words<const SKIPPED: u32>(instruction: &Instruction) -> u8 {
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

const X: Group = always!("X" 74);
const E: Group = always!("E" 72);
const FTZ: Group = flag!("FTZ" 80);
const SAT: Group = flag!("SAT" 77);
const BF16: Group = flag!("BF16_V2" 85);
const SIGNED: Group = group!([73] "" 1 "U32" 0);
const ROUND: Group = group!([78, 79] "" 0 "RM" 1 "RP" 2 "RZ" 3);
const ROUND_TO_INTEGER: Group = group!([78, 79] "" 0 "FLOOR" 1 "CEIL" 2 "TRUNC" 3);
const FLUSH: Group = group!([80, 76] "" 0 "FTZ" 1 "FMZ" 2);
const COMBINE: Group = group!([74, 75] "AND" 0 "OR" 1 "XOR" 2);
const HALF_COMBINE: Group = group!([69, 70] "AND" 0 "OR" 1 "XOR" 2);
const ORDER: Group = group!([76, 77, 78] "F" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "T" 7);
const FLOAT_ORDER: Group = group!([76, 77, 78, 79] "F" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "NUM" 7
    "NAN" 8 "LTU" 9 "EQU" 10 "LEU" 11 "GTU" 12 "NEU" 13 "GEU" 14 "T" 15);
const DOUBLE_ORDER: Group = group!([76, 77, 78, 79] "MIN" 0 "LT" 1 "EQ" 2 "LE" 3 "GT" 4 "NE" 5 "GE" 6 "NUM" 7
    "NAN" 8 "LTU" 9 "EQU" 10 "LEU" 11 "GTU" 12 "NEU" 13 "GEU" 14 "MAX" 15);
const SIZE: Group = group!([73, 74, 75] "" 4 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "64" 5 "128" 6);
const EVICT: Group = group!([84, 85, 86] "" 1 "EF" 0 "EL" 2 "LU" 3 "EU" 4 "NA" 5);
const PREFETCH: Group = group!([68, 69] "" 0 "LTC64B" 1 "LTC128B" 2 "LTC256B" 3);
const COHERENCE: Group = group!([77, 78, 79, 80] "" 0 "CONSTANT" 4 "STRONG.SM" 5 "STRONG.GPU" 7 "STRONG.SYS" 10);
const ATOMIC: Group = group!([87, 88, 89, 90] "ADD" 0 "MIN" 1 "MAX" 2 "INC" 3 "DEC" 4 "AND" 5 "OR" 6 "XOR" 7 "EXCH" 8);
const REDUCTION: Group = group!([87, 88, 89] "ADD" 0 "MIN" 1 "MAX" 2 "INC" 3 "DEC" 4 "AND" 5 "OR" 6 "XOR" 7);
const ATOMIC_SIZE: Group = group!([73, 74, 75] "" 0 "S32" 1 "64" 2 "S64" 3 "128" 4);
const FLOAT_ATOMIC: Group = group!([88, 89] "ADD" 0 "MIN" 1 "MAX" 2);
const FLOAT_ATOMIC_TYPE: Group = group!([73, 74, 75, 76] "F32.FTZ.RN" 9 "F16x2.RN" 0 "BF16x2.RN" 3
    "F32x2.FTZ.RN" 10 "F32x4.FTZ.RN" 11 "F64.RN" 15);
const COMPARE_AND_SWAP: Group = group!([87, 88] "CAS" 0 "CAST" 1 "CAST.SPIN" 3);
const SHUFFLE: Group = group!([58, 59] "IDX" 0 "UP" 1 "DOWN" 2 "BFLY" 3);
const VOTE: Group = group!([72, 73] "ALL" 0 "ANY" 1 "EQ" 2);
const BARRIER_KIND: Group = group!([77, 80] "SYNC.DEFER_BLOCKING" 2 "SYNC" 0 "ARV" 1);
const BARRIER_REDUCTION: Group = group!([74, 75, 78] "RED.POPC" 4 "RED.AND" 5 "RED.OR" 6);
const DEFER: Group = always!("DEFER_BLOCKING" 80);
const MATRIX_LAYOUT: Group = group!([78] "16.M88" 0 "16.MT88" 1);
const MATRIX_COUNT: Group = group!([72, 73] "" 0 "2" 1 "4" 2);
const FLOAT_RESULT: Group = group!([75, 76, 77] "F32" 2 "F16" 1 "F64" 3 "BF16" 4);
const FLOAT_SOURCE: Group = group!([84, 85, 86] "F32" 2 "F16" 1 "F64" 3 "BF16" 4);
const IMPLIED_FLOAT_RESULT: Group = group!([75, 76, 77] "" 2 "F16" 1 "F64" 3 "BF16" 4);
const IMPLIED_FLOAT_SOURCE: Group = group!([84, 85, 86] "" 2 "F16" 1 "F64" 3 "BF16" 4);
const INTEGER_RESULT: Group = group!([72, 75, 76] "" 5 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "U32" 4 "U64" 6 "S64" 7);
const INTEGER_SOURCE: Group = group!([74, 84, 85] "" 5 "U8" 0 "S8" 1 "U16" 2 "S16" 3 "U32" 4 "U64" 6 "S64" 7);
const NO_INCREMENT: Group = always!("NOINC" 86);

const CONVERTED: Field = D.sized(converted_words::<1>);
const UNCONVERTED: Field = B.sized(converted_words::<2>);
const ACCUMULATOR: Field = D.sized(accumulator_words);
const MATRIX_A: Field = A.sized(matrix_a_words);
const MATRIX_B: Field = B.sized(matrix_b_words);
const MATRIX_C: Field = C.sized(accumulator_words);

const fn forms(list: &[Form]) -> u8 {
    match list {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u8 | forms(rest),
    }
}

/// No flexible source: the opcode has all twelve bits.
const FIXED: u8 = 0;
const REGISTERS: u8 = forms(&[Form::Registers]);
const ANY_B: u8 = forms(&[Form::Registers, Form::ImmediateB, Form::ConstantB, Form::UniformB]);
const ANY_C: u8 = forms(&[Form::Registers, Form::ImmediateC, Form::ConstantC, Form::UniformC]);
const ANY: u8 = ANY_B | ANY_C;
const ANY_WIDE: u8 = ANY & !forms(&[Form::ImmediateC]);
const ANY_LEA: u8 = ANY_B | forms(&[Form::ImmediateC]);
const NO_IMMEDIATE: u8 = ANY_B & !forms(&[Form::ImmediateB]);

const HOPPER: Archs = Archs::since(Arch::Sm90);
const SINCE_SM80: Archs = Archs::since(Arch::Sm80);
const SINCE_SM86: Archs = Archs::since(Arch::Sm86);
const SINCE_SM89: Archs = Archs::since(Arch::Sm89);

macro_rules! rows {
    (@twin) => { false };
    (@twin twin) => { true };
    (@archs) => { Archs::ALL };
    (@archs $archs:ident) => { $archs };
    ($($opcode:ident $name:literal $unit:ident $forms:ident ($bits:expr)
        [$($group:expr),*] [$($result:expr),*] [$($source:expr),*] $($twin:ident)? $(@$archs:ident)?;)*) => {
        /// A row of the table. Rows that differ in their operands may share a mnemonic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode { $($opcode),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode),*];

            pub fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }

        static ROWS: [Row; Opcode::ALL.len()] = [$(Row {
            name: $name,
            bits: $bits,
            unit: Unit::$unit,
            groups: &[$($group),*],
            results: &[$($result),*],
            sources: &[$($source),*],
            forms: $forms,
            has_uniform_twin: rows!(@twin $($twin)?),
            archs: rows!(@archs $($archs)?),
        }),*];
    };
}

// Variant, mnemonic, unit, forms, (fixed bits), [modifiers], [results], [sources], `twin` if it can be uniform, and
// after `@` the architectures that have it, if not all do.
rows! {
    // Moves and selection.
    Mov "MOV" Alu ANY_B (0x002 | 15 << 72) [] [D] [B];
    Umov "UMOV" Uniform ANY_B (0x082) [] [uniform(16)] [B];
    Sel "SEL" Alu ANY_B (0x007) [] [D] [A, B, IF] twin;
    Fsel "FSEL" Alu ANY_B (0x008) [FTZ] [D] [float(A), float(B), IF];
    Prmt "PRMT" Alu ANY (0x016) [group!([72, 73, 74] "" 0 "F4E" 1 "B4E" 2 "RC8" 3 "ECL" 4 "ECR" 5 "RC16" 6)]
        [D] [A, B, C] twin;
    P2r "P2R" Alu ANY_B (0x003) [group!([76, 77] "" 0 "B1" 1 "B2" 2 "B3" 3)] [D]
        [number(0, 0).style(Style::Named(&["PR"])), A, B];
    R2p "R2P" Alu ANY_B (0x004) [] [number(0, 0).style(Style::Named(&["PR"]))] [A, B];
    R2ur "R2UR" ToUniform FIXED (0x2ca) [flag!("OR" 84)] [P.optional(), uniform(16)] [A];
    S2r "S2R" Constant FIXED (0x919) [] [D] [SPECIAL];
    S2ur "S2UR" Constant FIXED (0x9c3) [] [uniform(16)] [SPECIAL];
    Cs2r "CS2R" Clock FIXED (0x805) [group!([80] "" 1 "32" 0)] [D.sized(clock_words)] [SPECIAL];

    // Integers.
    Iadd3 "IADD3" Alu ANY_B (0x010 | no_carry(77) | no_carry(87)) [] [D, P.optional(), Q.optional()]
        [negatable(A), negatable(B), negatable(C)] twin;
    Iadd3X "IADD3" Alu ANY_B (0x010) [X] [D, P.optional(), Q.optional()]
        [invertible(A), invertible(B), invertible(C), CARRY, condition(77).or_false()] twin;
    Viadd "VIADD" Multiply ANY_B (0x036) [flag!("16x2" 73)] [D] [A, negatable(B)] @HOPPER;
    Imad "IMAD" Multiply ANY (0x024 | unused(81) | no_carry(87)) [SIGNED] [D] [A, B, negatable(C)] twin;
    ImadX "IMAD" Multiply ANY (0x024 | unused(81)) [SIGNED, X] [D] [A, B, invertible(C), CARRY] twin;
    ImadWide "IMAD" WideMultiply ANY_WIDE (0x025 | no_carry(87)) [always!("WIDE"), SIGNED] [D.pair(), P.optional()]
        [A, B, negatable(C).pair()] twin;
    ImadWideX "IMAD" WideMultiply ANY_WIDE (0x025) [always!("WIDE"), SIGNED, X] [D.pair(), P.optional()]
        [A, B, invertible(C).pair(), CARRY] twin;
    ImadHi "IMAD" WideMultiply ANY_WIDE (0x027 | no_carry(87)) [always!("HI"), SIGNED] [D, P.optional()]
        [A, B, negatable(C).pair()];
    ImadHiX "IMAD" WideMultiply ANY_WIDE (0x027) [always!("HI"), SIGNED, X] [D, P.optional()]
        [A, B, invertible(C).pair(), CARRY];
    Lea "LEA" Alu ANY_B (0x011 | NO_C | no_carry(87)) [] [D, P.optional()] [negatable(A), negatable(B), SHIFT] twin;
    LeaX "LEA" Alu ANY_B (0x011 | NO_C) [X] [D, P.optional()] [invertible(A), invertible(B), SHIFT, CARRY] twin;
    LeaHi "LEA" Alu ANY_LEA (0x011 | no_carry(87)) [always!("HI" 80)] [D, P.optional()]
        [negatable(A), negatable(B), C, SHIFT] twin;
    LeaHiX "LEA" Alu ANY_LEA (0x011) [always!("HI" 80), X] [D, P.optional()]
        [invertible(A), invertible(B), C, SHIFT, CARRY] twin;
    LeaHiSigned "LEA" Alu ANY_B (0x011 | NO_C | no_carry(87)) [always!("HI" 80), always!("SX32" 73)]
        [D, P.optional()] [negatable(A), negatable(B), SHIFT] twin;
    LeaHiSignedX "LEA" Alu ANY_B (0x011 | NO_C) [always!("HI" 80), X, always!("SX32" 73)] [D, P.optional()]
        [invertible(A), invertible(B), SHIFT, CARRY] twin;
    Iabs "IABS" Alu ANY_B (0x013) [] [D] [B];
    Vimnmx "VIMNMX" Alu ANY_B (0x048 | unused(81) | unused(84))
        [group!([72, 73] "" 1 "U32" 0 "U16x2" 2 "S16x2" 3), flag!("RELU" 76)] [D] [A, B, IF];
    Viaddmnmx "VIADDMNMX" Alu ANY (0x046) [group!([72, 73] "" 1 "U32" 0 "U16x2" 2 "S16x2" 3), flag!("RELU" 76)]
        [D] [A, negatable(B), C, IF] @HOPPER;
    Vabsdiff "VABSDIFF" Alu ANY (0x014) [SIGNED] [D, P.optional()] [A, B, C];
    Vabsdiff4 "VABSDIFF4" Alu ANY (0x015) [group!([73] "" 1 "U8" 0), flag!("ACC" 75)] [D, P.optional()] [A, B, C];
    Idp "IDP" Multiply NO_IMMEDIATE (0x026)
        [group!([76, 77, 73] "4A.U8" 0 "4A.S8" 4 "2A.LO.U16" 1 "2A.LO.S16" 5 "2A.HI.U16" 3 "2A.HI.S16" 7),
            group!([74] "U8" 0 "S8" 1)]
        [D] [A, B, negatable(C)];
    Isetp "ISETP" Alu ANY_B (0x00c | unused(68)) [ORDER, SIGNED, COMBINE] [P, Q] [A, B, IF] twin;
    IsetpEx "ISETP" Alu ANY_B (0x00c) [ORDER, SIGNED, COMBINE, always!("EX" 72)] [P, Q] [A, B, IF, condition(68)] twin;

    // Bits.
    Lop3 "LOP3" Alu ANY_B (0x012) [always!("LUT"), flag!("PAND" 80)] [P.optional(), D]
        [A, B, C, number(72, 8), CARRY] twin;
    Plop3 "PLOP3" Alu FIXED (0x81c) [always!("LUT")] [P, Q]
        [IF, condition(77), Field::new(Place::EitherPredicate(68, 67)).adjust(Adjust::Not),
            Field::new(Place::PredicateTable), number(16, 8)] twin;
    Shf "SHF" Alu ANY (0x019)
        [group!([76] "L" 0 "R" 1), flag!("W" 75), group!([73, 74] "U32" 3 "S64" 0 "U64" 1 "S32" 2), flag!("HI" 80)]
        [D] [A, B, C] twin;
    Sgxt "SGXT" Alu ANY_B (0x01a) [flag!("W" 75), SIGNED] [D] [A, B] twin;
    Bmsk "BMSK" Alu ANY_B (0x01b) [flag!("W" 75)] [D] [A, B] twin;
    Flo "FLO" Function ANY_B (0x100) [SIGNED, flag!("SH" 74)] [D, P.optional()] [invertible(B)];
    Brev "BREV" Function ANY_B (0x101) [] [D] [B];
    Popc "POPC" Function ANY_B (0x109) [] [D] [invertible(B)];
    Uflo "UFLO" Uniform FIXED (0x2bd | UR | unused(81)) [SIGNED, flag!("SH" 74)] [uniform(16)] [uniform(32)];
    Ubrev "UBREV" Uniform FIXED (0x2be | UR) [] [uniform(16)] [uniform(32)];
    Upopc "UPOPC" Uniform FIXED (0x2bf | UR) [] [uniform(16)] [uniform(32)];

    // Single precision.
    Fadd "FADD" Float ANY_C (0x021) [FTZ, ROUND, SAT] [D] [float(A), float(BC)];
    Fmul "FMUL" Float ANY_B (0x020)
        [FLUSH, group!([84, 85, 86] "" 4 "D8" 1 "D4" 2 "D2" 3 "M2" 5 "M4" 6 "M8" 7), ROUND, SAT]
        [D] [float(A), float(B)];
    Ffma "FFMA" Float ANY (0x023) [FLUSH, ROUND, SAT] [D] [float(A), float(B), float(C)];
    Fmnmx "FMNMX" Alu ANY_B (0x009) [FTZ, flag!("NAN" 81), flag!("XORSIGN" 82)] [D] [float(A), float(B), IF];
    Fset "FSET" Alu ANY_B (0x00a) [always!("BF"), FLOAT_ORDER, FTZ, COMBINE] [D] [float(A), float(B), IF];
    Fsetp "FSETP" Alu ANY_B (0x00b) [FLOAT_ORDER, FTZ, COMBINE] [P, Q] [float(A), float(B), IF];
    Fchk "FCHK" Function ANY_B (0x102) [] [P] [float(A), float(B)];
    Mufu "MUFU" Function ANY_B (0x108)
        [group!([74, 75, 76, 77] "COS" 0 "SIN" 1 "EX2" 2 "LG2" 3 "RCP" 4 "RSQ" 5 "SQRT" 8 "TANH" 9),
            group!([72, 73] "" 0 "F16" 1 "BF16" 2)]
        [D] [float(B).adjust(Adjust::SignAndPart)];
    Mufu64 "MUFU" Function ANY_B (0x108) [group!([74, 75, 76, 77] "RCP64H" 6 "RSQ64H" 7)] [D]
        [float(B).style(Style::Double)];

    // Double precision.
    Dadd "DADD" Double ANY_C (0x029) [ROUND] [D.pair()] [double(A), double(C)];
    Dmul "DMUL" Double ANY_B (0x028) [ROUND] [D.pair()] [double(A), double(B)];
    Dfma "DFMA" Double ANY (0x02b) [ROUND] [D.pair()] [double(A), double(B), double(C)];
    Dsetp "DSETP" Double ANY_C (0x02a) [DOUBLE_ORDER, COMBINE] [P, Q] [double(A), double(BC), IF];

    // Half precision.
    Hadd2 "HADD2" Half ANY_C (0x030) [group!([78, 85] "" 0 "F32" 1 "BF16_V2" 2), FTZ, SAT] [D] [halves(A), halves(BC)];
    Hmul2 "HMUL2" Half ANY_B (0x032) [BF16, FLUSH, SAT] [D] [halves(A), halves(B)];
    Hfma2 "HFMA2" Half ANY (0x031) [BF16, FLUSH, SAT] [D] [halves(A), halves(B), halves(C)];
    Hfma2Relu "HFMA2" Half ANY (0x031 | unused(87)) [BF16, FLUSH, always!("RELU" 79)] [D]
        [halves(A), halves(B), halves(C)] @SINCE_SM80;
    Hfma2Mma "HFMA2" HalfTensor ANY (0x035) [always!("MMA"), BF16, FLUSH, SAT] [D] [halves(A), halves(B), halves(C)];
    Hmnmx2 "HMNMX2" Half ANY_B (0x040) [BF16, FTZ, flag!("NAN" 81), flag!("XORSIGN" 82)] [D] [halves(A), halves(B), IF] @SINCE_SM80;
    Hset2 "HSET2" Half ANY_C (0x033) [flag!("BF16_V2" 65), flag!("BF" 71), FLOAT_ORDER, FTZ, HALF_COMBINE] [D]
        [halves(A), halves(BC), IF];
    Hsetp2 "HSETP2" Half ANY_C (0x034) [flag!("BF16_V2" 65), FLOAT_ORDER, flag!("H_AND" 71), FTZ, HALF_COMBINE] [P, Q]
        [halves(A), halves(BC), IF];

    // Conversions. Those that touch 64 bits have opcodes of their own.
    F2f "F2F" Function ANY_B (0x104) [FTZ, FLOAT_RESULT, FLOAT_SOURCE, ROUND] [D] [float(B).adjust(Adjust::SignAndPart)];
    F2f64 "F2F" Function ANY_B (0x110) [FTZ, FLOAT_RESULT, FLOAT_SOURCE, ROUND] [CONVERTED] [float(UNCONVERTED)];
    F2i "F2I" Function ANY_B (0x105) [FTZ, INTEGER_RESULT, IMPLIED_FLOAT_SOURCE, ROUND_TO_INTEGER, flag!("NTZ" 77)]
        [D] [float(B).adjust(Adjust::SignAndPart)];
    F2i64 "F2I" Function ANY_B (0x111) [FTZ, INTEGER_RESULT, IMPLIED_FLOAT_SOURCE, ROUND_TO_INTEGER, flag!("NTZ" 77)]
        [CONVERTED] [float(UNCONVERTED)];
    I2f "I2F" Function ANY_B (0x106) [always!(""), IMPLIED_FLOAT_RESULT, INTEGER_SOURCE, ROUND] [D] [B.adjust(Adjust::SignAndPart)];
    I2f64 "I2F" Function ANY_B (0x112) [always!(""), IMPLIED_FLOAT_RESULT, INTEGER_SOURCE, ROUND]
        [CONVERTED] [UNCONVERTED];
    Frnd "FRND" Function ANY_B (0x107) [group!([75, 76, 77, 84, 85, 86] "" 18 "F16" 9 "BF16" 36), FTZ, ROUND_TO_INTEGER]
        [D] [float(B).adjust(Adjust::SignAndPart)];
    Frnd64 "FRND" Function ANY_B (0x113 | 3 << 75 | 3 << 84) [always!("F64"), ROUND_TO_INTEGER] [D.pair()] [double(B)];
    I2fp "I2FP" Alu ANY_B (0x045 | 2 << 75 | 2 << 84)
        [always!("F32"), group!([74] "S32" 1 "U32" 0), group!([78, 79] "" 0 "RZ" 3)] [D] [B] @SINCE_SM86;
    I2i "I2I" Alu ANY_B (0x038) [group!([76, 77] "U8" 0 "S8" 1 "U16" 2 "S16" 3), always!("S32.SAT")] [D] [B];
    F2ip "F2IP" Alu ANY (0x043)
        [group!([76] "U8.F32" 0 "S8.F32" 1), group!([78, 79] "" 0 "TRUNC" 3), flag!("NTZ" 74)] [D] [A, B, C] @SINCE_SM86;
    F2fp "F2FP" Alu ANY_B (0x03e | NO_C)
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "F16.F32.PACK_AB" 0 "BF16.F32.PACK_AB" 1),
            group!([79, 80] "" 0 "RZ" 3)]
        [D] [A, B.style(Style::Float)];
    F2fpToBytes "F2FP" Alu ANY_B (0x03e | bit(78) | bit(87) | bit(90))
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "E5M2" 0 "E4M3" 1), always!("F32.PACK_AB_MERGE_C")]
        [D] [A, B.style(Style::Float), C] @SINCE_SM89;
    F2fpHalvesToBytes "F2FP" Alu ANY_B (0x03e | 255 << 24 | bit(73) | bit(87) | bit(90))
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "E5M2" 0 "E4M3" 1), always!("F16.UNPACK_B_MERGE_C")]
        [D] [B, C] @SINCE_SM89;
    F2fpFromBytes "F2FP" Alu ANY_B (0x03e | NO_C | 255 << 24 | bit(74) | bit(89))
        [flag!("RELU" 75), group!([73] "F16.E5M2" 0 "F16.E4M3" 1), always!("UNPACK_B")] [D] [B] @SINCE_SM89;

    // Tensor cores.
    Hmma "HMMA" Tensor REGISTERS (0x03c)
        [group!([75, 78] "16816" 1 "1688" 0 "1684" 2), group!([76] "F32" 1 "F16" 0),
            group!([82, 83] "" 0 "BF16" 1 "TF32" 2)]
        [ACCUMULATOR] [MATRIX_A, MATRIX_B, MATRIX_C];
    Imma "IMMA" Tensor REGISTERS (0x037 | bit(74))
        [group!([75, 85, 86] "16832" 5 "16816" 4 "8816" 0), group!([76, 78] "U8.U8" 0 "S8.U8" 1 "U8.S8" 2 "S8.S8" 3),
            flag!("SAT" 82)]
        [ACCUMULATOR] [MATRIX_A.style(Style::Suffixed("ROW")), MATRIX_B.style(Style::Suffixed("COL")), MATRIX_C];
    Dmma "DMMA" Function REGISTERS (0x03f) [always!("8x8x4"), ROUND] [D.sized(|_| 4)]
        [A.pair(), B.pair(), C.sized(|_| 4)] @SINCE_SM80;
    Movm "MOVM" Shared FIXED (0x23a) [always!("16.MT88")] [D] [general(24)];
    Ldsm "LDSM" Shared FIXED (0x83b) [MATRIX_LAYOUT, MATRIX_COUNT] [LOADED] [BASE, OFFSET];
    LdsmUniform "LDSM" Shared FIXED (0x83b | UR) [MATRIX_LAYOUT, MATRIX_COUNT] [LOADED] [BASE, added(32), OFFSET];
    Stsm "STSM" Shared FIXED (0x844) [MATRIX_LAYOUT, MATRIX_COUNT] [] [BASE, OFFSET, STORED] @HOPPER;

    // Loads and stores.
    Ldc "LDC" Constant FIXED (0xb82) [SIZE] [LOADED] [BANK, general(24).style(Style::ConstantIndex)];
    Uldc "ULDC" Uniform FIXED (0xab9) [SIZE] [uniform(16).sized(access_words)] [BANK];
    Ldg "LDG" Memory FIXED (0x981 | bit(76) | unused(81) | bit(90) | UR) [E, EVICT, PREFETCH, SIZE, COHERENCE]
        [LOADED] [BASE64, OFFSET, descriptor(32)];
    Ld "LD" Memory FIXED (0x980 | bit(76) | bit(90) | UR) [E, EVICT, PREFETCH, SIZE, COHERENCE]
        [LOADED] [BASE64, OFFSET, descriptor(32)];
    LdPlain "LD" Memory FIXED (0x980) [E, EVICT, SIZE, COHERENCE]
        [LOADED] [BASE.pair(), Field::new(Place::Signed(32, 32)).style(Style::InAddress)];
    Stg "STG" Memory FIXED (0x986 | bit(76) | bit(90) | UR) [E, EVICT, SIZE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED];
    St "ST" Memory FIXED (0x985 | bit(76) | bit(90) | UR) [E, EVICT, SIZE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED];
    StPlain "ST" Memory FIXED (0x385) [E, EVICT, SIZE, COHERENCE]
        [] [BASE.pair(), Field::new(Place::Signed(32, 32)).style(Style::InAddress), SWAPPED];
    Ldl "LDL" Memory FIXED (0x983) [EVICT, SIZE] [LOADED] [BASE, OFFSET];
    LdlUniform "LDL" Memory FIXED (0x983 | UR) [EVICT, SIZE] [LOADED] [BASE, added(32), OFFSET];
    Stl "STL" Memory FIXED (0x387) [EVICT, SIZE] [] [BASE, OFFSET, STORED];
    StlUniform "STL" Memory FIXED (0x987 | UR) [EVICT, SIZE] [] [BASE, added(64), OFFSET, STORED];
    Lds "LDS" Shared FIXED (0x984) [SIZE] [LOADED] [BASE, OFFSET];
    LdsUniform "LDS" Shared FIXED (0x984 | UR) [SIZE] [LOADED] [BASE, added(32), OFFSET];
    Sts "STS" Shared FIXED (0x388) [SIZE] [] [BASE, OFFSET, STORED];
    StsUniform "STS" Shared FIXED (0x988 | UR) [SIZE] [] [BASE, added(64), OFFSET, STORED];
    Ldgsts "LDGSTS" Memory FIXED (0xfae | bit(70) | bit(76) | UR)
        [always!("E"), group!([81] "" 1 "BYPASS" 0), EVICT, group!([71, 72] "" 0 "LTC64B" 1 "LTC128B" 2 "LTC256B" 3),
            SIZE, flag!("ZFILL" 82)]
        [] [general(16).style(Style::Address), Field::new(Place::Signed(44, 20)).style(Style::InAddress),
            BASE64, Field::new(Place::Signed(32, 12)).style(Style::InAddress), descriptor(64), IF.optional()] @SINCE_SM80;
    Ldgdepbar "LDGDEPBAR" Memory FIXED (0x9af) [] [] [] @SINCE_SM80;
    Depbar "DEPBAR" Branch FIXED (0x91a) [always!("LE" 47)] [] [number(44, 3).style(Style::Scoreboard), number(38, 6)];
    Qspc "QSPC" Shared FIXED (0x3aa) [E, group!([73, 74] "G" 0 "L" 1 "S" 2 "D" 3)] [P, D] [BASE.pair(), OFFSET];
    Cctl "CCTL" Memory FIXED (0x98f) [E, group!([87, 88, 89, 90] "PF1" 0 "PF2" 1)] []
        [BASE.pair(), Field::new(Place::Signed(32, 32)).style(Style::InAddress)];
    CctlInvalidate "CCTL" Memory FIXED (0x98f | 255 << 24) [always!("IVALL" 89)] [] [];
    Membar "MEMBAR" Branch FIXED (0x992)
        [group!([79, 80] "SC" 0 "ALL" 1), group!([76, 77, 78] "CTA" 0 "SM" 1 "GPU" 2 "SYS" 3)] [] [];
    Errbar "ERRBAR" Branch FIXED (0x9ab) [] [] [];
    Cgaerrbar "CGAERRBAR" Branch FIXED (0x5ab) [] [] [] @HOPPER;
    Tex "TEX" Memory FIXED (0xf60 | 15 << 72 | unused(81) | bit(84) | UR) [group!([87, 88, 89] "LL" 3 "LZ" 1)]
        [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), general(32), uniform(40).pair(), number(46, 8), DIMENSIONS];
    Tld "TLD" Memory FIXED (0xf66 | 255 << 32 | 15 << 72 | unused(81) | bit(84) | UR) [always!("LZ" 87)]
        [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), uniform(40).pair(), number(46, 8), DIMENSIONS];
    TexChannels "TEX" Memory FIXED (0xf60 | unused(81) | bit(84) | UR) [group!([87, 88, 89] "LL" 3 "LZ" 1)]
        [general(64).sized(channel_words::<2>), D.sized(channel_words::<0>)]
        [general(24).sized(coordinate_words), general(32), uniform(40).pair(), number(46, 8), DIMENSIONS, number(72, 4)];
    TldChannels "TLD" Memory FIXED (0xf66 | 255 << 32 | unused(81) | bit(84) | UR) [always!("LZ" 87)]
        [general(64).sized(channel_words::<2>), D.sized(channel_words::<0>)]
        [general(24).sized(coordinate_words), uniform(40).pair(), number(46, 8), DIMENSIONS, number(72, 4)];

    // Atomics.
    Atomg "ATOMG" Memory FIXED (0x9a8 | bit(70) | bit(71) | UR) [E, ATOMIC, EVICT, ATOMIC_SIZE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED];
    AtomgFloat "ATOMG" Memory FIXED (0x9a3 | bit(70) | bit(71) | UR)
        [E, FLOAT_ATOMIC, EVICT, FLOAT_ATOMIC_TYPE, COHERENCE] [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED];
    AtomgCas "ATOMG" Memory FIXED (0x3a9) [E, always!("CAS"), EVICT, ATOMIC_SIZE, COHERENCE]
        [P, LOADED] [BASE.pair(), OFFSET, STORED, SWAPPED];
    Atom "ATOM" Memory FIXED (0x98a | bit(70) | bit(71) | UR) [E, ATOMIC, EVICT, ATOMIC_SIZE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED];
    AtomFloat "ATOM" Memory FIXED (0x9a2 | bit(70) | bit(71) | UR)
        [E, FLOAT_ATOMIC, EVICT, FLOAT_ATOMIC_TYPE, COHERENCE] [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED];
    AtomCas "ATOM" Memory FIXED (0x38b) [E, COMPARE_AND_SWAP, EVICT, ATOMIC_SIZE, COHERENCE]
        [P, LOADED] [BASE.pair(), OFFSET, STORED, SWAPPED];
    Redg "REDG" Memory FIXED (0x98e | bit(71) | bit(90) | UR) [E, REDUCTION, EVICT, ATOMIC_SIZE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED];
    RedgFloat "REDG" Memory FIXED (0x9a6 | bit(71) | bit(90) | UR)
        [E, FLOAT_ATOMIC, EVICT, FLOAT_ATOMIC_TYPE, COHERENCE] [] [BASE64, OFFSET, descriptor(64), STORED];
    Atoms "ATOMS" Shared FIXED (0x38c) [ATOMIC, ATOMIC_SIZE] [LOADED] [BASE, OFFSET, STORED];
    AtomsUniform "ATOMS" Shared FIXED (0x98c | UR) [ATOMIC, ATOMIC_SIZE] [LOADED] [BASE, added(64), OFFSET, STORED];
    AtomsCas "ATOMS" Shared FIXED (0x38d) [COMPARE_AND_SWAP, ATOMIC_SIZE] [LOADED] [BASE, OFFSET, STORED, SWAPPED];
    AtomsCount "ATOMS" Shared FIXED (0xf8c | 11 << 87 | UR) [always!("POPC.INC.32")] [D] [BASE, added(64), OFFSET] @SINCE_SM80;

    // Exchanges within a warp. A shuffle's lane and bounds may each be a register or a number.
    Shfl "SHFL" Shared FIXED (0x389) [SHUFFLE] [P, D] [general(24), general(32), general(64)];
    ShflBounds "SHFL" Shared FIXED (0x589) [SHUFFLE] [P, D] [general(24), general(32), number(40, 13)];
    ShflLane "SHFL" Shared FIXED (0x989) [SHUFFLE] [P, D] [general(24), number(53, 5), general(64)];
    ShflBoth "SHFL" Shared FIXED (0xf89) [SHUFFLE] [P, D] [general(24), number(53, 5), number(40, 13)];
    Vote "VOTE" Alu FIXED (0x806) [VOTE] [D.optional(), P] [IF];
    Voteu "VOTEU" ToUniform FIXED (0x886) [VOTE]
        [uniform(16).optional(), Field::new(Place::Register(File::UniformPredicate, 81))] [IF];
    MatchAny "MATCH" Shared FIXED (0x3a1 | unused(81)) [always!("ANY" 79), flag!("U64" 73)] [D]
        [general(24).sized(access_words)];
    MatchAll "MATCH" Shared FIXED (0x3a1) [always!("ALL"), flag!("U64" 73)] [P, D] [general(24).sized(access_words)];
    Redux "REDUX" Shared FIXED (0x3c4) [group!([78, 79, 80] "" 0 "OR" 1 "XOR" 2 "SUM" 3 "MIN" 4 "MAX" 5), flag!("S32" 73)]
        [uniform(16)] [general(24)] @SINCE_SM80;
    Elect "ELECT" ToUniform FIXED (0x82f) [] [P, uniform(16)] [IF] @HOPPER;

    // Barriers of a block. The name and the thread count may each be a register or a number.
    Bar "BAR" Branch FIXED (0xb1d) [BARRIER_KIND] [] [BARRIER_NAME, THREADS];
    BarNamed "BAR" Branch FIXED (0x51d) [BARRIER_KIND] [] [general(32), THREADS];
    BarCounted "BAR" Branch FIXED (0x91d) [BARRIER_KIND] [] [BARRIER_NAME, general(32)];
    BarBoth "BAR" Branch FIXED (0x31d) [BARRIER_KIND] [] [general(32), general(32)];
    BarReduce "BAR" Branch FIXED (0xb1d) [BARRIER_REDUCTION, DEFER] [] [BARRIER_NAME, THREADS, IF];
    BarReduceNamed "BAR" Branch FIXED (0x51d) [BARRIER_REDUCTION, DEFER] [] [general(32), THREADS, IF];
    BarReduceCounted "BAR" Branch FIXED (0x91d) [BARRIER_REDUCTION, DEFER] [] [BARRIER_NAME, general(32), IF];
    BarReduceBoth "BAR" Branch FIXED (0x31d) [BARRIER_REDUCTION, DEFER] [] [general(32), general(32), IF];
    B2r "B2R" Shared FIXED (0x31c) [always!("RESULT" 78)] [D, P.optional()] [];

    // Control flow.
    Bra "BRA" Branch FIXED (0x947) [group!([32, 33, 84] "" 0 "U" 1 "DIV" 2 "CONV" 3 "U.ANY" 5)] [] [IF.optional(), TARGET];
    BraMask "BRA" Branch FIXED (0x947 | UR) [group!([32, 33] "DIV" 2 "CONV" 3)] [] [IF.optional(), uniform(24), TARGET];
    Brx "BRX" Branch FIXED (0x949 | unused(87)) [] [] [general(24).pair(), TARGET.style(Style::Appended)];
    Call "CALL" Branch FIXED (0x944 | unused(87)) [always!("REL"), NO_INCREMENT] [] [TARGET];
    CallIndirect "CALL" Branch FIXED (0x344 | unused(87)) [always!("REL"), NO_INCREMENT] []
        [general(24).pair(), TARGET.style(Style::Appended)];
    CallAbsolute "CALL" Branch FIXED (0x343 | unused(87)) [always!("ABS"), NO_INCREMENT] [] [general(24).pair()];
    Ret "RET" Branch FIXED (0x950 | unused(87)) [always!("REL"), always!("NODEC" 86)] []
        [general(24).pair(), TARGET.style(Style::Appended)];
    Lepc "LEPC" Clock FIXED (0x94e) [] [D.pair()] [Field::new(Place::ReturnTarget)];
    Exit "EXIT" Branch FIXED (0x94d) [] [] [IF.optional()];
    Bpt "BPT" Branch FIXED (0x95c | 3 << 84) [always!("TRAP")] [] [number(34, 3)];
    Nop "NOP" Branch FIXED (0x918) [] [] [];
    Nanosleep "NANOSLEEP" Branch ANY_B (0x15d | unused(87)) [] [] [B];

    // Convergence.
    Bssy "BSSY" Branch FIXED (0x945 | unused(87)) [] [] [BARRIER, Field::new(Place::ConvergenceTarget)];
    Bsync "BSYNC" Branch FIXED (0x941 | unused(87)) [] [] [BARRIER];
    Break "BREAK" Branch FIXED (0x942) [] [] [IF.optional(), BARRIER];
    Yield "YIELD" Branch FIXED (0x946 | unused(87)) [] [] [];
    BmovFrom "BMOV" Constant FIXED (0x355) [always!("32"), flag!("CLEAR" 84)] [D]
        [Field::new(Place::Register(File::Barrier, 24))];
    BmovTo "BMOV" Constant FIXED (0x356) [always!("32")] [] [Field::new(Place::Register(File::Barrier, 24)), general(32)];
    Warpsync "WARPSYNC" Branch FIXED (0x348 | unused(87)) [flag!("EXCLUSIVE" 85)] [] [general(24)];
    WarpsyncAll "WARPSYNC" Branch FIXED (0x948 | unused(87)) [always!("ALL")] [] [];
    WarpsyncCollective "WARPSYNC" Branch FIXED (0x348 | unused(87)) [always!("COLLECTIVE" 86)] [] [general(24), TARGET] @HOPPER;
    WarpsyncCollectiveAll "WARPSYNC" Branch FIXED (0x948 | unused(87)) [always!("COLLECTIVE.ALL" 86)] [] [TARGET] @HOPPER;
    Endcollective "ENDCOLLECTIVE" Branch FIXED (0x91b | unused(87)) [] [] [] @HOPPER;
}
