//! Lays out a random kernel: its types, functions, variables and memory.
//!
//! Every kernel is free of undefined behaviour and of races, and gives each thread a hash of its variables. A thread
//! owns a row of sixteen words in each of global, shared and local memory, and reads others' rows only across a barrier.

use std::fmt::Write;

use super::Random;

/// What every generated file starts with. Without CUDA, it lets a C++ compiler run the scalar kernels.
pub const PRELUDE: &str = include_str!("prelude.cuh");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
    pub is_signed: bool,
    pub is_float: bool,
}

const fn int(name: &'static str, bits: u32, is_signed: bool) -> Type {
    Type { name, bits, is_signed, is_float: false }
}

pub const I32: Type = int("i32", 32, true);
pub const U32: Type = int("u32", 32, false);
pub const I64: Type = int("i64", 64, true);
pub const U64: Type = int("u64", 64, false);
pub const F32: Type = Type { name: "float", bits: 32, is_signed: true, is_float: true };
pub const F64: Type = Type { name: "double", bits: 64, ..F32 };
pub const NARROW: [Type; 5] =
    [int("i8", 8, true), int("u8", 8, false), int("i16", 16, true), int("u16", 16, false), int("bool", 1, false)];

/// Something that can be named in an expression.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub is_writable: bool,
}

/// A loop counter between 0 and 8.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub is_uniform: bool,
}

#[derive(Clone)]
pub struct Callee {
    pub name: String,
    pub result: Type,
    pub params: Vec<Type>,
}

pub struct Generator {
    pub random: Random,
    pub text: String,
    pub places: Vec<Place>,
    pub counters: Vec<Counter>,
    pub callees: Vec<Callee>,
    /// The fields of `struct Record`.
    pub fields: Vec<(String, Type)>,
    /// Barriers, warp operations and atomics are allowed.
    pub is_simt: bool,
    /// The type that `return` gives, inside a device function.
    pub returns: Option<Type>,
    /// How many more statements to write.
    pub budget: usize,
    pub indent: usize,
    names: usize,
}

pub struct Kernel {
    pub name: String,
    pub source: String,
    /// Its threads are independent, so a C++ compiler can run them one by one.
    pub is_scalar: bool,
}

impl Kernel {
    pub const BLOCKS: u32 = 2;
    pub const THREADS: u32 = 64;
    pub const INPUT_WORDS: usize = 1024;
    /// Sixteen words for each thread, and sixteen more for atomics.
    pub const SCRATCH_WORDS: usize = 16 * (Kernel::BLOCKS * Kernel::THREADS + 1) as usize;
    /// The value of the parameter `n`.
    pub const N: i32 = 5;

    pub fn generate(seed: u64) -> Kernel {
        let mut generator = Generator {
            random: Random(seed),
            text: String::new(),
            places: Vec::new(),
            counters: Vec::new(),
            callees: Vec::new(),
            fields: Vec::new(),
            is_simt: seed % 2 == 1,
            returns: None,
            budget: 0,
            indent: 0,
            names: 0,
        };
        let name = format!("k{seed}");
        generator.file(&name);
        Kernel { name, source: generator.text, is_scalar: !generator.is_simt }
    }

    /// The words of the parameter `in`. The prelude computes the same.
    pub fn input() -> Vec<u32> {
        let word = |index: u32| {
            let mixed = (index + 1).wrapping_mul(0x9e37_79b9);
            let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
            [mixed, mixed >> 28, !(mixed >> 29), mixed ^ mixed >> 13, 0x8000_0000 - (mixed >> 31)][index as usize % 5]
        };
        (0..Kernel::INPUT_WORDS as u32).map(word).collect()
    }
}

/// A program that runs the kernels and prints each one's name and checksum.
pub fn whole_program(kernels: &[Kernel]) -> String {
    let mut text = format!("#define WHOLE_PROGRAM\n{PRELUDE}");
    kernels.iter().for_each(|kernel| text += &kernel.source);
    text += "int main() {\n";
    kernels.iter().for_each(|kernel| _ = writeln!(text, "    RUN({});", kernel.name));
    text + "}\n"
}

