//! What a compilation can be told.

use std::fmt;
use std::path::PathBuf;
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

/// The options of one compilation. Start from [`Options::default`], which matches the command's defaults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// `-arch`. Without one, PTX is written for the lowest target that serves, and machine code for `sm_90`.
    pub arch: Option<Arch>,
    /// `--ptx-version`, as major and minor. Without one, PTX declares the lowest version that serves.
    pub ptx_version: Option<(u8, u8)>,
    /// `-O`, from 0 to 3.
    pub opt_level: u8,
    /// `-I`
    pub include_dirs: Vec<PathBuf>,
    /// `-D`, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// `-U`
    pub undefines: Vec<String>,
    /// `-include`
    pub forced_includes: Vec<PathBuf>,
    /// `-std`, as the last two digits of the year.
    pub standard: u32,
    /// The approximate functions of `--use_fast_math`. [`Options::use_fast_math`] sets all that the flag implies.
    pub fast_math: bool,
    /// `-ftz`
    pub ftz: bool,
    /// `-prec-div`
    pub prec_div: bool,
    /// `-prec-sqrt`
    pub prec_sqrt: bool,
    /// `-fmad`
    pub fmad: bool,
    /// `-maxrregcount`
    pub max_registers: Option<u32>,
    /// `-lineinfo`
    pub line_info: bool,
    /// `-rdc=true`: functions and variables may be defined in another file.
    pub relocatable: bool,
    /// NVRTC's `-default-device`: functions and variables that name no execution space are `__device__`.
    pub default_device: bool,
    /// `--Werror`
    pub warnings_are_errors: bool,
    /// `--Werror spills`
    pub spills_are_errors: bool,
    /// Kernel templates to instantiate: `scale<float>`, or among overloads, `void scale<float>(float *)`.
    pub instantiations: Vec<String>,
    /// Passes and a scheduling heuristic of your own.
    pub extensions: crate::Extensions,
    /// `--tuning`
    pub(crate) tuning: Option<crate::tune::Settings>,
    /// Switches for those who work on the compiler, which only the command offers.
    pub(crate) debug: DebugOptions,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DebugOptions {
    /// `--print-after`: the names of passes, or `all`.
    pub print_after: Vec<String>,
    /// `--opt-bisect`: how many optional runs of passes to allow.
    pub opt_bisect: Option<u32>,
    /// `--verify-each`: verify the IR after every pass.
    pub verify_each: bool,
    /// `--safe-schedule`: the longest stalls, with every scoreboard drained.
    pub safe_schedule: bool,
    /// `--through-ptx`: compile CUDA to PTX, and go on from that PTX read back.
    pub through_ptx: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            arch: None,
            ptx_version: None,
            opt_level: 3,
            include_dirs: Vec::new(),
            defines: Vec::new(),
            undefines: Vec::new(),
            forced_includes: Vec::new(),
            standard: 17,
            fast_math: false,
            ftz: false,
            prec_div: true,
            prec_sqrt: true,
            fmad: true,
            max_registers: None,
            line_info: false,
            relocatable: false,
            default_device: false,
            warnings_are_errors: false,
            spills_are_errors: false,
            instantiations: Vec::new(),
            extensions: crate::Extensions::default(),
            tuning: None,
            debug: DebugOptions::default(),
        }
    }
}

impl Options {
    /// Does what `--use_fast_math` does.
    pub fn use_fast_math(&mut self) {
        (self.fast_math, self.ftz, self.prec_div, self.prec_sqrt, self.fmad) = (true, true, false, false, true);
    }

    /// A tenth of `__CUDA_ARCH__`.
    pub(crate) fn arch_number(&self) -> u32 {
        self.arch.map_or(Arch::LOWEST, Arch::number)
    }
}
