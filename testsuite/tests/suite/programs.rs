//! The command as its users meet it: several files, other compilers, and mistakes.

use std::process::Command;

use libtest_mimic::Trial;

use crate::project::Project;
use crate::support::{Outcome, in_suite, needing, stdout_of, trials, warpc};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials!["programs":
        links_objects_with_host_code,
        links_device_code_across_files,
        host_errors_keep_their_line,
        says_when_there_is_no_host_compiler,
        passes_arguments_and_the_exit_status,
        profiles_each_line,
        refuses_mistakes_on_the_command_line,
        picks_one_architecture_from_gencode,
        names_the_statuses_of_the_driver_api,
        writes_rules_for_make,
        reads_an_options_file,
        results_depend_only_on_their_inputs,
        blesses_and_compares_snapshots,
        tunes_a_launch,
        completes_options,
        stops_at_a_hazard_in_machine_code,
    ];
    trials.extend(needing("make", trials!["programs": make_example]));
    trials.extend(needing("cmake", trials!["programs": cmake_example]));
    trials.extend(needing("ccache", trials!["programs": second_build_comes_from_ccache]));
    trials
}

fn links_objects_with_host_code() -> Outcome {
    let unit = |name: &str| {
        format!(
            "#include \"shared.cuh\"\nstatic __global__ void k(int *p) {{ *p += factor; }}\n\
             void {name}(int *p, int f) {{ cudaMemcpyToSymbol(factor, &f, 4); k<<<1, 1>>>(p); }}"
        )
    };
    let main = "#include <cstdio>\n#include <cuda_runtime.h>\nvoid a(int *, int), b(int *, int);\nextern \"C\" int ten();\n\
                int main() { int *p; cudaMallocManaged(&p, 4); *p = ten(); a(p, 1); b(p, 200);\n\
                cudaDeviceSynchronize(); printf(\"%d\\n\", *p); }";
    let project = Project::new(&[
        ("shared.cuh", "__constant__ int factor;"),
        ("a.cu", &unit("a")),
        ("b.cu", &unit("b")),
        ("ten.c", "#include <cuda_runtime_api.h>\nint ten(void) { return 10; }"),
        ("main.cpp", main),
    ])?;
    project.warpc("-c a.cu -Xcompiler -Wall,-Wextra,-Werror")?;
    project.warpc("a.o b.cu ten.c main.cpp -lcudart -o program")?;
    assert_eq!(project.run("program")?, "211\n");
    Ok(())
}

fn links_device_code_across_files() -> Outcome {
    let main = "extern __device__ int base;\n__device__ int scaled(int);\nstatic __device__ int own = 1;\n\
                __global__ void k() { printf(\"%d\\n\", scaled(base) + own); }\n\
                int main() { int v = 6; cudaMemcpyToSymbol(base, &v, 4); cudaMemcpyToSymbol(own, &v, 4); k<<<1, 1>>>(); }";
    let other =
        "__device__ int base = 2;\nstatic __device__ int own = 100;\n__device__ int scaled(int x) { return x * own; }";
    let project = Project::new(&[("main.cu", main), ("other.cu", other)])?;
    assert!(project.refusal("main.cu other.cu")?.contains("-rdc=true"));
    project.warpc("-dc main.cu other.cu")?;
    project.warpc("main.o other.o")?;
    assert_eq!(project.run("a.out")?, "606\n");

    project.warpc("-dlink main.o other.o -o device.o")?;
    let runtime = project.warpc("--print-runtime")?;
    let link = ["main.o", "other.o", "device.o", runtime.trim_end(), "-ldl", "-pthread", "-o", "linked"];
    stdout_of(Command::new("c++").current_dir(project.0.path()).args(link))?;
    let mut linked = Command::new(project.0.path().join("linked"));
    assert_eq!(stdout_of(linked.env("WARPC_DEVICE", "sim").env("WARPC_SIMULATOR", warpc().get_program()))?, "606\n");
    Ok(())
}

fn host_errors_keep_their_line() -> Outcome {
    let source = "__global__ void k(int *p) {\n  *p = 1;\n}\nint main() {\n  k<<<1,\n 1>>>(NULL);\n  missing();\n}";
    let project = Project::new(&[("bad.cu", source)])?;
    let report = project.refusal("bad.cu -o program")?;
    assert!(report.contains("bad.cu:7:"), "{report}");
    assert_eq!(project.0.path().read_dir()?.count(), 1);
    Ok(())
}

