//! Our PTX and our table of versions, set against ptxas.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use warpc_ptx::{Form, Requirement, TARGETS, Version};

use crate::machine::all_programs;
use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut with_ptxas = for_each_file("ptxas", all_programs(), |path| assembles(path, &[90]));
    with_ptxas.extend(for_each_file("ptxas_all_targets", files("bench/full", "cu"), |path| assembles(path, &TARGETS)));
    for (row, form) in warpc_ptx::forms().into_iter().enumerate() {
        with_ptxas.push(Trial::test(format!("ptxas::version_table::{row}"), move || agrees_with_ptxas(&form)));
    }
    let mut trials = needing("ptxas", with_ptxas);
    trials.extend(trials!["ptx":
        reader_follows_the_table,
        vector_atomics_are_refused_by_name,
        impossible_instructions_are_refused_plainly,
        only_recursive_functions_start_with_a_wait,
        reference_is_current,
    ]);
    trials
}

fn ptxas(text: &str, target: u16) -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.ptx"), text)?;
    let arch = format!("-arch=sm_{}", target.max(75));
    stdout_of(Command::new("ptxas").current_dir(folder.path()).args(["-O0", &arch, "in.ptx"])).map(drop)
}

fn assembles(path: &Path, targets: &[u16]) -> Outcome {
    for &target in targets {
        let arch = format!("-arch=compute_{target}");
        let text = stdout_of(warpc().arg(path).args(["-ptx", "-lineinfo", "-o", "-", &arch]))?;
        ptxas(&text, target)?;
    }
    Ok(())
}

fn kernel_with(form: &Form, Requirement { version, target }: Requirement) -> String {
    let registers = ".reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d;";
    format!(
        ".version {version}\n.target sm_{target}\n.address_size 64\n.visible .entry k() {{ {registers}\n{};\n}}\n",
        form.example
    )
}

/// The least pair that has the form, and the pairs just below it in version and in target, where those exist.
fn boundaries(form: &Form) -> (Requirement, Vec<Requirement>) {
    let Requirement { version, target } = form.requirement;
    let least = Requirement { version: version.max(Version::of_target(target).unwrap()), target };
    let older_version = Version::all().rfind(|&older| older < version && Some(older) >= Version::of_target(target));
    let older_target = (0..target).rev().find(|&older| Version::of_target(older).is_some());
    let below = [
        older_version.map(|version| Requirement { version, target }),
        older_target
            .map(|target| Requirement { version: least.version.max(Version::of_target(target).unwrap()), target }),
    ];
    (least, below.into_iter().flatten().collect())
}

fn agrees_with_ptxas(form: &Form) -> Outcome {
    let (least, below) = boundaries(form);
    ptxas(&kernel_with(form, least), least.target)
        .map_err(|error| format!("{}: {}", form.example, error.message().unwrap_or_default()))?;
    match below.into_iter().find(|&older| ptxas(&kernel_with(form, older), least.target).is_ok()) {
        Some(older) => Err(format!("ptxas accepts `{}` already at {older:?}", form.example).into()),
        None => Ok(()),
    }
}

fn reader_follows_the_table() -> Outcome {
    warpc_ptx::forms().iter().try_for_each(reader_follows)
}

/// Our reader draws the same lines, and what it reads can be written for the oldest target or is refused by name.
fn reader_follows(form: &Form) -> Outcome {
    let (least, below) = boundaries(form);
    let module = warpc_ptx::read("form.ptx", &kernel_with(form, least))
        .map_err(|errors| format!("{}: {}", form.example, errors[0]))?;
    for older in below {
        let errors = warpc_ptx::read("form.ptx", &kernel_with(form, older))
            .err()
            .ok_or(format!("`{}` is read at {older:?}", form.example))?;
        assert!(errors[0].message.contains(" needs "), "{}", errors[0]);
    }
    if let Err(error) = warpc_ptx::write(module, &warpc_ptx::Options { target: Some(75), ..Default::default() }) {
        assert!(
            error.to_string().starts_with("form.ptx:5:")
                && error.message.contains(&format!("needs sm_{}", least.target)),
            "{error}"
        );
    }
    Ok(())
}

fn vector_atomics_are_refused_by_name() -> Outcome {
    let example = "atom.global.add.v2.f32 {r, r}, [d], {r, r}".to_owned();
    let form = Form { pattern: "atom.v2", requirement: Requirement::new(81, 90), example };
    let errors = warpc_ptx::read("form.ptx", &kernel_with(&form, form.requirement)).err().ok_or("it was read")?;
    assert_eq!(errors[0].message, "`atom` with `.v2` is not valid, or not implemented");
    Ok(())
}

fn impossible_instructions_are_refused_plainly() -> Outcome {
    let cases = [
        ("atom.min.f32 r, [d], r", "this atomic operation does not exist for the type .f32"),
        ("red.inc.u64 [d], d", "this atomic operation does not exist for the type .u64"),
        ("atom.add.u16 h, [d], h", "this atomic operation does not exist for the type .u16"),
        ("atom.local.add.u32 r, [d], r", "an atomic operation needs global or shared memory"),
        ("bar.red.popc.u32 r, 1, 64, p", "`bar.red` with a thread count is not implemented"),
    ];
    for (example, message) in cases {
        let form = Form { pattern: "", requirement: Requirement::new(81, 90), example: example.to_owned() };
        let errors = warpc_ptx::read("form.ptx", &kernel_with(&form, form.requirement)).err().ok_or("it was read")?;
        assert_eq!(errors[0].message, message);
    }
    Ok(())
}

/// Only a GPU shows what ptxas does without the wait.
fn only_recursive_functions_start_with_a_wait() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = "__device__ int odd(int n);
        __device__ __noinline__ int even(int n) { return n ? odd(n - 1) * n + 1 : 1; }
        __device__ __noinline__ int odd(int n) { return n ? even(n - 1) * n + 2 : 0; }
        __device__ __noinline__ int outer(int n) { return even(n) + 1; }
        __global__ void k(int *p) { *p = outer(*p); }";
    std::fs::write(folder.path().join("k.cu"), source)?;
    let text = stdout_of(warpc().current_dir(folder.path()).args(["k.cu", "-ptx", "-o", "-"]))?;
    for (name, waits) in [("even", true), ("odd", true), ("outer", false)] {
        let (_, definition) = text.rsplit_once(&format!("{name}i(")).ok_or(name)?;
        let (body, _) = definition.split_once("\n}").ok_or(name)?;
        assert_eq!(body.contains("bar.warp.sync"), waits, "{name}\n{text}");
    }
    Ok(())
}

fn reference_is_current() -> Outcome {
    assert_current(&in_suite("../docs/ptx-instructions.md"), &warpc_ptx::reference())
}
