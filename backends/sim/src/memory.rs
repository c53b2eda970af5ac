//! Global memory: one sparse mapping, and the allocations in it.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustc_hash::FxHashMap;

/// A range of device addresses, and the bytes behind them. Only pages that are touched take memory.
pub struct AddressSpace {
    map: MmapRaw,
    base: u64,
    is_shared: bool,
}

impl AddressSpace {
    /// Memory of this process alone.
    pub fn private() -> io::Result<AddressSpace> {
        AddressSpace::anonymous(0x1000_0000_0000, 64 << 30)
    }

    pub(crate) fn anonymous(base: u64, bytes: u64) -> io::Result<AddressSpace> {
        let map = MmapOptions::new().len(bytes as usize).no_reserve_swap().map_anon()?.into();
        Ok(AddressSpace { map, base, is_shared: false })
    }

    /// A file that a host program has mapped at `base`.
    pub fn shared(file: &File, base: u64) -> io::Result<AddressSpace> {
        Ok(AddressSpace { map: MmapOptions::new().no_reserve_swap().map_raw(file)?, base, is_shared: true })
    }

    pub(crate) fn base(&self) -> u64 {
        self.base
    }

    pub(crate) fn size(&self) -> u64 {
        self.map.len() as u64
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    pub(crate) fn bytes_mut(&mut self, address: u64, bytes: u64) -> Option<&mut [u8]> {
        let offset = address.checked_sub(self.base).filter(|offset| offset.saturating_add(bytes) <= self.size())?;
        // SAFETY: the range lies in the mapping. No kernel runs while it is borrowed, and a host program waits.
        Some(unsafe { std::slice::from_raw_parts_mut(self.start().add(offset as usize), bytes as usize) })
    }

    /// Gives back the whole pages of a range, which then read as zeros.
    pub(crate) fn discard(&self, address: u64, bytes: u64) {
        let start = (address - self.base).next_multiple_of(PAGE);
        let end = (address - self.base + bytes) / PAGE * PAGE;
        let advice = if self.is_shared { UncheckedAdvice::Remove } else { UncheckedAdvice::DontNeed };
        if start < end {
            // SAFETY: no reference into freed memory exists. Failing only leaves the pages in place.
            let _ = unsafe { self.map.unchecked_advise_range(advice, start as usize, (end - start) as usize) };
        }
    }
}

/// A multiple of every host's page size.
const PAGE: u64 = 64 << 10;

/// As on a GPU, an access a little outside an allocation does not fault.
const MARGIN: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    Managed,
    Pinned,
    /// From `malloc` in a kernel.
    Heap,
}

impl MemoryKind {
    /// The host reads and writes such memory directly, unseen by the checker.
    pub(crate) fn is_open_to_host(self) -> bool {
        matches!(self, MemoryKind::Managed | MemoryKind::Pinned)
    }
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub start: u64,
    pub size: u64,
    pub kind: MemoryKind,
    /// The source name, if it is a variable.
    pub name: Option<String>,
    /// Only the checker remembers freed allocations.
    pub is_freed: bool,
    /// The addresses that it takes up, its guard included.
    span: u64,
}

impl Allocation {
    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        address >= self.start && (address - self.start).saturating_add(bytes) <= self.size
    }

    pub fn describe(&self) -> String {
        match (&self.name, self.kind) {
            (Some(name), _) => format!("the variable `{name}`"),
            (None, MemoryKind::Device) => "an allocation in global memory".to_owned(),
            (None, MemoryKind::Managed) => "an allocation in managed memory".to_owned(),
            (None, MemoryKind::Pinned) => "an allocation in pinned memory".to_owned(),
            (None, MemoryKind::Heap) => "an allocation on the device's heap".to_owned(),
        }
    }
}

#[derive(Default)]
pub struct Allocations {
    by_start: BTreeMap<u64, Allocation>,
    /// The starts of freed spans, oldest first, by their length and whether they have pages of their own.
    free: FxHashMap<(u64, bool), VecDeque<u64>>,
    end: u64,
    heap_used: u64,
}

