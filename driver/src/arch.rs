//! The GPU architectures that `-arch` names.

use std::fmt;
use std::str::FromStr;

/// A GPU architecture: `sm_90` for machine code and PTX, or `compute_90` for PTX alone.
///
/// ```
/// let arch: warpc::Arch = "sm_90".parse().unwrap();
/// assert_eq!((arch.number(), arch.has_machine_code()), (90, true));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    number: u32,
    has_machine_code: bool,
}

impl Arch {
    const KNOWN: [u32; 12] = [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121];

    /// The oldest architecture that warpc compiles for.
    pub(crate) const LOWEST: u32 = 75;

    /// The one that `-cubin` means when no other is named.
    pub(crate) const HOPPER: Arch = Arch { number: 90, has_machine_code: true };

    /// Every [`number`](Arch::number) that warpc writes PTX for, from the lowest.
    pub fn known_numbers() -> &'static [u32] {
        &Arch::KNOWN
    }

    /// Ten times the compute capability: 90 for Hopper.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Whether this is an `sm_` architecture.
    pub fn has_machine_code(self) -> bool {
        self.has_machine_code
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Arch, String> {
        let known = |(kind, number): (&str, &str)| {
            let number = number.strip_suffix(['a', 'f']).unwrap_or(number).parse().ok()?;
            let valid = matches!(kind, "sm" | "compute") && Arch::KNOWN.contains(&number);
            valid.then_some(Arch { number, has_machine_code: kind == "sm" })
        };
        text.split_once('_').and_then(known).ok_or_else(|| {
            let numbers = Arch::KNOWN.map(|number| number.to_string()).join(", ");
            format!("an architecture is sm_NN or compute_NN, where NN is one of {numbers}")
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", if self.has_machine_code { "sm" } else { "compute" }, self.number)
    }
}
