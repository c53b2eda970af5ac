//! Hopper's limits and conventions.

use warpc_sass_isa::{File, Register};

pub const ARCHITECTURE: u32 = 90;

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
/// The general registers that a call may change, one bit each. The driver's functions follow the same rule.
pub const CALLER_SAVED: u64 = 0xffff | 3 << RETURN_ADDRESS;
/// The first convergence barrier that a call preserves.
pub const FIRST_PRESERVED_BARRIER: u8 = 6;
pub const CONVERGENCE_BARRIERS: u8 = 16;
/// The first uniform register that a call preserves. It and the next hold the descriptor of global memory.
pub const DESCRIPTOR: Register = Register::new(File::Uniform, 36);
pub const PREDICATES: u32 = 7;

/// Offsets in the constant bank that the driver fills for each launch.
pub mod launch {
    pub const BLOCK_SIZE: u16 = 0x0;
    pub const GRID_SIZE: u16 = 0xc;
    pub const LOCAL_WINDOW: u16 = 0x20;
    pub const STACK_TOP: u16 = 0x28;
    pub const DYNAMIC_SHARED_SIZE: u16 = 0x2c;
    pub const CONSTANT_WINDOW: u16 = 0xd0;
    pub const MULTIPROCESSORS: u16 = 0x10c;
    pub const DESCRIPTOR: u16 = 0x208;
}

pub const BANK_BYTES: u64 = 64 << 10;
pub const MAX_PARAMETER_BYTES: u32 = 32764;
/// The system keeps the start of shared memory.
pub const RESERVED_SHARED_BYTES: u32 = 0x400;
pub const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;

pub const MAX_REGISTERS: u32 = 255;
/// The driver's functions need this many, and so does any call of ours.
pub const MIN_REGISTERS: u32 = 24;
/// A kernel declares this many registers more than it may use.
pub const HIDDEN_REGISTERS: u32 = 2;

const SCHEDULERS: u32 = 4;
const WARPS_PER_SCHEDULER: u32 = 16;
const REGISTERS_PER_LANE: u32 = 512;
const REGISTER_GRANULE: u32 = 8;
const SHARED_BYTES: u32 = 228 << 10;
const MAX_BLOCKS: u32 = 32;

/// The register counts above which one more register costs a warp.
pub const OCCUPANCY_STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, MAX_REGISTERS];

/// The most registers with which `blocks` blocks of `threads` threads fit a multiprocessor.
pub fn registers_to_fit(threads: u32, blocks: u32) -> u32 {
    let warps = threads.div_ceil(32).saturating_mul(blocks).div_ceil(SCHEDULERS).clamp(1, WARPS_PER_SCHEDULER);
    (REGISTERS_PER_LANE / warps / REGISTER_GRANULE * REGISTER_GRANULE).min(MAX_REGISTERS)
}

/// How many warps each scheduler gets to choose from.
pub fn resident_warps(registers: u32, threads: u32, shared_bytes: u32) -> f32 {
    warps_per_multiprocessor(registers, threads, shared_bytes) as f32 / SCHEDULERS as f32
}

/// How many warps are resident, given the registers of a thread and the threads and shared memory of a block.
pub fn warps_per_multiprocessor(registers: u32, threads: u32, shared_bytes: u32) -> u32 {
    let block_warps = threads.div_ceil(32).max(1);
    let by_registers =
        (REGISTERS_PER_LANE / registers.max(1).next_multiple_of(REGISTER_GRANULE)).min(WARPS_PER_SCHEDULER);
    let by_shared = SHARED_BYTES / shared_bytes.max(RESERVED_SHARED_BYTES);
    let blocks = (by_registers * SCHEDULERS / block_warps).min(by_shared).clamp(1, MAX_BLOCKS);
    blocks * block_warps
}
