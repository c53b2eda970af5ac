//! Random expressions, with no side effects and no undefined behaviour.

use super::features::Feature::*;
use super::generator::Generator;
use super::types::*;

const DIVISORS: [&str; 11] = ["2", "3", "7", "10", "64", "-4", "-5", "641", "1000003", "0x7fffffff", "0xc0000001u"];

/// Indices into `in`, given that `n` is 5. Each `@` stands for an operand of type `u32`.
const ODD_INDICES: [&str; 10] = [
    "(@ & 15) - 40u * n + 200u",
    "(u64)((@ & 15) - n) + 5 & 1023",
    "(u8)(@ + 250)",
    "(i8)(@ + 3) + 128",
    "(i32)(@ & 63) - 8 * n + 40",
    "((@ & 63) | 0x80000000u) + 0x80000001u",
    "(@ & 63) * 4 | 1",
    "(i64)(@ & 15) - 419430 * n + 2097151",
    "(i64)(@ & 15) + 419431 * n - 2097153",
    "(i64)(@ & 15) - 0x40000000ll * n + 0x140000000",
];

/// Each `@` stands for an operand of type `u32`.
const INTEGER_INTRINSICS: [&str; 23] = [
    "__byte_perm(@, @, 0x5140)",
    "__byte_perm(@, @, @ & 0x7777)",
    "__funnelshift_l(@, @, @)",
    "__funnelshift_rc(@, @, @)",
    "__brev(@)",
    "__ffs(@)",
    "__usad(@, @, @)",
    "__mul24(@, @)",
    "__mulhi(@, @)",
    "__umul64hi(@ * 0x100000003ull, ~(u64)@)",
    "__dp4a((i32)@, (i32)@, (i32)@)",
    "max((i32)@, (i32)@)",
    "min(max(@, @), @)",
    "min(min(@, @), @)",
    "max(min((i32)@, (i32)@), 0)",
    "max(max((i32)(@ + @), (i32)@), 0)",
    "max(max(max((i32)@, (i32)@), (i32)@), 0)",
    "min(@ - @, @)",
    "((@ & 0xfff00u) | (@ & ~0xfff00u))",
    "abs((i32)@ >> 1)",
    "(i16)abs((i16)@)",
    "__float2int_rn((float)(i32)@ * 1.5f)",
    "__clzll((i64)(i32)@)",
];

/// Each `@` stands for an operand of type `float`.
const FLOAT_INTRINSICS: [&str; 9] = [
    "(float)__hfma(__float2bfloat16(@), __float2bfloat16(@), __float2bfloat16(@))",
    "(float)__hsub_rn(__float2bfloat16_rz(@), __float2bfloat16(@))",
    "fmaxf(@, @)",
    "fminf(@, @)",
    "fmaxf(fabsf(@), -@)",
    "__saturatef(@)",
    "__fadd_rz(@, @)",
    "__fmaf_rd(@, @, @)",
    "ceilf(@)",
];

/// Each `@` stands for an operand of type `__half`.
const HALF_OPERATIONS: [&str; 7] = [
    "__hadd_rn(@, @)",
    "__hmul_rn(@, @)",
    "__hfma(@, @, @)",
    "__hneg(@)",
    "(@ < @ ? @ : __habs(@))",
    "__high2half(__hfma2(__halves2half2(@, @), __half2half2(@), __halves2half2(@, @)))",
    "__low2half(__hadd2_rn(__lowhigh2highlow(__halves2half2(@, @)), __half2half2(@)))",
];

