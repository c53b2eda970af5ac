//! Tests of the front end alone. Whole programs are in `testsuite/conformance`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use warpc_frontend::{Compiled, Files, Options, Output, View, compile, show};
use warpc_ir::eval::Evaluator;
use warpc_ir::{Space, text};

struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }
}

/// One file, `main.cu`.
struct Memory(Vec<u8>);

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == Path::new("main.cu") { Ok(self.0.clone()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

fn compile_text(text: impl Into<Vec<u8>>, options: &Options) -> Output<Compiled> {
    compile(Path::new("main.cu"), &Memory(text.into()), options)
}

fn messages<T>(output: &Output<T>) -> String {
    let lines = output.diagnostics.iter().flat_map(|diagnostic| {
        let notes = diagnostic.labels.iter().filter(|label| !label.message.is_empty());
        [format!("{diagnostic}\n")]
            .into_iter()
            .chain(notes.map(|label| format!("  {}: {}\n", label.line, label.message)))
    });
    lines.collect()
}

#[track_caller]
fn succeeded<T>(output: Output<T>) -> T {
    let messages = messages(&output);
    output.result.unwrap_or_else(|| panic!("{messages}"))
}

#[track_caller]
fn assert_refused(text: impl Into<Vec<u8>>, cause: &str) {
    let output = compile_text(text, &Options::default());
    assert!(output.result.is_none() && messages(&output).contains(cause), "wanted `{cause}`: {}", messages(&output));
}

fn in_kernel(body: &str) -> String {
    format!("__global__ void k(int *p, int x) {{ {body} }}")
}

/// Every kernel of `language` checks itself; see `expect.h`.
#[test]
fn language() {
    insta::glob!("language/*.cu", |path| {
        let module = succeeded(compile(path, &Disk, &Options::default())).module;
        warpc_ir::verify(&module).unwrap();
        assert!(module.kernels().next().is_some());
        for (id, kernel) in module.kernels() {
            let mut evaluator = Evaluator::new(&module);
            let failed = evaluator.allocate(Space::Global, &[0; 4]);
            evaluator.call(id, &[failed, 1]).unwrap_or_else(|stop| panic!("{}: {stop:?}", kernel.name));
            let line = u32::from_le_bytes(evaluator.bytes(failed, 4).unwrap().try_into().unwrap());
            assert_eq!(line, 0, "the check at {}:{line} failed", path.display());
        }
    });
}

#[test]
fn stages() {
    insta::glob!("stages/*.cu", |path| {
        let (main, file, options) = (Path::new("main.cu"), Memory(fs::read(path).unwrap()), Options::default());
        for (name, view) in [("preprocessed", View::Preprocessed), ("tokens", View::Tokens), ("ast", View::Ast)] {
            if view == View::Ast || path.ends_with("saxpy.cu") {
                insta::assert_snapshot!(name, succeeded(show(main, &file, &options, view)));
            }
        }
        insta::assert_snapshot!(
            "ir",
            text::Printer::new(&succeeded(compile(main, &file, &options)).module).to_string()
        );
    });
}

#[test]
fn errors() {
    insta::glob!("errors/*.cu", |path| {
        let output = compile_text(fs::read(path).unwrap(), &Options::default());
        assert!(output.result.is_none());
        insta::assert_snapshot!(messages(&output));
    });
}

/// The expected symbols are what g++ gives the same functions.
#[test]
fn symbols() {
    let source = "
        namespace ns { struct S; template <class T, int N> struct A { struct In {}; }; enum class E : char { X, Y };
                       __global__ void plain(const S *, S *, float4, void (*)(int)) {} }
        namespace { __global__ void hidden(unsigned long, bool) {} }
        static __global__ void internal(int (*)[3]) {}
        template <class T, int N, ns::E V> __global__ void k(ns::A<T, N> *, typename ns::A<T, 2>::In, const T *) {}
        template <bool B, class... T> __global__ void pack(T...) {}
        template <class T> __device__ T id(T x) { return x; } template <int (*F)(int)> __global__ void with() {}
        namespace ns { __device__ int counter; }";
    let expected = [
        ("ns::plain", "_ZN2ns5plainEPKNS_1SEPS0_6float4PFviE"),
        ("hidden", "_ZN12_GLOBAL__N_16hiddenEmb"),
        ("&internal", "_ZL8internalPA3_i"),
        ("k<float, -3, ns::E::Y>", "_Z1kIfLin3ELN2ns1EE1EEvPNS0_1AIT_XT0_EEENS2_IS3_Li2EE2InEPKS3_"),
        ("void pack<true, int, char*>(int, char*)", "_Z4packILb1EJiPcEEvDpT0_"),
        ("void with<&(int id<int>(int))>()", "_Z4withIXadL_Z2idIiET_S1_EEEvv"),
        ("void pack<false, >()", "_Z4packILb0EJEEvDpT0_"),
        ("&ns::counter", "_ZN2ns7counterE"),
    ];
    let options = Options { instantiations: expected.map(|(name, _)| name.into()).into(), ..Options::default() };
    assert_eq!(succeeded(compile_text(source, &options)).instantiated, expected.map(|(_, symbol)| symbol));
}

#[test]
fn host_compiler_is_needed_only_for_launched_templates() {
    let template = "template <class T> __global__ void k(T) {} template __global__ void k(int);";
    let asks =
        |host: &str| succeeded(compile_text(format!("{template} {host}"), &Options::default())).may_launch_templates;
    assert!(!asks("int main() {}"));
    assert!(!asks("void launch(float *p) { k<<<1, 1>>>(p); }"));
    assert!(asks("void launch(float *p) { { char *p; k<<<1, 1>>>(p); } }"));
    assert!(asks("int main() { k<<<1, 1>>>(1.5); }"));
    assert!(!asks("int main() { k<char><<<1, 1>>>(1); }"));
    assert!(asks("typedef int T; int main() { typedef char T; k<T><<<1, 1>>>(1); }"));
}

#[test]
fn options_reach_the_code() {
    let source = "#include <assert.h>\n__global__ void k(float *p) { assert(p); *p = p[1] * SCALE / p[2]; }";
    let ir = |options: Options| text::Printer::new(&succeeded(compile_text(source, &options)).module).to_string();
    let plain = ir(Options { defines: vec!["SCALE=2".into()], ..Options::default() });
    assert!(["__assertfail", "fmul.contract", "fdiv"].iter().all(|word| plain.contains(word)), "{plain}");
    let defines = vec!["SCALE".into(), "NDEBUG".into()];
    let fast = ir(Options { defines, ftz: true, prec_div: false, fmad: false, ..Options::default() });
    assert!(fast.contains("fmul.ftz ") && fast.contains("div.full.ftz") && !fast.contains("__assertfail"), "{fast}");
}

#[test]
fn device_can_be_the_default_space() {
    let plain =
        "int base = 4; struct S { int get() { return base; } }; template <class T> T twice(T x) { return 2 * x; }";
    let functions = "int next(int x) { return x + 1; } int late();";
    let kernel = in_kernel("*p = next(twice(S().get())) + late();");
    let source = format!("{plain} {functions} {kernel} int late() {{ return 3; }}");
    let options = Options { default_device: true, ..Options::default() };
    assert_eq!(succeeded(compile_text(source.as_str(), &options)).module.globals.len(), 1);
    assert_refused(source, "host");
    assert!(compile_text(format!("__host__ int f(); {}", in_kernel("*p = f();")), &options).result.is_none());
}

#[test]
fn files_as_people_save_them() {
    let clean = "#define N \\\n 2\n// caf?\n__global__ void größe(int *p) {\n\t*p = N;\n}";
    let ir =
        |bytes: Vec<u8>| text::Printer::new(&succeeded(compile_text(bytes, &Options::default())).module).to_string();
    let latin1 = clean.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect();
    for variant in [clean.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{clean}").into_bytes(), latin1] {
        assert_eq!(ir(variant), ir(clean.into()));
    }
    assert_refused(Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes)), "UTF-16");
    assert_refused(in_kernel("printf(\u{201c}hello\u{201d});"), "curly quote");
    let output = compile(Path::new("absent.cu"), &Disk, &Options::default());
    assert!(messages(&output).contains("cannot read `absent.cu`") && output.files_read == Vec::<PathBuf>::new());
}

#[test]
fn long_programs_are_not_deep() {
    let sum = format!("*p = x{};", " + x".repeat(50_000));
    let chain = format!("{} *p = 0;", "if (x == 1) *p = 1; else ".repeat(5_000));
    for body in [sum, chain] {
        succeeded(compile_text(in_kernel(&body), &Options::default()));
    }
}

/// Dropping or repeating any token of a program gives valid IR or a message, and never a panic.
#[test]
fn damaged_programs() {
    insta::glob!("stages/*.cu", |path| {
        let text = fs::read_to_string(path).unwrap();
        let pieces: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (at, copies) in (0..pieces.len()).flat_map(|at| [(at, 0), (at, 2)]) {
            let damaged = [pieces[..at].concat(), pieces[at].repeat(copies), pieces[at + 1..].concat()].concat();
            let output = compile_text(damaged.as_str(), &Options::default());
            match output.result {
                Some(compiled) => {
                    warpc_ir::verify(&compiled.module).unwrap_or_else(|error| panic!("{error}\n{damaged}"))
                }
                None => assert!(!output.diagnostics.is_empty(), "{damaged}"),
            }
        }
    });
}