impl Allocations {
    /// The allocation that holds the address, or else the one that it misses by least.
    pub fn nearest(&self, address: u64) -> Option<&Allocation> {
        let below = self.by_start.range(..=address).next_back().map(|(_, it)| it);
        let distance =
            |it: &&Allocation| it.start.saturating_sub(address).max(address.saturating_sub(it.start + it.size));
        below.filter(|it| it.holds(address, 1)).or_else(|| {
            let above = self.by_start.range(address..).next().map(|(_, it)| it);
            below.into_iter().chain(above).min_by_key(distance)
        })
    }
}

pub struct Memory {
    pub space: AddressSpace,
    pub heap_limit: u64,
    /// Allocations lie far apart and their addresses are not soon reused, so that a bad access hits no other.
    is_guarded: bool,
    /// How far from the base an access may go.
    extent: AtomicU64,
    allocations: Mutex<Allocations>,
}

impl Memory {
    pub fn new(space: AddressSpace, is_guarded: bool) -> Memory {
        let allocations = Mutex::new(Allocations { end: MARGIN, ..Allocations::default() });
        Memory { space, heap_limit: 8 << 20, is_guarded, extent: AtomicU64::new(MARGIN), allocations }
    }

    pub fn allocations(&self) -> MutexGuard<'_, Allocations> {
        self.allocations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn extent(&self) -> u64 {
        self.extent.load(Relaxed)
    }

    /// Whether an aligned access of 16 bytes or fewer may go here.
    pub fn is_mapped(&self, address: u64) -> bool {
        address.wrapping_sub(self.space.base) < self.extent()
    }

    pub fn allocate(&self, size: u64, kind: MemoryKind, name: Option<String>) -> Option<u64> {
        let mut table = self.allocations();
        let room = self.space.size() - MARGIN;
        if size > room || (kind == MemoryKind::Heap && table.heap_used + size > self.heap_limit) {
            return None;
        }
        let is_roomy = self.is_guarded && table.end < room / 2;
        let (align, guard) = match kind {
            MemoryKind::Heap => (16, size + 256),
            MemoryKind::Device => (512, size + (1 << 20)),
            MemoryKind::Managed | MemoryKind::Pinned => (PAGE, size + (1 << 20)),
        };
        // Spans come in eight lengths to each power of two, so that freed ones fit later requests.
        let wanted = size.max(1) + if is_roomy { guard } else { u64::from(self.is_guarded) * 256 };
        let span = wanted.next_multiple_of(align.max(wanted.next_power_of_two() / 16));
        let align = if kind == MemoryKind::Heap && span < 512 { align } else { align.max(512) };

        let reusable = table.free.get_mut(&(span, kind.is_open_to_host())).filter(|_| !is_roomy);
        let start = match reusable.and_then(VecDeque::pop_front) {
            Some(start) => start,
            None => {
                let offset = table.end.next_multiple_of(align);
                table.end = Some(offset + span).filter(|&end| end <= room)?;
                self.extent.store(table.end.next_multiple_of(16) + MARGIN, Relaxed);
                self.space.base + offset
            }
        };
        table.heap_used += if kind == MemoryKind::Heap { size } else { 0 };
        table.by_start.insert(start, Allocation { start, size, kind, name, is_freed: false, span });
        Some(start)
    }

    /// Frees the live allocation that starts at the address, and returns it.
    pub fn free(&self, start: u64) -> Option<Allocation> {
        let mut table = self.allocations();
        let allocation = table.by_start.get_mut(&start).filter(|it| !it.is_freed)?;
        allocation.is_freed = true;
        let freed = allocation.clone();
        if !self.is_guarded {
            table.by_start.remove(&start);
        }
        if self.is_guarded || freed.kind.is_open_to_host() || freed.size >= 16 << 20 {
            self.space.discard(start, freed.span);
        }
        table.heap_used -= if freed.kind == MemoryKind::Heap { freed.size } else { 0 };
        table.free.entry((freed.span, freed.kind.is_open_to_host())).or_default().push_back(start);
        Some(freed)
    }

    pub fn live_starts(&self) -> Vec<u64> {
        self.allocations().by_start.values().filter(|it| !it.is_freed).map(|it| it.start).collect()
    }
}
