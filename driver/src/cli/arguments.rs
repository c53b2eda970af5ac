//! The command line, spelled as nvcc's.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, ValueEnum};

use crate::host::HostOptions;
use crate::options::DebugOptions;
use crate::{Arch, Options};

const OTHER_COMMANDS: &str = "\
Other commands, each with its own --help:
  warpc run FILE.cu [-- ARGS]    Build a program and run it, on a GPU or on the simulator
  warpc test FILE|DIR...         Check the snapshots and launches that test files state
  warpc tune FILE.cu             Time a launch under several settings, and save the fastest
  warpc completions SHELL        Print a script that completes these options
  warpc opt FILE.ir --passes=..  Run chosen passes
  warpc explain FILE.cu          Write a web page that shows every stage
  warpc reduce FILE -o OUT -- .. Shrink a file that shows a fault
  warpc asm FILE.sass            Assemble a cubin
  warpc disasm FILE.cubin        Print a cubin as text

As with nvcc, a long option may be written with one dash: -arch=sm_90.";

/// An open CUDA toolchain. With no option that names another result, it builds a program.
#[derive(Parser)]
#[command(name = "warpc", version, after_help = OTHER_COMMANDS, arg_required_else_help = true)]
pub struct Build {
    /// CUDA, PTX or IR files; for a program, also host sources, objects and libraries
    #[arg(value_name = "FILE", required_unless_present = "print_runtime")]
    pub inputs: Vec<PathBuf>,
    /// Where to write the result; `-` is standard output
    #[arg(short, long = "output-file", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The folder for results that -o does not name
    #[arg(long, alias = "odir", value_name = "DIR")]
    pub output_directory: Option<PathBuf>,
    /// Write PTX
    #[arg(long, group = "result")]
    pub ptx: bool,
    /// Write machine code
    #[arg(long, group = "result")]
    pub cubin: bool,
    /// Write an object file
    #[arg(short, long, group = "result")]
    pub compile: bool,
    /// The same as -c -rdc=true
    #[arg(long = "device-c", visible_alias = "dc")]
    pub device_compile: bool,
    /// Link the device code of objects into one more object, for a link that warpc does not do
    #[arg(long, visible_alias = "dlink", group = "result")]
    pub device_link: bool,
    /// Print the preprocessed device code
    #[arg(short = 'E', long, group = "result")]
    pub preprocess: bool,
    /// Print a stage
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// Run the program once it is built; `warpc run` has more options
    #[arg(long, group = "result")]
    pub run: bool,
    /// Link a shared library instead of a program
    #[arg(long)]
    pub shared: bool,
    /// Print the path of the runtime's object file, for a link that warpc does not do
    #[arg(long)]
    pub print_runtime: bool,
    /// Also write the files that were read, as a rule for Make
    #[arg(long = "MD", aliases = ["MMD", "generate-dependencies-with-compile"])]
    pub write_dependencies: bool,
    /// Print only that rule
    #[arg(short = 'M', long = "generate-dependencies", alias = "MM", group = "result")]
    pub dependencies_only: bool,
    /// Where to write that rule
    #[arg(long = "MF", alias = "dependency-output", value_name = "FILE")]
    pub dependency_file: Option<PathBuf>,
    /// The rule's target
    #[arg(long = "MT", alias = "dependency-target-name", value_name = "TARGET")]
    pub dependency_target: Option<String>,
    /// Add an empty rule for each header
    #[arg(long = "MP", alias = "generate-dependency-targets")]
    pub phony_dependencies: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    Tokens,
    Ast,
    Ir,
    Divergence,
    Ptx,
    Mir,
    Sass,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum DiagnosticFormat {
    #[default]
    Text,
    /// One object a line
    Json,
}

/// The options of every command that compiles.
#[derive(Args)]
#[command(args_override_self = true, next_help_heading = "Compiling")]
pub struct Common {
    /// sm_NN for machine code and PTX, compute_NN for PTX alone, or native. Machine code for sm_90 has run on a GPU;
    /// that for sm_75, sm_80, sm_86 and sm_89 is checked by disassembler and simulator alone
    #[arg(long, alias = "gpu-architecture", value_name = "ARCH")]
    arch: Option<String>,
    /// With -arch=compute_NN, the machine code to add
    #[arg(long, alias = "gpu-code", value_name = "CODE", value_delimiter = ',')]
    code: Vec<String>,
    /// arch=compute_NN,code=sm_NN; of several, sm_90 or else the lowest is built
    #[arg(long, alias = "generate-code", value_name = "SPEC")]
    gencode: Vec<String>,
    /// The PTX version to declare, instead of the lowest that serves
    #[arg(long, value_name = "X.Y", value_parser = parse_version)]
    ptx_version: Option<(u8, u8)>,
    /// Optimise device and host code, from 0 to 3 [default: 3]
    #[arg(short = 'O', long = "optimize", value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    opt_level: Option<u8>,
    /// Look for headers here
    #[arg(short = 'I', long = "include-path", aliases = ["isystem", "system-include"], value_name = "DIR")]
    #[arg(value_delimiter = ',')]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long = "define-macro", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', long = "undefine-macro", value_name = "NAME")]
    undefines: Vec<String>,
    /// Include this file first
    #[arg(long = "include", alias = "pre-include", value_name = "FILE")]
    forced_includes: Vec<PathBuf>,
    /// The C++ standard [default: c++17]
    #[arg(long = "std", value_parser = ["c++11", "c++14", "c++17", "c++20"])]
    standard: Option<String>,
    /// Read source files as this language, whatever they are called
    #[arg(short = 'x', long = "x", value_name = "LANGUAGE", value_parser = ["cu", "c++", "c"])]
    pub language: Option<String>,
    /// Approximate functions, with -ftz=true -prec-div=false -prec-sqrt=false
    #[arg(long = "use_fast_math", alias = "use-fast-math")]
    fast_math: bool,
    /// Fuse multiplies with adds [default: true]
    #[arg(long, value_name = "BOOL")]
    fmad: Option<bool>,
    /// Flush subnormal floats to zero [default: false]
    #[arg(long, value_name = "BOOL")]
    ftz: Option<bool>,
    /// Divide floats as IEEE 754 does [default: true]
    #[arg(long, value_name = "BOOL")]
    prec_div: Option<bool>,
    /// Take the square roots of floats as IEEE 754 does [default: true]
    #[arg(long, value_name = "BOOL")]
    prec_sqrt: Option<bool>,
    /// The most registers that a thread may use
    #[arg(long, value_name = "N")]
    maxrregcount: Option<u32>,
    /// Make machine code with the settings that `warpc tune` saved
    #[arg(long, value_name = "FILE")]
    pub tuning: Option<PathBuf>,
    /// Read more options from this file
    #[arg(long, alias = "optf", value_name = "FILE", value_delimiter = ',')]
    pub options_file: Vec<PathBuf>,
    /// Keep source positions in PTX and machine code
    #[arg(long, alias = "generate-line-info")]
    lineinfo: bool,
    /// The same as -lineinfo, and -O0 unless a level is given
    #[arg(short = 'G', long)]
    device_debug: bool,
    /// Let device code call functions and use variables of other files
    #[arg(long, alias = "relocatable-device-code", value_name = "BOOL")]
    rdc: Option<bool>,

