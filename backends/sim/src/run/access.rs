//! Loads, stores and atomics. Addresses become host pointers, each checked to lie in the simulator's own memory.

use std::sync::atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

use warpc_ir::{Access, AtomicOp, Cache, Op, Ordering, Space, Type, eval};

use super::registers::{Lane, Values, each_lane};
use super::{CHUNK_BYTES, Executor, Warp};
use crate::code::{Instruction, LOCAL_WINDOW, SHARED_WINDOW};
use crate::memory::Memory;
use crate::report::{Ran, count_bytes};
use crate::{Failure, Kind, LANES, lanes_of};

/// Where an address really leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Global(u64),
    /// Global memory that the host can write behind the checker's back.
    OpenToHost(u64),
    Shared(u32),
    Local(u32),
    Param(u32),
    /// The lane is inactive, or the checker has refused its access.
    Nowhere,
}

/// One kind of access, by any number of lanes.
#[derive(Clone, Copy)]
pub struct Request {
    pub access: Access,
    /// A power of two, 16 at most.
    pub bytes: u32,
    pub reads: bool,
    pub writes: bool,
}

impl Request {
    pub fn plain(space: Space, bytes: u32, writes: bool) -> Request {
        Request { access: Access::plain(space, bytes.into()), bytes, reads: !writes, writes }
    }

    /// "a write of 4 bytes"
    pub fn describe(&self) -> String {
        let verb = match (self.reads, self.writes) {
            (true, true) => "an atomic update",
            (true, false) => "a read",
            _ => "a write",
        };
        format!("{verb} of {}", count_bytes(self.bytes.into()))
    }
}

type Pointers = [usize; LANES];

