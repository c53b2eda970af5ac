//! Follows the bits that nothing has written, through registers and memory, after Memcheck (Seward and Nethercote,
//! USENIX 2005). Copying them is harmless. Unlike Memcheck, this reports the first computation with them, since a
//! kernel's results usually go to memory without ever deciding a branch.

use rustc_hash::FxHashMap;
use warpc_ir::{AtomicOp, Op, Type, eval};

use crate::code::{Action, Callee, FunctionCode, Instruction, Move, Operand};
use crate::run::{Bank, Executor, Mask, Place, Values, Warp, is_shuffle};
use crate::{Kind, LANES, lanes_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A variable that lives in a register.
    Variable,
    /// The load at this position.
    Read(u32),
    /// The shuffle at this position read a lane that took no part.
    Shuffle(u32),
}

/// The bits of one value that were never written, in each lane.
#[derive(Clone, Copy)]
pub struct Unwritten {
    pub bits: Values,
    pub origin: Origin,
}

impl Unwritten {
    pub fn read_here(executor: &Executor, bits: Values) -> Unwritten {
        Unwritten { bits, origin: Origin::Read(executor.path.positioned_pc(executor.launch.code)) }
    }
}

#[derive(Default)]
pub struct WarpWatch {
    /// Mirrors the registers, with a one for each unwritten bit.
    registers: Bank,
    /// The registers that have any such bit, by width and position. Usually there are none.
    origins: FxHashMap<(bool, u32), Origin>,
    /// Mirrors local memory, with a one for each bit that has been written.
    written: Vec<u8>,
}

impl WarpWatch {
    pub fn start(&mut self) {
        self.origins.clear();
        self.written.fill(0);
    }

    pub fn make_room(&mut self, narrow: u32, wide: u32, local_bytes: usize) {
        self.registers.grow(narrow, wide);
        self.written.resize(local_bytes, 0);
    }
}