fn says_when_there_is_no_host_compiler() -> Outcome {
    let project = Project::new(&[("k.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }")])?;
    let output = project.command("run k.cu").env("PATH", "").output()?;
    assert!(String::from_utf8(output.stderr)?.contains("needs a C++ compiler"));
    assert!(stdout_of(project.command("k.cu -ptx -o -").env("PATH", ""))?.contains(".entry"));
    Ok(())
}

fn passes_arguments_and_the_exit_status() -> Outcome {
    let project = Project::new(&[("k.cu", "\u{feff}int main(int, char **v) {\r\n puts(v[2]); return 7; }")])?;
    let output = project.command("run k.cu -- -O3 -arch").output()?;
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"-arch\n"[..]));

    let project = Project::new(&[("k.cu", "int main() { printf(\"%d\", (char)-1); }")])?;
    assert_eq!(project.warpc("k.cu -run -forward-unknown-to-host-compiler -funsigned-char")?, "255");
    Ok(())
}

fn profiles_each_line() -> Outcome {
    let source = "__global__ void k(float *p) {\n__shared__ float s[1024];\n\
                  float v = p[threadIdx.x * 2];\n\
                  s[threadIdx.x * 32] = v;\n__syncthreads();\nif (threadIdx.x < 8)\n\
                  for (int i = 0; i < p[0]; i++) atomicAdd(p + 99, s[0]);\n}\n\
                  int main() { float *p; cudaMallocManaged(&p, 400); *p = 50; k<<<1, 32>>>(p); }";
    let output = Project::new(&[("k.cu", source)])?.command("run k.cu --profile").output()?;
    let report = String::from_utf8(output.stderr)?;
    let row =
        |line: &str| report.lines().find(|row| row.starts_with(line)).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(row("k.cu:3")[2..5], ["100%", "8.0", "-"], "{report}");
    assert_eq!(row("k.cu:4")[2..5], ["100%", "-", "31"], "{report}");
    assert_eq!(row("k.cu:7")[2..5], ["25%", "1.0", "0"], "{report}");
    Ok(())
}

fn refuses_mistakes_on_the_command_line() -> Outcome {
    let project = Project::new(&[("k.cu", "__global__ void k() { missing; }")])?;
    for (arguments, words) in [
        ("k.cu -arhc=sm_90", "--arch"),
        ("k.cu -fPIC", "'-Xcompiler -fPIC'"),
        ("k.cu -time times.csv", "'--time'"),
        ("k.cu -arch=sm_35 -ptx", "one of 75"),
        ("k.cu -arch=compute_90 -cubin", "no machine code"),
        ("absent.cu -ptx", "absent.cu"),
        ("k.cu -ptx -o k.cu", "replace the input"),
        ("opt k.cu -o k.cu", "replace the input"),
        ("tune k.cu -o k.cu", "replace the input"),
        ("k.txt -ptx", "-x cu"),
        ("run k.cu --check --device gpu", "need the simulator"),
        ("test k.cu --profile", "an option of `warpc run`"),
        ("k.cu -ptx --diagnostics-format json", "\"line\":1"),
    ] {
        let report = project.refusal(arguments)?;
        assert!(report.contains(words), "{arguments}: {report}");
    }
    Ok(())
}

fn picks_one_architecture_from_gencode() -> Outcome {
    let project = Project::new(&[("k.cu", "__global__ void k() {}")])?;
    for (options, target) in [
        ("-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]", ".target sm_90"),
        ("-gencode=arch=compute_86,code=sm_86 -gencode arch=compute_80,code=compute_80", ".target sm_80"),
    ] {
        assert!(project.warpc(&format!("k.cu -ptx -o - {options}"))?.contains(target), "{options}");
    }
    Ok(())
}

fn names_the_statuses_of_the_driver_api() -> Outcome {
    let source =
        "#include <cuda.h>\nint main() { const char *name; cuGetErrorName(CUresult(401), &name); puts(name); }";
    assert_eq!(Project::new(&[("k.cu", source)])?.warpc("run k.cu")?, "CUDA_ERROR_ILLEGAL_STATE\n");
    Ok(())
}