    /// Report registers, spills and shared memory
    #[arg(short = 'v', long = "res-usage", aliases = ["resource-usage", "verbose"], help_heading = "Reports")]
    resource_usage: bool,
    /// Only -v and -maxrregcount=N have an effect
    #[arg(long = "Xptxas", alias = "ptxas-options", value_name = "OPTIONS", help_heading = "Reports")]
    #[arg(value_delimiter = ',', allow_hyphen_values = true)]
    ptxas_options: Vec<String>,
    /// Treat warnings as errors
    #[arg(long = "Werror", help_heading = "Reports")]
    warnings_are_errors: bool,
    /// Refuse machine code that spills registers (also spelled --Werror spills)
    #[arg(long = "Werror-spills", help_heading = "Reports")]
    spills_are_errors: bool,
    /// Show no warnings
    #[arg(short = 'w', long, help_heading = "Reports")]
    pub disable_warnings: bool,
    /// How to print errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "text", help_heading = "Reports")]
    pub diagnostics_format: DiagnosticFormat,
    /// Print the IR after each run of these passes, or of `all`
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = "Reports")]
    print_after: Vec<String>,
    /// Skip every optional pass after the first N runs, to find the one at fault
    #[arg(long, value_name = "N", help_heading = "Reports")]
    opt_bisect: Option<u32>,
    /// Verify the IR after every pass
    #[arg(long, help_heading = "Reports")]
    verify_each: bool,
    /// Machine code with the longest stalls, to tell a timing bug from a logic bug
    #[arg(long, help_heading = "Reports")]
    safe_schedule: bool,
    /// Compile to PTX and go on from that PTX read back, to test the writer against the reader
    #[arg(long, help_heading = "Reports")]
    through_ptx: bool,

    /// The host C++ compiler, or its folder [default: $NVCC_CCBIN, or c++]
    #[arg(long, alias = "compiler-bindir", value_name = "PATH", help_heading = "Host code")]
    ccbin: Option<PathBuf>,
    /// Options for the host compiler, separated by commas or spaces
    #[arg(long = "Xcompiler", alias = "compiler-options", value_name = "OPTIONS", help_heading = "Host code")]
    #[arg(allow_hyphen_values = true)]
    compiler_options: Vec<String>,
    /// Options for the linker, likewise
    #[arg(long = "Xlinker", alias = "linker-options", value_name = "OPTIONS", help_heading = "Host code")]
    #[arg(allow_hyphen_values = true)]
    linker_options: Vec<String>,
    /// Link this library
    #[arg(short = 'l', long = "library", value_name = "NAME", value_delimiter = ',', help_heading = "Host code")]
    libraries: Vec<String>,
    /// Look for libraries here
    #[arg(short = 'L', long = "library-path", value_name = "DIR", help_heading = "Host code")]
    library_dirs: Vec<PathBuf>,
    /// Debugging information for host code
    #[arg(short = 'g', long = "debug", help_heading = "Host code")]
    host_debug: bool,

    /// Options of nvcc that change nothing here.
    #[arg(long = "expt-relaxed-constexpr", hide = true, action = ArgAction::Count, aliases = [
        "extended-lambda", "expt-extended-lambda", "forward-unknown-to-host-compiler", "m64", "keep", "restrict",
        "forward-unknown-to-host-linker", "Wno-deprecated-gpu-targets", "Wno-deprecated-declarations", "Wreorder",
        "allow-unsupported-compiler", "extra-device-vectorization", "source-in-ptx", "src-in-ptx", "no-compress",
        "Wext-lambda-captures-this", "display-error-number", "use-local-env", "dlto", "keep-device-functions",
        "Wdefault-stream-launch", "Wmissing-launch-bounds", "no-host-device-initializer-list", "save-temps",
        "no-host-device-move-forward", "no-display-error-number", "brief-diagnostics", "no-exceptions", "noeh", "link",
    ])]
    ignored_flags: u8,
    #[arg(long = "cudart", hide = true, allow_hyphen_values = true, aliases = [
        "default-stream", "threads", "diag-suppress", "diag-warn", "Xcudafe", "Xfatbin", "Xnvlink", "machine", "dopt",
        "split-compile", "keep-dir", "cudadevrt", "compress-mode", "static-global-template-stub", "diag-error",
        "frandom-seed", "Ofast-compile", "device-entity-has-hidden-visibility", "ftemplate-backtrace-limit",
        "ftemplate-depth",
    ], short = 't')]
    ignored_options: Vec<String>,
}

