//! Random expressions, with no side effects and no undefined behaviour.

use super::generate::*;

impl Generator {
    pub fn constant(&mut self, ty: Type) -> String {
        if ty.is_float {
            let value =
                self.random.pick(&["0.0", "-0.0", "1.0", "-1.0", "0.5", "3.0", "0.1", "4.0", "1e-39", "3e38", "-7.25"]);
            return format!("({value}{})", if ty == F32 { "f" } else { "" });
        }
        let power = 1u64 << self.random.below(ty.bits as usize);
        let choices =
            [0, 1, u64::MAX, power, power - 1, !(power - 1), self.random.below(20) as u64, 0xff00, self.random.bits()];
        format!("({}){:#x}ull", ty.name, self.random.pick(&choices) & u64::MAX >> (64 - ty.bits))
    }

    /// An index below `bound`, which is a power of two. Those made from loop counters are what optimisers feed on.
    pub fn index(&mut self, bound: usize, depth: u32) -> String {
        match self.random.below(4) {
            0 | 1 if bound == 16 && !self.counters.is_empty() => {
                let (counter, offset) = (self.random.pick(&self.counters).name, self.random.below(8));
                if self.random.one_in(4) {
                    format!("{} - {counter}", offset + 8)
                } else {
                    format!("{counter} + {offset}")
                }
            }
            2 => format!("{} & {}", self.expression(U32, depth.min(1)), bound - 1),
            _ => self.random.below(bound).to_string(),
        }
    }

    /// An element of an array that the thread owns.
    pub fn element(&mut self, depth: u32) -> (String, Type) {
        let in_kernel = self.returns.is_none();
        let (array, length, ty) = match self.random.below(9) {
            0 => self.random.pick(&[
                ("o.words", 4, U32),
                ("o.halves", 8, NARROW[2]),
                ("o.bytes", 16, NARROW[1]),
                ("o.whole", 2, U64),
            ]),
            1 | 2 => ("own", 16, U32),
            3 | 4 if in_kernel => ("tile", 16, U32),
            5 => ("((u8 *)row)", 16, NARROW[1]),
            6 => ("p", 16, U32),
            _ => ("row", 16, U32),
        };
        (format!("{array}[{}]", self.index(length, depth)), ty)
    }

    fn leaf(&mut self, ty: Type, depth: u32) -> String {
        let (text, found) = match self.random.below(12) {
            0 | 1 => return self.constant(ty),
            2 | 3 => self.element(depth),
            4 => (format!("table[{}]", self.index(16, depth)), U32),
            5 if !self.counters.is_empty() => {
                let [row, column] = [(); 2].map(|()| self.random.pick(&self.counters).name);
                (format!("in[({row} + {}) * n + {column}]", self.random.below(4)), U32)
            }
            6 if !self.counters.is_empty() => (self.random.pick(&self.counters).name, I32),
            _ => {
                let candidates = [(); 3].map(|()| self.random.pick(&self.places));
                let place = candidates.iter().find(|place| place.ty == ty).unwrap_or(&candidates[0]);
                (place.text.clone(), place.ty)
            }
        };
        convert(text, found, ty)
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        match self.random.below(8) {
            0 if depth > 0 => format!("({} && {})", self.condition(depth - 1), self.condition(depth - 1)),
            1 if depth > 0 => format!("({} || !{})", self.condition(depth - 1), self.condition(depth - 1)),
            2 | 3 => format!("(({} & {}) != 0)", self.expression(U32, depth), 1 << self.random.below(5)),
            _ => {
                let relation = self.random.pick(&["<", "<=", ">", ">=", "==", "!="]);
                format!("({} {relation} {})", self.expression(ty, depth), self.expression(ty, depth.saturating_sub(1)))
            }
        }
    }

    /// An expression of exactly the type `ty`.
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.random.one_in(6) {
            return self.leaf(ty, depth.saturating_sub(1));
        }
        let depth = depth - 1;
        match self.random.below(12) {
            0 | 1 => {
                let from = self.any_type();
                let value = self.expression(from, depth);
                convert(value, from, ty)
            }
            2 => format!(
                "({} ? {} : {})",
                self.condition(depth.min(1)),
                self.expression(ty, depth),
                self.expression(ty, depth)
            ),
            3 => format!("least<{}>({}, {})", ty.name, self.expression(ty, depth), self.expression(ty, depth)),
            4 => format!("({}){}", ty.name, self.condition(depth)),
            _ if ty.is_float => self.float_operation(ty, depth),
            _ => format!("({})({})", ty.name, self.integer_operation(ty, depth)),
        }
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> String {
        let (suffix, a) = (if ty == F32 { "f" } else { "" }, self.expression(ty, depth));
        match self.random.below(8) {
            0 => format!("{}{suffix}({a})", self.random.pick(&["fabs", "sqrt", "floor", "trunc", "rint"])),
            1 => format!("(-{a})"),
            2 => format!("fma{suffix}({a}, {}, {})", self.expression(ty, depth), self.expression(ty, depth)),
            _ => format!("({a} {} {})", self.random.pick(&["+", "-", "*", "*", "/"]), self.expression(ty, depth)),
        }
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let (unsigned, signed, bits) = if ty.bits == 64 { ("u64", "i64", 64) } else { ("u32", "i32", 32) };
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
        let arithmetic = self.random.pick(&["+", "+", "-", "*"]);
        let (division, amount) = (self.random.pick(&["/", "%"]), 1 + self.random.below(bits - 1));
        match self.random.below(16) {
            0..=2 => format!("({unsigned}){a} {arithmetic} ({unsigned}){b}"),
            // Small operands, so that signed arithmetic does not overflow.
            3 | 4 => format!("({signed})(i16){a} {arithmetic} ({signed})(i8){b} + {}", self.random.below(100)),
            5 | 6 => format!(
                "{a} {} {b}",
                self.random.pick(&["&", "|", "^", "& ~"].map(|op| if ty.bits == 1 { "^" } else { op }))
            ),
            7 => format!("({unsigned}){a} << ({b} & {})", bits - 1),
            8 => format!(
                "{a} >> {}",
                if self.random.one_in(2) { amount.to_string() } else { format!("({b} & {})", bits - 1) }
            ),
            9 => format!(
                "{a} {division} ({})",
                self.random.pick(&[
                    "2",
                    "3",
                    "7",
                    "10",
                    "64",
                    "-4",
                    "-5",
                    "641",
                    "1000003",
                    "0x7fffffff",
                    "0xc0000001u"
                ])
            ),
            10 => format!("{a} {division} divisor({b} + 0)"),
            11 => format!(
                "({unsigned}){a} << {amount} | ({unsigned}){} >> {}",
                if self.random.one_in(2) { &a } else { &b },
                bits - amount
            ),
            12 => {
                let [from, to, other] = [(); 3].map(|()| 8 * self.random.below(bits / 8));
                format!(
                    "(({unsigned}){a} >> {from} & 0xff) << {to} | (({unsigned}){b} & ~(({unsigned})0xff << {other}))"
                )
            }
            13 => format!("(u64)(u32){a} << 32 | (u32){b}"),
            14 => format!("({unsigned}){a} << {amount}"),
            _ => self.random.pick(&[
                format!("__popcll({a})"),
                format!("__clz((u32){a})"),
                format!("__umulhi((u32){a}, (u32){b})"),
            ]),
        }
    }
}

pub fn convert(text: String, from: Type, to: Type) -> String {
    match (from.is_float, to.is_float) {
        _ if from == to => text,
        (true, false) => format!("({})whole({text})", to.name),
        _ => format!("({}){text}", to.name),
    }
}
