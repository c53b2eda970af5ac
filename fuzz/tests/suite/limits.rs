//! Input beyond each limit of the manual is refused with a message that names it.

use warpc_fuzz::parsers::read_cuda;
use warpc_fuzz::routes::optimize;
use warpc_ir::{Diagnostic, Module};
use warpc_opt::Goal;

#[track_caller]
fn assert_refused(outcome: Result<Module, Vec<Diagnostic>>, cause: &str) {
    let messages: Vec<String> = outcome.err().into_iter().flatten().map(|error| error.message).collect();
    assert!(messages.iter().any(|message| message.contains(cause)), "wanted `{cause}`: {messages:?}");
}

#[track_caller]
fn refuses_cuda(declarations: &str, body: &str, cause: &str) {
    assert_refused(
        read_cuda(format!("{declarations}\n__global__ void k(int *p, int x) {{ {body} }}").as_bytes()),
        cause,
    );
}

#[track_caller]
fn refuses_ptx(text: &str, cause: &str) {
    assert_refused(warpc_ptx::read("a.ptx", &format!(".version 8.1\n.target sm_90\n.address_size 64\n{text}")), cause);
}

fn nest(open: &str, middle: &str, close: &str) -> String {
    format!("{}{middle}{}", open.repeat(20_000), close.repeat(20_000))
}

/// Repeats a declaration forty times, with its number for `#` and the one before for `@`.
fn chain(step: &str) -> String {
    (1..=40).map(|level| step.replace('#', &level.to_string()).replace('@', &(level - 1).to_string())).collect()
}

#[test]
fn nesting() {
    let cause = "nesting exceeds the limit of 1024";
    refuses_cuda("", &format!("*p = {};", nest("(", "x", ")")), cause);
    refuses_cuda("", &nest("{", "", "}"), cause);
    refuses_cuda("", &format!("*p = {};", nest("- ", "x", "")), cause);
    refuses_cuda(&nest("namespace n {", "", "}"), "", cause);
    refuses_cuda(&format!("#if {}\n#endif", nest("(", "1", ")")), "", "nests beyond the limit of 1024");
}

#[test]
fn stack() {
    refuses_cuda("", &format!("*p = x{};", "+x".repeat(1_500_000)), "256 MiB of compiler stack");
}

#[test]
fn includes() {
    refuses_cuda("#include \"input.cu\"", "", "includes nest beyond the limit of 200");
}

#[test]
fn source_size() {
    refuses_cuda(&";".repeat(12_000_000), "", "the source exceeds the limit of 12000000 tokens");
    assert_refused(read_cuda(&vec![0; (256 << 20) + 1]), "the source exceeds the limit of 256 MiB");
}

#[test]
fn macros() {
    let doubling = chain("%define M# M@ M@\n").replace('%', "#");
    refuses_cuda(&format!("#define M0\n{doubling} M40"), "", "macro expansion exceeds the limit of 10000000");
    let arguments = format!("{}1{}", "F(".repeat(1100), ")".repeat(1100));
    refuses_cuda(&format!("#define F(x) x\n{arguments}"), "", "limit of 1024");
    let pasting = format!("#define P(x) x##x\n#define F(x) P(x)\n{}a{}", "F(".repeat(30), ")".repeat(30));
    refuses_cuda(&pasting, "", "a token beyond the limit of 1048576 bytes");
}

#[test]
fn template_depth() {
    let cause = "the depth of templates";
    refuses_cuda("template <int N> struct S { static const int v = S<N + 1>::v; };", "*p = S<0>::v;", cause);
    refuses_cuda("template <int N> __device__ int f() { return f<N + 1>(); }", "*p = f<0>();", cause);
}

#[test]
fn template_instances() {
    let tree = "template <int D, int N> struct T { enum { v = T<D - 1, 2 * N>::v | T<D - 1, 2 * N + 1>::v }; };
                template <int N> struct T<0, N> { enum { v }; };";
    refuses_cuda(tree, "*p = T<29, 0>::v;", "template instances exceeds the limit of 200000");
}

