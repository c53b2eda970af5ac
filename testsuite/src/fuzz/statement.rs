//! Random statements: assignments, calls, control flow of every shape, and what threads do together.

use super::generate::*;

const MAX_INDENT: usize = 6;

impl Generator {
    /// A few statements. With `converged`, every thread of the block runs them.
    pub fn statements(&mut self, converged: bool) {
        for _ in 0..1 + self.random.below(3) {
            self.budget = self.budget.saturating_sub(1);
            let may_nest = self.budget > 0 && self.indent < MAX_INDENT;
            match self.random.below(20) {
                0..=2 if may_nest => self.branch(converged),
                3..=5 if may_nest && self.counters.len() < 2 => self.repeat(converged),
                6 if may_nest => self.switch(),
                7 if may_nest && self.counters.len() < 2 => self.irreducible_cycle(),
                8..=11 if converged && self.is_simt => self.collective(),
                12 if self.is_simt && self.returns.is_none() => self.atomic(),
                13 if !self.callees.is_empty() && self.counters.len() < 2 => self.call(),
                14 | 15 => self.memory(),
                16 => self.declare_variable(),
                _ => self.assignment(),
            }
        }
    }

    /// Statements in a scope of their own, between two lines.
    fn block(&mut self, opening: impl AsRef<str>, converged: bool, closing: &str) {
        let known = self.places.len();
        self.line(opening);
        self.statements(converged);
        self.places.truncate(known);
        self.line(closing);
    }

    fn target(&mut self) -> (String, Type) {
        let place = self.random.pick(&self.places);
        if place.is_writable && !self.random.one_in(4) { (place.text, place.ty) } else { self.element(1) }
    }

    fn assignment(&mut self) {
        let (target, ty) = self.target();
        let operator =
            if ty.is_float || (!ty.is_signed && ty.bits >= 32) { self.random.pick(&["=", "+=", "*="]) } else { "=" };
        let value = self.expression(ty, 3);
        self.line(format!("{target} {operator} {value};"));
    }

    /// Assigns something that has effects, which must not race with the target's index.
    fn assign(&mut self, value: &str, ty: Type) {
        let (name, (target, wanted)) = (self.fresh("t"), self.target());
        let converted = super::expression::convert(name.clone(), ty, wanted);
        self.line(format!("{{ {} {name} = {value}; {target} = {converted}; }}", ty.name));
    }

