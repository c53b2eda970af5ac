//! Random statements: the choice among them, and assignments, copies and calls.

use super::features::Feature::*;
use super::generator::{Callee, Generator};
use super::types::*;

const MAX_INDENT: usize = 6;

impl Generator {
    /// A few statements. With `converged`, every thread of the block runs them.
    pub fn statements(&mut self, converged: bool) {
        for _ in 0..1 + self.random.below(2) {
            self.budget = self.budget.saturating_sub(1);
            // Drawing again when a feature is off makes the others more frequent.
            if !(0..2).any(|_| self.try_statement(converged)) {
                self.assignment();
            }
        }
    }

    /// Says whether the kind of statement that it drew is possible here.
    fn try_statement(&mut self, converged: bool) -> bool {
        let may_nest = self.budget > 0 && self.indent < MAX_INDENT;
        let may_loop = may_nest && self.counters.len() < 2;
        match self.random.below(46) {
            0..=2 if may_nest => self.branch(converged),
            3 if may_nest => self.repeated_guard(converged),
            4..=7 if may_loop && self.has(Loops) => self.repeat(converged),
            8 | 9 if may_loop && self.has(Loops) => self.search(),
            10..=12 if self.counters.len() < 2 && self.has(Streams) => self.stream(),
            13 | 14 if may_nest && self.has(Switches) => self.switch(),
            15 | 16 if may_loop && self.has(Gotos) => self.irreducible_cycle(),
            17 | 18 if self.has(Exits) => self.exit(),
            19..=23 if converged && self.has(Collectives) => self.collective(),
            24..=26 if self.has(Atomics) && self.in_kernel() => self.atomic(),
            27 if self.has(Intrinsics) => self.carry_chain(),
            28..=30 if !self.callees.is_empty() && self.counters.len() < 2 => return self.any_call(converged),
            31 | 32 => self.memory(),
            33 if self.has(Printing) && self.in_kernel() => self.print(),
            34 => self.declare_variable(),
            35 => self.assignment(),
            36 if may_loop && self.has(Loops) => self.wrapping_loop(),
            37 if may_nest && self.has(Switches) => self.dense_switch(),
            38 | 39 if self.has(Views) => self.move_view(),
            40 | 41 if self.counters.len() < 2 && self.has(Streams) && self.in_kernel() => self.sweep(),
            42..=44 if self.counters.len() < 2 => self.idiom(converged),
            45 if self.has(Recursion) => {
                let start = self.expression(U32, 1);
                self.assign(&format!("again(in, {start}, tid % 4)"), U32);
            }
            _ => return false,
        }
        true
    }

    /// Statements in a scope of their own, between two lines.
    pub fn block(&mut self, opening: impl AsRef<str>, converged: bool, closing: &str) {
        let known = self.places.len();
        self.line(opening);
        self.statements(converged);
        self.places.truncate(known);
        self.line(closing);
    }

    fn declare_variable(&mut self) {
        let (name, ty) = (self.fresh("v"), self.any_type());
        let value = self.expression(ty, self.depth);
        self.line(format!("{} {name} = {value};", ty.name));
        self.add_variable(name, ty);
    }

    pub fn target(&mut self) -> (String, Type) {
        let places: Vec<_> = self.places.iter().filter(|place| place.is_writable).collect();
        let place = self.random.pick(&places).clone();
        if self.random.one_in(4) { self.element(1) } else { (place.text, place.ty) }
    }

    fn assignment(&mut self) {
        let (target, ty) = self.target();
        // Adding keeps earlier results in sight.
        let operator = match ty {
            U32 | U64 | F32 | F64 => self.random.pick(&["=", "+=", "-="]),
            BOOL => "=",
            _ => self.random.pick(&["=", "^="]),
        };
        let value = self.expression(ty, self.depth);
        self.line(format!("{target} {operator} {value};"));
    }

    /// Assigns something that has effects, which must not race with the target's index.
    pub fn assign(&mut self, value: &str, ty: Type) {
        let (name, (target, wanted)) = (self.fresh("t"), self.target());
        let converted = convert(name.clone(), ty, wanted);
        self.line(format!("{{ {} {name} = {value}; {target} = {converted}; }}", ty.name));
    }