#[test]
fn checked_program() {
    let tree = format!(
        "template <int D, int N> __device__ int f(int x) {{
             if constexpr (D > 0) f<D - 1, 2 * N>(x), f<D - 1, 2 * N + 1>(x);
             {} return x;
         }}",
        "x = x * x + x;".repeat(200)
    );
    refuses_cuda(&tree, "*p = f<29, 0>(x);", "the checked program exceeds the limit of 512 MiB");
}

#[test]
fn types() {
    refuses_cuda("", "std::make_index_sequence<1 << 20> all;", "integer sequence exceeds the limit of 65536");
    let diamonds = chain("struct L# : A@ {}; struct R# : A@ {}; struct A# : L#, R# {};");
    refuses_cuda(&format!("struct A0 {{}}; {diamonds}"), "A40 a;", "base classes exceeds the limit of 4096");
    let pointers = chain("typedef F@ (*F#)(F@);");
    refuses_cuda(&format!("typedef int F0; {pointers}"), "F40 f;", "parts of this type exceeds the limit of 16384");
}

#[test]
fn constant_evaluation() {
    refuses_cuda("constexpr int f() { while (true) {} } static_assert(f());", "", "exceeds the limit of 50000000");
    let endless = "constexpr int f(int n) { return f(n + 1); } static_assert(f(0));";
    refuses_cuda(endless, "", "depth of constant calls exceeds the limit of 1024");
}

#[test]
fn object_sizes() {
    refuses_cuda("__device__ char big[1ull << 30][1ull << 40];", "", "size of this object exceeds the limit");
    refuses_cuda("__device__ char big[1ull << 32] = {1};", "", "memory of constant evaluation exceeds the limit");
    assert!(read_cuda(b"__device__ char big[1ull << 32] = {0};").is_ok());
    refuses_cuda("", "char big[1 << 20]; big[x] = 0;", "thread's limit");
    refuses_cuda("", "__shared__ char big[49153]; big[x] = 0;", "beyond the limit of 49152");
    refuses_cuda("struct S { char big[32765]; }; __global__ void f(S) {}", "", "beyond the limit of 32764");
    refuses_cuda("", "alignas(65536) int a;", "at most 32768");
}

#[test]
fn statements() {
    refuses_cuda("", "switch (x) { case 0 ... 100000: break; }", "case exceeds the limit of 65536");
    refuses_cuda("", &"y++;".repeat(100), "number of errors exceeds the limit of 50");
}

/// A loop beyond the limit is no error: it stays a loop.
#[test]
fn unrolling() {
    let size = |nest: &str| {
        let source = format!("__global__ void k(volatile int *p) {{ {nest} *p = 1; }}");
        let module = optimize(read_cuda(source.as_bytes()).unwrap(), 3, Goal::Ptx, None).unwrap();
        module.functions.values().map(|function| function.inst_count()).sum::<usize>()
    };
    let repeat = |trips: u32| format!("_Pragma(\"unroll\") for (int i = 0; i < {trips}; i++) ");
    assert!(size(&repeat(4000)) > 4000);
    assert!(size(&repeat(1_000_000_000)) < 100);
    assert!(size(&repeat(1000).repeat(3)) < 500_000);
}

#[test]
fn ptx() {
    refuses_ptx(&format!(".entry k() {}", nest("{", "", "}")), "deeper than the limit of 256");
    refuses_ptx(".global .b8 big[1099511627777];", "exceeds the limit of 1099511627776 bytes");
    refuses_ptx(".global .b8 big[268435457] = {1};", "exceeds the limit of 268435456 bytes");
    refuses_ptx(".entry k() { .local .b8 big[524289]; }", "exceeds the limit of 524288 bytes");
    refuses_ptx(".entry k(.param .b8 big[32765]) { ret; }", "at most 32764 bytes");
    refuses_ptx(".func f(.param .b8 big[4000]) { ret; }", "the limit is 255 words");
}

#[test]
fn ir() {
    let outcome = warpc_ir::text::parse("a.ir", &format!("warpc-ir 1\nkernel @k() a{}", nest("(a", "", ")")));
    assert_refused(outcome.map_err(|error| vec![error]), "deeper than the limit of 8");
}
