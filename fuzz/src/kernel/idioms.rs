//! The idioms that one pass each looks for, with random parts.

use super::features::Feature::*;
use super::generator::Generator;
use super::types::*;

/// Loops over `j` of up to forty turns. `#` stands for a count.
const COUNTED_LOOPS: [&str; 13] = [
    "for (int j = 0; j != #; j++)",
    "for (u32 j = #; j--;)",
    "for (u64 j = #; j-- > 0;)",
    "for (int j = #; j-- > 0;)",
    "for (u32 k = -7, j = 0; k != (u32)# - 7; k++, j++)",
    "for (int k = 3 * #, j = 0; k != 0; k -= 3, j++)",
    "for (int k = 0, j = 0; k != # * (n - 7); k += n - 7, j++)",
    "for (u32 k = 0, j = 0; k != # * 0x4000001u; k += 0x4000001u, j++)",
    "for (int j = 0; j < # && j < 4 * n; j++)",
    "for (int j = 0; j < 30 + n && j + n < # + 3; j++)",
    "for (u32 j = 0; j + (u32)-n < (u32)-1 - # % 4 && j != 9; j++)",
    "for (int j = 0, k = #; k > 0 && j != 4 * n; j++, k -= 2)",
    "for (int j = #; j > n - 4 || j > (int)(tid & 7); j--)",
];

impl Generator {
    pub fn idiom(&mut self, converged: bool) {
        match self.random.below(4) {
            0 => self.small_array(),
            1 if self.has(Atomics) && self.has(Collectives) && converged => self.shared_counters(),
            _ => self.counted_loop(converged),
        }
    }

    fn counted_loop(&mut self, converged: bool) {
        let (sum, is_uniform) = (self.fresh("sum"), self.random.one_in(2));
        let count =
            self.random.pick(if is_uniform { &["n", "(7 * n)", "(n - 5)", "32"] } else { &["(int)(tid % 37)"] });
        let header = self.random.pick(&COUNTED_LOOPS);
        let (row, condition) = (self.row(), self.condition(1));
        let mut steps = vec![
            "SUM = SUM * 3 + in[tid + j];".to_owned(),
            "if (j < tid % 16) SUM += in[j * n + tid]; if (j < n) SUM ^= in[(j + 1) * n + tid];".to_owned(),
            "SUM += (in[j] > tid) - (in[j] % 3 == 0);".to_owned(),
            format!("if (in[j] & 1) SUM ^= in[SUM & 63]; {row}[2] += SUM;"),
            format!("if (n > {}) SUM += in[j]; else {row}[j & 15] = SUM;", self.random.below(8)),
            format!("if ({condition}) SUM += in[SUM & 7] / (j + 1);"),
        ];
        if self.has(Table) {
            steps.push("SUM = SUM * 5 + table[2 * (j & 7)] - table[2 * (j & 7) + 1] * table[3];".to_owned());
        }
        if self.has(Floats) {
            steps.push(format!("{row}[1] = whole(in[j] / (SUM + 1.5f)); SUM += {}[j & 3];", self.row()));
        }
        if self.has(Atomics) && self.in_kernel() {
            steps.push("atomicAdd(&scratch[2060 + (j & 3)], SUM);".to_owned());
            steps.push("if (SUM & 2) atomicAdd(&scratch[2060 + (j & 3)], j);".to_owned());
        }
        if self.has(Collectives) && converged && is_uniform && !header.contains("tid") {
            steps.push("SUM += __shfl_xor_sync(~0u, SUM + in[j], 1) + __ballot_sync(~0u, SUM & 1);".to_owned());
        }
        self.line(format!("u32 {sum} = tid;"));
        self.line(format!("{} {{", header.replace('#', count)));
        for _ in 0..1 + self.random.below(2) {
            let step = self.random.pick(&steps);
            self.line(step.replace("SUM", &sum));
        }
        self.line("}");
        self.assign(&sum, U32);
    }

    /// An array so small that a variable index can become selects.
    fn small_array(&mut self) {
        let (name, length, ty) = (self.fresh("small"), 2 + self.random.below(5), self.random.pick(&[U32, U16, U64]));
        let mut element = || {
            let index = self.expression(U32, 1);
            let within = self.random.pick(&[format!("{index} % {length}"), format!("{length} - 1 - ({index} & 1)")]);
            format!("{name}.at[{within}]")
        };
        let [first, second, third] = [(); 3].map(|()| element());
        self.line(format!("struct {{ u8 tag; {} at[{length}]; }} {name} = {{1, {{3, ({0})tid}}}};", ty.name));
        let value = self.expression(ty, 1);
        self.line(format!("{first} += {value}; {second} ^= {name}.at[0] + {name}.tag;"));
        self.assign(&third, ty);
    }

    /// Every thread of the block must be here.
    fn shared_counters(&mut self) {
        let (words, real, condition) = (self.fresh("words"), self.fresh("real"), self.condition(1));
        let value = self.expression(U32, 1);
        let update = self.random.pick(&["atomicAdd", "atomicAnd", "atomicMin", "atomicXor"]);
        let real_type = self.random.pick(&["float", "double"]);
        self.line(format!("__shared__ u32 {words}[3]; __shared__ {real_type} {real}[2];"));
        self.line(format!(
            "__syncthreads(); if (tid < 3) {words}[tid] = ~tid; if (tid < 2) {real}[tid] = 0; __syncthreads();"
        ));
        self.line(format!("if {condition} {{"));
        self.line(format!("u32 ticket = atomicAdd(&{words}[0], n); atomicAdd(&{words}[1], ticket * ticket);"));
        self.line(format!("{update}(&{words}[2], {value}); atomicAdd(&{real}[tid % 2], tid % 5);"));
        self.line("}");
        self.line("__syncthreads();");
        self.assign(&format!("({words}[1] + 3 * {words}[2] + (u32){real}[0])"), U32);
    }

    /// A function whose calls of itself can become a loop.
    pub fn tail_recursive_function(&mut self) {
        let calls = ["@", "@ + x", "x * @", "@ - x", "in[@ & 7]", "@ + @"];
        let [first, second] = [(); 2].map(|()| self.random.pick(&calls));
        self.line("__device__ u32 again(const u32 *in, u32 x, int depth) {");
        self.line("if (depth <= 0) return x | 1;");
        self.line(format!("if (x & 4) return {};", first.replace('@', "again(in, x + in[depth], depth - 1)")));
        self.line(format!("return {};", second.replace('@', "again(in, x * 3, depth - 2)")));
        self.line("}");
    }
}