/// Other workers touch the same global memory, so every access is an atomic one, which costs no more.
///
/// # Safety
/// `pointer` must come from [`Executor::pointer`] or [`Executor::direct_pointers`], for an access that covers these
/// bytes, with no call since then that grows local memory.
#[inline(always)]
unsafe fn load(pointer: usize, bytes: u32) -> u64 {
    unsafe {
        match bytes {
            1 => AtomicU8::from_ptr(pointer as _).load(Relaxed).into(),
            2 => AtomicU16::from_ptr(pointer as _).load(Relaxed).into(),
            4 => AtomicU32::from_ptr(pointer as _).load(Relaxed).into(),
            _ => AtomicU64::from_ptr(pointer as _).load(Relaxed),
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
unsafe fn store(pointer: usize, bytes: u32, bits: u64) {
    unsafe {
        match bytes {
            1 => AtomicU8::from_ptr(pointer as _).store(bits as u8, Relaxed),
            2 => AtomicU16::from_ptr(pointer as _).store(bits as u16, Relaxed),
            4 => AtomicU32::from_ptr(pointer as _).store(bits as u32, Relaxed),
            _ => AtomicU64::from_ptr(pointer as _).store(bits, Relaxed),
        }
    }
}

/// Returns the old bits.
///
/// # Safety
/// As for [`load`].
unsafe fn update(pointer: usize, bytes: u32, change: impl Fn(u64) -> u64) -> u64 {
    macro_rules! update {
        ($atomic:ty) => {{
            let cell = unsafe { <$atomic>::from_ptr(pointer as _) };
            let (Ok(old) | Err(old)) = cell.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as _));
            old.into()
        }};
    }
    match bytes {
        2 => update!(AtomicU16),
        4 => update!(AtomicU32),
        _ => update!(AtomicU64),
    }
}

impl Executor<'_> {
    #[inline(always)]
    pub fn access(&mut self, instruction: &Instruction, access: Access, offset: u64) -> Ran {
        let (address, values, results) = (instruction.args[0], &instruction.args[1..], &instruction.results[..]);
        let elements = if results.is_empty() { values } else { results };
        let size = elements[0].ty.bytes();
        let bytes = size * elements.len() as u32;
        let request = Request { access, bytes, reads: !results.is_empty(), writes: !values.is_empty() };
        let (bases, wrap) = (self.view().get(address), address.ty.mask());
        let addresses = each_lane(|lane| bases[lane].wrapping_add(offset) & wrap);

        let direct = if self.is_watched { None } else { self.direct_pointers(request, &addresses) };
        let pointers = match direct {
            Some(pointers) => pointers,
            None => self.careful_pointers(instruction, request, &addresses)?,
        };
        let is_strong = access.ordering != Ordering::Weak;
        if is_strong {
            atomic::fence(atomic::Ordering::AcqRel);
        }
        if let Some(Op::Atomic(op, _)) = instruction.op {
            self.atomic(op, instruction, &addresses, &pointers);
        } else if request.reads {
            let mut view = self.view();
            for (position, result) in results.iter().enumerate() {
                let at = |lane: usize| pointers[lane] + position * size as usize;
                // SAFETY: the pointers were made for all the elements.
                let read = |lane: usize, size: u32| unsafe { load(at(lane), size) };
                match size {
                    8 => u64::write(&mut view, result.index, each_lane(|lane| read(lane, 8))),
                    4 => u32::write(&mut view, result.index, each_lane(|lane| read(lane, 4) as u32)),
                    _ => u32::write(&mut view, result.index, each_lane(|lane| read(lane, size) as u32)),
                }
            }
        } else {
            for (position, &value) in values.iter().enumerate() {
                for (pointer, bits) in pointers.into_iter().zip(self.view().get(value)) {
                    // SAFETY: likewise.
                    unsafe { store(pointer + position * size as usize, size, bits) }
                }
            }
        }
        if request.reads && (is_strong || matches!(access.cache, Cache::Global | Cache::Fresh)) {
            atomic::fence(atomic::Ordering::Acquire);
            self.note_poll(&addresses, instruction);
        }
        Ok(())
    }

    #[inline(never)]
    fn note_poll(&mut self, addresses: &Values, instruction: &Instruction) {
        let values = self.get(instruction.results[0]);
        let mix = |hash: u64, lane: usize| {
            (hash.rotate_left(23) ^ addresses[lane]).wrapping_mul(31).wrapping_add(values[lane])
        };
        self.path.polls.current = lanes_of(self.path.lanes).fold(self.path.polls.current, mix).max(1);
    }

    /// The space that a generic address lies in, and the window to subtract from it.
    #[inline(always)]
    pub fn split(space: Space, address: u64) -> (Space, u64) {
        match (space, address >> 32 << 32) {
            (Space::Generic, SHARED_WINDOW) => (Space::Shared, SHARED_WINDOW),
            (Space::Generic, LOCAL_WINDOW) => (Space::Local, LOCAL_WINDOW),
            (Space::Generic, _) => (Space::Global, 0),
            _ => (space, 0),
        }
    }

    /// A space's host address, the device address that corresponds to it, and how many bytes may be accessed.
    #[inline(always)]
    fn region(&mut self, space: Space) -> (usize, u64, u64) {
        let (launch, memory) = (self.launch, self.launch.memory);
        let bytes = |chunks: usize| (chunks * CHUNK_BYTES) as u64;
        match space {
            Space::Shared => (self.block.shared.as_mut_ptr() as usize, 0, bytes(self.block.shared.len())),
            Space::Local => (self.warp.local.as_mut_ptr() as usize, 0, bytes(self.warp.local.len() / LANES)),
            Space::Param => (launch.parameters.as_ptr() as usize, 0, bytes(launch.parameters.len())),
            Space::Const => {
                let origin = memory.space.base().wrapping_sub(launch.code.constant_base);
                (memory.space.start() as usize, origin, memory.extent())
            }
            Space::Global | Space::Generic => (memory.space.start() as usize, memory.space.base(), memory.extent()),
        }
    }

    #[inline(always)]
    fn scratch(&mut self, request: Request) -> usize {
        &raw mut self.worker.scratch[usize::from(request.writes)] as usize
    }

    /// The pointers, if every lane's address is aligned and lies in the same space as the first's.
    #[inline(always)]
    fn direct_pointers(&mut self, request: Request, addresses: &Values) -> Option<Pointers> {
        let (space, window) = Executor::split(request.access.space, addresses[self.first_lane() % LANES]);
        let (start, origin, limit) = self.region(space);
        let scratch = self.scratch(request);
        let active = |lane: usize| self.mask.row.0[lane] as i32 as u64;
        let offsets = each_lane(|lane| addresses[lane].wrapping_sub(origin).wrapping_sub(window));
        let low_bits = u64::from(request.bytes - 1);
        // An offset beyond the limit sets the top bit of one of the first two terms.
        let faults = each_lane(|lane| {
            let offset = offsets[lane];
            ((offset | limit.wrapping_sub(1).wrapping_sub(offset)) & 1 << 63 | offset & low_bits) & active(lane)
        });
        if faults.iter().fold(0, |any, fault| any | fault) != 0 {
            return None;
        }
        let positions = match space {
            Space::Local => each_lane(|lane| Warp::local_position(lane, offsets[lane] as usize)),
            _ => each_lane(|lane| offsets[lane] as usize),
        };
        Some(each_lane(|lane| if active(lane) != 0 { start.wrapping_add(positions[lane]) } else { scratch }))
    }

    #[inline(never)]
    fn careful_pointers(&mut self, instruction: &Instruction, request: Request, addresses: &Values) -> Ran<Pointers> {
        let places = self.places(request, addresses)?;
        if self.worker.checker.is_some() {
            self.check_written(instruction, &places);
        }
        Ok(std::array::from_fn(|lane| self.pointer(request, lane, places[lane])))
    }

    /// Where each lane's access goes. The checker and the profile see it.
    pub fn places(&mut self, request: Request, addresses: &Values) -> Ran<[Place; LANES]> {
        let mut places = [Place::Nowhere; LANES];
        for lane in lanes_of(self.path.lanes) {
            places[lane] = self.place(request, lane, addresses[lane])?;
        }
        if self.launch.settings.profile && request.access.space != Space::Const {
            let shared = self.lanes_where(|lane| matches!(places[lane], Place::Shared(_)));
            let global = self.lanes_where(|lane| matches!(places[lane], Place::Global(_) | Place::OpenToHost(_)));
            let offsets = places.map(|place| if let Place::Shared(offset) = place { offset.into() } else { 0 });
            if let Some(counts) = self.counts() {
                counts.count_global_request(global, addresses);
                counts.count_shared_request(shared, &offsets, request.bytes);
            }
        }
        Ok(places)
    }

    /// Where one lane's access goes. What would fault on a GPU ends the launch.
    #[inline]
    pub fn place(&mut self, request: Request, lane: usize, address: u64) -> Ran<Place> {
        if address & u64::from(request.bytes - 1) != 0 {
            let message = format!("{} at {address:#x}, which is no multiple of {}", request.describe(), request.bytes);
            return self.finding(Kind::Misaligned, lane, message).stop(Failure::MisalignedAddress);
        }
        let (space, window) = Executor::split(request.access.space, address);
        let (space, address) = match space {
            Space::Const => (Space::Global, self.launch.code.constant_base.wrapping_add(address)),
            _ => (space, address - window),
        };
        if space == Space::Local && request.reads && request.writes {
            let message = "an atomic update of a thread's own local memory".to_owned();
            return self.finding(Kind::OutOfBounds, lane, message).stop(Failure::InvalidAddressSpace);
        }
        let is_checked = self.worker.checker.is_some() && space != Space::Param;
        let (_, origin, limit) = self.region(space);
        if address.wrapping_sub(origin) >= limit && (!is_checked || space == Space::Global) {
            return self.fault(request, lane, space, address);
        }
        Ok(match space {
            _ if is_checked => self.checked_place(request, lane, space, address),
            Space::Shared => Place::Shared(address as u32),
            Space::Local => Place::Local(address as u32),
            Space::Param => Place::Param(address as u32),
            _ => Place::Global(address),
        })
    }

    #[cold]
    fn fault(&self, request: Request, lane: usize, space: Space, address: u64) -> Ran<Place> {
        let (what, memory) = (request.describe(), self.launch.memory);
        let message = match space {
            Space::Global if address < 1 << 20 => format!("{what} at {address:#x}, through a null pointer"),
            Space::Global if address.wrapping_sub(memory.space.base()) < memory.space.size() => {
                format!("{what} at {address:#x}, far beyond any allocation")
            }
            Space::Global => format!("{what} at {address:#x}, which is not device memory (is it a host pointer?)"),
            _ => format!("{what} at offset {}, outside {space} memory", address as i32),
        };
        self.finding(Kind::OutOfBounds, lane, message).stop(Failure::IllegalAddress)
    }

    fn pointer(&mut self, request: Request, lane: usize, place: Place) -> usize {
        let (space, address) = match place {
            Place::Global(address) | Place::OpenToHost(address) => (Space::Global, address),
            Place::Shared(offset) => (Space::Shared, offset.into()),
            Place::Local(offset) => (Space::Local, offset.into()),
            Place::Param(offset) => (Space::Param, offset.into()),
            Place::Nowhere => return self.scratch(request),
        };
        let (start, origin, limit) = self.region(space);
        let offset = address.wrapping_sub(origin);
        assert!(offset < limit && offset.is_multiple_of(request.bytes.into()), "a place lies outside its memory");
        start + if space == Space::Local { Warp::local_position(lane, offset as usize) } else { offset as usize }
    }

    /// Reads one lane's bytes, for operations that do their own addressing.
    pub fn read_place(&mut self, lane: usize, place: Place, bytes: u32) -> u128 {
        let pointer = self.pointer(Request::plain(Space::Generic, bytes, false), lane, place);
        // SAFETY: the pointer was just made for these bytes.
        let (low, high) = unsafe { (load(pointer, bytes), if bytes > 8 { load(pointer + 8, 8) } else { 0 }) };
        u128::from(high) << 64 | u128::from(low)
    }

    pub fn write_place(&mut self, lane: usize, place: Place, bytes: u32, bits: u128) {
        let pointer = self.pointer(Request::plain(Space::Generic, bytes, true), lane, place);
        // SAFETY: likewise.
        unsafe {
            store(pointer, bytes, bits as u64);
            if bytes > 8 {
                store(pointer + 8, 8, (bits >> 64) as u64);
            }
        }
    }

    /// Reads global memory that no address in the program names. What is not mapped reads as zero.
    pub fn read_texel(memory: &Memory, address: u64, bytes: u32) -> u32 {
        if !memory.is_mapped(address) || !address.is_multiple_of(bytes.into()) {
            return 0;
        }
        // SAFETY: the address is aligned, and within the mapping.
        unsafe { load(memory.space.start() as usize + (address - memory.space.base()) as usize, bytes) as u32 }
    }

    #[inline(never)]
    fn atomic(&mut self, op: AtomicOp, instruction: &Instruction, addresses: &Values, pointers: &Pointers) {
        let ty = instruction.results[0].ty;
        let (first, last) = (self.get(instruction.args[1]), self.get(instruction.args[instruction.args.len() - 1]));
        let declared = instruction.op.and_then(Op::access).map_or(Space::Generic, |access| access.space);
        let scramble = self.worker.random.as_mut().map_or(0, |random| random.index(LANES));
        let mut olds = [0; LANES];
        for lane in (0..LANES).map(|turn| turn ^ scramble).filter(|lane| self.path.lanes >> lane & 1 == 1) {
            let (space, value) = (Executor::split(declared, addresses[lane]).0, first[lane]);
            let defined = |old: u64| eval::atomic(op, ty, space, old, &[value, last[lane]]);
            let change = |old: u64| match (op, ty) {
                (AtomicOp::Add, Type::I32 | Type::I64) => old.wrapping_add(value),
                (AtomicOp::Add, Type::F64) => (f64::from_bits(old) + f64::from_bits(value)).to_bits(),
                (AtomicOp::Add, Type::F32) => normal_sum(old, value).unwrap_or_else(|| defined(old)),
                _ => defined(old),
            };
            // SAFETY: the pointer was made for this access.
            olds[lane] = unsafe { update(pointers[lane], ty.bytes(), change) };
        }
        self.put(instruction.results[0], &olds);
    }
}

/// The sum of two floats, unless flushing or NaNs could come into it.
fn normal_sum(a: u64, b: u64) -> Option<u64> {
    let (a, b) = (f32::from_bits(a as u32), f32::from_bits(b as u32));
    [a, b, a + b].iter().all(|value| value.is_normal() || *value == 0.0).then(|| (a + b).to_bits().into())
}
