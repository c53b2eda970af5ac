//! The rows of the instruction table, as the latest architecture that has each spells and encodes it.
//!
//! Encodings come from flipping bits of compiled instructions and reading what nvdisasm makes of them.

use super::fields::*;
use super::{Adjust, Field, Group, Place, Row, Style, Unit};
use crate::arch::Archs;
use crate::instruction::File;

macro_rules! rows {
    ($($opcode:ident $name:literal $unit:ident $forms:ident $bits:tt $groups:tt $results:tt $sources:tt
        $($twin:ident)? $(@$archs:ident)?;)*) => {
        /// A row of the table. Rows that differ in their operands may share a mnemonic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode { $($opcode),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode),*];

            pub fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }

        static ROWS: [Row; Opcode::ALL.len()] =
            [$(row!($name $unit $forms $bits $groups $results $sources $($twin)? $(@$archs)?)),*];
    };
}

// Each line is a variant of `Opcode`, then a `row!`.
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
    Vimnmx3 "VIMNMX3" Alu ANY_B (0x00f) [group!([72, 73] "" 1 "U32" 0 "U16x2" 2 "S16x2" 3), flag!("RELU" 76)]
        [D] [A, B, C, IF] @HOPPER;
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
        [FUNCTION, group!([72, 73] "" 0 "F16" 1 "BF16" 2)]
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
    Hfma2Mma "HFMA2" HalfTensor ANY (0x035) [always!("MMA"), BF16, FLUSH, SAT] [D] [halves(A), halves(B), halves(C)] @SINCE_SM80;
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
    I2f "I2F" Function ANY_B (0x106) [always!(""), IMPLIED_FLOAT_RESULT, INTEGER_SOURCE, ROUND] [D] [B.adjust(Adjust::Part)];
    I2f64 "I2F" Function ANY_B (0x112) [always!(""), IMPLIED_FLOAT_RESULT, INTEGER_SOURCE, ROUND]
        [CONVERTED] [UNCONVERTED];
    Frnd "FRND" Function ANY_B (0x107) [group!([75, 76, 77, 84, 85, 86] "" 18 "F16" 9 "BF16" 36), FTZ, ROUND_TO_INTEGER]
        [D] [float(B).adjust(Adjust::SignAndPart)];
    Frnd64 "FRND" Function ANY_B (0x113 | 3 << 75 | 3 << 84) [always!("F64"), ROUND_TO_INTEGER] [D.pair()] [double(B)];
    I2fp "I2FP" Alu ANY_B (0x045 | 2 << 75 | 2 << 84)
        [always!("F32"), group!([74] "S32" 1 "U32" 0), group!([78, 79] "" 0 "RZ" 3)] [D] [B] @SINCE_SM86;
    I2i "I2I" Alu ANY_B (0x038) [group!([76, 77] "U8" 0 "S8" 1 "U16" 2 "S16" 3), always!("S32.SAT")] [D] [B];
    F2ip "F2IP" Alu ANY (0x043)
        [group!([76] "U8.F32" 0 "S8.F32" 1), group!([78, 79] "" 0 "TRUNC" 3), flag!("NTZ" 74)]
        [D] [A, B.style(Style::Float), C.style(Style::Float)] @SINCE_SM86;
    F2fp "F2FP" Alu ANY_B (0x03e | NO_C)
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "F16.F32.PACK_AB" 0 "BF16.F32.PACK_AB" 1),
            group!([79, 80] "" 0 "RZ" 3)]
        [D] [A, B.style(Style::Float)] @SINCE_SM80;
    F2fpToBytes "F2FP" Alu ANY_B (0x03e | bit(78) | bit(87) | bit(90))
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "E5M2" 0 "E4M3" 1), always!("F32.PACK_AB_MERGE_C")]
        [D] [A, B.style(Style::Float), C] @SINCE_SM89;
    F2fpHalvesToBytes "F2FP" Alu ANY_B (0x03e | 255 << 24 | bit(73) | bit(87) | bit(90))
        [flag!("SATFINITE" 77), flag!("RELU" 75), group!([76] "E5M2" 0 "E4M3" 1), always!("F16.UNPACK_B_MERGE_C")]
        [D] [B.style(Style::Float), C] @SINCE_SM89;
    F2fpFromBytes "F2FP" Alu ANY_B (0x03e | NO_C | 255 << 24 | bit(74) | bit(89))
        [flag!("RELU" 75), group!([73] "F16.E5M2" 0 "F16.E4M3" 1), always!("UNPACK_B")]
        [D] [B.style(Style::Float)] @SINCE_SM89;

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
        [LOADED] [BASE.pair(), LONG_OFFSET] @SINCE_SM80;
    Stg "STG" Memory FIXED (0x986 | bit(76) | bit(90) | UR) [E, EVICT, SIZE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED];
    St "ST" Memory FIXED (0x985 | bit(76) | bit(90) | UR) [E, EVICT, SIZE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED];
    StPlain "ST" Memory FIXED (0x385) [E, EVICT, SIZE, COHERENCE]
        [] [BASE.pair(), LONG_OFFSET, SWAPPED] @SINCE_SM80;
    Ldl "LDL" Memory FIXED (0x983) [EVICT, SIZE] [LOADED] [BASE, OFFSET];
    LdlUniform "LDL" Memory FIXED (0x983 | UR) [EVICT, SIZE] [LOADED] [BASE, added(32), OFFSET];
    Stl "STL" Memory FIXED (0x387) [EVICT, SIZE] [] [BASE, OFFSET, STORED];
    StlUniform "STL" Memory FIXED (0x987 | UR) [EVICT, SIZE] [] [BASE, added(64), OFFSET, STORED];
    Lds "LDS" Shared FIXED (0x984) [flag!("U" 76), SIZE] [LOADED] [BASE, OFFSET];
    LdsUniform "LDS" Shared FIXED (0x984 | UR) [flag!("U" 76), SIZE] [LOADED] [BASE, added(32), OFFSET];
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
        [BASE.pair(), LONG_OFFSET];
    CctlInvalidate "CCTL" Memory FIXED (0x98f | 255 << 24) [always!("IVALL" 89)] [] [];
    Membar "MEMBAR" Branch FIXED (0x992)
        [group!([79, 80] "SC" 0 "ALL" 1), group!([76, 77, 78] "CTA" 0 "SM" 1 "GPU" 2 "SYS" 3)] [] [];
    Errbar "ERRBAR" Branch FIXED (0x9ab) [] [] [];
    Cgaerrbar "CGAERRBAR" Branch FIXED (0x5ab) [] [] [] @HOPPER;
    Tex "TEX" Memory FIXED (0xf60 | 15 << 72 | unused(81) | bit(84) | UR) [TEXTURE_LEVEL]
        [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), general(32), uniform(40).pair(), number(46, 8), DIMENSIONS] @HOPPER;
    Tld "TLD" Memory FIXED (0xf66 | 255 << 32 | 15 << 72 | unused(81) | bit(84) | UR) [always!("LZ" 87)]
        [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), uniform(40).pair(), number(46, 8), DIMENSIONS] @HOPPER;
    TexChannels "TEX" Memory FIXED (0xf60 | unused(81) | bit(84) | UR) [TEXTURE_LEVEL]
        [general(64).sized(channel_words::<2>), D.sized(channel_words::<0>)]
        [general(24).sized(coordinate_words), general(32), uniform(40).pair(), number(46, 8), DIMENSIONS, number(72, 4)] @HOPPER;
    TldChannels "TLD" Memory FIXED (0xf66 | 255 << 32 | unused(81) | bit(84) | UR) [always!("LZ" 87)]
        [general(64).sized(channel_words::<2>), D.sized(channel_words::<0>)]
        [general(24).sized(coordinate_words), uniform(40).pair(), number(46, 8), DIMENSIONS, number(72, 4)] @HOPPER;

    TexBindless "TEX" Memory FIXED (0x361 | 15 << 72 | unused(81) | bit(84))
        [flag!("SCR" 60), always!("B" 59), TEXTURE_LEVEL] [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), general(32).sized(handle_words), DIMENSIONS] @BEFORE_HOPPER;
    TldBindless "TLD" Memory FIXED (0x367 | 15 << 72 | unused(81) | bit(84))
        [flag!("SCR" 60), always!("B" 59), always!("LZ" 87)] [general(64).pair(), D.pair()]
        [general(24).sized(coordinate_words), general(32), DIMENSIONS] @BEFORE_HOPPER;

    // Turing has no descriptors, and can add a pair of uniform registers to an address instead.
    LdgUniform "LDG" Memory FIXED (0x981 | unused(81) | UR) [E, EVICT, SIZE, TURING_COHERENCE]
        [LOADED] [either_base(90), added(32).pair(), OFFSET] @TURING;
    LdUniform "LD" Memory FIXED (0x980 | UR) [E, EVICT, SIZE, TURING_COHERENCE]
        [LOADED] [either_base(90), added(32).pair(), OFFSET] @TURING;
    StgUniform "STG" Memory FIXED (0x986 | UR) [E, EVICT, SIZE, TURING_COHERENCE]
        [] [either_base(90), added(64).pair(), OFFSET, STORED] @TURING;
    StUniform "ST" Memory FIXED (0x985 | UR) [E, EVICT, SIZE, TURING_COHERENCE]
        [] [either_base(90), added(64).pair(), OFFSET, STORED] @TURING;
    AtomgUniform "ATOMG" Memory FIXED (0x9a8 | UR) [E, ATOMIC, EVICT, ANY_ATOMIC_TYPE, TURING_COHERENCE]
        [P, LOADED] [either_base(70), added(64).pair(), OFFSET, STORED] @TURING;
    RedUniform "RED" Memory FIXED (0x98e | UR) [E, REDUCTION, EVICT, ANY_ATOMIC_TYPE, TURING_COHERENCE]
        [] [either_base(90), added(64).pair(), OFFSET, STORED] @TURING;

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
    BraMask "BRA" Branch FIXED (0x947 | UR) [group!([32, 33] "DIV" 2 "CONV" 3)] [] [IF.optional(), uniform(24), TARGET] @SINCE_SM80;
    Brx "BRX" Branch FIXED (0x949 | unused(87)) [] [] [general(24).pair(), TARGET.style(Style::Appended)];
    Call "CALL" Branch FIXED (0x944 | unused(87)) [always!("REL"), NO_INCREMENT] [] [TARGET];
    CallIndirect "CALL" Branch FIXED (0x344 | unused(87)) [always!("REL"), NO_INCREMENT] []
        [general(24).pair(), TARGET.style(Style::Appended)];
    CallAbsolute "CALL" Branch FIXED (0x343 | unused(87)) [always!("ABS"), NO_INCREMENT] [] [general(24).pair()];
    Ret "RET" Branch FIXED (0x950 | unused(87)) [always!("REL"), always!("NODEC" 86)] []
        [general(24).pair(), TARGET.style(Style::Appended)];
    Lepc "LEPC" Clock FIXED (0x94e) [] [D.pair()] [Field::new(Place::ReturnTarget)] @HOPPER;
    LepcHere "LEPC" Clock FIXED (0x34e) [] [D.pair()] [] @BEFORE_HOPPER;
    Exit "EXIT" Branch FIXED (0x94d) [] [] [IF.optional()];
    Bpt "BPT" Branch FIXED (0x95c | 3 << 84) [always!("TRAP")] [] [number(34, 3)];
    Nop "NOP" Branch FIXED (0x918) [] [] [];
    Nanosleep "NANOSLEEP" Branch ANY_B (0x15d | unused(87)) [flag!("WARP" 85)] [] [B];

    // Convergence.
    Bssy "BSSY" Branch FIXED (0x945 | unused(87)) [] [] [BARRIER, Field::new(Place::WordTarget(30))];
    Bsync "BSYNC" Branch FIXED (0x941 | unused(87)) [] [] [BARRIER];
    Break "BREAK" Branch FIXED (0x942) [] [] [IF.optional(), BARRIER];
    Yield "YIELD" Branch FIXED (0x946 | unused(87)) [] [] [];
    BmovFrom "BMOV" Constant FIXED (0x355) [always!("32"), flag!("CLEAR" 84)] [D]
        [Field::new(Place::Register(File::Barrier, 24))];
    BmovTo "BMOV" Constant FIXED (0x356) [always!("32")] [] [Field::new(Place::Register(File::Barrier, 24)), general(32)];
    Warpsync "WARPSYNC" Branch FIXED (0x348 | unused(87)) [flag!("EXCLUSIVE" 85)] [] [general(24)];
    WarpsyncMask "WARPSYNC" Branch FIXED (0x948 | unused(87)) [] [] [number(32, 32)] @BEFORE_HOPPER;
    WarpsyncAll "WARPSYNC" Branch FIXED (0x948 | unused(87)) [always!("ALL")] [] [] @HOPPER;
    WarpsyncCollective "WARPSYNC" Branch FIXED (0x348 | unused(87)) [always!("COLLECTIVE" 86)] [] [general(24), TARGET] @HOPPER;
    WarpsyncCollectiveAll "WARPSYNC" Branch FIXED (0x948 | unused(87)) [always!("COLLECTIVE.ALL" 86)] [] [TARGET] @HOPPER;
    Endcollective "ENDCOLLECTIVE" Branch FIXED (0x91b | unused(87)) [] [] [] @HOPPER;
}