fn parse_version(text: &str) -> Result<(u8, u8), &'static str> {
    let parts = text.split_once('.').and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)));
    parts.filter(|&(major, minor)| major < 25 && minor < 10).ok_or("a version is written like 8.0")
}

/// Splits at commas and spaces, as nvcc does; `\,` is a comma.
fn split_forwarded(lists: &[String]) -> Vec<String> {
    let split = |list: &String| {
        let protected = list.replace("\\,", "\0");
        let words = protected.split([',', ' ']).filter(|word| !word.is_empty());
        words.map(|word| word.replace('\0', ",")).collect::<Vec<_>>()
    };
    lists.iter().flat_map(split).collect()
}

impl Common {
    pub fn reports_resources(&self) -> bool {
        self.resource_usage || self.ptxas_options.iter().any(|option| option == "-v" || option == "--verbose")
    }

    /// The files that options name, on which the result therefore depends.
    pub fn files_named(&self) -> impl Iterator<Item = &PathBuf> {
        self.tuning.iter().chain(&self.options_file)
    }

    /// Whether an option names the host compiler, or passes something to it.
    pub fn steers_the_host(&self) -> bool {
        self.ccbin.is_some() || !self.compiler_options.is_empty() || !self.linker_options.is_empty()
    }

    fn architecture(&self) -> Result<Option<Arch>, String> {
        let specified = self.gencode.iter().flat_map(|spec| spec.split([',', '=', '[', ']', '"', '\\']));
        let names = specified.filter(|word| !matches!(*word, "" | "arch" | "code"));
        let mut named = Vec::new();
        for name in names.chain(self.arch.iter().chain(&self.code).map(String::as_str)) {
            match name {
                // PTX for the lowest target serves every GPU.
                "native" | "all" | "all-major" => {}
                _ if name.starts_with("lto_") => {}
                _ => named.push(name.parse::<Arch>().map_err(|problem| format!("unknown `{name}`: {problem}"))?),
            }
        }
        // Hopper wins, then the lowest, and of two with one number the one that has machine code.
        Ok(named.into_iter().min_by_key(|&arch| (arch != Arch::HOPPER, arch.number(), !arch.has_machine_code())))
    }

