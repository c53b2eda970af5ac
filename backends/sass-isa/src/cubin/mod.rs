//! Cubin files: the ELF images that NVIDIA's driver loads.

mod lines;
mod read;
mod write;

use crate::arch::Arch;
use crate::instruction::{INSTRUCTION_BYTES, Instruction};

/// The constant bank with a launch's dimensions and parameters.
pub const PARAMETER_BANK: u8 = 0;
/// The constant bank with the `__constant__` variables.
pub const VARIABLE_BANK: u8 = 3;
/// The constant bank with the addresses in [`Cubin::addresses`].
pub const ADDRESS_BANK: u8 = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cubin {
    pub arch: Arch,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
    /// The symbols whose addresses the driver puts into [`ADDRESS_BANK`], eight bytes each. A name that is not a
    /// variable's is a function of the driver, such as `vprintf`.
    pub addresses: Vec<String>,
    /// The source files that [`Kernel::lines`] refer to. Without any, the file gets no line table.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    /// The kernel and every function that it calls.
    pub code: Vec<u128>,
    pub parameters: Vec<Parameter>,
    pub registers: u32,
    pub barriers: u32,
    /// Static shared memory, with the part that the system reserves.
    pub shared_bytes: u32,
    pub frame_bytes: u32,
    pub stack_bytes: u32,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// Constant banks of the kernel's own, by number.
    pub banks: Vec<(u8, Vec<u8>)>,
    /// By offset. The reader leaves this empty.
    pub lines: Vec<SourceLine>,
}

/// The code from `offset` up to the next such entry comes from this line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub offset: u32,
    pub file: u16,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// From the first parameter.
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Global,
    Managed,
    /// At this offset in [`VARIABLE_BANK`].
    Constant(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub storage: Storage,
    pub size: u64,
    pub align: u32,
    /// The first bytes. The rest are zero.
    pub contents: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// Eight bytes of a variable that the driver fills with a generic address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub offset: u64,
    pub symbol: String,
    pub addend: i64,
}

impl Kernel {
    pub fn parameter_bytes(&self) -> u32 {
        self.parameters.iter().map(|parameter| parameter.offset.saturating_add(parameter.size)).max().unwrap_or(0)
    }

    /// Each word with its byte offset.
    pub fn words(&self) -> impl Iterator<Item = (u32, u128)> + '_ {
        (0..).step_by(INSTRUCTION_BYTES as usize).zip(self.code.iter().copied())
    }

    /// All instructions, or the offset of the first word that the table does not know.
    pub fn decode(&self, arch: Arch) -> Result<Vec<Instruction>, u32> {
        self.words().map(|(address, word)| crate::decode(arch, word, address).ok_or(address)).collect()
    }
}

/// Numbers that the reader and the writer share.
mod format {
    pub const MACHINE: u16 = 190;
    pub const INFO_SECTION: u32 = 0x7000_0000;
    pub const ENTRY_POINT: u8 = 0x10;
    pub const MANAGED: u8 = 0x04;

    pub const MAX_THREADS: u8 = 0x05;
    pub const PARAMETER_BANK: u8 = 0x0a;
    pub const EXTERNALS: u8 = 0x0f;
    pub const REQUIRED_THREADS: u8 = 0x10;
    pub const FRAME_SIZE: u8 = 0x11;
    pub const STACK_SIZE: u8 = 0x12;
    pub const PARAMETER: u8 = 0x17;
    pub const PARAMETER_BYTES: u8 = 0x19;
    pub const REGISTER_CAP: u8 = 0x1b;
    pub const EXIT_OFFSETS: u8 = 0x1c;
    pub const REGISTERS: u8 = 0x2f;
    /// These two say that the code keeps clear of the faults of Ampere, and of Turing.
    pub const AMPERE_WORKAROUND: u8 = 0x35;
    pub const TURING_WORKAROUNDS: u8 = 0x36;
    pub const API_VERSION: u8 = 0x37;
    pub const LARGE_PARAMETER: u8 = 0x45;
    pub const SYSTEM_CALL_OFFSETS: u8 = 0x46;
    pub const BARRIERS: u8 = 0x4c;

    /// An attribute of this format has a length and a payload. The others have a 16-bit value.
    pub const WITH_PAYLOAD: u8 = 4;
}