impl Executor<'_> {
    fn register_key(&self, register: Operand) -> (bool, u32) {
        (register.is_wide(), register.index + if register.is_wide() { self.frame.wide } else { self.frame.narrow })
    }

    /// The operand's unwritten bits, if a running lane has any.
    #[inline]
    pub fn unwritten_bits(&mut self, operand: Operand) -> Option<Unwritten> {
        let watch = self.warp.watch.as_ref()?;
        if operand.index & Operand::POOLED != 0 {
            let is_it = |entry: &Operand| (entry.index, entry.is_wide()) == (operand.index, operand.is_wide());
            let is_undefined = self.launch.code.undefined.iter().any(is_it);
            return is_undefined.then(|| Unwritten { bits: [operand.ty.mask(); LANES], origin: Origin::Variable });
        }
        let origin = *watch.origins.get(&self.register_key(operand))?;
        let bits = self.warp.watch.as_mut()?.registers.view(self.frame, &self.launch.pool, &self.mask).get(operand);
        lanes_of(self.mask.lanes).any(|lane| bits[lane] != 0).then_some(Unwritten { bits, origin })
    }

    #[inline]
    pub fn set_unwritten_bits(&mut self, register: Operand, unwritten: Option<Unwritten>) {
        if unwritten.is_some() || self.warp.watch.as_ref().is_some_and(|watch| !watch.origins.is_empty()) {
            self.change_unwritten_bits(register, unwritten);
        }
    }

    fn change_unwritten_bits(&mut self, register: Operand, unwritten: Option<Unwritten>) {
        let key = self.register_key(register);
        let Some(watch) = &mut self.warp.watch else { return };
        let known = watch.origins.remove(&key);
        let Some(origin) = unwritten.map(|it| it.origin).or(known) else { return };
        let whole = Mask::new(0, 0);
        let mut view = watch.registers.view(self.frame, &self.launch.pool, &whole);
        let mut bits = if known.is_some() { view.get(register) } else { [0; LANES] };
        lanes_of(self.mask.lanes).for_each(|lane| bits[lane] = unwritten.as_ref().map_or(0, |it| it.bits[lane]));
        if lanes_of(self.warp.live).any(|lane| bits[lane] != 0) {
            // The register may hold another type in other lanes, so none of its bits are dropped.
            let ty = if register.is_wide() { register.ty } else { Type::I32 };
            view.put(Operand { ty, ..register }, &bits);
            watch.origins.insert(key, origin);
        }
    }

    pub fn move_unwritten_bits(&mut self, moves: &[Move]) {
        for &Move { to, from } in moves {
            let unwritten = self.unwritten_bits(from);
            self.set_unwritten_bits(to, unwritten);
        }
    }

    #[inline]
    fn require_written(&mut self, operand: Operand, what: &str) {
        if let Some(unwritten) = self.unwritten_bits(operand) {
            self.report_unwritten(&unwritten, what);
        }
    }

    #[cold]
    fn report_unwritten(&mut self, unwritten: &Unwritten, what: &str) {
        let Some(lane) = lanes_of(self.mask.lanes).find(|&lane| unwritten.bits[lane] != 0) else { return };
        let code = self.launch.code;
        let loc = |pc: u32| code.instructions[pc as usize].loc;
        let (kind, origin) = match unwritten.origin {
            Origin::Variable => (Kind::Uninitialized, u32::MAX),
            Origin::Read(pc) => (Kind::Uninitialized, pc),
            Origin::Shuffle(pc) => (Kind::BadMask, pc),
        };
        if !self.is_new(kind, origin) {
            return;
        }
        let used = (self.path.loc(code), format!("used here by {}", self.launch.name_thread(self.thread(lane))));
        let (source, places) = match unwritten.origin {
            Origin::Variable => ("a variable that was never set", vec![used]),
            Origin::Read(pc) => ("memory that was never written", vec![used, (loc(pc), "read here".to_owned())]),
            Origin::Shuffle(pc) => {
                let why = "the lane that this reads has exited, does not exist or is not in the mask".to_owned();
                ("a shuffle from a lane that takes no part", vec![(loc(pc), why), used])
            }
        };
        self.report(self.launch.finding(kind, format!("{what} depends on {source}"), &places));
    }

    /// Looks at an instruction that is about to run.
    #[inline]
    pub fn track_unwritten_bits(&mut self, instruction: &Instruction) {
        let Some(watch) = &self.warp.watch else { return };
        if watch.origins.is_empty() && self.launch.code.undefined.is_empty() {
            return;
        }
        let args = &instruction.args[..];
        let (needed, what) = match (&instruction.action, instruction.op) {
            (Action::Memory(..), Some(Op::Atomic(op, _))) if op != AtomicOp::Exchange => (args, "an atomic operation"),
            (Action::Memory(..) | Action::CallIndirect, _) => (&args[..1], "an address"),
            (Action::Branch(_), _) => (args, "a branch"),
            (Action::Call(Callee::Function(_)) | Action::Return, _) => return,
            (_, Some(Op::Intrinsic(intrinsic))) if is_shuffle(intrinsic) => (&args[1..], "a shuffle's lane or mask"),
            (_, Some(Op::Select)) => (&args[..1], "a choice"),
            (_, Some(Op::Shl | Op::Shr(_))) => (&args[1..], "a computation"),
            (_, Some(Op::FunnelLeft | Op::FunnelRight | Op::Permute)) => (&args[2..], "a computation"),
            (_, Some(Op::And | Op::Or | Op::Bitcast | Op::Trunc | Op::Extend(_) | Op::Pack)) => (&args[..0], ""),
            _ => (args, "a computation"),
        };
        if matches!(instruction.action, Action::Scalar) && self.carry_absent_lanes(instruction, needed) {
            return;
        }
        needed.iter().for_each(|&arg| self.require_written(arg, what));
        match instruction.action {
            Action::Memory(..) => {}
            Action::Scalar if needed.len() < args.len() => self.carry_along(instruction),
            _ => instruction.results.iter().for_each(|&result| self.set_unwritten_bits(result, None)),
        }
    }

    /// Lanes near the edge of a reduction often compute with what they read from beyond it, and then drop the result.
    /// So such a value only spoils what is computed from it, and is reported when that has an effect.
    fn carry_absent_lanes(&mut self, instruction: &Instruction, needed: &[Operand]) -> bool {
        let mut spoilt: Option<Unwritten> = None;
        for &arg in needed {
            let Some(found) = self.unwritten_bits(arg) else { continue };
            if !matches!(found.origin, Origin::Shuffle(_)) {
                return false;
            }
            let all = spoilt.get_or_insert(found);
            all.bits = std::array::from_fn(|lane| all.bits[lane] | found.bits[lane]);
        }
        let Some(Unwritten { bits, origin }) = spoilt else { return false };
        for &result in &instruction.results {
            let bits = bits.map(|bits| if bits == 0 { 0 } else { result.ty.mask() });
            self.set_unwritten_bits(result, Some(Unwritten { bits, origin }));
        }
        true
    }

    /// Works out which bits of the result are unwritten, for an operation that moves or masks bits.
    fn carry_along(&mut self, instruction: &Instruction) {
        let (args, result) = (&instruction.args, instruction.results[0]);
        let origin = args.iter().find_map(|&arg| Some(self.unwritten_bits(arg)?.origin));
        let (Some(op), Some(origin)) = (instruction.op, origin) else { return self.set_unwritten_bits(result, None) };
        let (mut values, mut unwritten) = ([[0; LANES]; 3], [[0; LANES]; 3]);
        for (position, &arg) in args.iter().enumerate() {
            values[position] = self.get(arg);
            unwritten[position] = self.unwritten_bits(arg).map_or([0; LANES], |it| it.bits);
        }
        let bits = std::array::from_fn(|lane| {
            let [a, b, c] = [0, 1, 2].map(|position| values[position][lane]);
            let [unset_a, unset_b, unset_c] = [0, 1, 2].map(|position| unwritten[position][lane]);
            let operands = match op {
                // A written zero decides a bit of a conjunction, and a written one a bit of a disjunction.
                Op::And => return unset_a & (b | unset_b) | unset_b & a,
                Op::Or => return unset_a & (!b | unset_b) | unset_b & !a,
                Op::Select => [a, unset_b, unset_c],
                Op::Shl | Op::Shr(_) => [unset_a, b, 0],
                _ => [unset_a, unset_b, c],
            };
            eval::evaluate(op, args[0].ty, result.ty, &operands[..args.len()]).unwrap_or_default()[0]
        });
        let mut unwritten = Some(Unwritten { bits, origin });
        let computes = matches!(op, Op::And | Op::Or | Op::Shl | Op::Shr(_)) && !instruction.only_moves_bits;
        if let Some(found) = unwritten.take_if(|_| computes && !matches!(origin, Origin::Shuffle(_))) {
            self.report_unwritten(&found, "a computation");
        }
        self.set_unwritten_bits(result, unwritten);
    }

    pub fn shuffle_unwritten_bits(
        &mut self,
        result: Operand,
        given: Option<&Unwritten>,
        sources: &[usize; LANES],
        members: u32,
    ) {
        let is_absent = |lane: usize| members >> sources[lane] & 1 == 0;
        let origin = match self.lanes_where(is_absent) {
            0 => given.map(|it| it.origin),
            _ => Some(Origin::Shuffle(self.path.positioned_pc(self.launch.code))),
        };
        let bits =
            |lane: usize| if is_absent(lane) { u32::MAX.into() } else { given.map_or(0, |it| it.bits[sources[lane]]) };
        self.set_unwritten_bits(result, origin.map(|origin| Unwritten { bits: std::array::from_fn(bits), origin }));
    }

    #[inline]
    fn written_bits_at(&mut self, lane: usize, place: Place, bytes: u32) -> Option<&mut [u8]> {
        let (mirror, position) = match place {
            Place::Global(address) => return self.worker.checker.as_mut()?.written_bits(address, bytes.into()),
            Place::Shared(offset) => (&mut self.block.watch.as_mut()?.written, offset as usize),
            Place::Local(offset) => {
                (&mut self.warp.watch.as_mut()?.written, Warp::local_position(lane, offset as usize))
            }
            _ => return None,
        };
        mirror.get_mut(position..position + bytes as usize)
    }

    #[inline]
    pub fn unwritten_bits_at(&mut self, lane: usize, place: Place, bytes: u32) -> u128 {
        let written = self.written_bits_at(lane, place, bytes).unwrap_or_default();
        written.iter().rev().fold(0, |bits, byte| bits << 8 | u128::from(!byte))
    }

    #[inline]
    pub fn set_unwritten_bits_at(&mut self, lane: usize, place: Place, bytes: u32, bits: u128) {
        let written = self.written_bits_at(lane, place, bytes).unwrap_or_default();
        written.iter_mut().zip((!bits).to_le_bytes()).for_each(|(state, byte)| *state = byte);
    }

    /// A new call's variables hold nothing, whatever an earlier call left in their place.
    pub fn forget_frame(&mut self, function: &FunctionCode) {
        if !self.is_watched {
            return;
        }
        let start = self.frame.local_offset;
        for offset in (start..start + function.slots.offset_end).step_by(16) {
            for lane in lanes_of(self.path.lanes) {
                self.set_unwritten_bits_at(lane, Place::Local(offset), 16, u128::MAX);
            }
        }
    }

    /// Moves unwritten bits between registers and memory, for a load, store or atomic that is about to run.
    pub fn check_written(&mut self, instruction: &Instruction, places: &[Place; LANES]) {
        let (values, results) = (&instruction.args[1..], &instruction.results[..]);
        let elements = if results.is_empty() { values } else { results };
        let element = elements[0].ty;
        let bytes = element.bytes() * elements.len() as u32;
        let updates = matches!(instruction.op, Some(Op::Atomic(op, _)) if op != AtomicOp::Exchange);

        let mut stored = [0; LANES];
        for (position, &value) in (0..).zip(values).filter(|_| !updates) {
            let Some(unwritten) = self.unwritten_bits(value) else { continue };
            // Memory cannot say where its unwritten bits came from, so this one is reported while that is known.
            if matches!(unwritten.origin, Origin::Shuffle(_)) {
                if !matches!(places[self.first_lane()], Place::Local(_)) {
                    self.report_unwritten(&unwritten, "a stored value");
                }
                continue;
            }
            (0..LANES).for_each(|lane| stored[lane] |= u128::from(unwritten.bits[lane]) << (position * element.bits()));
        }

        let (mut loaded, mut any_loaded) = ([0; LANES], 0);
        for lane in lanes_of(self.path.lanes) {
            if !results.is_empty() {
                loaded[lane] = self.unwritten_bits_at(lane, places[lane], bytes);
                any_loaded |= loaded[lane];
            }
            if !values.is_empty() {
                self.set_unwritten_bits_at(lane, places[lane], bytes, stored[lane]);
            }
        }
        for (position, &result) in (0..).zip(results) {
            let part = |bits: u128| (bits >> (position * element.bits())) as u64 & element.mask();
            let mut unwritten = (part(any_loaded) != 0).then(|| Unwritten::read_here(self, loaded.map(part)));
            if let Some(found) = unwritten.take_if(|_| updates) {
                self.report_unwritten(&found, "an atomic operation");
            }
            self.set_unwritten_bits(result, unwritten);
        }
    }
}
