// What host code in a `.cu` file may use without including anything.
#pragma once
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <type_traits>

#include "launch.h"

// These are templates of two types, so that `std::min` and a program's own `min` are better matches.
namespace __warpc {
template <class A, class B>
using Common = typename std::enable_if<(std::is_arithmetic<A>::value || std::is_enum<A>::value) &&
                                           (std::is_arithmetic<B>::value || std::is_enum<B>::value),
                                       decltype(+A() + +B())>::type;
}
template <class A, class B> constexpr __warpc::Common<A, B> min(A a, B b) {
    typedef __warpc::Common<A, B> T;
    return T(b) < T(a) || a != a ? T(b) : T(a);
}
template <class A, class B> constexpr __warpc::Common<A, B> max(A a, B b) {
    typedef __warpc::Common<A, B> T;
    return T(a) < T(b) || a != a ? T(b) : T(a);
}

// CUDA's additions to the C library. As templates they yield to a C library that has them too.
#define WARPC_MATH(name, value)                                                                                        \
    template <class = void> double name(double x) { return value; }                                                    \
    template <class = void> float name##f(float x) { return (float)name<>(x); }
WARPC_MATH(rsqrt, 1 / sqrt(x))
WARPC_MATH(rcbrt, 1 / cbrt(x))
WARPC_MATH(sinpi, x == floor(x) ? copysign(x - x, x) : (double)sinl(M_PIl * remainder(x, 2)))
WARPC_MATH(cospi, sinpi<>(0.5 - fabs(remainder(x, 2))))
WARPC_MATH(normcdf, erfc(-x * M_SQRT1_2) / 2)
#undef WARPC_MATH

// A `__host__ __device__` function may name these, so long as the host never gets there. They have no definitions.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
void __syncthreads();
void __syncwarp(unsigned mask = ~0u);
void __threadfence();
void __threadfence_block();
