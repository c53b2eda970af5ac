//! Files as people save and name them, and output that is the same every time and is whole or absent.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;

use crate::project::Project;
use crate::support::{Outcome, trials};

pub fn trials() -> Vec<Trial> {
    trials!["files":
        unicode_names,
        mishaps_are_named,
        threads_do_not_change_the_output,
        a_failed_build_keeps_the_old_output,
        a_killed_build_leaves_nothing,
        parallel_builds_share_a_cache,
        bisecting_counts_through_all_stages,
    ]
}

const KERNEL: &str = "// Adds one.\n__global__ void k(int *p) { *p += 1; }\n";

fn unicode_names() -> Outcome {
    let source = "__device__ int 数, 𝜋1 = 3;\n\
                  template <class T> __global__ void größe(T by) { printf(\"%d \", 数 * by); }\n\
                  __global__ void grüße() { printf(\"%d \", 𝜋1); }\n\
                  extern \"C\" __global__ void 核() { printf(\"é\"); }\n\
                  int main() { int v = 6; cudaMemcpyToSymbol(数, &v, 4); cudaMemcpyToSymbol(𝜋1, &v, 4);\n\
                  größe<<<1, 1>>>(7); grüße<<<1, 1>>>(); 核<<<1, 1>>>(); cudaDeviceSynchronize(); }";
    let project = Project::new(&[("l'été\"s.cu", source)])?;
    assert_eq!(project.warpc("run l'été\"s.cu -lineinfo --device sim-sass")?, "42 6 é");
    Ok(())
}

fn mishaps_are_named() -> Outcome {
    let utf16: String = KERNEL.chars().flat_map(|letter| [letter, '\0']).collect();
    for (arguments, text, cause) in [
        ("k.cu -ptx", KERNEL.replace('\n', "\r").as_str(), "CR alone"),
        ("k.cu -ptx", "#include “k.h”\n", "curly quote"),
        ("k.ptx -cubin", &utf16, "UTF-16"),
        ("k.ptx -cubin", ".version 8.1\n.file 1 “k.cu”\n", "curly quote"),
        ("k.ir -cubin", "warpc-ir 1\nkernel\u{a0}@k()\n", "non-breaking space"),
    ] {
        let (name, _) = arguments.split_once(' ').ok_or("no file")?;
        let report = Project::new(&[(name, text)])?.refusal(arguments)?;
        assert!(report.contains(cause), "{report}");
    }
    Ok(())
}

/// The file is large enough for its kernels to be compiled side by side.
fn threads_do_not_change_the_output() -> Outcome {
    let kernel = |n| format!("__global__ void k{n}(float *p) {{ *p = tanf(p[{n}]) / powf(p[1], p[2]); }}\n");
    let project = Project::new(&[("k.cu", &(0..40).map(kernel).collect::<String>())])?;
    for product in ["-ptx", "-cubin"] {
        let with_threads = |count: &str| {
            project
                .command(&format!("k.cu {product} -o -"))
                .env("RAYON_NUM_THREADS", count)
                .output()
                .map(|it| it.stdout)
        };
        let alone = with_threads("1")?;
        assert!(!alone.is_empty() && alone == with_threads("7")?, "{product}");
    }
    Ok(())
}

fn a_failed_build_keeps_the_old_output() -> Outcome {
    let project = Project::new(&[("good.cu", KERNEL), ("bad.cu", "__global__ void k() { missing; }")])?;
    project.warpc("good.cu -cubin -o out")?;
    let before = std::fs::read(project.0.path().join("out"))?;
    project.refusal("bad.cu -cubin -o out")?;
    assert_eq!(std::fs::read(project.0.path().join("out"))?, before);
    assert_eq!(project.0.path().read_dir()?.count(), 3);
    Ok(())
}

fn a_killed_build_leaves_nothing() -> Outcome {
    let project = Project::new(&[("k.cu", KERNEL), ("killer", "#!/bin/sh\nkill -KILL $PPID\n")])?;
    let folder = project.0.path();
    std::fs::set_permissions(folder.join("killer"), PermissionsExt::from_mode(0o755))?;
    assert_eq!(project.command("-c k.cu -ccbin ./killer").env("TMPDIR", folder).status()?.code(), None);
    for _ in 0..600 {
        if folder.read_dir()?.count() == 2 {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Err("the build left files behind".into())
}

fn parallel_builds_share_a_cache() -> Outcome {
    let project = Project::new(&[("k.c", "#include <cuda_runtime_api.h>\ncudaError_t status;")])?;
    let start = |_| project.command("-c k.c").env("WARPC_CACHE", "empty").stderr(Stdio::piped()).spawn();
    for build in (0..8).map(start).collect::<Result<Vec<Child>, _>>()? {
        let output = build.wait_with_output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}

fn bisecting_counts_through_all_stages() -> Outcome {
    let project = Project::new(&[("k.cu", KERNEL)])?;
    let listed = String::from_utf8(project.command("k.cu -cubin --opt-bisect 3").output()?.stderr)?;
    for (number, line) in (1..).zip(listed.lines()) {
        let verb = if number <= 3 { "running" } else { "skipping" };
        assert!(line.starts_with(&format!("opt-bisect {number}: {verb}")), "{line}");
    }
    assert!(listed.lines().count() > 10);
    Ok(())
}
