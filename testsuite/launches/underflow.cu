// With `.ftz`, a result is flushed if it is subnormal when rounded to 24 bits, even where the coarser rounding of
// subnormal numbers would lift it to the least normal one, 0x800000. `zero` keeps the operands from being constants.
// buffer: out u32[5]
// launch: at_run_time<<<1, 1>>>(out, 0)
// expect: out = 0 0x800000 0 0 0x800000
// launch: folded<<<1, 1>>>(out)
// expect: out = 0 0x800000 0 0 0x800000
__device__ void underflow(unsigned *out, unsigned zero) {
    auto single = [zero](unsigned bits) { return __uint_as_float(bits + zero); };
    float results[5];
    asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(results[0]) : "f"(single(0x800000)), "f"(single(0x3f7fffff)));
    asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(results[1]) : "f"(single(0x800001)), "f"(single(0x3f7ffffe)));
    asm("div.rn.ftz.f32 %0, %1, %2;" : "=f"(results[2]) : "f"(single(0x3fffffff)), "f"(single(0x7f000000)));
    asm("fma.rn.ftz.f32 %0, %1, %2, %3;" : "=f"(results[3]) : "f"(0.5f), "f"(single(0xffffff)), "f"(single(0)));
    asm("fma.rn.ftz.f32 %0, %1, %2, %1;" : "=f"(results[4]) : "f"(single(0x800000)), "f"(single(0x80800000)));
    for (int index = 0; index < 5; index++) out[index] = __float_as_uint(results[index]);
}

__global__ void at_run_time(unsigned *out, unsigned zero) { underflow(out, zero); }
__global__ void folded(unsigned *out) { underflow(out, 0); }
