//! The command's allocator: a pool of small blocks in front of the system's heap.
//!
//! A compilation makes and drops many short vectors and strings, and is over in milliseconds. The system's heap takes
//! a tenth of its instructions, and a general allocator such as mimalloc costs more to start than it saves.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};

/// Once this much has been cut into blocks, the system serves whatever no freed block can.
const POOL_BYTES: usize = 4 << 20;
/// Blocks are aligned to this, and their sizes are multiples of it.
const GRAIN: usize = 16;
const SIZES: [usize; 14] = [16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048];
const LARGEST: usize = SIZES[SIZES.len() - 1];

/// For each number of grains, the index of the least of [`SIZES`] that holds them.
const CLASSES: [u8; LARGEST / GRAIN + 1] = {
    let mut classes = [0; LARGEST / GRAIN + 1];
    let mut grains = 1;
    while grains < classes.len() {
        let previous = classes[grains - 1];
        classes[grains] = previous + (grains * GRAIN > SIZES[previous as usize]) as u8;
        grains += 1;
    }
    classes
};

#[repr(align(16))]
struct Pool {
    _bytes: [u8; POOL_BYTES],
}

static mut POOL: Pool = Pool { _bytes: [0; POOL_BYTES] };

thread_local! {
    /// How much of the pool this thread may still cut. Only one thread has any.
    static UNCUT: Cell<usize> = const { Cell::new(0) };
    /// For each class, the last block that this thread freed. A free block starts with the address of the one before.
    static FREED: [Cell<*mut u8>; SIZES.len()] = const { [const { Cell::new(null_mut()) }; SIZES.len()] };
}

pub struct SmallBlocks;

/// Gives the pool to this thread. Later calls do nothing.
pub fn claim_pool() {
    static CLAIM: std::sync::Once = std::sync::Once::new();
    CLAIM.call_once(|| UNCUT.set(POOL_BYTES));
}

fn pool_start() -> *mut u8 {
    (&raw mut POOL).cast()
}

fn is_in_pool(block: *mut u8) -> bool {
    block.addr().wrapping_sub(pool_start().addr()) < POOL_BYTES
}

fn class_of(size: usize) -> usize {
    CLASSES[size.div_ceil(GRAIN)].into()
}

fn take_block(class: usize) -> Option<*mut u8> {
    let freed = FREED.with(|lists| lists[class].get());
    if !freed.is_null() {
        // SAFETY: `dealloc` put an address at the start of this block.
        FREED.with(|lists| lists[class].set(unsafe { freed.cast::<*mut u8>().read() }));
        return Some(freed);
    }
    let uncut = UNCUT.get();
    UNCUT.set(uncut.checked_sub(SIZES[class])?);
    Some(pool_start().wrapping_add(POOL_BYTES - uncut))
}

// SAFETY: each part of the pool is cut once, and is from then on either in use or on one thread's list for its class.
// Everything outside the pool comes from `System` and goes back there.
unsafe impl GlobalAlloc for SmallBlocks {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_small = layout.size() <= LARGEST && layout.align() <= GRAIN;
        let block = if is_small { take_block(class_of(layout.size())) } else { None };
        block.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // The system can give untouched pages, which the simulator's large buffers rely on.
        if layout.size() > LARGEST {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_pool(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let previous = FREED.with(|lists| lists[class_of(layout.size())].replace(block));
        unsafe { block.cast::<*mut u8>().write(previous) };
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if !is_in_pool(block) {
            return unsafe { System.realloc(block, layout, new_size) };
        }
        if new_size <= LARGEST && class_of(new_size) == class_of(layout.size()) {
            return block;
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(new_size, layout.align())) };
        if !moved.is_null() {
            unsafe { ptr::copy_nonoverlapping(block, moved, layout.size().min(new_size)) };
            unsafe { self.dealloc(block, layout) };
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_least_block_that_holds_it() {
        for size in 1..=LARGEST {
            assert_eq!(Some(class_of(size)), SIZES.iter().position(|&block| block >= size), "{size}");
        }
    }

    #[test]
    fn contents_survive_growth_other_threads_and_the_end_of_the_pool() {
        claim_pool();
        let fill = |seed: usize| {
            let mut bytes = vec![0u8; seed % 40];
            (0..seed % 3000).for_each(|_| bytes.push(seed as u8));
            bytes.shrink_to_fit();
            bytes
        };
        let is_intact = |seed: usize, bytes: &[u8]| {
            let (zeros, rest) = bytes.split_at(seed % 40);
            zeros.iter().all(|&byte| byte == 0) && rest == vec![seed as u8; seed % 3000]
        };
        let mut all: Vec<Vec<u8>> = (0..9000).map(fill).collect();
        assert!(is_in_pool(all[5].as_mut_ptr()) && !is_in_pool(all[8000].as_mut_ptr()));

        std::thread::scope(|scope| {
            scope.spawn(|| (0..9000).step_by(2).for_each(|seed| all[seed] = fill(seed)));
        });
        (0..9000).step_by(3).for_each(|seed| all[seed] = fill(seed));
        assert!(all.iter().enumerate().all(|(seed, bytes)| is_intact(seed, bytes)));
    }
}
