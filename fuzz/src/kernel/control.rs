//! Control flow of every shape.

use super::features::Feature::*;
use super::generator::{Counter, Generator};
use super::types::*;

impl Generator {
    /// A number up to 8 that is the same throughout the block.
    fn uniform_bound(&mut self) -> String {
        let counters = self.counters.iter().filter(|counter| counter.is_uniform).map(|counter| counter.name.clone());
        let fixed = ["n", "n + 3", "n - 5", "2", "3", "(int)(in[n] & 7)", "(int)blockIdx.x + 6"].map(String::from);
        self.random.pick(&Vec::from_iter(counters.chain(fixed)))
    }

    pub fn branch(&mut self, converged: bool) {
        let is_uniform = self.random.one_in(4);
        let condition = match is_uniform {
            true => format!("({} > {})", self.uniform_bound(), self.random.below(8)),
            false => self.condition(self.depth.min(2)),
        };
        self.block(format!("if {condition} {{"), converged && is_uniform, "}");
        if self.random.one_in(2) {
            self.block("else {", converged && is_uniform, "}");
        }
    }

    /// One test before and after other statements, which tempts jump threading to copy them.
    pub fn repeated_guard(&mut self, converged: bool) {
        let (guard, condition) = (self.fresh("g"), self.condition(1));
        self.line(format!("const bool {guard} = {condition};"));
        self.block(format!("if ({guard}) {{"), false, "}");
        if converged && self.has(Collectives) {
            self.collective();
        }
        let negation = self.random.pick(&["", "!"]);
        self.block(format!("if ({negation}{guard}) {{"), false, "}");
    }

    pub fn exit(&mut self) {
        let condition = self.condition(1);
        let text = match self.current.clone() {
            Some(callee) if !callee.is_collective => {
                format!("if {condition} return {};", self.expression(callee.result, 1))
            }
            None if !self.has(Collectives) => {
                let value = self.expression(U32, 1);
                let action = self.random.pick(&["return;".to_owned(), format!("{{ out[id] = {value}; return; }}")]);
                format!("if ({condition} && tid % 4 == {}) {action}", self.random.below(4))
            }
            // No word of the input has this value.
            _ => format!("if ({condition} && in[tid] == 0x12345) __trap();"),
        };
        self.line(text);
    }

    fn unroll_pragma(&mut self) {
        let pragma = self.random.pick(&["", "", "", "#pragma unroll", "#pragma unroll 1", "#pragma unroll 3"]);
        self.line(pragma);
    }

    pub fn repeat(&mut self, converged: bool) {
        let (name, is_uniform) = (self.fresh("c"), self.random.one_in(2));
        let bound = if is_uniform { self.uniform_bound() } else { format!("(int)({} & 7)", self.expression(U32, 1)) };
        let (limit, step) = (self.fresh("n"), self.random.pick(&["1", "1", "1", "2", "3", "n - 3"]));
        self.line(format!("const int {limit} = {bound};"));
        self.unroll_pragma();
        let ty = self.random.pick(&["int", "int", "u32", "i64"]);
        let header = match self.random.below(4) {
            0 => format!("for (int {name} = {limit}; {name} > 0; {name} -= {step}) {{"),
            1 => format!("for ({ty} {name} = 1; {name} <= {limit}; {name} {}) {{", self.random.pick(&["*= 2", "+= 1"])),
            _ => format!("for ({ty} {name} = 0; {name} < {limit}; {name} += {step}) {{"),
        };
        let (known, leaves_early) = (self.places.len(), self.random.one_in(3));
        let stays_converged = converged && is_uniform && !leaves_early;
        self.line(header);
        self.counters.push(Counter { name: format!("(int){name}"), is_uniform: stays_converged });
        self.statements(stays_converged);
        if leaves_early {
            let (condition, jump) = (self.condition(1), self.random.pick(&["break", "continue"]));
            self.line(format!("if {condition} {jump};"));
            self.statements(false);
        }
        self.counters.pop();
        self.places.truncate(known);
        self.line("}");
    }

