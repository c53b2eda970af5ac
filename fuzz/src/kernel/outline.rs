//! Lays out a file: its types, tables, functions and kernel.

use super::features::Feature::*;
use super::generator::{Callee, Generator};
use super::types::*;

impl Generator {
    pub fn file(&mut self, kernel: &str) {
        self.line(format!("namespace {kernel}_parts {{"));
        if self.has(Records) {
            self.record();
        }
        if self.has(Table) {
            let table: Vec<String> = (0..16).map(|_| self.constant(U32)).collect();
            let storage = self.random.pick(&["__constant__", "__device__", "__device__ const"]);
            self.line(format!("{storage} u32 table[16] = {{{}}};", table.join(", ")));
        }
        if self.has(Recursion) {
            self.tail_recursive_function();
        }
        if self.has(Calls) {
            (0..1 + self.random.below(2)).for_each(|_| self.functions());
        }
        self.kernel(kernel);
        self.line("}");
    }

    fn record(&mut self) {
        let alignment = self.random.pick(&["", "", "alignas(16) "]);
        self.line(format!("struct {alignment}Record {{"));
        for index in 0..2 + self.random.below(3) {
            let (name, ty) = (format!("f{index}"), self.any_type());
            self.line(format!("{} {name};", ty.name));
            self.fields.push((name, ty));
        }
        self.line("};");
    }

    /// One function, or two for a pointer to choose from.
    fn functions(&mut self) {
        let is_collective = self.has(Collectives) && self.random.one_in(3);
        let count = if self.has(FunctionPointers) && !is_collective { 2 } else { 1 };
        let callee = Callee {
            names: (0..count).map(|_| self.fresh("f")).collect(),
            result: self.any_type(),
            params: (0..1 + self.random.below(4)).map(|_| self.any_type()).collect(),
            is_collective,
        };
        callee.names.iter().for_each(|name| self.function(name, &callee));
        self.callees.push(callee);
    }

    fn function(&mut self, name: &str, callee: &Callee) {
        self.places.clear();
        let mut params = if self.has(Records) { ", Record r" } else { "" }.to_owned();
        for &ty in &callee.params {
            let name = self.fresh("a");
            params += &format!(", {} {name}", ty.name);
            self.add_variable(name, ty);
        }
        let inlining = self.random.pick(&["", "", "__noinline__ "]);
        let result = callee.result.name;
        self.line(format!(
            "__device__ {inlining}{result} {name}(const u32 *in, int n, u32 *row, int depth{params}) {{"
        ));
        (self.current, self.budget) = (Some(callee.clone()), 1 + self.random.below(3));
        self.line("const u32 tid = threadIdx.x;");
        self.locals();
        self.statements(callee.is_collective);
        if self.has(Recursion) && !callee.is_collective {
            self.line("if (depth > 0) {");
            self.call(name, callee, "depth - 1");
            self.line("}");
        }
        let value = self.expression(callee.result, self.depth);
        self.line(format!("return {value};"));
        self.line("}");
        self.current = None;
    }

    /// What any function may have: a second record, a union, a row of its own and pointers.
    fn locals(&mut self) {
        if self.has(Records) {
            self.line("Record s = r;");
            for (name, ty) in self.fields.clone() {
                self.add_variable(format!("r.{name}"), ty);
                self.add_variable(format!("s.{name}"), ty);
            }
        }
        if self.has(Unions) {
            self.line("Overlay o;");
            self.line("o.whole[0] = row[1] * 0x100000001ull; o.whole[1] = ~0ull;");
        }
        if self.has(LocalRow) {
            self.line("alignas(16) u32 own[16] = {1, 2, row[0]};");
        }
        if self.has(Pointers) {
            self.line("u32 *p = row;");
        }
        if self.has(Views) {
            self.line("const u32 *view = in;");
        }
    }

    fn kernel(&mut self, name: &str) {
        let restrict = self.random.pick(&["", "__restrict__ "]);
        // A function may be called through a pointer from any kernel of the file, so it cannot keep to one's limit.
        let limit = if self.has(Pressure) && !self.has(FunctionPointers) { "__maxnreg__(24) " } else { "" };
        let pointers = format!("const u32 *{restrict}in, u32 *{restrict}out, u32 *{restrict}scratch");
        let others = format!("int n, i8 tiny, Extra extra, const u32 *{restrict}skewed, int pitch");
        self.line(format!("extern \"C\" __global__ void {limit}{name}({pointers}, {others}) {{"));
        self.line("const u32 tid = threadIdx.x, id = blockIdx.x * blockDim.x + tid;");
        self.line("u32 *row = scratch + 16 * id;");
        self.places.clear();
        self.add_constant("tid", U32);
        self.add_constant("n", I32);
        if self.has(ExtraArguments) {
            for (text, ty) in [("tiny", I8), ("extra.a", I8), ("extra.b", I8), ("extra.c", I16), ("extra.wide", U64)] {
                self.add_constant(text, ty);
            }
        }
        if self.has(SharedRow) {
            self.line("__shared__ __align__(16) u32 rows[64][16];");
            self.line("u32 *tile = rows[tid];");
            self.each_word("tile[i] = in[id + i];");
        }
        if self.has(Records) {
            self.line("Record r = {};");
        }
        self.locals();
        let variables = if self.has(Pressure) { 14 + self.random.below(16) } else { 2 + self.random.below(4) };
        (0..variables).for_each(|index| self.input_variable(index));

        // Small kernels are cheap and still show most faults; some faults need size.
        self.budget = if self.random.one_in(40) { 15 + self.random.below(25) } else { 3 + self.random.below(7) };
        while self.budget > 0 {
            self.statements(true);
        }
        self.store_hash();
        self.line("}");
    }

    fn input_variable(&mut self, index: usize) {
        let (name, ty) = (self.fresh("v"), self.any_type());
        let is_uniform = self.random.one_in(5) != self.has(Uniform);
        let base = if is_uniform { self.random.pick(&["n", "blockIdx.x"]) } else { "id" };
        let scale = if ty.bits == 64 { " * 0x12345679ll" } else { "" };
        self.line(format!("{0} {name} = ({0})((i32)in[{base} + {index}]{scale});", ty.name));
        self.add_variable(name, ty);
    }

    fn each_word(&mut self, statement: &str) {
        let pragma = if self.random.one_in(4) { "" } else { "#pragma unroll 1" };
        self.line(pragma);
        self.line(format!("for (int i = 0; i < 16; i++) {statement}"));
    }

    fn store_hash(&mut self) {
        self.line("u32 hash = 0;");
        for place in self.places.clone().iter().filter(|place| place.is_writable) {
            self.line(format!("hash = hash * 31 + {};", as_word(&place.text, place.ty)));
        }
        if self.has(Unions) {
            self.line("hash = hash * 31 + word(o.whole[0] + 3 * o.whole[1]);");
        }
        if self.has(LocalRow) {
            self.each_word("hash = hash * 31 + own[i];");
        }
        if self.has(SharedRow) {
            self.each_word("hash = hash * 31 + tile[i];");
        }
        self.line("out[id] = hash;");
    }
}