    fn row(&mut self) -> &'static str {
        self.random.pick(if self.returns.is_none() { &["row", "own", "tile", "p"] } else { &["row", "own", "p"] })
    }

    fn memory(&mut self) {
        let (a, b, condition) = (self.row(), self.row(), self.condition(1));
        let [from, to] = [(); 2].map(|()| self.random.below(4));
        let text = match self.random.below(7) {
            0 | 1 => format!("p = {condition} ? {a} : {b};"),
            2 => self.random.pick(&["r = s;", "s = r;", "{ Record swapped = r; r = s; s = swapped; }"]).to_owned(),
            3 => format!("({condition} ? r : s) = Record(r);"),
            4 => format!("{{ uint4 quad = ((uint4 *){a})[{from}]; quad.y ^= quad.w; ((uint4 *){b})[{to}] = quad; }}"),
            5 => (0..4).map(|step| format!("{b}[{}] += {a}[{}]; ", 4 * to + step, 4 * from + step)).collect(),
            _ => format!("for (u32 *q = {a} + {from}; q != {a} + {}; q++) *q = *q * 3 + {b}[{to}];", 5 + 3 * to),
        };
        self.line(text.trim_end());
    }

    fn call(&mut self) {
        let callee = self.random.pick(&self.callees);
        let args: String = callee.params.iter().map(|&ty| format!(", {}", self.expression(ty, 2))).collect();
        let (row, record) = (self.row(), self.random.pick(&["r", "s"]));
        self.assign(&format!("{}(in, n, {row}, {record}{args})", callee.name), callee.result);
    }

    /// A number up to 8 that is the same throughout the block.
    fn uniform_bound(&mut self) -> String {
        let counters = self.counters.iter().filter(|counter| counter.is_uniform).map(|counter| counter.name.clone());
        let mut choices: Vec<String> =
            counters.chain(["n", "n + 3", "n - 5", "4", "8", "(int)(in[n] & 7)"].map(String::from)).collect();
        choices.extend(self.returns.is_none().then(|| "(int)blockIdx.x + 6".to_owned()));
        self.random.pick(&choices)
    }

    fn branch(&mut self, converged: bool) {
        let is_uniform = self.random.one_in(3);
        let condition = if is_uniform {
            format!("({} > {})", self.uniform_bound(), self.random.below(8))
        } else {
            self.condition(2)
        };
        match self.returns {
            Some(ty) if self.random.one_in(4) => {
                let value = self.expression(ty, 2);
                self.line(format!("if {condition} return {value};"));
            }
            _ if self.random.one_in(2) => self.block(format!("if {condition} {{"), converged && is_uniform, "}"),
            _ => {
                self.block(format!("if {condition} {{"), converged && is_uniform, "}");
                self.block("else {", converged && is_uniform, "}");
            }
        }
    }

    fn repeat(&mut self, converged: bool) {
        let (name, is_uniform) = (self.fresh("c"), self.random.one_in(2));
        let bound = if is_uniform { self.uniform_bound() } else { format!("(int)({} % 9)", self.expression(U32, 1)) };
        let (limit, step) = (self.fresh("n"), self.random.pick(&["1", "1", "1", "2", "3", "n - 3"]));
        self.line(format!("const int {limit} = {bound};"));
        let pragma = self.random.pick(&["", "", "", "#pragma unroll", "#pragma unroll 1", "#pragma unroll 3"]);
        self.line(pragma);
        let ty = self.random.pick(&["int", "int", "u32", "i64"]);
        let header = match self.random.below(4) {
            0 => format!("for (int {name} = {limit}; {name} > 0; {name} -= {step}) {{"),
            1 => format!("for ({ty} {name} = 1; {name} <= {limit}; {name} {}) {{", self.random.pick(&["*= 2", "+= 1"])),
            _ => format!("for ({ty} {name} = 0; {name} < {limit}; {name} += {step}) {{"),
        };
        let (known, leaves_early) = (self.places.len(), self.random.one_in(3));
        self.line(header);
        self.counters
            .push(Counter { name: format!("(int){name}"), is_uniform: is_uniform && !leaves_early && converged });
        self.statements(converged && is_uniform && !leaves_early);
        if leaves_early {
            let (condition, jump) = (self.condition(1), self.random.pick(&["break", "continue"]));
            self.line(format!("if {condition} {jump};"));
            self.statements(false);
        }
        self.counters.pop();
        self.places.truncate(known);
        self.line("}");
    }

    fn switch(&mut self) {
        let value = self.expression(I32, 2);
        self.line(format!("switch ({value} % 8) {{"));
        let mut case = -3;
        for _ in 0..2 + self.random.below(5) {
            case += 1 + self.random.below(2) as i32;
            let closing = self.random.pick(&["} break;", "} break;", "}"]);
            self.block(format!("case {case}: {{"), false, closing);
        }
        self.block("default: {", false, "}");
        self.line("}");
    }

    fn irreducible_cycle(&mut self) {
        let (count, top, middle) = (self.fresh("c"), self.fresh("top"), self.fresh("middle"));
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

    /// Only commutative updates, whose order does not show.
    fn atomic(&mut self) {
        let (slot, operation) = self.random.pick(&[(0, "Add"), (1, "Xor"), (2, "Max"), (3, "Or")]);
        let value = self.expression(U32, 2);
        self.line(format!("atomic{operation}(&scratch[16 * 128 + {slot}], {value});"));
    }

    fn collective(&mut self) {
        let (value, condition, lane) = (self.expression(U32, 2), self.condition(1), self.random.below(32));
        let width = self.random.pick(&[32, 32, 16, 4]);
        match self.random.below(9) {
            0 | 1 => {
                let kind = self.random.pick(&["", "_up", "_down", "_xor"]);
                self.assign(&format!("__shfl{kind}_sync(~0u, {value}, {}, {width})", lane % width), U32);
            }
            2 => {
                let vote = self.random.pick(&["__ballot_sync", "__any_sync", "__all_sync"]);
                self.assign(
                    &format!("{vote}(~0u, {condition}){}", if vote == "__ballot_sync" { "" } else { " != 0" }),
                    U32,
                );
            }
            3 => self.assign(&format!("__syncthreads_count({condition})"), I32),
            4 => self.assign(&format!("__match_any_sync(~0u, {value} & 3)"), U32),
            5 => {
                // Each side of a branch exchanges values among its own lanes.
                let mask = self.fresh("mask");
                self.line(format!("const u32 {mask} = __ballot_sync(~0u, {condition});"));
                self.line(format!("if ({mask} >> tid % 32 & 1) {{"));
                self.assign(&format!("__shfl_sync({mask}, {value}, __ffs({mask}) - 1)"), U32);
                self.block("} else {", false, "");
                self.assign(&format!("__ballot_sync(~{mask}, tid % 3 == 0)"), U32);
                self.line("}");
            }
            6 => {
                self.line("__syncthreads(); if (tid < 4) tally[tid] = 0; __syncthreads();");
                self.line(format!("atomicAdd(&tally[tid % 4], {value}); __syncthreads();"));
                self.assign(&format!("tally[{}]", lane % 4), U32);
            }
            _ => {
                let (barrier, other) = self.random.pick(&[
                    ("__syncthreads()", format!("(tid + {lane}) % 64")),
                    ("__syncwarp()", format!("tid ^ {lane}")),
                ]);
                let (name, index) = (self.fresh("t"), self.random.below(16));
                self.line(format!("{barrier}; u32 {name} = rows[{other}][{index}]; {barrier};"));
                self.assign(&name, U32);
            }
        }
    }
}