    /// A loop of up to eight turns, whose counter passes an end of its type's range or comes close to one.
    pub fn wrapping_loop(&mut self) {
        let (name, known) = (self.fresh("w"), self.places.len());
        let (ty, start, test, step) = self.random.pick(&[
            (U8, "253", "!= (u8)(n - 2)", "+= 1"),
            (U8, "252", "!= 2", "+= 2"),
            (U16, "n", "< 100", "-= 1"),
            (I16, "32764", "> 0", "+= 1"),
            (U32, "-2 - tid % 3", "!= 3", "+= 1"),
            (U32, "tid % 8", "<= 8", "-= 2"),
            (U32, "0x7ffffffe", "< 0x7ffffffdu + n", "+= 1"),
            (U32, "n", "< 0xc0000000", "+= 0x30000000"),
            (I32, "0x7ffffff0", "< 0x7ffffff7 + n", "+= 3"),
            (U64, "0xfffffffd", "<= 0xfffffffcull + n", "+= 1"),
        ]);
        self.unroll_pragma();
        self.line(format!("for ({} {name} = {start}; {name} {test}; {name} {step}) {{", ty.name));
        self.add_constant(&name, ty);
        self.add_constant(&format!("in[(u8){name}]"), U32);
        self.counters.push(Counter { name: format!("(int)({name} & 7)"), is_uniform: false });
        self.statements(false);
        self.counters.pop();
        self.places.truncate(known);
        self.line("}");
    }

    /// A loop whose counter is uniform inside it, and which lanes leave at different times and by different exits.
    pub fn search(&mut self) {
        let [count, verdict, done] = ["c", "verdict", "done"].map(|prefix| self.fresh(prefix));
        let bound = self.uniform_bound();
        self.line(format!("int {count} = 0, {verdict} = 1;"));
        self.unroll_pragma();
        self.line(format!("for (; {count} < {bound}; {count}++) {{"));
        self.counters.push(Counter { name: count.clone(), is_uniform: false });
        let condition = self.condition(1);
        let found = self.random.pick(&[condition, format!("(in[tid + {count}] % 4 == 0)")]);
        self.line(format!("if {found} {{ {verdict} = 2; goto {done}; }}"));
        if self.random.one_in(2) {
            self.block("{", false, "}");
        }
        self.counters.pop();
        self.line("}");
        self.line(format!("{verdict} = 3;"));
        self.line(format!("{done}:"));
        let result = self.random.pick(&[verdict.clone(), format!("{count} * n"), format!("in[{count}] + {verdict}")]);
        self.assign(&result, I32);
    }

    /// A loop of up to forty turns with a stride, like those of real kernels.
    pub fn stream(&mut self) {
        let (name, ty) = (self.fresh("j"), self.random.pick(&["int", "int", "u32", "u64"]));
        let start = self.random.pick(&["0", "0", "1", "n", "tid % 8"]);
        let end = self.random.pick(&["12", "7 * n", "n + 3", "n - 5", "(int)(tid & 31)", "4 * n + 1"]);
        let (step, stride) =
            (self.random.pick(&["1", "1", "1", "2", "4", "n"]), self.random.pick(&["1", "2", "4", "n"]));
        let base = self.random.pick(&["0", "4", "tid", "4 * (int)tid", "n * n"]);
        let (relation, known) = (self.random.pick(&["<", "<", "<="]), self.places.len());
        self.unroll_pragma();
        self.line(format!("for ({ty} {name} = {start}; {name} {relation} {end}; {name} += {step}) {{"));
        self.line(format!("const u32 *at = in + {base} + {name} * {stride};"));
        let loads = ["at[0]".to_owned(), "at[1]".to_owned(), format!("in[{base} + (40 - {name}) * n]")];
        let (first, second) = (self.random.pick(&loads), self.random.pick(&loads));
        let (target, wanted) = self.target();
        self.add_constant(&second, U32);
        self.add_constant(&format!("(int){name}"), I32);
        let update =
            format!("({} * 3 + ({first} ^ {}))", convert(target.clone(), wanted, U32), self.expression(U32, 1));
        self.line(format!("{target} = {};", convert(update, U32, wanted)));
        if self.random.one_in(3) {
            let (row, index) = (self.row(), self.random.pick(&[format!("{name} & 15"), "1".to_owned()]));
            self.line(format!("{row}[{index}] += {second};"));
        }
        self.places.truncate(known);
        self.line("}");
    }

