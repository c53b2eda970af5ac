//! What threads do together: atomics, warp operations and barriers.

use super::features::Feature::*;
use super::generator::Generator;
use super::types::*;

/// Updates of words that all threads share, in an order that does not show. Each `@` stands for an operand.
const COMMUTING_ATOMICS: [&str; 8] = [
    "atomicAdd(&scratch[2048], @);",
    "atomicXor(&scratch[2049], @);",
    "atomicMax(&scratch[2050], @);",
    "atomicOr(&scratch[2051], 1 << (@ & 31));",
    "atomicMin((i32 *)&scratch[2052 + tid % 2], (i32)@);",
    "atomicAdd((u64 *)&scratch[2054], @ * 0x10001ull);",
    "{ u32 ticket = atomicAdd(&scratch[2056], 3); atomicAdd(&scratch[2057], ticket * ticket); }",
    "{ u64 ticket = atomicAdd((u64 *)&scratch[2058], 0xf0000001); atomicAdd(&scratch[2048], (u32)(ticket >> 9)); }",
];

/// On a word that the thread owns, so that the result is defined.
const PRIVATE_ATOMICS: [&str; 5] =
    ["atomicExch(mine, @)", "atomicCAS(mine, @, @)", "atomicInc(mine, @)", "atomicSub(mine, @)", "atomicAnd(mine, @)"];

const WARP_OPERATIONS: [&str; 10] = [
    "__shfl_sync(~0u, @, 5)",
    "__shfl_sync(~0u, @, n)",
    "__shfl_sync(~0u, @, @ & 31)",
    "(u32)(__shfl_xor_sync(~0u, @ * 0x100000001ull, 3) >> 7)",
    "__ballot_sync(~0u, @ & 1)",
    "__any_sync(~0u, @ % 32 == 3) != 0",
    "__all_sync(~0u, @ > 1) != 0",
    "__match_any_sync(~0u, @ & 3)",
    "__reduce_add_sync(~0u, @)",
    "__reduce_min_sync(~0u, (i32)@)",
];

impl Generator {
    pub fn atomic(&mut self) {
        if self.random.one_in(2) {
            let update = self.fill(&COMMUTING_ATOMICS, U32, "", 1);
            return self.line(update);
        }
        let row = if self.has(SharedRow) { self.random.pick(&["row", "tile"]) } else { "row" };
        let index = self.index(16, 0);
        self.line("{");
        self.line(format!("u32 *mine = &{row}[{index}];"));
        if self.random.one_in(4) {
            // Global memory flushes subnormal numbers, and shared memory does not.
            self.line("atomicAnd(mine, 0x80ffffff); atomicAdd((float *)mine, 1e-39f);");
        } else {
            let update = self.fill(&PRIVATE_ATOMICS, U32, "", 1);
            self.assign(&update, U32);
        }
        self.line("}");
    }

