//! Which modifiers and operands exist where. Rows share their groups, so a row alone would allow too much.

use super::Opcode::{self, *};
use super::fields::{HOPPER, SINCE_SM80, SINCE_SM86, TURING};
use crate::arch::{Arch, Archs};
use crate::instruction::{Instruction, Op, Register};

pub fn is_valid(arch: Arch, op: Op) -> bool {
    op.opcode.exists_on(arch)
        && op.modifiers().all(|modifier| archs_with(op.opcode, modifier).contains(arch))
        && converts_sensibly(arch, op)
}

/// Whether the zero register stands in one of the few sources that cannot take it.
pub fn misuses_zero(arch: Arch, instruction: &Instruction) -> bool {
    let sources: &[usize] = match instruction.op.opcode {
        Tex | TexChannels => &[0, 2],
        Tld | TldChannels | TexBindless | TldBindless => &[0, 1],
        AtomgCas if arch == Arch::Sm75 => &[2],
        _ => return false,
    };
    sources.iter().any(|&index| instruction.sources()[index].as_register().is_some_and(Register::is_zero))
}

fn archs_with(opcode: Opcode, modifier: &str) -> Archs {
    match (opcode, modifier) {
        (Lds | LdsUniform, "U") => TURING,
        (Fmnmx, "NAN") | (Hfma2, "BF16_V2") | (F2f | Hmma, "BF16") | (Hmma, "TF32" | "16816" | "1684") => SINCE_SM80,
        (Imma, "16832" | "16816") | (Warpsync, "EXCLUSIVE") => SINCE_SM80,
        (Fmnmx | Hmnmx2, "XORSIGN") => SINCE_SM86,
        (Hadd2 | Hmul2 | Hset2 | Hsetp2 | Hfma2Mma, "BF16_V2") | (F2f64 | F2i | F2i64 | I2f | I2f64 | Frnd, "BF16") => {
            HOPPER
        }
        (Qspc, "D") | (Bra, "U.ANY") | (AtomgCas | AtomCas, "128") => HOPPER,
        (Ldg | LdgUniform | Ld | LdPlain | LdUniform, "CONSTANT" | "CONSTANT.SYS") => Archs::ALL,
        (_, "CONSTANT" | "CONSTANT.SYS") | (Ldc | Uldc | Redg, "128") | (Ldgsts, "U8" | "S8" | "U16" | "S16") => {
            Archs::NONE
        }
        (AtomgCas | AtomCas | Atoms | AtomsUniform | AtomsCas, "S64") => Archs::NONE,
        _ => Archs::ALL,
    }
}

/// Conversions that touch 64 bits have rows of their own, with the same spelling.
fn converts_sensibly(arch: Arch, op: Op) -> bool {
    if !matches!(op.opcode, F2f | F2f64 | F2i | F2i64 | I2f | I2f64) {
        return true;
    }
    let (result, source) = (op.modifier(1), op.modifier(2));
    let is_wide = result.ends_with("64") || source.ends_with("64");
    let changes_format = match (op.opcode, result, source) {
        (F2f | F2f64, _, _) if result == source => false,
        (F2f, "BF16", "F16") | (F2f, _, "BF16") => arch == Arch::Sm90,
        _ => true,
    };
    changes_format && is_wide == matches!(op.opcode, F2f64 | F2i64 | I2f64)
}
