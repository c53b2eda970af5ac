// The maths library under its public names: `sinf`, and `sin` for double, float and integers.
#include <math.h>

#include "warpc/math/special.h"

#define WARPC_UNARY_AS(name, single)                                                                                   \
    __device__ __forceinline__ float name##f(float x) { return single; }                                               \
    __device__ __forceinline__ double name(double x) { return __warpc_math::name(x); }                                 \
    __WARPC_OVERLOADS_1(name)
#define WARPC_UNARY(name) WARPC_UNARY_AS(name, __warpc_math::name(x))
// `--use_fast_math` swaps these for the intrinsics.
#define WARPC_UNARY_OR_FAST(name) WARPC_UNARY_AS(name, __warpc_fast_math ? __##name##f(x) : __warpc_math::name(x))
#define WARPC_UNARY_IN_DOUBLE(name) WARPC_UNARY_AS(name, float(__warpc_math::name(double(x))))

#define WARPC_BINARY_AS(name, single)                                                                                  \
    __device__ __forceinline__ float name##f(float x, float y) { return single; }                                      \
    __device__ __forceinline__ double name(double x, double y) { return __warpc_math::name(x, y); }                    \
    __WARPC_OVERLOADS_2(name)
#define WARPC_BINARY(name) WARPC_BINARY_AS(name, __warpc_math::name(x, y))

WARPC_UNARY_OR_FAST(exp)
WARPC_UNARY_OR_FAST(exp10)
WARPC_UNARY_OR_FAST(log)
WARPC_UNARY_OR_FAST(log2)
WARPC_UNARY_OR_FAST(log10)
WARPC_UNARY_OR_FAST(sin)
WARPC_UNARY_OR_FAST(cos)
WARPC_UNARY_OR_FAST(tan)
WARPC_UNARY_OR_FAST(tanh)
WARPC_UNARY(exp2)
WARPC_UNARY(expm1)
WARPC_UNARY(log1p)
WARPC_UNARY(logb)
WARPC_UNARY(cbrt)
WARPC_UNARY(rcbrt)
WARPC_UNARY(sinpi)
WARPC_UNARY(cospi)
WARPC_UNARY(asin)
WARPC_UNARY(acos)
WARPC_UNARY(atan)
WARPC_UNARY(sinh)
WARPC_UNARY(cosh)
WARPC_UNARY(asinh)
WARPC_UNARY(acosh)
WARPC_UNARY(atanh)
WARPC_UNARY(erf)
WARPC_UNARY(erfc)
WARPC_UNARY(erfcx)
WARPC_UNARY(normcdf)
WARPC_UNARY(erfinv)
WARPC_UNARY(erfcinv)
WARPC_UNARY(normcdfinv)
WARPC_UNARY(tgamma)
WARPC_UNARY(lgamma)
WARPC_UNARY_IN_DOUBLE(j0)
WARPC_UNARY_IN_DOUBLE(j1)
WARPC_UNARY_IN_DOUBLE(y0)
WARPC_UNARY_IN_DOUBLE(y1)
WARPC_UNARY_IN_DOUBLE(cyl_bessel_i0)
WARPC_UNARY_IN_DOUBLE(cyl_bessel_i1)

WARPC_BINARY_AS(pow, __warpc_fast_math ? __powf(x, y) : __warpc_math::pow(x, y))
WARPC_BINARY(atan2)
WARPC_BINARY(hypot)
WARPC_BINARY(fmod)
WARPC_BINARY(remainder)
WARPC_BINARY(nextafter)

// CUDA keeps this overload, which C++11 dropped.
__device__ __forceinline__ float pow(float x, int y) { return powf(x, float(y)); }

// The functions with other signatures, for one type and suffix.
#define WARPC_OTHERS(T, f)                                                                                             \
    __device__ __forceinline__ T frexp##f(T x, int *exponent) { return __warpc_math::frexp(x, exponent); }             \
    __device__ __forceinline__ T ldexp##f(T x, int exponent) { return __warpc_math::ldexp(x, exponent); }              \
    __device__ __forceinline__ T scalbn##f(T x, int exponent) { return __warpc_math::ldexp(x, exponent); }             \
    __device__ __forceinline__ T scalbln##f(T x, long exponent) { return __warpc_math::ldexp(x, exponent); }           \
    __device__ __forceinline__ int ilogb##f(T x) { return __warpc_math::ilogb(x); }                                    \
    __device__ __forceinline__ T modf##f(T x, T *whole) { return __warpc_math::modf(x, whole); }                       \
    __device__ __forceinline__ T remquo##f(T x, T y, int *quotient) { return __warpc_math::remquo(x, y, quotient); }   \
    __device__ __forceinline__ void sincospi##f(T x, T *s, T *c) { __warpc_math::sincospi(x, s, c); }                  \
    __device__ __forceinline__ void sincos##f(T x, T *s, T *c) {                                                       \
        if (__warpc_fast_math && sizeof(T) == sizeof(float)) {                                                         \
            *s = __sinf(float(x));                                                                                     \
            *c = __cosf(float(x));                                                                                     \
        } else {                                                                                                       \
            __warpc_math::sincos(x, s, c);                                                                             \
        }                                                                                                              \
    }                                                                                                                  \
    __device__ __forceinline__ T jn##f(int order, T x) { return T(__warpc_math::jn(order, x)); }                       \
    __device__ __forceinline__ T yn##f(int order, T x) { return T(__warpc_math::yn(order, x)); }

#define WARPC_LENGTHS(T, f)                                                                                            \
    __device__ inline T norm##f(int count, const T *terms) { return __warpc_math::length(count, terms, false); }       \
    __device__ inline T rnorm##f(int count, const T *terms) { return __warpc_math::length(count, terms, true); }       \
    __device__ inline T rhypot##f(T a, T b) { return __warpc_math::length(a, b, T(0), T(0), 2, true); }                \
    __device__ inline T norm3d##f(T a, T b, T c) { return __warpc_math::length(a, b, c, T(0), 3, false); }             \
    __device__ inline T rnorm3d##f(T a, T b, T c) { return __warpc_math::length(a, b, c, T(0), 3, true); }             \
    __device__ inline T norm4d##f(T a, T b, T c, T d) { return __warpc_math::length(a, b, c, d, 4, false); }           \
    __device__ inline T rnorm4d##f(T a, T b, T c, T d) { return __warpc_math::length(a, b, c, d, 4, true); }

WARPC_OTHERS(float, f)
WARPC_OTHERS(float, )
WARPC_OTHERS(double, )
WARPC_LENGTHS(float, f)
WARPC_LENGTHS(double, )

template <class T> __device__ __forceinline__ __warpc_real<T> ldexp(T x, int exponent) {
    return __warpc_math::ldexp(double(x), exponent);
}

#undef WARPC_UNARY_AS
#undef WARPC_UNARY
#undef WARPC_UNARY_OR_FAST
#undef WARPC_UNARY_IN_DOUBLE
#undef WARPC_BINARY_AS
#undef WARPC_BINARY
#undef WARPC_OTHERS
#undef WARPC_LENGTHS