fn writes_rules_for_make() -> Outcome {
    let project = Project::new(&[("k.cu", "#include \"my $header.h\"\n__global__ void k() {}"), ("my $header.h", "")])?;
    for product in ["-ptx", "-c"] {
        project.warpc(&format!("{product} k.cu -MD -MF rule -MT goal -m64 -Xptxas -O3 -Werror reorder,spills"))?;
        assert_eq!(std::fs::read_to_string(project.0.path().join("rule"))?, "goal: \\\n  k.cu \\\n  my\\ $$header.h\n");
    }
    assert_eq!(project.warpc("-M k.cu -odir out")?, "out/k.o: \\\n  k.cu \\\n  my\\ $$header.h\n");
    Ok(())
}

fn reads_an_options_file() -> Outcome {
    let source = "__global__ void k(int *x) { *x = N; }";
    let project = Project::new(&[("k.cu", source), ("k.rsp", "\u{feff}-ptx\r\n\"-DN=6 * 7\"\r\n"), ("bad.rsp", "\"")])?;
    assert!(project.warpc("k.cu -optf k.rsp -o - -MD -MF rule")?.contains(", 42;"));
    assert!(std::fs::read_to_string(project.0.path().join("rule"))?.contains("k.rsp"));
    assert!(project.refusal("k.cu --options-file=bad.rsp")?.contains("does not end"));
    Ok(())
}

fn results_depend_only_on_their_inputs() -> Outcome {
    let source = "template <class T> __global__ void k(T *x) { assert(*x); }\nvoid f(int *x) { k<<<1, 1>>>(x); }";
    let build = || -> Outcome<Vec<Vec<u8>>> {
        let project = Project::new(&[("k.cu", source)])?;
        let make = |product| {
            let mut command = project.command(&format!("k.cu -arch=sm_90 -lineinfo {product} -o result"));
            stdout_of(command.env("WARPC_CACHE", project.0.path().join("cache")))?;
            Ok(std::fs::read(project.0.path().join("result"))?)
        };
        ["-ptx", "-cubin", "-c", "-dc"].into_iter().map(make).collect()
    };
    assert!(build()? == build()?);
    Ok(())
}

fn blesses_and_compares_snapshots() -> Outcome {
    let kernel = "// show: ir --emit=ir\r\n// buffer: x i32[1]\n// launch: k<<<1, 1>>>(x)\n// expect: x = 42\n\
                  __global__ void k(int *x) { *x = 6 * 7; }";
    let project = Project::new(&[("k.cu", kernel), ("bad.cu", "// show: errors -ptx\n__global__ void k() { oops; }")])?;
    assert!(project.refusal("test .")?.contains("`--bless` writes it"));
    assert_eq!(project.warpc("test . --bless")?, "blessed  ./bad.cu\nblessed  ./k.cu\n");
    assert_eq!(project.warpc("test . --bless")?, "ok       ./bad.cu\nok       ./k.cu\n");

    let (source, snapshot) = (project.0.path().join("k.cu"), project.0.path().join("k.ir.snap"));
    let blessed = std::fs::read_to_string(&snapshot)?;
    std::fs::write(&snapshot, blessed.replace('\n', "\r\n"))?;
    project.warpc("test k.cu")?;
    std::fs::write(&snapshot, blessed.replace("i32 42", "i32 41"))?;
    assert!(project.refusal("test k.cu")?.contains("+    store.global.align4 %0, i32 42"));

    std::fs::write(&source, kernel.replace("6 * 7", "5"))?;
    assert!(project.refusal("test k.cu --bless")?.contains("`x[0]` is 5, not 42"));
    assert!(std::fs::read_to_string(&snapshot)?.contains("i32 41"));
    for (line, words) in [
        ("../up --emit=ir", "a name of letters"),
        ("ir --emit=irr", "invalid value"),
        ("ir -cubin", "takes `--emit`"),
        ("ir -ptx -ccbin ./mine", "device code alone"),
        ("errors -ptx", "the file compiles"),
    ] {
        std::fs::write(&source, kernel.replace("ir --emit=ir", line))?;
        assert!(project.refusal("test k.cu --bless")?.contains(words), "{line}");
    }
    Ok(())
}