    /// A limit of 0 means none.
    fn register_limit(&self) -> Option<u32> {
        let ptxas_limit = |option: &String| option.trim_start_matches('-').strip_prefix("maxrregcount=")?.parse().ok();
        let limit = self.maxrregcount.or(self.ptxas_options.iter().find_map(ptxas_limit))?;
        (limit > 0).then_some(limit)
    }

    pub fn options(&self) -> Result<Options, String> {
        let mut options = Options::default();
        if self.fast_math {
            options.use_fast_math();
        }
        let standard = self.standard.as_ref().and_then(|name| name.strip_prefix("c++")?.parse().ok());
        Ok(Options {
            arch: self.architecture()?,
            ptx_version: self.ptx_version,
            opt_level: self.opt_level.unwrap_or(if self.device_debug { 0 } else { options.opt_level }),
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            undefines: self.undefines.clone(),
            forced_includes: self.forced_includes.clone(),
            standard: standard.unwrap_or(options.standard),
            ftz: self.ftz.unwrap_or(options.ftz),
            prec_div: self.prec_div.unwrap_or(options.prec_div),
            prec_sqrt: self.prec_sqrt.unwrap_or(options.prec_sqrt),
            fmad: self.fmad.unwrap_or(options.fmad),
            max_registers: self.register_limit(),
            line_info: self.lineinfo || self.device_debug,
            relocatable: self.rdc.unwrap_or(false),
            warnings_are_errors: self.warnings_are_errors,
            spills_are_errors: self.spills_are_errors,
            debug: DebugOptions {
                print_after: self.print_after.clone(),
                opt_bisect: self.opt_bisect,
                verify_each: self.verify_each,
                safe_schedule: self.safe_schedule,
                through_ptx: self.through_ptx,
            },
            ..options
        })
    }

    pub fn host_options(&self) -> HostOptions {
        let mut compiler_flags = split_forwarded(&self.compiler_options);
        compiler_flags.extend(self.host_debug.then(|| "-g".to_owned()));
        compiler_flags.extend(self.disable_warnings.then(|| "-w".to_owned()));
        HostOptions {
            compiler: self.ccbin.clone().or_else(|| std::env::var_os("NVCC_CCBIN").map(PathBuf::from)),
            compiler_flags,
            linker_flags: split_forwarded(&self.linker_options),
            libraries: self.libraries.clone(),
            library_dirs: self.library_dirs.clone(),
            reports_resources: self.reports_resources(),
        }
    }
}
