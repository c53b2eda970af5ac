//! How older architectures spell and encode the instructions that they share with later ones.
//!
//! The rest of warpc sees an instruction as [`Opcode::row`] describes it. A row here has the same operands, and only
//! the encoder, the decoder and the text know of it.

use super::fields::*;
use super::{Adjust, Field, Group, Opcode, Place, Row, Style, Unit};
use crate::arch::{Arch, Archs};
use crate::instruction::{File, MAX_GROUPS, Op};

const AMPERE: Archs = Archs::between(Arch::Sm80, Arch::Sm86);
const NO_DESCRIPTOR: Field = Field::new(Place::Nowhere(File::Uniform)).style(Style::Descriptor);
const PAIR: Field = BASE.pair();
const SCALED: Field = BASE.adjust(Adjust::Scale);
const INTEGER_TYPE: Group = group!([73, 74, 75] "" 0 "S32" 1 "64" 2 "S64" 5);
const FLOAT_TYPE: Group = group!([73, 74, 75] "F32.FTZ.RN" 3 "F16x2.RN" 4 "F64.RN" 6);
const SHARED_TYPE: Group = group!([73, 74] "" 0 "S32" 1 "64" 2);
const OLD_PREFETCH: Group = group!([68, 69] "" 0 "LTC64B" 1 "LTC128B" 2);
const ADD: Group = always!("ADD");

macro_rules! variants {
    ($($opcode:ident $name:literal $unit:ident $forms:ident $bits:tt $groups:tt $results:tt $sources:tt
        @$archs:ident;)*) => {
        static VARIANTS: &[(Opcode, Row)] =
            &[$((Opcode::$opcode, row!($name $unit $forms $bits $groups $results $sources @$archs))),*];
    };
}

