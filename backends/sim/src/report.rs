//! What a launch can report.

use warpc_ir::Diagnostic;

/// The kinds of bug that the simulator names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    OutOfBounds,
    UseAfterFree,
    Misaligned,
    Uninitialized,
    Race,
    BarrierDivergence,
    BadMask,
    Deadlock,
    Assertion,
    Trap,
    StackOverflow,
    /// Machine code uses a register too early.
    Hazard,
    /// An analysis of the compiler's has said something false.
    Analysis,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::OutOfBounds => "out-of-bounds",
            Kind::UseAfterFree => "use-after-free",
            Kind::Misaligned => "misaligned",
            Kind::Uninitialized => "uninitialized",
            Kind::Race => "race",
            Kind::BarrierDivergence => "barrier-divergence",
            Kind::BadMask => "bad-mask",
            Kind::Deadlock => "deadlock",
            Kind::Assertion => "assertion",
            Kind::Trap => "trap",
            Kind::StackOverflow => "stack-overflow",
            Kind::Hazard => "hazard",
            Kind::Analysis => "wrong-analysis",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    pub diagnostic: Diagnostic,
}

/// Why a launch ended early. The numbers are CUDA's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    IllegalAddress = 700,
    /// A GPU would have hung.
    Deadlock = 702,
    Assertion = 710,
    IllegalInstruction = 715,
    MisalignedAddress = 716,
    InvalidAddressSpace = 717,
    InvalidProgramCounter = 718,
    Trap = 719,
}

/// A failure with its explanation.
pub struct Fault {
    pub failure: Failure,
    pub finding: Finding,
}

pub type Ran<T = ()> = Result<T, Box<Fault>>;

impl Finding {
    pub(crate) fn stop<T>(self, failure: Failure) -> Ran<T> {
        Err(Box::new(Fault { failure, finding: self }))
    }
}

pub fn count_bytes(bytes: u64) -> String {
    if bytes == 1 { "1 byte".to_owned() } else { format!("{bytes} bytes") }
}
