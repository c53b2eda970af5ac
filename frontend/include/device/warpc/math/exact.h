// The functions that take numbers apart and put them together. None of them makes an error.
#include "warpc/math/basics.h"

namespace __warpc_math {

// Scales a subnormal number by 2^precision.
template <class T> __device__ __forceinline__ T normalized(T x) {
    return x < Format<T>::least_normal ? times(x, power_of_two<T>(Format<T>::precision)) : x;
}

// Returns m in [low, 2 low) such that x = m 2^exponent, for a positive, finite x.
template <class T> __device__ __forceinline__ T split(T x, T low, int *exponent) {
    bool is_subnormal = x < Format<T>::least_normal;
    x = normalized(x);
    int steps = int(unsigned(top_word(x)) - top_word(low)) >> Format<T>::exponent_shift;
    *exponent = is_subnormal ? steps - Format<T>::precision : steps;
    return with_top_word(x, top_word(x) - (unsigned(steps) << Format<T>::exponent_shift));
}

template <class T> __device__ __forceinline__ bool is_ordinary(T x) { return x != 0 && fabs(x) < infinity<T>(); }

// Multiplies a number near 1 by a power of two that may be beyond the range of T. It rounds once.
template <class T> __device__ __forceinline__ T scale(T x, int exponent) {
    int limit = 2 * (Format<T>::bias - 1);
    exponent = min(max(exponent, -limit), limit);
    return times(times(x, power_of_two<T>(exponent >> 1)), power_of_two<T>(exponent - (exponent >> 1)));
}

template <class T> __device__ inline T frexp(T x, int *exponent) {
    *exponent = 0;
    return is_ordinary(x) ? copysign(split(fabs(x), T(0.5), exponent), x) : x;
}

template <class T> __device__ inline T ldexp(T x, long long exponent) {
    bool is_moderate = exponent > -Format<T>::bias && exponent <= Format<T>::bias;
    if (!unlikely(!is_moderate)) return times(x, power_of_two<T>(int(exponent)));
    int own;
    T fraction = __warpc_math::frexp(x, &own);
    return scale(fraction, own + int(min(max(exponent, -10000ll), 10000ll)));
}

template <class T> __device__ inline int ilogb(T x) {
    int exponent;
    __warpc_math::frexp(x, &exponent);
    return is_ordinary(x) ? exponent - 1 : fabs(x) == infinity<T>() ? 0x7fffffff : -0x7fffffff - 1;
}

template <class T> __device__ inline T logb(T x) {
    return is_ordinary(x) ? T(__warpc_math::ilogb(x)) : x == 0 ? -infinity<T>() : fabs(x);
}

template <class T> __device__ inline T modf(T x, T *whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == infinity<T>() ? T(0) : x - *whole, x);
}

__device__ __forceinline__ float step_bits(float x, int by) { return __int_as_float(__float_as_int(x) + by); }
__device__ __forceinline__ double step_bits(double x, int by) {
    return __longlong_as_double(__double_as_longlong(x) + by);
}

template <class T> __device__ inline T nextafter(T from, T to) {
    if (from != from || to != to) return from + to;
    if (from == to) return to;
    if (from == 0) return copysign(step_bits(T(0), 1), to);
    return step_bits(from, (from < to) == (from > 0) ? 1 : -1);
}

// Long division of positive, finite numbers, many bits at a step. Gives the low bits of the quotient too.
template <class T> __device__ inline T divide_fully(T x, T y, unsigned *quotient) {
    const int step = Format<T>::precision - 4;
    *quotient = 0;
    if (x < y) return x;
    int x_exponent, y_exponent;
    T rest = split(x, T(1), &x_exponent), divisor = split(y, T(1), &y_exponent);
    T reciprocal = quick_reciprocal(divisor);
    int left = x_exponent - y_exponent;
    do {
        int bits = min(left, step);
        rest = times(rest, power_of_two<T>(bits));
        // The nearest quotient is near enough to leave a rest that is exact, but perhaps negative.
        T digits = rint(times(rest, reciprocal));
        rest = madd(-digits, divisor, rest);
        if (rest < 0) {
            rest += divisor;
            digits -= 1;
        }
        *quotient = unsigned(((unsigned long long)*quotient << bits) + (unsigned long long)digits);
        left -= bits;
    } while (left > 0);
    return scale(rest, y_exponent);
}

template <class T> __device__ inline T fmod(T x, T y) {
    // A small quotient takes one step of the division, and no scaling.
    T divisor = fabs(y), estimate = times(fabs(x), quick_reciprocal(divisor));
    if (!unlikely(!(estimate < T(0x1p20) && divisor < T(0x1p100)))) {
        T rest = madd(Format<T>::rounder - (estimate + Format<T>::rounder), divisor, fabs(x));
        return fabs(x) < divisor ? x : copysign(rest < 0 ? rest + divisor : rest, x);
    }
    if (!(fabs(x) < infinity<T>() && fabs(y) > 0)) return not_a_number<T>();
    unsigned quotient;
    return copysign(divide_fully(fabs(x), fabs(y), &quotient), x);
}

template <class T> __device__ inline T remquo(T x, T y, int *signed_quotient) {
    *signed_quotient = 0;
    if (!(fabs(x) < infinity<T>() && fabs(y) > 0)) return not_a_number<T>();
    unsigned quotient;
    T rest = divide_fully(fabs(x), fabs(y), &quotient), gap = fabs(y) - rest;
    if (gap < rest || (gap == rest && (quotient & 1))) {
        rest = -gap;
        quotient++;
    }
    *signed_quotient = (top_word(x) ^ top_word(y)) < 0 ? -int(quotient & 7) : int(quotient & 7);
    return top_word(x) < 0 ? -rest : rest;
}

template <class T> __device__ inline T remainder(T x, T y) {
    int quotient;
    return __warpc_math::remquo(x, y, &quotient);
}

}
