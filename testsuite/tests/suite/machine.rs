//! Machine code: our own checkers, and nvdisasm and ptxas as referees.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use warpc_sass_isa::cubin::Cubin;
use warpc_sass_isa::{Arch, decode, text};

use crate::support::{Outcome, files, for_each_file, in_suite, needing, stdout_of, warpc};

fn programs(folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| files(folder, "cu")).collect()
}

pub fn trials() -> Vec<Trial> {
    let kernels = || programs(&["bench/plain", "bench/full"]);
    let all = || {
        [kernels(), programs(&["conformance/c", "conformance/simt", "conformance/math", "conformance/tensor"])].concat()
    };
    let groups = [
        for_each_file("machine::checked", all(), passes_the_checkers),
        for_each_file("machine::text", kernels(), survives_the_assembler),
        needing("nvdisasm", for_each_file("machine::nvidia_tools::nvdisasm", all(), reads_as_we_meant_it)),
        needing("ptxas", for_each_file("machine::nvidia_tools::ptxas", kernels(), survives_from_ptxas)),
    ];
    let single = [Trial::test("machine::spills_can_be_errors", spills_can_be_errors)];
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
    stdout_of(warpc().arg(source).arg("-arch=sm_90").args(options).arg("-o").arg(output)).map(drop)
}

/// `--verify-each` runs the checkers of register allocation and of control codes.
fn passes_the_checkers(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    for option in ["-O3", "-O0", "-maxrregcount=32"] {
        compile(source, &folder.path().join("out.cubin"), &["-cubin", "--verify-each", option])?;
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
    compile(source, &cubin, &["-cubin"])?;
    round_trip(&cubin)
}

fn survives_from_ptxas(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let (ptx, cubin) = (folder.path().join("ours.ptx"), folder.path().join("theirs.cubin"));
    compile(source, &ptx, &["-ptx"])?;
    stdout_of(Command::new("ptxas").arg("-arch=sm_90").arg(&ptx).arg("-o").arg(&cubin))?;
    round_trip(&cubin)
}

/// Parses what nvdisasm prints of each instruction, and compares that with what we decode from the same word.
fn reads_as_we_meant_it(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ours.cubin");
    compile(source, &path, &["-cubin"])?;
    let printed = stdout_of(Command::new("nvdisasm").arg("-c").arg(&path))?;
    for kernel in Cubin::read(&std::fs::read(&path)?)?.kernels {
        let (_, listing) = printed.split_once(&format!("\n.text.{}:\n", kernel.name)).ok_or("a kernel is missing")?;
        let (mut lines, mut labels) = (Vec::new(), vec![(kernel.name.as_str(), 0)]);
        for line in listing.lines().take_while(|line| !line.starts_with("//")) {
            match line.strip_suffix(':') {
                Some(label) => labels.push((label, 16 * lines.len() as u32)),
                None => {
                    lines.extend(line.split_once("*/").and_then(|(_, rest)| rest.split_once(';')).map(|(text, _)| text))
                }
            }
        }
        assert_eq!(lines.len(), kernel.code.len());
        let find = |name: &str| labels.iter().find(|(label, _)| *label == name).map(|&(_, offset)| offset);
        // nvdisasm does not print the bits of a NaN.
        for ((address, word), line) in
            kernel.words().zip(lines).filter(|(_, line)| !line.contains("QNAN") && !line.contains("SNAN"))
        {
            let ours = decode(Arch::Sm90, word, address).ok_or("we cannot decode our own code")?;
            let theirs = text::parse_instruction(Arch::Sm90, &format!("{line} {};", ours.control), address, &find);
            assert_eq!(theirs.as_ref(), Ok(&ours), "nvdisasm reads `{ours}` as `{}`", line.trim());
        }
    }
    Ok(())
}