impl Generator {
    pub fn line(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        self.indent -= usize::from(text.starts_with('}'));
        let _ = writeln!(self.text, "{:width$}{text}", "", width = 4 * self.indent);
        self.indent += usize::from(text.ends_with('{'));
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn any_type(&mut self) -> Type {
        if self.random.one_in(4) {
            self.random.pick(&NARROW)
        } else {
            self.random.pick(&[I32, I32, U32, U32, I64, U64, F32, F64])
        }
    }

    pub fn add_place(&mut self, text: String, ty: Type) {
        self.places.push(Place { text, ty, is_writable: true });
    }

    pub fn declare_variable(&mut self) {
        let (name, ty) = (self.fresh("v"), self.any_type());
        let value = self.expression(ty, 2);
        self.line(format!("{} {name} = {value};", ty.name));
        self.add_place(name, ty);
    }

    fn file(&mut self, kernel: &str) {
        self.line(format!("namespace {kernel}_parts {{"));
        let alignment = self.random.pick(&["", "", "alignas(16) "]);
        self.line(format!("struct {alignment}Record {{"));
        for index in 0..2 + self.random.below(5) {
            let (name, ty) = (format!("f{index}"), self.any_type());
            self.line(format!("{} {name};", ty.name));
            self.fields.push((name, ty));
        }
        self.line("};");
        let table: Vec<String> = (0..16).map(|_| self.constant(U32)).collect();
        let storage = self.random.pick(&["__constant__", "__device__", "__device__ const"]);
        self.line(format!("{storage} u32 table[16] = {{{}}};", table.join(", ")));
        (0..self.random.below(4)).for_each(|_| self.function());
        self.kernel(kernel);
        self.line("}");
    }

    fn function(&mut self) {
        let callee = Callee {
            name: self.fresh("f"),
            result: self.any_type(),
            params: (0..1 + self.random.below(4)).map(|_| self.any_type()).collect(),
        };
        self.places.clear();
        let mut params = String::new();
        for &ty in &callee.params {
            let name = self.fresh("a");
            params += &format!(", {} {name}", ty.name);
            self.add_place(name, ty);
        }
        let inlining = self.random.pick(&["", "", "__noinline__ ", "__forceinline__ "]);
        self.line(format!(
            "__device__ {inlining}{} {}(const u32 *in, int n, u32 *row, Record r{params}) {{",
            callee.result.name, callee.name
        ));
        self.locals("r");
        (self.returns, self.budget) = (Some(callee.result), 2 + self.random.below(6));
        self.statements(false);
        let value = self.expression(callee.result, 3);
        self.line(format!("return {value};"));
        self.line("}");
        self.returns = None;
        self.callees.push(callee);
    }

    /// What every function has: a second record, a union, a row of its own and a pointer to some row.
    fn locals(&mut self, record: &str) {
        self.line(format!("Record s = {record};"));
        for (name, ty) in self.fields.clone() {
            self.add_place(format!("r.{name}"), ty);
            self.add_place(format!("s.{name}"), ty);
        }
        self.line("Overlay o;");
        self.line("o.whole[0] = row[1] * 0x100000001ull; o.whole[1] = ~0ull;");
        self.line("alignas(16) u32 own[16] = {1, 2, row[0]};");
        self.line("u32 *p = row;");
    }

    fn kernel(&mut self, name: &str) {
        let restrict = self.random.pick(&["", " __restrict__"]);
        self.line(format!("extern \"C\" __global__ void {name}(const u32 *{restrict} in, u64 *{restrict} out, u32 *{restrict} scratch, int n) {{"));
        self.line("const u32 tid = threadIdx.x, id = blockIdx.x * blockDim.x + tid;");
        self.line("__shared__ __align__(16) u32 rows[64][16];");
        self.line("__shared__ u32 tally[4];");
        self.line("u32 *row = scratch + 16 * id, *tile = rows[tid];");
        self.line("for (int i = 0; i < 16; i++) tile[i] = row[i] = in[id + i];");
        self.line("Record r = {};");
        self.places = vec![Place { text: "tid".to_owned(), ty: U32, is_writable: false }];
        self.locals("r");
        // Now and then there are more values than registers.
        let variables = if self.random.one_in(12) { 40 + self.random.below(80) } else { 3 + self.random.below(6) };
        for index in 0..variables {
            let (name, ty) = (self.fresh("v"), self.any_type());
            let index = if self.random.one_in(4) { format!("{index}") } else { format!("id + {index}") };
            self.line(format!(
                "{0} {name} = ({0})((i64)(i32)in[{index}] * {1});",
                ty.name,
                if ty.bits == 64 { 0x1234_5679 } else { 1 }
            ));
            self.add_place(name, ty);
        }
        self.budget = 6 + self.random.below(20);
        while self.budget > 0 {
            self.statements(true);
        }

        self.line("u64 hash = mix(o.whole[0], o.whole[1]);");
        self.places.clone().iter().for_each(|place| self.line(format!("hash = mix(hash, {});", place.text)));
        let own = if self.random.one_in(2) { "own[i]" } else { "own[3]" };
        self.line(format!("for (int i = 0; i < 16; i++) hash = mix(hash, tile[i] + {own});"));
        self.line("out[id] = hash;");
        self.line("}");
    }
}
