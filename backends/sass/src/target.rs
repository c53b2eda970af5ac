//! The conventions and limits that all architectures share, and occupancy. [`Arch`] knows where they differ.

use warpc_sass_isa::{Arch, File, Register};

pub const STACK_POINTER: Register = Register::new(File::General, 1);
pub const STACK_ALIGN: u32 = 16;
pub const MAX_FRAME_BYTES: u64 = 512 << 10;

/// Arguments and results travel in this many registers from [`FIRST_ARGUMENT`], and the rest on the stack.
pub const ARGUMENT_REGISTERS: usize = 12;
pub const FIRST_ARGUMENT: u8 = 4;
/// A pair: the address of the function that an indirect or system call goes to.
pub const CALL_TARGET: u8 = 2;
/// A pair.
pub const RETURN_ADDRESS: u8 = 20;
/// Where a collective warp operation takes its mask of lanes. Its other sources go from [`FIRST_ARGUMENT`].
pub const COLLECTIVE_MASK: u8 = 7;
/// Its general result and its predicate both have this number.
pub const COLLECTIVE_RESULT: u8 = 2;
/// What it may also overwrite on Hopper. These stand first among its results.
pub const COLLECTIVE_SCRATCH: [Register; 5] = [
    Register::new(File::Predicate, COLLECTIVE_RESULT),
    Register::new(File::General, COLLECTIVE_RESULT),
    Register::new(File::General, FIRST_ARGUMENT + 1),
    Register::new(File::General, FIRST_ARGUMENT + 2),
    Register::new(File::General, COLLECTIVE_MASK),
];
/// The general registers that a call may change, one bit each. The driver's functions follow the same rule.
pub const CALLER_SAVED: u64 = 0xffff | 3 << RETURN_ADDRESS;
/// The first convergence barrier that a call preserves.
pub const FIRST_PRESERVED_BARRIER: u8 = 6;
pub const CONVERGENCE_BARRIERS: u8 = 16;
/// The first uniform register that a call preserves. It and the next hold the descriptor of global memory.
pub const DESCRIPTOR: Register = Register::new(File::Uniform, 36);
pub const PREDICATES: u32 = 7;

pub const BANK_BYTES: u64 = 64 << 10;
pub const MAX_PARAMETER_BYTES: u32 = 32764;
pub const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;

pub const MAX_REGISTERS: u32 = 255;
/// The driver's functions need this many, and so does any call of ours.
pub const MIN_REGISTERS: u32 = 24;
/// A kernel declares this many registers more than it may use.
pub const HIDDEN_REGISTERS: u32 = 2;

const SCHEDULERS: u32 = 4;
const MOST_WARPS_PER_SCHEDULER: u32 = 16;
const REGISTERS_PER_LANE: u32 = 512;
const REGISTER_GRANULE: u32 = 8;

/// The register counts above which one more register costs a warp.
pub const OCCUPANCY_STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, MAX_REGISTERS];

/// The most registers with which `blocks` blocks of `threads` threads fit a multiprocessor.
pub fn registers_to_fit(threads: u32, blocks: u32) -> u32 {
    let warps = threads.div_ceil(32).saturating_mul(blocks).div_ceil(SCHEDULERS).clamp(1, MOST_WARPS_PER_SCHEDULER);
    (REGISTERS_PER_LANE / warps / REGISTER_GRANULE * REGISTER_GRANULE).min(MAX_REGISTERS)
}

/// How many warps each scheduler gets to choose from.
pub fn resident_warps(arch: Arch, registers: u32, threads: u32, shared_bytes: u32) -> f32 {
    warps_per_multiprocessor(arch, registers, threads, shared_bytes) as f32 / SCHEDULERS as f32
}

/// How many warps are resident, given the registers of a thread and the threads and shared memory of a block.
pub fn warps_per_multiprocessor(arch: Arch, registers: u32, threads: u32, shared_bytes: u32) -> u32 {
    let (capacity, block_warps) = (arch.capacity(), threads.div_ceil(32).max(1));
    let by_registers =
        (REGISTERS_PER_LANE / registers.max(1).next_multiple_of(REGISTER_GRANULE)).min(capacity.warps_per_scheduler);
    let by_shared = capacity.shared_bytes / shared_bytes.saturating_add(capacity.undeclared_shared_bytes).max(1);
    let blocks = (by_registers * SCHEDULERS / block_warps).min(by_shared).clamp(1, capacity.blocks);
    blocks * block_warps
}
