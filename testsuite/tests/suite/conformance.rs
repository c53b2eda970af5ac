//! Whole programs on the simulator, against what they print when nvcc builds them for a GPU.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::machine::older_architectures;
use crate::support::{Outcome, files, for_each_file, in_suite, stdout_of, warpc};

const VALID: [&str; 6] = ["c", "cxx", "simt", "math", "tensor", "runtime"];

pub fn trials() -> Vec<Trial> {
    let of = |folder: &str, test| {
        for_each_file(&format!("conformance::{folder}"), files(&format!("conformance/{folder}"), "cu"), test)
    };
    let mut trials: Vec<Trial> = VALID.into_iter().flat_map(|folder| of(folder, prints_what_is_expected)).collect();
    for folder in VALID {
        let sources = files(&format!("conformance/{folder}"), "cu");
        trials.extend(for_each_file("conformance::older", sources.clone(), runs_on_older_architectures));
        trials.extend(for_each_file("conformance::through_ptx", sources, survives_its_own_ptx));
    }
    trials.extend(of("faulty", is_caught));
    trials.extend(of("reject", is_refused));
    trials.extend(for_each_file("conformance::programs", files("programs", "cu"), prints_what_is_expected));
    trials.extend(for_each_file("launches", files("launches", "cu"), passes_its_own_test));
    trials.push(Trial::test("conformance::ulp_samples", || {
        let sweep = in_suite("tools/ulp_sweep.cu");
        stdout_of(warpc().arg("run").arg(sweep).args(["--device", "sim", "-Xcompiler", "-O0", "--", "2000"])).map(drop)
    }));
    trials
}

/// Building is what takes time, so one program serves for the optimised IR, machine code, other schedules and the checker.
fn prints_what_is_expected(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("program");
    stdout_of(warpc().arg(source).args(["-arch=sm_90", "-Xcompiler", "-O0", "-o"]).arg(&program))?;
    let expected = std::fs::read_to_string(source.with_extension("expected"))?;
    let settings = [
        ("WARPC_CHECK", "1"),
        ("WARPC_DEVICE", "sim"),
        ("WARPC_DEVICE", "sim-sass"),
        ("WARPC_SEED", "1"),
        ("WARPC_SEED", "2"),
    ];
    for (name, value) in settings {
        let printed = stdout_of(Command::new(&program).env(name, value))?;
        if printed != expected {
            return Err(format!("with {name}={value} it printed\n{printed}\ninstead of\n{expected}").into());
        }
    }
    Ok(())
}

fn runs_on_older_architectures(source: &Path) -> Outcome {
    let expected = std::fs::read_to_string(source.with_extension("expected"))?;
    for arch in older_architectures(source) {
        let options = [&format!("-arch={arch}"), "--verify-each", "--device", "sim-sass", "-Xcompiler", "-O0"];
        assert_eq!(stdout_of(warpc().arg("run").arg(source).args(options))?, expected, "for {arch}");
    }
    Ok(())
}

fn survives_its_own_ptx(source: &Path) -> Outcome {
    let options = ["--through-ptx", "-arch=compute_90", "--device", "sim", "-Xcompiler", "-O0"];
    let printed = stdout_of(warpc().arg("run").arg(source).args(options))?;
    assert_eq!(printed, std::fs::read_to_string(source.with_extension("expected"))?);
    Ok(())
}

fn is_caught(source: &Path) -> Outcome {
    reports(warpc().arg("run").arg(source).args(["--check", "-Xcompiler", "-O0"]), source, "// fault: ")
}

fn is_refused(source: &Path) -> Outcome {
    reports(warpc().arg(source).args(["-arch=sm_90", "-ptx", "-o", "-"]), source, "// error: ")
}

/// The command must exit with 1, and point at a marked line with the word of its mark.
fn reports(command: &mut Command, source: &Path, mark: &str) -> Outcome {
    let output = command.output()?;
    let report = String::from_utf8_lossy(&output.stderr).replace(&*source.to_string_lossy(), "FILE");
    let own_words: String = report.lines().filter(|line| !line.contains(mark)).collect();
    let text = std::fs::read_to_string(source)?;
    let mut marks = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once(mark)?.1)));
    let is_reported =
        marks.any(|(number, word)| own_words.contains(&format!("FILE:{number}:")) && own_words.contains(word));
    if output.status.code() == Some(1) && is_reported {
        Ok(())
    } else {
        Err(format!("{}\n{report}", output.status).into())
    }
}

fn passes_its_own_test(source: &Path) -> Outcome {
    for options in [&["-O3"][..], &["-O0"], &["--seed", "5"]] {
        stdout_of(warpc().arg("test").arg(source).args(["--device", "sim"]).args(options))?;
    }
    Ok(())
}
