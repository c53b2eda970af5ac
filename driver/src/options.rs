//! What a compilation can be told.

use std::path::PathBuf;

use crate::tune::Settings;
use crate::{Arch, Extensions};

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
    pub extensions: Extensions,
    /// `--tuning`
    pub(crate) tuning: Option<Settings>,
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
            extensions: Extensions::default(),
            tuning: None,
            debug: DebugOptions::default(),
        }
    }
}

impl Options {
    /// Does what `--use_fast_math` does.
    pub fn use_fast_math(&mut self) {
        self.fast_math = true;
        self.ftz = true;
        self.prec_div = false;
        self.prec_sqrt = false;
        self.fmad = true;
    }

    /// A tenth of `__CUDA_ARCH__`.
    pub(crate) fn arch_number(&self) -> u32 {
        self.arch.map_or(Arch::LOWEST, Arch::number)
    }
}
