//! The architectures, with the limits and the launch conventions of each.
//!
//! Only sm_90 has run on hardware. The conventions of the others are those that ptxas follows for them.

use std::fmt::{self, Display, Formatter};

/// Later architectures compare as greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arch {
    Sm75,
    Sm80,
    Sm86,
    Sm89,
    #[default]
    Sm90,
}

/// What a multiprocessor has room for.
pub struct Capacity {
    pub warps_per_scheduler: u32,
    pub blocks: u32,
    pub shared_bytes: u32,
    /// Shared memory that each block takes but its kernel does not declare.
    pub undeclared_shared_bytes: u32,
}

/// Offsets in the constant bank that the driver fills for each launch.
pub struct LaunchLayout {
    pub block_size: u16,
    pub grid_size: u16,
    pub shared_window: u16,
    pub local_window: u16,
    pub stack_top: u16,
    pub dynamic_shared_size: u16,
    pub constant_window: u16,
    pub multiprocessors: u16,
    /// That of global memory, where accesses need one.
    pub descriptor: Option<u16>,
    parameters: u16,
    /// Where the parameters go instead if they take more than [`SMALL_PARAMETER_BYTES`].
    large_parameters: u16,
}

/// Parameters beyond this many bytes may lie elsewhere in the bank, and need the newer form of their attribute.
pub(crate) const SMALL_PARAMETER_BYTES: u32 = 0x1100;

impl LaunchLayout {
    /// The offset of the first parameter of a kernel whose parameters take `bytes`.
    pub fn first_parameter(&self, bytes: u32) -> u32 {
        if bytes > SMALL_PARAMETER_BYTES { self.large_parameters } else { self.parameters }.into()
    }
}

const TURING_LAUNCH: LaunchLayout = LaunchLayout {
    block_size: 0x0,
    grid_size: 0xc,
    shared_window: 0x18,
    local_window: 0x20,
    stack_top: 0x28,
    dynamic_shared_size: 0x2c,
    constant_window: 0x50,
    multiprocessors: 0x10c,
    descriptor: None,
    parameters: 0x160,
    large_parameters: 0x1a80,
};
const AMPERE_LAUNCH: LaunchLayout = LaunchLayout { descriptor: Some(0x118), ..TURING_LAUNCH };
const HOPPER_LAUNCH: LaunchLayout = LaunchLayout {
    constant_window: 0xd0,
    descriptor: Some(0x208),
    parameters: 0x210,
    large_parameters: 0x210,
    ..TURING_LAUNCH
};

impl Arch {
    pub const ALL: [Arch; 5] = [Arch::Sm75, Arch::Sm80, Arch::Sm86, Arch::Sm89, Arch::Sm90];
    /// All of them, for messages.
    pub const NAMES: &str = "sm_75, sm_80, sm_86, sm_89 and sm_90";

    /// 90 for sm_90.
    pub const fn number(self) -> u32 {
        [75, 80, 86, 89, 90][self as usize]
    }

    pub fn from_number(number: u32) -> Option<Arch> {
        Arch::ALL.into_iter().find(|arch| arch.number() == number)
    }

    pub const fn capacity(self) -> Capacity {
        let (warps_per_scheduler, blocks, shared_kibibytes, undeclared_shared_bytes) = match self {
            Arch::Sm75 => (8, 16, 64, 0),
            Arch::Sm80 => (16, 32, 164, 1024),
            Arch::Sm86 => (12, 16, 100, 1024),
            Arch::Sm89 => (12, 24, 100, 1024),
            Arch::Sm90 => (16, 32, 228, 0),
        };
        Capacity { warps_per_scheduler, blocks, shared_bytes: shared_kibibytes << 10, undeclared_shared_bytes }
    }

    pub const fn launch(self) -> &'static LaunchLayout {
        match self {
            Arch::Sm75 => &TURING_LAUNCH,
            Arch::Sm80 | Arch::Sm86 | Arch::Sm89 => &AMPERE_LAUNCH,
            Arch::Sm90 => &HOPPER_LAUNCH,
        }
    }

    /// Where a kernel's shared variables begin. The system keeps what lies below.
    pub const fn first_shared_address(self) -> u32 {
        if matches!(self, Arch::Sm90) { 0x400 } else { 0 }
    }
}

impl Display for Arch {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "sm_{}", self.number())
    }
}

/// A set of architectures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Archs(u8);

impl Archs {
    pub const ALL: Archs = Archs::since(Arch::Sm75);
    pub const NONE: Archs = Archs(0);

    pub const fn since(first: Arch) -> Archs {
        Archs::between(first, Arch::Sm90)
    }

    /// Both ends belong to the set.
    pub const fn between(first: Arch, last: Arch) -> Archs {
        Archs((2 << last as u8) - (1 << first as u8))
    }

    pub const fn contains(self, arch: Arch) -> bool {
        self.0 >> arch as u8 & 1 == 1
    }
}
