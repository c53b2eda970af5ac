// Complex numbers as pairs of floats or doubles. It is C as well as C++.
#pragma once
#include "vector_types.h"
#ifndef __CUDA_ARCH__
#include <math.h>

#include "host_defines.h"
#endif

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

#define WARPC_FUNCTION __host__ __device__ static __inline__

// Division and the absolute value scale their operands, so that no square leaves the range of the type.
#define WARPC_COMPLEX(C, T, f)                                                                                         \
    WARPC_FUNCTION C make_##C(T real, T imaginary) {                                                                   \
        C z = {real, imaginary};                                                                                       \
        return z;                                                                                                      \
    }                                                                                                                  \
    WARPC_FUNCTION T cuCreal##f(C z) { return z.x; }                                                                   \
    WARPC_FUNCTION T cuCimag##f(C z) { return z.y; }                                                                   \
    WARPC_FUNCTION T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                                                     \
    WARPC_FUNCTION C cuConj##f(C z) { return make_##C(z.x, -z.y); }                                                    \
    WARPC_FUNCTION C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                                    \
    WARPC_FUNCTION C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                                    \
    WARPC_FUNCTION C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }            \
    WARPC_FUNCTION C cuCfma##f(C a, C b, C c) {                                                                        \
        return make_##C(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);                                     \
    }                                                                                                                  \
    WARPC_FUNCTION C cuCdiv##f(C a, C b) {                                                                             \
        T scale = 1 / fmax##f(fabs##f(b.x), fabs##f(b.y));                                                             \
        C top = make_##C(a.x * scale, a.y * scale), bottom = make_##C(b.x * scale, b.y * scale);                       \
        C product = cuCmul##f(top, cuConj##f(bottom));                                                                 \
        T norm = bottom.x * bottom.x + bottom.y * bottom.y;                                                            \
        return make_##C(product.x / norm, product.y / norm);                                                           \
    }

WARPC_COMPLEX(cuFloatComplex, float, f)
WARPC_COMPLEX(cuDoubleComplex, double, )

WARPC_FUNCTION cuComplex make_cuComplex(float real, float imaginary) { return make_cuFloatComplex(real, imaginary); }
WARPC_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
WARPC_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return make_cuFloatComplex((float)z.x, (float)z.y);
}

#undef WARPC_FUNCTION
#undef WARPC_COMPLEX
