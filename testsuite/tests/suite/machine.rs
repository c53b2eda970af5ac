//! Machine code: our own checkers, and ptxas as a referee.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use warpc_sass_isa::Arch;
use warpc_sass_isa::cubin::Cubin;
use warpc_sim::{AddressSpace, Device, Settings};

use crate::support::{Outcome, files, for_each_file, in_suite, needing, stdout_of, stem, trials, warpc};

/// The 24 kernels of the benchmark.
pub fn kernels() -> Vec<PathBuf> {
    [files("bench/plain", "cu"), files("bench/full", "cu")].concat()
}

/// The benchmark's kernels, and every valid conformance program.
pub fn all_programs() -> Vec<PathBuf> {
    let folders = ["c", "cxx", "simt", "math", "tensor", "runtime"];
    let conformance = folders.into_iter().flat_map(|folder| files(&format!("conformance/{folder}"), "cu"));
    kernels().into_iter().chain(conformance).collect()
}

pub fn trials() -> Vec<Trial> {
    let launches =
        ["intrinsics", "meetings", "tables", "underflow"].map(|name| in_suite(&format!("launches/{name}.cu")));
    let groups = [
        for_each_file("machine::checked", [all_programs(), files("bench/mixed", "cu")].concat(), passes_the_checkers),
        for_each_file("machine::text", kernels(), survives_the_assembler),
        for_each_file("machine::launches", launches.to_vec(), passes_as_machine_code),
        needing("ptxas", for_each_file("machine::nvidia_tools::ptxas", kernels(), survives_from_ptxas)),
    ];
    let single = trials!["machine": spills_can_be_errors, idioms_get_their_instructions];
    let lines = needing("nvdisasm", vec![Trial::test("machine::nvidia_tools::line_table", has_a_line_table)]);
    groups.into_iter().flatten().chain(single).chain(lines).collect()
}

fn spills_can_be_errors() -> Outcome {
    let (folder, source) = (tempfile::tempdir()?, in_suite("bench/plain/sgemm_blocked.cu"));
    let cubin = folder.path().join("out.cubin");
    compile(&source, &cubin, &["-cubin", "--Werror", "spills"])?;
    let source = in_suite("conformance/c/spills_and_swap_cycles.cu");
    let refusal =
        compile(&source, &cubin, &["-cubin", "--Werror", "spills", "-maxrregcount=24"]).err().ok_or("no error")?;
    assert!(refusal.message().is_some_and(|text| text.contains("does not fit in 24 registers")), "{refusal:?}");

    let report = warpc().arg(&source).args(["-cubin", "-v", "-maxrregcount=24", "-o"]).arg(&cubin).output()?.stderr;
    let report = String::from_utf8(report)?;
    let says_which_and_why = |line: &str| line.contains("swap_cycles.cu:") && line.ends_with("fit in 24 registers");
    assert!(report.lines().any(says_which_and_why), "{report}");
    Ok(())
}

/// The slower code for each of these is just as right, so no other test would miss them.
fn idioms_get_their_instructions() -> Outcome {
    let cases = [
        ("for (int i = 0; i < n; i++) atomicMax(p + i, threadIdx.x);", "REDUX.MAX", 5),
        ("atomicMax(p + threadIdx.x, n);", "REDUX", 0),
        ("__shared__ float s[8]; p[0] = atomicAdd(s + threadIdx.x % 8, n);", "ATOMS.CAST.SPIN", 1),
        ("__shared__ int s; p[0] = atomicCAS(&s, n, 1);", "ATOMS.CAST", 0),
        ("p[0] = table[2 * n] + table[2 * n + 1];", " LDC.64", 1),
        ("p[0] = apart(n);", "STL", 0),
        ("if (p[threadIdx.x]) n = total(n); p[threadIdx.x] = total(n);", "BRA.DIV", 2),
    ];
    let helpers = "__constant__ int table[64];
        __device__ __noinline__ int apart(int n) { return n * n + 1; }
        __device__ int total(int n) { for (int d = 16; d; d /= 2) n += __shfl_xor_sync(~0u, n, d); return n; }";
    let folder = tempfile::tempdir()?;
    for (body, instruction, count) in cases {
        std::fs::write(folder.path().join("k.cu"), format!("{helpers} __global__ void k(int *p, int n) {{ {body} }}"))?;
        let sass =
            stdout_of(warpc().current_dir(folder.path()).args(["k.cu", "-arch=sm_90", "--emit=sass", "-o", "-"]))?;
        assert_eq!(sass.matches(instruction).count(), count, "{body}\n{sass}");
    }
    Ok(())
}