fn tunes_a_launch() -> Outcome {
    let source = "__global__ void k(const float *x, float *y, int n) {\n\
                  for (int i = 0; i < 16; i++) y[threadIdx.x] += x[i * n + threadIdx.x]; }";
    let launch = "grid = [1]\nblock = [32]\nargs = [\n{ name = 'x', type = 'f32', count = 512, init = 'uniform' },\n\
                  { name = 'y', type = 'f32', count = 32, output = true },\n{ name = 'n', type = 'i32', value = 32 }]";
    let slow = r#"{"format": 1, "opt_level": 1, "registers": 32}"#;
    let project = Project::new(&[
        ("k.cu", source),
        ("k.toml", launch),
        ("four.toml", &launch.replace("[1]", "[1, 1, 1, 9]")),
        ("slow.json", slow),
        ("new.json", &slow.replace(": 1, \"o", ": 9, \"o")),
    ])?;
    let table = project.warpc("tune k.cu --simulate --rounds 1")?;
    assert!(table.lines().count() > 2 && table.contains("saved") && !table.contains("differ"), "{table}");
    project.warpc("k.cu -cubin --tuning k.tuning.json")?;
    assert_ne!(project.warpc("k.cu --emit=sass")?, project.warpc("k.cu --emit=sass --tuning slow.json")?);
    assert!(project.refusal("tune k.cu --simulate --launch four.toml")?.contains("at most three lengths"));
    assert!(project.refusal("k.cu -cubin --tuning new.json")?.contains("format is 9"));
    Ok(())
}

fn completes_options() -> Outcome {
    for shell in ["bash", "zsh", "fish"] {
        let script = stdout_of(warpc().args(["completions", shell]))?;
        assert!(script.contains("maxrregcount") && script.contains("bless"), "{shell}");
    }
    Ok(())
}

fn stops_at_a_hazard_in_machine_code() -> Outcome {
    let main = "#include <cuda.h>\nint main(int, char **v) { CUmodule m; CUfunction f; int *p; cudaMallocManaged(&p, 4); *p = 2;\n\
                void *a[] = {&p}; cuModuleLoad(&m, v[1]); cuModuleGetFunction(&f, m, \"k\");\n\
                cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, 0, a, 0); cuCtxSynchronize(); printf(\"%d\", *p); }";
    let project = Project::new(&[("main.cu", main), ("k.cu", "extern \"C\" __global__ void k(int *p) { *p *= 21; }")])?;
    project.warpc("k.cu -cubin")?;
    assert_eq!(project.warpc("run main.cu -- k.cubin")?, "42");

    let path = project.0.path().join("k.cubin");
    let mut cubin = warpc_sass_isa::cubin::Cubin::read(&std::fs::read(&path)?)?;
    const WAIT_MASK: u128 = 0x3f << 116;
    cubin.kernels[0].code.iter_mut().for_each(|word| *word &= !WAIT_MASK);
    std::fs::write(&path, cubin.write()?)?;
    let report = project.refusal("run main.cu -- k.cubin")?;
    assert!(report.contains("error[hazard]") && report.contains("does not wait for a scoreboard"), "{report}");
    Ok(())
}

/// A copy of the example project, and a way to run tools in it with our command as `warpc`.
fn example_project() -> Outcome<impl Fn(&str) -> Outcome<String>> {
    let folder = tempfile::tempdir()?;
    for entry in in_suite("../examples/project").read_dir()?.flatten().filter(|entry| entry.path().is_file()) {
        std::fs::copy(entry.path(), folder.path().join(entry.file_name()))?;
    }
    std::os::unix::fs::symlink(warpc().get_program(), folder.path().join("warpc"))?;
    Ok(move |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("export PATH=$PWD:$PATH CCACHE_DIR=$PWD/cache WARPC_DEVICE=sim; {script}")]);
        stdout_of(shell.current_dir(folder.path()).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")))
    })
}

fn make_example() -> Outcome {
    let run = example_project()?;
    assert_eq!(run("make -s clean && make -s && ./squares")?, "332833500\n");
    assert!(run("make -n -W squares.h")?.contains("squares.cu"));
    Ok(())
}

fn cmake_example() -> Outcome {
    assert_eq!(example_project()?("cmake -B build >&2 && cmake --build build >&2 && build/squares")?, "332833500\n");
    Ok(())
}

fn second_build_comes_from_ccache() -> Outcome {
    let run = example_project()?;
    let build = "make -s clean && make -s CCACHE=ccache && ./squares && ccache --print-stats | grep direct_cache_hit";
    assert_eq!(run(build)?, "332833500\ndirect_cache_hit\t0\n");
    assert_eq!(run(build)?, "332833500\ndirect_cache_hit\t1\n");
    assert_eq!(run(&format!("echo '// changed' >> squares.h && {build}"))?, "332833500\ndirect_cache_hit\t1\n");
    Ok(())
}