variants! {
    Vimnmx "IMNMX" Alu ANY_B (0x017) [SIGNED] [D] [A, B, IF] @BEFORE_HOPPER;
    R2ur "R2UR" ToUniform FIXED (0x3c2) [] [P.optional(), uniform(16)] [A] @BEFORE_HOPPER;
    Mufu "MUFU" Function ANY_B (0x108) [FUNCTION, flag!("F16" 73)] [D]
        [float(B).adjust(Adjust::SignAndPart)] @BEFORE_HOPPER;
    F2fp "F2FP" Alu ANY_B (0x03e | NO_C)
        [flag!("RELU" 75), group!([76] "PACK_AB" 0 "BF16.PACK_AB" 1), group!([79, 80] "" 0 "RZ" 3)]
        [D] [A, B.style(Style::Float)] @AMPERE;
    Dmma "DMMA" Function REGISTERS (0x03f) [always!("884"), ROUND] [D.sized(|_| 4)]
        [A.pair(), B.pair(), C.sized(|_| 4)] @AMPERE_AND_ADA;
    Warpsync "WARPSYNC" Branch FIXED (0x348 | unused(87)) [flag!("EXCLUSIVE" 86)] [] [general(32)] @BEFORE_HOPPER;
    BraMask "BRA" Branch FIXED (0x947 | UR) [group!([32, 33] "DIV" 2 "CONV" 3)] []
        [IF.optional(), uniform(24).adjust(Adjust::Complement), TARGET] @AMPERE_AND_ADA;

    // Addresses in shared memory can be scaled.
    Lds "LDS" Shared FIXED (0x984) [flag!("U" 76), SIZE] [LOADED] [SCALED, OFFSET] @BEFORE_HOPPER;
    LdsUniform "LDS" Shared FIXED (0x984 | UR) [flag!("U" 76), SIZE] [LOADED] [SCALED, added(32), OFFSET]
        @BEFORE_HOPPER;
    Sts "STS" Shared FIXED (0x388) [SIZE] [] [SCALED, OFFSET, STORED] @BEFORE_HOPPER;
    StsUniform "STS" Shared FIXED (0x988 | UR) [SIZE] [] [SCALED, added(64), OFFSET, STORED] @BEFORE_HOPPER;
    Atoms "ATOMS" Shared FIXED (0x38c | NO_C) [ATOMIC, SHARED_TYPE] [LOADED] [SCALED, OFFSET, STORED] @TURING;
    Atoms "ATOMS" Shared FIXED (0x38c) [ATOMIC, SHARED_TYPE] [LOADED] [SCALED, OFFSET, STORED] @AMPERE_AND_ADA;
    AtomsUniform "ATOMS" Shared FIXED (0x98c | UR) [ATOMIC, SHARED_TYPE] [LOADED] [SCALED, added(64), OFFSET, STORED]
        @BEFORE_HOPPER;
    AtomsCas "ATOMS" Shared FIXED (0x38d) [COMPARE_AND_SWAP, SHARED_TYPE] [LOADED] [SCALED, OFFSET, STORED, SWAPPED]
        @BEFORE_HOPPER;
    AtomsCount "ATOMS" Shared FIXED (0xf8c | 10 << 87 | UR) [always!("POPC.INC.32")] [D] [SCALED, added(64), OFFSET]
        @AMPERE_AND_ADA;

    // Atomics on floats share their opcodes with those on integers.
    Atomg "ATOMG" Memory FIXED (0x9a8 | bit(70) | bit(71) | UR) [E, ATOMIC, EVICT, INTEGER_TYPE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;
    AtomgFloat "ATOMG" Memory FIXED (0x9a8 | bit(70) | bit(71) | UR) [E, ADD, EVICT, FLOAT_TYPE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;
    Atom "ATOM" Memory FIXED (0x98a | bit(70) | bit(71) | UR) [E, ATOMIC, EVICT, INTEGER_TYPE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;
    AtomFloat "ATOM" Memory FIXED (0x98a | bit(70) | bit(71) | UR) [E, ADD, EVICT, FLOAT_TYPE, COHERENCE]
        [P, LOADED] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;
    Redg "RED" Memory FIXED (0x98e | bit(71) | bit(90) | UR) [E, REDUCTION, EVICT, INTEGER_TYPE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;
    RedgFloat "RED" Memory FIXED (0x98e | bit(71) | bit(90) | UR) [E, ADD, EVICT, FLOAT_TYPE, COHERENCE]
        [] [BASE64, OFFSET, descriptor(64), STORED] @AMPERE_AND_ADA;

    // Turing has no descriptors.
    Ldg "LDG" Memory FIXED (0x381 | unused(81)) [E, EVICT, OLD_PREFETCH, SIZE, TURING_COHERENCE]
        [LOADED] [PAIR, OFFSET, NO_DESCRIPTOR] @TURING;
    Ld "LD" Memory FIXED (0x980) [E, EVICT, SIZE, TURING_COHERENCE] [LOADED] [PAIR, LONG_OFFSET, NO_DESCRIPTOR] @TURING;
    Stg "STG" Memory FIXED (0x386) [E, EVICT, SIZE, TURING_COHERENCE] [] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    St "ST" Memory FIXED (0x385) [E, EVICT, SIZE, TURING_COHERENCE]
        [] [PAIR, LONG_OFFSET, NO_DESCRIPTOR, SWAPPED] @TURING;
    Atomg "ATOMG" Memory FIXED (0x3a8 | NO_C) [E, ATOMIC, EVICT, INTEGER_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    AtomgFloat "ATOMG" Memory FIXED (0x3a8 | NO_C) [E, ADD, EVICT, FLOAT_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    AtomgCas "ATOMG" Memory FIXED (0x3a9) [E, always!("CAS"), EVICT, SHARED_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, STORED, SWAPPED] @TURING;
    Atom "ATOM" Memory FIXED (0x38a | NO_C) [E, ATOMIC, EVICT, INTEGER_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    AtomFloat "ATOM" Memory FIXED (0x38a | NO_C) [E, ADD, EVICT, FLOAT_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    AtomCas "ATOM" Memory FIXED (0x38b) [E, COMPARE_AND_SWAP, EVICT, SHARED_TYPE, TURING_COHERENCE]
        [P, LOADED] [PAIR, OFFSET, STORED, SWAPPED] @TURING;
    Redg "RED" Memory FIXED (0x98e) [E, REDUCTION, EVICT, INTEGER_TYPE, TURING_COHERENCE]
        [] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
    RedgFloat "RED" Memory FIXED (0x98e) [E, ADD, EVICT, FLOAT_TYPE, TURING_COHERENCE]
        [] [PAIR, OFFSET, NO_DESCRIPTOR, STORED] @TURING;
}

/// The name that [`Opcode::row`] has for a modifier of an older row.
fn modern_name(name: &'static str) -> &'static str {
    match name {
        "SYS" => "",
        "CONSTANT.SYS" => "CONSTANT",
        "STRONG.CTA" => "STRONG.SM",
        "PACK_AB" => "F16.F32.PACK_AB",
        "BF16.PACK_AB" => "BF16.F32.PACK_AB",
        "884" => "8x8x4",
        other => other,
    }
}

impl Opcode {
    /// The row that spells and encodes this opcode for an architecture.
    pub fn row_on(self, arch: Arch) -> &'static Row {
        self.older_row(arch).unwrap_or(self.row())
    }

    fn older_row(self, arch: Arch) -> Option<&'static Row> {
        let variants = if arch == Arch::Sm90 { &[] } else { VARIANTS };
        variants.iter().find(|(opcode, row)| *opcode == self && row.archs.contains(arch)).map(|(_, row)| row)
    }
}

/// The encoded value of each modifier group of a row.
pub(crate) type Choices = [u8; MAX_GROUPS];

impl Op {
    /// This operation's choices in the groups of [`Opcode::row_on`], if the architecture has it.
    pub(crate) fn choices_on(self, arch: Arch) -> Option<Choices> {
        if self.unknown_modifier || !super::validity::is_valid(arch, self) {
            return None;
        }
        let Some(row) = self.opcode.older_row(arch) else { return Some(self.choices) };
        let mut choices = Choices::default();
        for (group, choice) in row.groups.iter().zip(&mut choices) {
            let named = group.choices.iter().find(|(name, _)| self.has(modern_name(name)));
            *choice = named.or(group.choices.iter().find(|(name, _)| modern_name(name).is_empty()))?.1;
        }
        // A modifier for which the older row has no group is lost on the way back.
        (self.with_choices_on(arch, choices) == Some(self)).then_some(choices)
    }

    /// The operation of this opcode that has these choices in the groups of [`Opcode::row_on`].
    pub(crate) fn with_choices_on(self, arch: Arch, choices: Choices) -> Option<Op> {
        let older = self.opcode.older_row(arch);
        let mut op = Op { uniform: self.uniform, ..Op::from(self.opcode) };
        for (group, choice) in older.unwrap_or(self.row()).groups.iter().zip(choices) {
            let (name, _) = group.choices.iter().find(|(_, value)| *value == choice)?;
            if older.is_some() {
                op = op.with(modern_name(name));
            }
        }
        Some(if older.is_some() { op } else { Op { choices, ..op } })
    }
}
