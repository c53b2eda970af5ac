//! Loads, stores, atomics, asynchronous copies and textures.

use warpc_ir::Sign::{Signed, Unsigned};
use warpc_ir::Type::{BF16x2, F16x2, F32, F64, I1, I8, I16, I32, I64};
use warpc_ir::{Access, AtomicOp, IntCond, Intrinsic, Op, Ordering, Scope, Space, Type};
use warpc_sass_isa::Value;
use warpc_sass_isa::table::{Adjust, Style};

use super::{Translated, Translator, Unknown};
use crate::code::{Action, Operand};

impl Translator<'_> {
    pub(super) fn memory(&mut self) -> Translated {
        let space = match self.name() {
            "LDG" | "STG" | "ATOMG" | "RED" | "REDG" => Space::Global,
            "LDS" | "STS" | "ATOMS" => Space::Shared,
            "LDL" | "STL" => Space::Local,
            _ => Space::Generic,
        };
        let is_strong = self.instruction.op.modifiers().any(|name| name.starts_with("STRONG"));
        // The code does not say which shared accesses are volatile, so any of them may be a thread's way to wait.
        let ordering = if is_strong || space == Space::Shared { Ordering::Relaxed } else { Ordering::Weak };
        let access = Access::plain(space, 16).ordered(ordering, Scope::Device);
        match self.name() {
            "LD" | "LDG" | "LDS" | "LDL" => {
                let (address, _) = self.address(0, space.address_type());
                let loaded = self.load(access, address, self.access_types());
                self.set_loaded(&loaded);
            }
            "LDC" | "ULDC" => {
                let Value::Constant { bank, offset } = self.source(0).value else { return Err(Unknown) };
                let loaded = if self.name() == "ULDC" && self.access_types()[0] == I32 {
                    (0..self.access_types().len() as u8).map(|word| self.word_of(self.source(0), word)).collect()
                } else {
                    let index = self.word(1);
                    let index = self.apply_number(Op::Add, index, offset.into());
                    let index = self.apply_number(Op::And, index, 0xffff);
                    self.load_constant(bank, index, self.access_types())
                };
                self.set_loaded(&loaded);
            }
            "ST" | "STG" | "STS" | "STL" => {
                let (address, data) = self.address(0, space.address_type());
                let ty = self.access_types()[0];
                let args: Vec<Operand> = self.words(data).into_iter().map(|word| word.as_type(ty)).collect();
                self.emit(Action::Memory(access, 0), Op::Store(access), &[&[address], &args[..]].concat(), &[]);
            }
            "ATOM" | "ATOMG" | "ATOMS" | "RED" | "REDG" => self.atomic(access)?,
            "QSPC" => {
                let space = self.choose(&[("G", Space::Global), ("L", Space::Local), ("S", Space::Shared)]);
                let (address, _) = self.address(0, I64);
                let is_there = self.compute(Op::InSpace(space.ok_or(Unknown)?), I1, &[address]);
                self.set_predicate(0, is_there);
            }
            "LDGSTS" => self.copy_asynchronously(),
            "LDGDEPBAR" => drop(self.compute_all(Intrinsic::CopyAsyncCommit, &[], &[])),
            "DEPBAR" => {
                let pending = self.word(1);
                self.compute_all(Intrinsic::CopyAsyncWait, &[], &[pending]);
            }
            "MEMBAR" => drop(self.compute_all(Op::Fence(Ordering::SeqCst, Scope::Device), &[], &[])),
            "CCTL" | "ERRBAR" | "CGAERRBAR" => {}
            "TEX" | "TLD" => self.sample()?,
            _ => return Err(Unknown),
        }
        Ok(())
    }

    fn access_types(&self) -> &'static [Type] {
        let sizes: [(&str, &[Type]); 6] =
            [("U8", &[I8]), ("S8", &[I8]), ("U16", &[I16]), ("S16", &[I16]), ("64", &[I32; 2]), ("128", &[I32; 4])];
        self.choose(&sizes).unwrap_or(&[I32])
    }

    fn set_loaded(&mut self, loaded: &[Operand]) {
        if self.has("S8") || self.has("S16") {
            let extended = self.compute(Op::Extend(Signed), I32, loaded);
            return self.set(extended);
        }
        self.set_nth(0, loaded);
    }

    /// The sum of the address whose base is the source at `first`, and the index of the source after it.
    pub(super) fn address(&mut self, first: usize, ty: Type) -> (Operand, usize) {
        let fields = self.instruction.op.opcode.row_on(self.code.arch).sources;
        let belongs = |index: &usize| matches!(fields[*index].style, Style::InAddress | Style::Descriptor);
        let end = (first + 1..fields.len()).find(|index| !belongs(index)).unwrap_or(fields.len());
        let mut sum = self.number(ty, 0);
        for index in (first..end).filter(|&index| fields[index].style != Style::Descriptor) {
            let term = match self.source(index).value {
                Value::Immediate(offset) => self.number(ty, i64::from(offset as i32) as u64),
                _ if fields[index].adjust == Adjust::Scale && self.source(index).part > 0 => {
                    let word = self.word(index);
                    self.apply_number(Op::Shl, word, u64::from(self.source(index).part) + 1)
                }
                _ if ty == I32 => self.word(index),
                _ if fields[index].words(self.instruction) == 2 => self.pair(index),
                _ => {
                    let word = self.word(index);
                    self.compute(Op::Extend(Unsigned), I64, &[word])
                }
            };
            sum = if index == first { term } else { self.apply(Op::Add, sum, term) };
        }
        (sum, end)
    }

    fn atomic(&mut self, access: Access) -> Translated {
        use AtomicOp::*;
        let is_signed = self.has("S32") || self.has("S64");
        let extremes = if is_signed { [("MIN", SMin), ("MAX", SMax)] } else { [("MIN", UMin), ("MAX", UMax)] };
        let swaps = ["CAS", "CAST", "CAST.SPIN"].map(|name| (name, CompareExchange));
        let others = [("ADD", Add), ("POPC.INC.32", Add), ("INC", Inc), ("DEC", Dec), ("EXCH", Exchange)];
        let logic = [("AND", And), ("OR", Or), ("XOR", Xor)];
        let op = self.choose(&[&extremes[..], &swaps, &others, &logic].concat()).ok_or(Unknown)?;
        let types = [
            ("64", I64),
            ("S64", I64),
            ("F32.FTZ.RN", F32),
            ("F64.RN", F64),
            ("F16x2.RN", F16x2),
            ("BF16x2.RN", BF16x2),
        ];
        let ty = self.choose(&types).unwrap_or(I32);

        let (address, data) = self.address(0, access.space.address_type());
        let mut args = vec![address];
        for index in data..self.instruction.sources().len() {
            if self.words(index).len() as u32 * 32 != ty.bits() || (ty.is_float() && op != Add) {
                return Err(Unknown);
            }
            args.push(if ty.bits() == 64 { self.pair(index) } else { self.word(index) }.as_type(ty));
        }
        if args.len() == 1 {
            args.push(self.number(I32, 1));
        }
        let (access, old) = (access.ordered(Ordering::Relaxed, Scope::Device), self.temporary(ty));
        self.emit(Action::Memory(access, 0), Op::Atomic(op, access), &args, &[old]);
        // `CAST` only says whether it stored.
        let says_success = self.has("CAST") || self.has("CAST.SPIN");
        let result = if says_success { self.compute(Op::ICmp(IntCond::Eq), I1, &[old, args[1]]) } else { old };
        let is_done = self.number(I1, 1);
        self.set_predicate(0, is_done);
        self.set(result);
        Ok(())
    }

    fn copy_asynchronously(&mut self) {
        let (to, next) = self.address(0, I32);
        let (mut from, condition) = self.address(next, I64);
        let (copy, size) = self
            .choose(&[("64", (Intrinsic::CopyAsync8, 8)), ("128", (Intrinsic::CopyAsync16, 16))])
            .unwrap_or((Intrinsic::CopyAsync4, 4));
        let (mut length, nothing) = (self.number(I32, size), self.number(I32, 0));
        // The low bits of the address then say how many bytes to fill with zeros.
        if self.has("ZFILL") {
            let low = self.halves_of(from)[0];
            let missing = self.apply_number(Op::And, low, size - 1);
            length = self.apply(Op::Sub, length, missing);
            from = self.apply_number(Op::And, from, !(size - 1));
        }
        let reads = self.condition(condition);
        let length = self.select(reads, length, nothing);
        self.compute_all(copy, &[], &[to, from, length]);
    }

    fn sample(&mut self) -> Translated {
        let last = self.instruction.sources().len() - 1;
        let fetch = match (self.name(), self.immediate(last)) {
            ("TLD", 0) => Intrinsic::TexFetch1d,
            ("TEX", 0) => Intrinsic::Tex1d,
            ("TEX", 1) => Intrinsic::Tex2d,
            ("TEX", 2) => Intrinsic::Tex3d,
            _ => return Err(Unknown),
        };
        let handle = self.word(if self.has("B") { 1 } else { last - 2 });
        let args = [vec![self.compute(Op::Extend(Unsigned), I64, &[handle])], self.words(0)].concat();
        let channels = self.compute_all(fetch, &[F32; 4], &args);
        self.set_nth(1, &channels[..2]);
        self.set_nth(0, &channels[2..]);
        Ok(())
    }
}