    fn memory(&mut self) {
        let (a, b, condition) = (self.row(), self.row(), self.condition(1));
        let [from, to] = [(); 2].map(|()| self.random.below(4));
        let text = match self.random.below(12) {
            0..=3 if self.has(Pointers) => format!("p = {condition} ? {a} : {b};"),
            0..=4 if self.has(Records) => self.random.pick(&[
                "r = s;".to_owned(),
                "{ Record swapped = r; r = s; s = swapped; }".to_owned(),
                format!("({condition} ? r : s) = Record(r);"),
            ]),
            5 => format!("{{ uint4 quad = ((uint4 *){a})[{from}]; quad.y ^= quad.w; ((uint4 *){b})[{to}] = quad; }}"),
            6 | 7 => (0..4).map(|step| format!("{b}[{}] += {a}[{}]; ", 4 * to + step, 3 * from + step)).collect(),
            8 => format!("for (u32 *q = {a} + {from}; q != {a} + {}; q++) *q = *q * 3 + {b}[{to}];", 5 + to),
            9 => {
                // From the first half of a row to the second half of one, which may be the same.
                let length = self.random.pick(&["1", "3", "4", "8", "13", "16", "n", "tid % 7"]);
                let (unit, byte) = (self.random.pick(&[1, 4]), self.expression(U8, 0));
                let (source, target) =
                    (format!("(u8 *){a} + {}", unit * from), format!("(u8 *){b} + {}", 32 + unit * to));
                self.random.pick(&[
                    format!("memcpy({target}, {source}, {length});"),
                    format!("memset({source}, {byte}, {length});"),
                ])
            }
            _ => {
                // A store that may come between two accesses of one word.
                let (index, value) = (self.index(4, 1), self.expression(U32, 1));
                format!("{a}[{to}] += 1; {b}[{index}] = {value}; {a}[{from}] += {a}[{to}];")
            }
        };
        self.line(text.trim_end());
    }

    fn move_view(&mut self) {
        let mut sights = vec!["in + tid", "in + n", "view", self.row()];
        sights.extend(self.has(Table).then_some("table + 3"));
        sights.extend(self.in_kernel().then_some("extra.list"));
        let (condition, first, second) = (self.condition(1), self.random.pick(&sights), self.random.pick(&sights));
        self.line(format!("view = {condition} ? (const u32 *){first} : {second};"));
    }

    fn any_call(&mut self, converged: bool) -> bool {
        let callee = self.random.pick(&self.callees);
        if callee.is_collective && !converged {
            return false;
        }
        let function = match &callee.names[..] {
            [first, second] => format!("({} ? &{first} : &{second})", self.condition(0)),
            names => names[0].clone(),
        };
        let depth = self.random.pick(&["1", "n - 3", "tid % 3"]);
        self.call(&function, &callee, depth);
        true
    }

    pub fn call(&mut self, function: &str, callee: &Callee, depth: &str) {
        let record = if self.has(Records) { self.random.pick(&[", r", ", s"]) } else { "" };
        let args: String = callee.params.iter().map(|&ty| format!(", {}", self.expression(ty, 1))).collect();
        let row = self.row();
        self.assign(&format!("{function}(in, n, {row}, {depth}{record}{args})"), callee.result);
    }

    /// Inline PTX in which any carry or borrow feeds any other.
    fn carry_chain(&mut self) {
        let [first, second, last] = [(); 3].map(|()| self.random.pick(&["add", "sub"]));
        let text = format!("{first}.cc.u32 %0, %0, %2; {second}c.cc.u32 %1, %1, %3; {last}c.u32 %0, %0, %1;");
        let [a, b, c, d] = [(); 4].map(|()| self.expression(U32, 1));
        self.line("{");
        self.line(format!("u32 low = {a}, high = {b};"));
        self.line(format!("asm(\"{text}\" : \"+r\"(low), \"+r\"(high) : \"r\"({c}), \"r\"({d}));"));
        self.assign("low * 3 + high", U32);
        self.line("}");
    }

    fn print(&mut self) {
        let [a, b, c] = [I32, U64, I16].map(|ty| self.expression(ty, 1));
        self.line(format!("if (id == 37) printf(\"%d %llx %d %g\\n\", {a}, {b}, {c}, 0.5f * tid);"));
    }
}
