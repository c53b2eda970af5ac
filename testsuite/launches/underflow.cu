// With `.ftz`, a result is flushed if it is subnormal when rounded to 24 bits, even where the coarser rounding of
// subnormal numbers would lift it to the least normal one, 0x800000. `zero` keeps the operands from being constants.
// buffer: out u32[7]
// launch: at_run_time<<<1, 1>>>(out, 0)
// expect: out = 0 0x800000 0 0 0x800000 0 0x800000
// launch: folded<<<1, 1>>>(out)
// expect: out = 0 0x800000 0 0 0x800000 0 0x800000
__device__ void underflow(unsigned *out, unsigned zero) {
    auto single = [zero](unsigned bits) { return __uint_as_float(bits + zero); };
    float results[7];
    asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(results[0]) : "f"(single(0x800000)), "f"(single(0x3f7fffff)));
    asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(results[1]) : "f"(single(0x800001)), "f"(single(0x3f7ffffe)));
    asm("div.rn.ftz.f32 %0, %1, %2;" : "=f"(results[2]) : "f"(single(0x3fffffff)), "f"(single(0x7f000000)));
    asm("fma.rn.ftz.f32 %0, %1, %2, %3;" : "=f"(results[3]) : "f"(0.5f), "f"(single(0xffffff)), "f"(single(0)));
    asm("fma.rn.ftz.f32 %0, %1, %2, %1;" : "=f"(results[4]) : "f"(single(0x800000)), "f"(single(0x80800000)));
    asm("cvt.rn.ftz.f32.f64 %0, %1;" : "=f"(results[5]) : "d"(__longlong_as_double(0x380fffffe0000000 + zero)));
    asm("cvt.rn.ftz.f32.f64 %0, %1;" : "=f"(results[6]) : "d"(__longlong_as_double(0x380ffffff0000000 + zero)));
    for (int index = 0; index < 7; index++) out[index] = __float_as_uint(results[index]);
}

__global__ void at_run_time(unsigned *out, unsigned zero) { underflow(out, zero); }
__global__ void folded(unsigned *out) { underflow(out, 0); }

// Turing has no minimum of halves, and flushes their single-precision values instead.
// buffer: halves u16[2] = 0x8001 0x400
// launch: half_minimum<<<1, 2>>>(halves)
// expect: halves = 0x8000 0x400
__global__ void half_minimum(unsigned short *halves) {
    asm("min.ftz.f16 %0, %0, %1;" : "+h"(halves[threadIdx.x]) : "h"((unsigned short)0x3c00));
}

// The exponents lie on both sides of the range in which a power of two is a normal number.
// buffer: exponents i32[6] = -150 -127 -126 127 128 254
// buffer: bits u32[6] = 0x40400000 0x40400000 0x3fc00000 0x3fc00000 0x3f400000 0x00000001
// launch: scale_by_powers<<<1, 6>>>(exponents, bits)
// expect: bits = 0x00000002 0x00c00000 0x00c00000 0x7f400000 0x7f400000 0x74000000
__global__ void scale_by_powers(const int *exponents, unsigned *bits) {
    bits[threadIdx.x] = __float_as_uint(ldexpf(__uint_as_float(bits[threadIdx.x]), exponents[threadIdx.x]));
}