    /// A loop along a row of a matrix, whose accesses could be joined if the arguments were aligned.
    pub fn sweep(&mut self) {
        let [index, sum] = ["j", "sum"].map(|prefix| self.fresh(prefix));
        let [first, second] = [(); 2].map(|()| {
            let (matrix, pitch) =
                (self.random.pick(&["in", "in", "skewed"]), self.random.pick(&["pitch", "pitch", "n", "4"]));
            let row = self.random.pick(&["(int)tid", "tid", "(u64)tid", "blockIdx.x"]);
            format!("{matrix}[{row} * {pitch} + {index}")
        });
        let (start, step) = (self.random.pick(&["0", "0", "0", "1", "n - 1"]), self.random.pick(&[1, 1, 2, 4]));
        let end = self.random.pick(&["pitch", "n", "pitch + n", "12", "n - 5", "(int)(tid % 13)"]);
        self.line(format!("u32 {sum} = 0;"));
        self.unroll_pragma();
        self.line(format!("for (int {index} = {start}; {index} < {end}; {index} += {step}) {{"));
        let stores = self.random.one_in(3);
        for offset in 0..step {
            self.line(format!("{sum} = {sum} * 3 + {first} + {offset}] * {second} + {offset}];"));
            if stores {
                self.line(format!("scratch[id * (2 * pitch) + {index} + {offset}] += {sum};"));
            }
        }
        self.line("}");
        self.assign(&sum, U32);
    }

    pub fn switch(&mut self) {
        let value = self.expression(I32, 1);
        self.line(format!("switch ({value} % 4) {{"));
        let mut case = -3;
        for _ in 0..2 + self.random.below(3) {
            case += 1 + self.random.below(2) as i32;
            let closing = self.random.pick(&["} break;", "} break;", "}"]);
            self.block(format!("case {case}: {{"), false, closing);
        }
        self.block("default: {", false, "}");
        self.line("}");
    }

    /// Many short cases, as in a table.
    pub fn dense_switch(&mut self) {
        let (value, first) = (self.expression(U32, 1), self.random.pick(&[0, 0, 3, 0x7fff_fffa_u32, 0xffff_fffc]));
        let (target, ty) = self.target();
        self.line(format!("switch ({value} % 12 + {first}u) {{"));
        for case in 0..10 {
            let (result, ending) = (self.second_operand(ty, 0), self.random.pick(&[" break;", " break;", ""]));
            if !self.random.one_in(4) {
                self.line(format!("case {}u: {target} = {result};{ending}", first.wrapping_add(case)));
            }
        }
        self.line("}");
    }

    pub fn irreducible_cycle(&mut self) {
        let [count, top, middle] = ["c", "top", "middle"].map(|prefix| self.fresh(prefix));
        let condition = self.condition(1);
        self.line("{");
        self.line(format!("int {count} = 0;"));
        self.line(format!("if {condition} goto {middle};"));
        self.counters.push(Counter { name: count.clone(), is_uniform: false });
        self.block(format!("{top}: {{"), false, "}");
        self.block(format!("{middle}: {{"), false, "}");
        let condition = self.condition(1);
        self.counters.pop();
        self.line(format!("if (++{count} < 4 && {condition}) goto {top};"));
        self.line("}");
    }
}
