//! One rule for each intrinsic.

use smallvec::SmallVec;
use warpc_ir::Intrinsic::{self, *};
use warpc_ir::{Convergence, InstData, IntCond, Meaning, MmaElement, MmaShape, Rounding, Sign, Type, Value};
use warpc_sass_isa::cubin::PARAMETER_BANK;
use warpc_sass_isa::table::special_register;
use warpc_sass_isa::{File, Op, Opcode};

use super::memory::{DESCRIPTOR, OFFSET_BITS};
use super::operands::{minus, split};
use super::{Selector, Words, one};
use crate::mir::{Effect, Inst, Kind, Operand};

/// A level of detail so low that a texture's largest level is always the one read.
const LARGEST_LEVEL: f32 = -32.0;

fn special_operand(name: &str) -> Operand {
    Operand::immediate(special_register(name).unwrap_or(u32::MAX))
}

fn launch_word(offset: u16, index: u16) -> Operand {
    Operand::constant(PARAMETER_BANK, offset + 4 * index)
}

impl Selector<'_> {
    pub(super) fn special(&mut self, name: &str) -> Operand {
        self.compute(Opcode::S2r, &[special_operand(name)])
    }

    /// Reads a special register that changes as the thread runs.
    fn changing(&mut self, op: impl Into<Op>, words: usize, name: &str, effect: Effect) -> Words {
        let result = self.fresh_tuple(words);
        self.emit_effect(op, &[result], &[special_operand(name)], effect);
        split(result)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, inst: &InstData) -> Result<(), String> {
        let info = intrinsic.info();
        if u32::from(info.target) > self.arch.number() {
            return Err(format!("`{}` needs sm_{}, but the target is {}", info.ptx, info.target, self.arch));
        }
        if let Some(words) = self.simple_intrinsic(intrinsic, &inst.args) {
            self.define(inst.results[0], words);
            return Ok(());
        }
        match (intrinsic, intrinsic.info().meaning) {
            _ if intrinsic.info().convergence == Convergence::Masked => self.masked(intrinsic, inst),
            (_, Meaning::Mma(shape)) => self.matrix_multiply(shape, inst),
            (
                Barrier | BarrierPartial | BarrierArrive | BarrierCount | BarrierAnd | BarrierOr | BarrierUnaligned,
                _,
            ) => {
                self.barrier(intrinsic, inst);
            }
            (Unlikely, _) => self.define(inst.results[0], self.words(inst.args[0])),
            (NanoSleep, _) => self.emit_effect(Opcode::Nanosleep, &[], &[self.word(inst.args[0])], Effect::Fence),
            (CopyAsync4, _) => self.copy_async(Opcode::Ldgsts.into(), 4, inst),
            (CopyAsync8, _) => self.copy_async(Opcode::Ldgsts.with("64"), 8, inst),
            (CopyAsync16, _) => self.copy_async(Opcode::Ldgsts.with("128"), 16, inst),
            (CopyAsync16Bypass, _) => self.copy_async(Opcode::Ldgsts.with("128").with("BYPASS"), 16, inst),
            (CopyAsyncCommit, _) => self.emit_effect(Opcode::Ldgdepbar, &[], &[], Effect::Fence),
            (CopyAsyncWait, _) => {
                let groups =
                    self.ir.as_const(inst.args[0]).ok_or("the operand of `cp.async.wait_group` must be a constant")?;
                self.emit_effect(
                    Opcode::Depbar,
                    &[],
                    &[0, groups.min(63) as u32].map(Operand::immediate),
                    Effect::Fence,
                );
            }
            (LoadMatrix1 | LoadMatrix2 | LoadMatrix4 | StoreMatrix1 | StoreMatrix2 | StoreMatrix4, _) => {
                self.move_matrices("16.M88", inst);
            }
            (LoadMatrix1Trans | LoadMatrix2Trans | LoadMatrix4Trans, _)
            | (StoreMatrix1Trans | StoreMatrix2Trans | StoreMatrix4Trans, _) => self.move_matrices("16.MT88", inst),
            (TexFetch1d | Tex1d | Tex2d | Tex3d | TexLayered1d | TexLayered2d, _) => self.texture(intrinsic, inst),
            _ => return Err(format!("warpc cannot yet make machine code for `{}`", inst.op)),
        }
        Ok(())
    }

    /// Selects an intrinsic that has one result and needs only a line or two.
    fn simple_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Words> {
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(Operand::ZERO, |&arg| self.word(arg)));
        let dot = |first: &str, second: &str| Opcode::Idp.with(first).with(second);
        let to_bytes = |format: &str| Opcode::F2fpToBytes.with("SATFINITE").with(format);
        Some(one(match intrinsic {
            ThreadIdxX => self.special("SR_TID.X"),
            ThreadIdxY => self.special("SR_TID.Y"),
            ThreadIdxZ => self.special("SR_TID.Z"),
            BlockIdxX => self.special("SR_CTAID.X"),
            BlockIdxY => self.special("SR_CTAID.Y"),
            BlockIdxZ => self.special("SR_CTAID.Z"),
            LaneId => self.special("SR_LANEID"),
            LaneMaskEq => self.special("SR_EQMASK"),
            LaneMaskLt => self.special("SR_LTMASK"),
            LaneMaskLe => self.special("SR_LEMASK"),
            LaneMaskGt => self.special("SR_GTMASK"),
            LaneMaskGe => self.special("SR_GEMASK"),
            BlockDimX => launch_word(self.arch.launch().block_size, 0),
            BlockDimY => launch_word(self.arch.launch().block_size, 1),
            BlockDimZ => launch_word(self.arch.launch().block_size, 2),
            GridDimX => launch_word(self.arch.launch().grid_size, 0),
            GridDimY => launch_word(self.arch.launch().grid_size, 1),
            GridDimZ => launch_word(self.arch.launch().grid_size, 2),
            DynamicSharedSize => launch_word(self.arch.launch().dynamic_shared_size, 0),
            SmCount => launch_word(self.arch.launch().multiprocessors, 0),
            SmId => self.changing(Opcode::S2r, 1, "SR_VIRTUALSMID", Effect::Observable)[0],
            WarpId => {
                let identity = self.changing(Opcode::S2r, 1, "SR_VIRTID", Effect::Observable)[0];
                let shifted = self.shift_right(Sign::Unsigned, identity, Operand::number(8));
                self.and(shifted, Operand::number(0x7f))
            }
            Clock => self.changing(Opcode::Cs2r.with("32"), 1, "SR_CLOCKLO", Effect::Wall)[0],
            Clock64 => return Some(self.changing(Opcode::Cs2r, 2, "SR_CLOCKLO", Effect::Wall)),
            GlobalTimer => return Some(self.changing(Opcode::Cs2r, 2, "SR_GLOBALTIMERLO", Effect::Wall)),
            ActiveMask => {
                let lanes = self.fresh(File::General);
                self.emit_effect(Opcode::Vote.with("ANY"), &[lanes], &[], Effect::Observable);
                lanes
            }
            RcpFtz => self.function_of("RCP", args[0]),
            SqrtFtz => self.function_of("SQRT", args[0]),
            RsqrtFtz => self.function_of("RSQ", args[0]),
            Exp2Ftz => self.function_of("EX2", args[0]),
            Log2Ftz => self.function_of("LG2", args[0]),
            Tanh => self.function_of("TANH", args[0]),
            Sin | SinFtz | Cos | CosFtz => {
                // The hardware takes an angle in whole turns.
                let sources = [self.float_source(args[0]), Operand::number(std::f32::consts::TAU.recip().to_bits())];
                let turns = self.compute(Opcode::Fmul.with("RZ"), &sources);
                self.compute(Opcode::Mufu.with(if matches!(intrinsic, Sin | SinFtz) { "SIN" } else { "COS" }), &[turns])
            }
            RcpHigh | RsqrtHigh => {
                let op = Opcode::Mufu64.with(if intrinsic == RcpHigh { "RCP64H" } else { "RSQ64H" });
                return Some([Operand::ZERO, self.compute(op, &[self.words(args[0])[1]])]);
            }
            Dp4aSS => self.compute(dot("4A.S8", "S8"), &[a, b, c]),
            Dp4aSU => self.compute(dot("4A.S8", "U8"), &[a, b, c]),
            Dp4aUS => self.compute(dot("4A.U8", "S8"), &[a, b, c]),
            Dp4aUU => self.compute(dot("4A.U8", "U8"), &[a, b, c]),
            Dp2aLowS => self.compute(dot("2A.LO.S16", "S8"), &[a, b, c]),
            Dp2aLowU => self.compute(dot("2A.LO.U16", "U8"), &[a, b, c]),
            Dp2aHighS => self.compute(dot("2A.HI.S16", "S8"), &[a, b, c]),
            Dp2aHighU => self.compute(dot("2A.HI.U16", "U8"), &[a, b, c]),
            SadS => self.compute(Opcode::Vabsdiff, &[a, b, c]),
            SadU => self.compute(Opcode::Vabsdiff.with("U32"), &[a, b, c]),
            Sad4 => self.compute(Opcode::Vabsdiff4.with("U8").with("ACC"), &[a, b, c]),
            AbsDiff4 => self.compute(Opcode::Vabsdiff4.with("U8"), &[a, b, Operand::ZERO]),
            PackF16 => self.pack_floats(Type::F16, Rounding::Nearest, a, b),
            PackBF16 => self.pack_floats(Type::BF16, Rounding::Nearest, a, b),
            PackE4M3 => self.compute(to_bytes("E4M3"), &[a, b]),
            PackE5M2 => self.compute(to_bytes("E5M2"), &[a, b]),
            UnpackE4M3 => self.compute(Opcode::F2fpFromBytes.with("F16.E4M3"), &[a]),
            UnpackE5M2 => self.compute(Opcode::F2fpFromBytes.with("F16.E5M2"), &[a]),
            MoveMatrix => {
                self.gather_warp();
                self.compute(Opcode::Movm, &[a])
            }
            _ => return None,
        }))
    }

    fn function_of(&mut self, name: &str, value: Value) -> Operand {
        let source = self.float_source(value);
        self.compute(Opcode::Mufu.with(name), &[source])
    }

    fn tuple_of(&mut self, values: &[Value]) -> Operand {
        let words: SmallVec<[Operand; 4]> = values.iter().flat_map(|&value| self.used_words(value)).collect();
        self.tuple(&words)
    }

    /// Defines values as the consecutive words of a new tuple.
    fn tuple_for(&mut self, values: &[Value]) -> Operand {
        let each = self.ir.ty(values[0]).bytes() as usize / 4;
        let tuple = self.fresh_tuple(each * values.len());
        for (&value, regs) in values.iter().zip(tuple.regs().chunks(each)) {
            self.define(value, [regs[0].into(), regs.get(1).map_or(Operand::ZERO, |&reg| reg.into())]);
        }
        tuple
    }

    fn matrix_multiply(&mut self, shape: MmaShape, inst: &InstData) {
        use MmaElement::*;
        let size = format!("{}{}{}", shape.m, shape.n, shape.k);
        let op = match (shape.a, shape.b) {
            (F64, _) => Opcode::Dmma.into(),
            (S8, S8) => Opcode::Imma.with(&size).with("S8.S8"),
            (S8, _) => Opcode::Imma.with(&size).with("S8.U8"),
            (U8, S8) => Opcode::Imma.with(&size).with("U8.S8"),
            (U8, _) => Opcode::Imma.with(&size),
            (BF16, _) => Opcode::Hmma.with(&size).with("BF16"),
            (TF32, _) => Opcode::Hmma.with(&size).with("TF32"),
            _ => Opcode::Hmma.with(&size).with_if(shape.accumulator == F16, "F16"),
        };
        let (factors, accumulator) = inst.args.split_at(inst.args.len() - inst.results.len());
        let (a, b) = factors.split_at(factors.len() * usize::from(shape.m) / usize::from(shape.m + shape.n));
        // Only the accumulator can be the zero register.
        let [a, b] = [a, b].map(|values| match self.tuple_of(values) {
            Operand::ZERO => self.zeros(values.iter().map(|&value| self.used_words(value).count()).sum()),
            tuple => tuple,
        });
        let (sources, result) = ([a, b, self.tuple_of(accumulator)], self.tuple_for(&inst.results));
        self.gather_warp();
        self.emit(op, &[result], &sources);
    }

    /// Consecutive registers that hold these words, for a source that cannot be the zero register.
    pub(super) fn tuple_without_zero(&mut self, words: &[Operand]) -> Operand {
        match self.tuple(words) {
            Operand::ZERO => self.zeros(words.len()),
            tuple => tuple,
        }
    }

    fn zeros(&mut self, words: usize) -> Operand {
        let tuple = self.fresh_tuple(words);
        tuple.regs().iter().for_each(|&reg| self.push(Inst::copy(File::General, reg.into(), Operand::ZERO)));
        tuple
    }

    fn move_matrices(&mut self, layout: &str, inst: &InstData) {
        let count = ["", "", "2", "", "4"][inst.results.len() + inst.args.len() - 1];
        let [base, offset] = self.address(inst.args[0], OFFSET_BITS);
        self.gather_warp();
        if inst.results.is_empty() {
            let data = self.tuple_of(&inst.args[1..]);
            self.emit_effect(Opcode::Stsm.with(layout).with(count), &[], &[base, offset, data], Effect::Fence);
        } else {
            let result = self.tuple_for(&inst.results);
            self.emit_effect(Opcode::Ldsm.with(layout).with(count), &[result], &[base, offset], Effect::Reads(None));
        }
    }

    fn copy_async(&mut self, op: Op, bytes: u32, inst: &InstData) {
        let (size, whole) = (inst.args[2], Operand::number(bytes));
        let [to, to_offset] = self.address(inst.args[0], 20);
        let is_all_or_nothing = self.prepared.bits.max(self.ir, size) & !u64::from(bytes) == 0;
        let reads = match self.word(size) {
            size if size == whole => Operand::TRUE,
            size => self.compare_words(IntCond::Ne, size, Operand::ZERO, "AND", Operand::TRUE),
        };
        let [from, from_offset] = if is_all_or_nothing {
            self.address(inst.args[1], 12)
        } else {
            // The low bits of the aligned address say how many bytes to fill with zeros.
            let missing = self.add_words(minus(self.word(size)), whole);
            let missing = self.and(missing, Operand::number(bytes - 1));
            let [low, high] = self.words(inst.args[1]);
            let low = self.add_words(low, missing);
            [self.tuple(&[low, high]), Operand::immediate(0)]
        };
        let sources = [to, to_offset, from, from_offset, DESCRIPTOR, reads];
        self.emit_effect(op.with_if(!is_all_or_nothing, "ZFILL"), &[], &sources, Effect::Fence);
    }

    /// On Hopper, emission moves the handle to uniform registers, for which it needs a predicate as a third result.
    fn texture(&mut self, intrinsic: Intrinsic, inst: &InstData) {
        let mut coordinates: SmallVec<[Operand; 4]> = inst.args[1..].iter().map(|&arg| self.word(arg)).collect();
        if matches!(intrinsic, TexLayered1d | TexLayered2d) {
            let sources = [coordinates[0], Operand::number(u16::MAX.into()), Operand::TRUE];
            coordinates[0] = self.compute(Opcode::Vimnmx.with("U32"), &sources);
        }
        // There is no filtered one-dimensional fetch.
        coordinates.extend((intrinsic == Tex1d).then_some(Operand::ZERO));
        let dimensions = Operand::immediate(match intrinsic {
            TexFetch1d => 0,
            Tex3d => 2,
            TexLayered1d => 4,
            TexLayered2d => 5,
            _ => 1,
        });
        // Fetches with few enough operands have a form that splits them evenly between the two tuples.
        let is_short = coordinates.len() <= 2;
        let coordinates = self.tuple_without_zero(&coordinates);
        let handle = self.word(inst.args[0]);
        if Opcode::TexBindless.exists_on(self.arch) {
            let (opcode, texture) = match intrinsic {
                TexFetch1d => (Opcode::TldBindless, self.tuple_without_zero(&[handle])),
                _ => (Opcode::TexBindless, self.tuple(&[handle, Operand::number(LARGEST_LEVEL.to_bits())])),
            };
            let results = [self.tuple_for(&inst.results[2..]), self.tuple_for(&inst.results[..2])];
            let op = Op::from(opcode).with_if(is_short, "SCR");
            return self.emit_effect(op, &results, &[coordinates, texture, dimensions], Effect::Observable);
        }
        let handle = if matches!(handle.kind, Kind::Constant { .. }) { handle } else { self.register(handle) };
        let results =
            [self.tuple_for(&inst.results[2..]), self.tuple_for(&inst.results[..2]), self.fresh(File::Predicate)];
        let fetch = if intrinsic == TexFetch1d {
            Inst::machine(Opcode::Tld, &results, &[coordinates, handle, Operand::immediate(0), dimensions])
        } else {
            let level = self.register(Operand::number(LARGEST_LEVEL.to_bits()));
            Inst::machine(Opcode::Tex, &results, &[coordinates, level, handle, Operand::immediate(0), dimensions])
        };
        self.push(Inst { effect: Effect::Observable, ..fetch });
    }
}