    /// Every thread of the block must be here.
    pub fn collective(&mut self) {
        let (value, condition, lane) = (self.expression(U32, 1), self.condition(1), self.random.below(32));
        match self.random.below(17) {
            0 | 1 => {
                let (kind, width) = (self.random.pick(&["", "_up", "_down", "_xor"]), self.random.pick(&[32, 16, 4]));
                self.assign(&format!("__shfl{kind}_sync(~0u, {value}, {}, {width})", lane % width), U32);
            }
            2 => {
                let barrier =
                    self.random.pick(&["__syncthreads_count", "0 != __syncthreads_or", "0 != __syncthreads_and"]);
                self.assign(&format!("{barrier}({condition})"), I32);
            }
            3 => {
                // Each side of a branch exchanges values among its own lanes.
                let mask = self.fresh("mask");
                self.line(format!("const u32 {mask} = __ballot_sync(~0u, {condition});"));
                self.line(format!("if ({mask} >> tid % 32 & 1) {{"));
                self.assign(&format!("__shfl_sync({mask}, {value}, __ffs({mask}) - 1)"), U32);
                self.block("} else {", false, "");
                self.assign(&format!("__ballot_sync(~{mask}, tid % 3 == 0)"), U32);
                self.line("}");
            }
            4 => {
                let tally = self.fresh("tally");
                self.line(format!("__shared__ u32 {tally}[4];"));
                self.line(format!("__syncthreads(); if (tid < 4) {tally}[tid] = 0; __syncthreads();"));
                self.line(format!("atomicAdd(&{tally}[tid % 4], {value}); __syncthreads();"));
                self.assign(&format!("{tally}[{}]", lane % 4), U32);
            }
            5..=8 if self.has(SharedRow) && self.in_kernel() => self.exchange(&value, lane),
            12 => {
                // The whole warp meets, though in two different instructions.
                let operation = self.random.pick(&["__shfl_xor_sync(~0u, @, 1)", "__ballot_sync(~0u, @ & 1)"]);
                for opening in [format!("if {condition} {{"), "} else {".to_owned()] {
                    self.line(opening);
                    let half = self.fill(&[operation], U32, "", 1);
                    self.assign(&half, U32);
                }
                self.line("}");
            }
            13 => {
                // The thread's own store is plainly elsewhere, so only the barrier says that its word has changed.
                let (line, before) = (self.fresh("line"), self.fresh("t"));
                self.line(format!("__shared__ u32 {line}[65];"));
                self.line(format!("__syncthreads(); {line}[tid] = tid; u32 {before} = {line}[tid]; __syncthreads();"));
                self.line(format!("(&{line}[tid])[1] = {value}; __syncthreads();"));
                self.assign(&format!("({before} + 3 * {line}[tid])"), U32);
            }
            14 => {
                // Runs of shuffles meet from two places, where the warp is sometimes whole.
                let (sum, test) = (self.fresh("sum"), self.random.pick(&[&condition, "(tid < 32)", "(tid < 40)"]));
                let run = |term: &str| {
                    format!("for (int d = 1; d < 8; d *= 2) {sum} += __shfl_xor_sync(~0u, {sum}, d) ^ {term};")
                };
                self.line(format!("u32 {sum} = {value};"));
                self.line(format!("if {test} {{ {} }} else {{ {} }}", run("in[d]"), run("tid")));
                self.assign(&sum, U32);
            }
            15 => {
                // Groups exchange values side by side, and perhaps with their members in different places.
                let (mask, sum) = (self.fresh("mask"), self.fresh("sum"));
                let step = |lane: usize| format!("{sum} += __shfl_sync({mask}, {sum}, {lane}, 8);");
                self.line(format!("u32 {mask} = 0xffu << (tid & 24), {sum} = {value};"));
                self.line(format!("if {condition} {{ {} }} else {{ {} {sum} *= 3; }}", step(lane % 8), step(1)));
                self.assign(&sum, U32);
            }
            16 => {
                // Each lane shuffles nine times, but they share those out differently between two loops.
                let (sum, count) = (self.fresh("sum"), self.random.pick(&["tid % 10", "tid / 32 * 7", "n"]));
                let body = format!("{sum} += in[__shfl_xor_sync(~0u, {sum}, 3) & 63];");
                self.line(format!("u32 {sum} = {value};"));
                self.line(format!("for (int j = 0; j < (int)({count}); j++) {body}"));
                self.line(format!("for (int j = {count}; j < 9; j++) {body}"));
                self.assign(&sum, U32);
            }
            _ => {
                let operation = self.fill(&WARP_OPERATIONS, U32, "", 1);
                self.assign(&operation, U32);
            }
        }
    }

    /// Reads another thread's word across a barrier, and perhaps again after that thread has changed it.
    fn exchange(&mut self, value: &str, distance: usize) {
        let (barrier, other) = self.random.pick(&[
            ("__syncthreads()", format!("(tid + {distance}) % 64")),
            ("__syncwarp()", format!("tid ^ {distance}")),
        ]);
        let (name, index) = (self.fresh("t"), self.random.below(4));
        let theirs = format!("rows[{other}][{index}]");
        self.line(format!("{barrier}; u32 {name} = {theirs}; {barrier};"));
        if self.random.one_in(2) {
            self.line(format!("tile[{index}] += {value}; {barrier}; {name} += 3 * {theirs}; {barrier};"));
        }
        self.assign(&name, U32);
    }
}