fn has_a_line_table() -> Outcome {
    let (folder, source) = (tempfile::tempdir()?, in_suite("bench/plain/vector_add.cu"));
    let cubin = folder.path().join("out.cubin");
    compile(&source, &cubin, &["-cubin", "-lineinfo"])?;
    let line = 1 + std::fs::read_to_string(&source)?.lines().position(|line| line.contains("] + ")).ok_or("no sum")?;
    let printed = stdout_of(Command::new("nvdisasm").args(["-c", "-g"]).arg(&cubin))?;
    let (before, _) = printed.split_once("FADD").ok_or("no addition")?;
    let note = before.lines().rfind(|text| text.contains("//## File")).ok_or("no line")?;
    assert!(note.ends_with(&format!("vector_add.cu\", line {line}")), "{note}");
    Ok(())
}

fn compile(source: &Path, output: &Path, options: &[&str]) -> Outcome {
    compile_for(Arch::Sm90, source, output, options)
}

/// To save time, each file stands for one of the four, unless `WARPC_TEST_ALL_ARCHS` is set.
pub fn older_architectures(source: &Path) -> Vec<Arch> {
    let older = [Arch::Sm75, Arch::Sm80, Arch::Sm86, Arch::Sm89];
    let turn = stem(source).bytes().map(usize::from).sum::<usize>() % older.len();
    if std::env::var_os("WARPC_TEST_ALL_ARCHS").is_some() { older.to_vec() } else { vec![older[turn]] }
}

pub fn architectures(source: &Path) -> Vec<Arch> {
    [vec![Arch::Sm90], older_architectures(source)].concat()
}

pub fn compile_for(arch: Arch, source: &Path, output: &Path, options: &[&str]) -> Outcome {
    stdout_of(warpc().arg(source).arg(format!("-arch={arch}")).args(options).arg("-o").arg(output)).map(drop)
}

/// `--verify-each` runs the checkers of register allocation and of control codes.
fn passes_the_checkers(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let cubin = folder.path().join("out.cubin");
    for option in ["-O3", "-O0", "-maxrregcount=32"] {
        compile(source, &cubin, &["-cubin", "--verify-each", option])?;
        is_known_to_the_simulator(&cubin)?;
    }
    Ok(())
}

fn is_known_to_the_simulator(cubin: &Path) -> Outcome {
    let bytes = std::fs::read(cubin)?;
    let mut device = Device::new(Settings::default(), AddressSpace::private()?)?;
    let module = device.load_machine_code(&bytes)?;
    for kernel in Cubin::read(&bytes)?.kernels {
        let unknown = device.kernel(module, &kernel.name)?.ok_or("no such kernel")?.unknown_instructions;
        assert!(unknown.is_empty(), "the simulator cannot run {unknown:?}");
    }
    Ok(())
}

fn passes_as_machine_code(source: &Path) -> Outcome {
    for arch in Arch::ALL {
        for options in [&["-O3"][..], &["-O0"], &["--seed", "5"]] {
            let device = [&format!("-arch={arch}"), "--verify-each", "--device", "sim-sass"];
            stdout_of(warpc().arg("test").arg(source).args(device).args(options))?;
        }
    }
    Ok(())
}

/// The assembler must give back the same kernels, without a warning of hazards.
fn round_trip(cubin: &Path) -> Outcome {
    let (listing, again) = (cubin.with_extension("sass"), cubin.with_extension("again"));
    stdout_of(warpc().arg("disasm").arg(cubin).arg("-o").arg(&listing))?;
    if std::fs::read_to_string(&listing)?.contains(".word") {
        return Err("an instruction was not decoded".into());
    }
    let assembled = warpc().arg("asm").arg(&listing).arg("-o").arg(&again).output()?;
    if !assembled.status.success() || !assembled.stderr.is_empty() {
        return Err(String::from_utf8_lossy(&assembled.stderr).into());
    }
    assert_eq!(Cubin::read(&std::fs::read(cubin)?)?.kernels, Cubin::read(&std::fs::read(again)?)?.kernels);
    Ok(())
}

fn survives_the_assembler(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let cubin = folder.path().join("ours.cubin");
    for arch in architectures(source) {
        compile_for(arch, source, &cubin, &["-cubin"])?;
        round_trip(&cubin)?;
    }
    Ok(())
}

/// For the architectures that have not run our code, this is what ties our encodings and latencies to the hardware's.
fn survives_from_ptxas(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let (ptx, cubin) = (folder.path().join("ours.ptx"), folder.path().join("theirs.cubin"));
    for arch in architectures(source) {
        compile_for(arch, source, &ptx, &["-ptx"])?;
        stdout_of(Command::new("ptxas").arg(format!("-arch={arch}")).arg(&ptx).arg("-o").arg(&cubin))?;
        round_trip(&cubin)?;
    }
    Ok(())
}
