//! Special registers, exchanges between lanes, and the tensor cores.

use warpc_ir::Intrinsic::{self, *};
use warpc_ir::Type::{F64, I1, I32};
use warpc_ir::{Meaning, MmaElement, Op};
use warpc_sass_isa::Arch;
use warpc_sass_isa::table::special_register_name;

use super::{COLLECTIVE_MASK, Translated, Translator, Unknown};
use crate::code::{LOCAL_WINDOW, Operand, SHARED_WINDOW};

impl Translator<'_> {
    pub(super) fn warp(&mut self) -> Translated {
        match self.name() {
            "S2R" | "S2UR" | "CS2R" => {
                let value = self.special_register()?;
                let is_pair = self.name() == "CS2R" && !self.has("32");
                let words = if value.is_wide() { self.halves_of(value) } else { [value, self.number(I32, 0)] };
                self.set_nth(0, &words[..1 + usize::from(is_pair)]);
            }
            "SHFL" => {
                let kinds = [("UP", ShuffleUp), ("DOWN", ShuffleDown), ("BFLY", ShuffleBfly)];
                let operands = [0, 1, 2].map(|index| self.word(index));
                self.exchange(self.choose(&kinds).unwrap_or(ShuffleIdx), &operands);
            }
            "VOTE" | "VOTEU" => {
                let predicate = self.condition(0);
                self.exchange(Ballot, &[predicate]);
                if self.wants_predicate() {
                    self.exchange(self.choose(&[("ANY", VoteAny), ("EQ", VoteUni)]).unwrap_or(VoteAll), &[predicate]);
                }
            }
            "MATCH" => {
                let value = if self.has("U64") { self.pair(0) } else { self.word(0) };
                self.exchange(if self.has("ALL") { MatchAll64 } else { MatchAny64 }, &[value]);
            }
            "REDUX" => {
                let (least, greatest) = if self.has("S32") { (ReduxSMin, ReduxSMax) } else { (ReduxUMin, ReduxUMax) };
                let kinds = [("OR", ReduxOr), ("XOR", ReduxXor), ("SUM", ReduxAdd), ("MIN", least), ("MAX", greatest)];
                let value = self.word(0);
                self.exchange(self.choose(&kinds).unwrap_or(ReduxAnd), &[value]);
                // An exclusive `WARPSYNC` has no closing instruction.
                self.is_in_collective &= self.code.arch == Arch::Sm90;
            }
            "NOP" if self.is_in_collective => self.exchange(SyncWarp, &[]),
            "HMMA" | "IMMA" | "DMMA" => self.multiply_matrices()?,
            "MOVM" => {
                let fragment = self.word(0);
                let moved = self.compute(MoveMatrix, I32, &[fragment]);
                self.set(moved);
            }
            "LDSM" | "STSM" => {
                let forms = match (self.name(), self.has("16.MT88")) {
                    ("LDSM", false) => [LoadMatrix1, LoadMatrix2, LoadMatrix4],
                    ("LDSM", true) => [LoadMatrix1Trans, LoadMatrix2Trans, LoadMatrix4Trans],
                    (_, false) => [StoreMatrix1, StoreMatrix2, StoreMatrix4],
                    (_, true) => [StoreMatrix1Trans, StoreMatrix2Trans, StoreMatrix4Trans],
                };
                let form = forms[self.choose(&[("2", 1), ("4", 2)]).unwrap_or(0)];
                let (address, data) = self.address(0, I32);
                let args = [vec![address], self.words(data)].concat();
                let loaded = self.compute_all(form, form.info().results, &args);
                self.set_nth(0, &loaded);
            }
            _ => return Err(Unknown),
        }
        Ok(())
    }

    fn special_register(&mut self) -> Translated<Operand> {
        let register = match special_register_name(self.immediate(0)).ok_or(Unknown)? {
            "SR_LANEID" => LaneId,
            "SR_TID.X" => ThreadIdxX,
            "SR_TID.Y" => ThreadIdxY,
            "SR_TID.Z" => ThreadIdxZ,
            "SR_CTAID.X" => BlockIdxX,
            "SR_CTAID.Y" => BlockIdxY,
            "SR_CTAID.Z" => BlockIdxZ,
            "SR_EQMASK" => LaneMaskEq,
            "SR_LTMASK" => LaneMaskLt,
            "SR_LEMASK" => LaneMaskLe,
            "SR_GTMASK" => LaneMaskGt,
            "SR_GEMASK" => LaneMaskGe,
            "SR_VIRTUALSMID" => SmId,
            "SR_CLOCKLO" | "SR_GLOBALTIMERLO" => Clock64,
            "SR_VIRTID" => {
                let warp = self.compute(WarpId, I32, &[]);
                return Ok(self.apply_number(Op::Shl, warp, 8));
            }
            "SR_SWINHI" => return Ok(self.number(I32, SHARED_WINDOW >> 32)),
            "SR_LWINHI" => return Ok(self.number(I32, LOCAL_WINDOW >> 32)),
            "SRZ" | "SR_CgaCtaId" => return Ok(self.number(I32, 0)),
            _ => return Err(Unknown),
        };
        Ok(self.compute(register, register.info().results[0], &[]))
    }

    /// Only the lanes that run together take part, unless a collective has named others to wait for.
    fn exchange(&mut self, intrinsic: Intrinsic, operands: &[Operand]) {
        let mask = if self.is_in_collective { COLLECTIVE_MASK } else { self.compute(ActiveMask, I32, &[]) };
        for result in self.compute_all(intrinsic, intrinsic.info().results, &[operands, &[mask]].concat()) {
            if result.ty == I1 { self.set_predicate(0, result) } else { self.set(result) }
        }
    }

    fn multiply_matrices(&mut self) -> Translated {
        use MmaElement as E;
        let size = self.instruction.op.modifier(0).replace('x', "");
        let bytes = [
            ("U8.U8", (E::U8, E::U8)),
            ("S8.U8", (E::S8, E::U8)),
            ("U8.S8", (E::U8, E::S8)),
            ("S8.S8", (E::S8, E::S8)),
        ];
        let floats = [("8x8x4", (E::F64, E::F64)), ("BF16", (E::BF16, E::BF16)), ("TF32", (E::TF32, E::TF32))];
        let factors = self.choose(&bytes).or(self.choose(&floats)).unwrap_or((E::F16, E::F16));
        let is_it = |intrinsic: &&Intrinsic| match intrinsic.info().meaning {
            Meaning::Mma(it) => {
                let accumulates_alike = (it.accumulator == E::F16) == self.has("F16") && !self.has("SAT");
                format!("{}{}{}", it.m, it.n, it.k) == size && (it.a, it.b) == factors && accumulates_alike
            }
            _ => false,
        };
        let intrinsic = *Intrinsic::ALL.iter().find(is_it).ok_or(Unknown)?;
        let args = match factors.0 {
            E::F64 => [(0, 0), (1, 0), (2, 0), (2, 2)]
                .map(|(index, word)| self.pair_of(self.source(index), word).as_type(F64))
                .to_vec(),
            _ => [self.words(0), self.words(1), self.words(2)].concat(),
        };
        let sums = self.compute_all(intrinsic, intrinsic.info().results, &args);
        self.set_nth(0, &sums);
        Ok(())
    }
}