impl Generator {
    pub fn constant(&mut self, ty: Type) -> String {
        if ty.is_float {
            let values = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "3.0", "0.1", "4.0", "1e-39", "3e38", "-7.25"];
            return format!("({}{})", self.random.pick(&values), if ty == F32 { "f" } else { "" });
        }
        let (power, small) = (1u64 << self.random.below(ty.bits as usize), self.random.below(20) as u64);
        let top = 1 << (ty.bits - 1);
        let choices = [0, 1, u64::MAX, power, power - 1, !(power - 1), small, small, top, 0xff00, self.random.bits()];
        format!("({}){:#x}ull", ty.name, self.random.pick(&choices) & u64::MAX >> (64 - ty.bits))
    }

    /// An index below `bound`, which is a power of two. Those made from loop counters are what optimisers feed on.
    pub fn index(&mut self, bound: usize, depth: u32) -> String {
        match self.random.below(6) {
            0..=2 if bound == 16 && !self.counters.is_empty() => {
                let (counter, offset) = (self.random.pick(&self.counters).name, self.random.below(8));
                if self.random.one_in(4) {
                    format!("{} - {counter}", offset + 8)
                } else {
                    format!("{counter} + {offset}")
                }
            }
            3 => format!("{} & {}", self.expression(U32, depth.min(1)), bound - 1),
            // Accesses should often meet.
            4 | 5 => self.random.below(bound.min(3)).to_string(),
            _ => self.random.below(bound).to_string(),
        }
    }

    /// An element of an array that the thread owns.
    pub fn element(&mut self, depth: u32) -> (String, Type) {
        let overlays = [("o.words", 4, U32), ("o.halves", 8, I16), ("o.bytes", 16, U8), ("o.whole", 2, U64)];
        let (array, length, ty) = match self.random.below(6) {
            0..=2 if self.has(Unions) => self.random.pick(&overlays),
            3 if self.has(Narrow) => self.random.pick(&[("((u8 *)row)", 16, U8), ("((u8 *)row + 3)", 16, U8)]),
            4 if self.has(OddIndices) => {
                let cast = self.random.pick(&["volatile u32", "u8", "i8"]);
                let (row, ty) = (self.row(), [U8, I8].into_iter().find(|ty| ty.name == cast).unwrap_or(U32));
                return (format!("(({cast} *){row})[{}]", self.index(16, depth)), ty);
            }
            _ => (self.row(), 16, U32),
        };
        (format!("{array}[{}]", self.index(length, depth)), ty)
    }

    fn leaf(&mut self, ty: Type, depth: u32) -> String {
        let (text, found) = match self.random.below(14) {
            0 | 1 => return self.constant(ty),
            2 => self.element(depth),
            3 if !self.has(Uniform) => self.element(depth),
            4 if self.has(Table) => (format!("table[{}]", self.index(16, depth)), U32),
            5 if !self.counters.is_empty() => {
                let [row, column] = [(); 2].map(|()| self.random.pick(&self.counters).name);
                (format!("in[({row} + {}) * n + {column}]", self.random.below(4)), U32)
            }
            6 | 7 if !self.counters.is_empty() => (self.random.pick(&self.counters).name, I32),
            8 if self.has(ExtraArguments) && self.in_kernel() => (format!("extra.list[{}]", self.index(4, depth)), U32),
            9 | 10 if self.has(Views) => (format!("view[{}]", self.index(4, depth)), U32),
            11 if self.has(OddIndices) => (format!("in[{}]", self.fill(&ODD_INDICES, U32, "", 0)), U32),
            _ => {
                let candidates = [(); 3].map(|()| self.random.pick(&self.places));
                let place = candidates.iter().find(|place| place.ty == ty && place.is_writable);
                let place = place.unwrap_or(&candidates[0]);
                (place.text.clone(), place.ty)
            }
        };
        // A reference to a constant cannot bind to something volatile.
        let text = if text.starts_with("((volatile") { format!("(u32){text}") } else { text };
        convert(text, found, ty)
    }

    fn relation(&mut self) -> &'static str {
        self.random.pick(&["<", "<", "<=", ">", ">=", "==", "!="])
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (ty, less) = (self.any_type(), depth.saturating_sub(1));
        match self.random.below(12) {
            0 if depth > 0 => format!("({} && {})", self.condition(less), self.condition(less)),
            1 if depth > 0 => format!("({} || !{})", self.condition(less), self.condition(less)),
            2 | 3 => format!("(({} & {}) != 0)", self.expression(U32, less), 1 << self.random.below(5)),
            4 => format!("(tid {} {})", self.relation(), self.random.below(64)),
            5 => {
                // The same operands compared twice, as in a range check, or once signed and once not.
                let (a, b, c) = (self.expression(I32, less), self.expression(I32, 0), self.constant(I32));
                let (cast, other) = self.random.pick(&[("(u32)", &b), ("", &b), ("", &c)]);
                let (first, second, logic) = (self.relation(), self.relation(), self.random.pick(&["&&", "||"]));
                format!("({a} {first} {b} {logic} {cast}{a} {second} {cast}{other})")
            }
            _ => format!("({} {} {})", self.expression(ty, depth), self.relation(), self.second_operand(ty, less)),
        }
    }

    pub fn second_operand(&mut self, ty: Type, depth: u32) -> String {
        if self.random.one_in(4) { self.constant(ty) } else { self.expression(ty, depth) }
    }

    /// An expression of exactly the type `ty`.
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.random.one_in(8) {
            return self.leaf(ty, depth.saturating_sub(1));
        }
        let depth = depth - 1;
        match self.random.below(20) {
            0..=2 => {
                let from = self.any_type();
                convert(self.expression(from, depth + u32::from(from != ty && depth == 0)), from, ty)
            }
            3 | 4 => {
                let condition = self.condition(depth.min(1));
                format!("({condition} ? {} : {})", self.expression(ty, depth), self.second_operand(ty, depth))
            }
            5 => format!("least<{}>({}, {})", ty.name, self.expression(ty, depth), self.second_operand(ty, depth)),
            6 => format!("({}){}", ty.name, self.condition(depth)),
            7 | 8 if self.has(Halves) => {
                let operation = self.fill(&HALF_OPERATIONS, F32, "__float2half", depth);
                convert(format!("__half2float({operation})"), F32, ty)
            }
            9..=11 if self.has(Intrinsics) && ty == F32 => self.fill(&FLOAT_INTRINSICS, F32, "", depth),
            9..=11 if self.has(Intrinsics) => {
                format!("({}){}", ty.name, self.fill(&INTEGER_INTRINSICS, U32, "", depth))
            }
            _ if ty.is_float => self.float_operation(ty, depth),
            _ => format!("({})({})", ty.name, self.integer_operation(ty, depth)),
        }
    }

    /// Picks a pattern, and puts `wrapper(operand)` for each `@`.
    pub fn fill(&mut self, patterns: &[&str], ty: Type, wrapper: &str, depth: u32) -> String {
        let mut pieces = self.random.pick(patterns).split('@');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| format!("{text}{wrapper}({}){piece}", self.expression(ty, depth)))
    }

    /// Compilers fuse differently, so a plain multiplication appears only where it is exact.
    fn float_operation(&mut self, ty: Type, depth: u32) -> String {
        let (suffix, multiply) = if ty == F32 { ("f", "__fmul_rn") } else { ("", "__dmul_rn") };
        let (a, b) = (self.expression(ty, depth), self.second_operand(ty, depth));
        match self.random.below(12) {
            0 => format!("{}{suffix}({a})", self.random.pick(&["fabs", "fabs", "floor", "trunc", "rint"])),
            1 => format!("(-{a})"),
            2 | 3 => format!("fma{suffix}({a}, {b}, {})", self.expression(ty, depth)),
            4 if self.has(Division) => format!("sqrt{suffix}({a})"),
            5 | 6 if self.has(Division) => format!("({a} / {b})"),
            7 => {
                let [x, y] = [(); 2].map(|()| format!("({})(i8){}", ty.name, self.expression(I32, 0)));
                self.random.pick(&[
                    format!("({x} * {y} - {a})"),
                    format!("({a} - {x} * {y})"),
                    format!("({a} + {x} * {y})"),
                ])
            }
            8 | 9 => format!("{multiply}({a}, {b})"),
            _ => format!("({a} {} {b})", self.random.pick(&["+", "-"])),
        }
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let (unsigned, signed, bits) = if ty.bits == 64 { ("u64", "i64", 64) } else { ("u32", "i32", 32) };
        let (a, b) = (self.expression(ty, depth), self.second_operand(ty, depth));
        let (arithmetic, division) = (self.random.pick(&["+", "+", "-", "*"]), self.random.pick(&["/", "%"]));
        let any_amount = 1 + self.random.below(bits - 1);
        let amount = self.random.pick(&[1, 2, 8, 16, 24, 31, bits - 1, any_amount, any_amount, any_amount]);
        let variable_amount = format!("({b} & {})", bits - 1);
        match self.random.below(24) {
            0..=4 => format!("({unsigned}){a} {arithmetic} ({unsigned}){b}"),
            // Small operands, so that signed arithmetic does not overflow.
            5 | 6 => format!("({signed})(i16){a} {arithmetic} ({signed})(i8){b} + {}", self.random.below(100)),
            7..=10 => format!("{a} {} {b}", self.random.pick(&["&", "&", "|", "^", "& ~"])),
            11 => format!("({unsigned}){a} << {variable_amount}"),
            12 => format!("{a} >> {variable_amount}"),
            13 | 14 => format!("{a} >> {amount}"),
            15 => format!("({unsigned}){a} << {amount}"),
            16 => format!("{a} {division} ({})", self.random.pick(&DIVISORS)),
            17 | 18 if self.has(Division) => format!("{a} {division} divisor({b} + 0)"),
            19 => {
                let low = if self.random.one_in(2) { &a } else { &b };
                format!("({unsigned}){a} << {amount} | ({unsigned}){low} >> {}", bits - amount)
            }
            20 => {
                let [from, to, other] = [(); 3].map(|()| 8 * self.random.below(bits / 8));
                format!(
                    "(({unsigned}){a} >> {from} & 0xff) << {to} | (({unsigned}){b} & ~(({unsigned})0xff << {other}))"
                )
            }
            21 if bits == 32 => self.random.pick(&[
                format!("(u32){a} << {variable_amount} | (u32){a} >> (-(u32){b} & 31)"),
                format!("(u32){a} >> ((u32){b} % 31 + 1) ^ (u32){a} << (32 - ((u32){b} % 31 + 1))"),
            ]),
            21 if bits == 64 => self.random.pick(&[
                format!("(u64)(u32){a} << 32 | (u32){b}"),
                format!("(i64)(i32){a} * (i32){b}"),
                format!("(u64)(u32){a} * (u32){b} + (u64){a}"),
                format!("(u64)(u32){a} * (u32){b} + (u32){b} + (u32)({a} >> 32)"),
                format!("(i64)(i32)((u32){a} << {})", amount % 32),
            ]),
            22 => self.random.pick(&[
                format!("__popcll({a})"),
                format!("__clz((u32){a})"),
                format!("__umulhi((u32){a}, (u32){b})"),
            ]),
            _ => format!("{}({unsigned}){a}", self.random.pick(&["-", "~"])),
        }
    }
}
