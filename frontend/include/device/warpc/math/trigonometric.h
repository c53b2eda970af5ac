// The circular functions and their inverses.
#include "warpc/math/coefficients.h"

namespace __warpc_math {

// An angle as a number of quarter turns, and the rest.
template <class T> struct Angle {
    T rest;
    int quarters;
};

// Payne and Hanek's reduction of mantissa 2^exponent: only the bits of 2 / pi that give the last two bits of the
// quotient and its fraction are multiplied in.
__device__ inline Angle<double> reduce_huge(unsigned long long mantissa, int exponent) {
    int word = (exponent + 62) >> 6, shift = (exponent + 62) & 63;
    unsigned long long a = two_over_pi[word], b = two_over_pi[word + 1];
    unsigned long long c = two_over_pi[word + 2], d = two_over_pi[word + 3];
    unsigned long long first = a << shift | b >> 1 >> (63 - shift), second = b << shift | c >> 1 >> (63 - shift);
    unsigned long long carried = __umul64hi(mantissa, c << shift | d >> 1 >> (63 - shift));
    unsigned long long low = mantissa * second + carried;
    unsigned long long high = mantissa * first + __umul64hi(mantissa, second) + (low < carried);

    // The fraction is taken as signed, in three parts that each fit a double.
    long long top = (long long)(high << 2);
    double upper = double(top >> 32) * 0x1p-32, middle = double((unsigned)top) * 0x1p-64;
    Pair<double> fraction = exact_sum(upper, middle);
    fraction = exact_sum(fraction.high, fraction.low + double(low >> 11) * 0x1p-115);
    fraction.low += double(unsigned(low) & 0x7ff) * 0x1p-126;
    Pair<double> rest = product(fraction, half_pi<double>());
    return {rest.high + rest.low, int(high >> 62) + (top < 0)};
}

// The same for the 24 bits of a float, which need half the work.
__device__ inline Angle<float> reduce_huge(float x) {
    int bits = __float_as_int(x), position = (bits >> 23 & 255) - 150 + 62;
    unsigned long long mantissa = (bits & 0x7fffff) | 0x800000;
    int word = position >> 6, shift = position & 63;
    unsigned long long a = two_over_pi[word], b = two_over_pi[word + 1], c = two_over_pi[word + 2];
    unsigned long long first = a << shift | b >> 1 >> (63 - shift), second = b << shift | c >> 1 >> (63 - shift);
    unsigned long long high = mantissa * first + (mantissa * (second >> 32) >> 32);
    long long top = (long long)(high << 2);
    return {float(double(top) * 0x1.921fb54442d18p-64), int(high >> 62) + (top < 0)};
}

__device__ inline Angle<double> reduce_huge(double x) {
    long long bits = __double_as_longlong(x);
    return reduce_huge((bits & 0xfffffffffffffll) | 1ll << 52, int(bits >> 52 & 2047) - 1075);
}

// What is left of pi / 2 after the two parts of `half_pi`, and how large an angle those three can reduce.
__device__ __forceinline__ float half_pi_remnant(float) { return -0x1.ee59dap-50f; }
__device__ __forceinline__ double half_pi_remnant(double) { return -0x1.f1976b7ed8fbcp-110; }
__device__ __forceinline__ bool is_moderate(float x) { return !(fabs(x) > 0x1p16f); }
__device__ __forceinline__ bool is_moderate(double x) { return !(fabs(x) > 0x1p30); }

template <class T> __device__ __forceinline__ Angle<T> reduce(T x) {
    T rounded = madd(x, T(0.6366197723675814), Format<T>::rounder), count = Format<T>::rounder - rounded;
    T rest = madd(count, half_pi_remnant(x), madd(count, half_pi<T>().low, madd(count, half_pi<T>().high, x)));
    Angle<T> angle = {rest, low_word(rounded)};
    if (!is_moderate(x) && fabs(x) < infinity<T>()) {
        angle = reduce_huge(x);
        if (x < 0) angle = {-angle.rest, -angle.quarters};
    }
    return angle;
}

// The sine, given the sine and cosine of what is left after some quarter turns.
template <class T> __device__ __forceinline__ T turn(T sine, T cosine, int quarters) {
    T value = quarters & 1 ? cosine : sine;
    return quarters & 2 ? -value : value;
}

template <class T> __device__ __forceinline__ T sine_after(Angle<T> angle, int more_quarters) {
    T r = angle.rest, z = r * r;
    return turn(madd(z * sin_polynomial(z), r, r), madd(z, cos_polynomial(z), T(1)), angle.quarters + more_quarters);
}

template <class T> __device__ __forceinline__ T sin(T x) { return x == 0 ? x : sine_after(reduce(x), 0); }
template <class T> __device__ __forceinline__ T cos(T x) { return sine_after(reduce(x), 1); }

template <class T> __device__ __forceinline__ void sincos(T x, T *sine, T *cosine) {
    Angle<T> angle = reduce(x);
    *sine = x == 0 ? x : sine_after(angle, 0);
    *cosine = sine_after(angle, 1);
}

template <class T> __device__ inline T tan(T x) {
    Angle<T> angle = reduce(x);
    T r = angle.rest, factor = r * r * tan_polynomial(r * r), value = madd(factor, r, r);
    if (angle.quarters & 1) {
        // One step of Newton's method also takes in what rounding the tangent lost.
        T lost = madd(factor, r, r - value), y = -quick_reciprocal(value);
        value = madd(madd(y, lost, madd(y, value, T(1))), y, y);
    }
    return x == 0 ? x : value;
}

// sin(pi x + more_quarters pi / 2).
template <class T> __device__ __forceinline__ T sine_of_half_turns(T x, int more_quarters) {
    // Every number this large is even.
    if (fabs(x) >= power_of_two<T>(Format<T>::precision)) x *= 0;
    T count = rint(2 * x), r = madd(count, T(-0.5), x), z = r * r;
    T sine = madd(r, 2 * half_pi<T>().high, r * madd(z, sinpi_polynomial(z), 2 * half_pi<T>().low));
    return turn(sine, madd(z, cospi_polynomial(z), T(1)), int((long long)count) + more_quarters);
}

template <class T> __device__ inline T sinpi(T x) { return x == trunc(x) ? x * 0 : sine_of_half_turns(x, 0); }
template <class T> __device__ inline T cospi(T x) { return sine_of_half_turns(x, 1) + T(0); }

template <class T> __device__ inline void sincospi(T x, T *sine, T *cosine) {
    *sine = __warpc_math::sinpi(x);
    *cosine = __warpc_math::cospi(x);
}

// The arcsine of a, if that is small, or else half of its arccosine. It is the sum of the pair.
template <class T> __device__ __forceinline__ Pair<T> reduced_asin(T a, bool is_small) {
    T z = is_small ? a * a : madd(a, T(-0.5), T(0.5)), s = is_small ? a : root(z);
    return {s, s * z * asin_polynomial(z)};
}

template <class T> __device__ inline T asin(T x) {
    bool is_small = fabs(x) < T(0.57);
    Pair<T> part = reduced_asin(fabs(x), is_small);
    T large = madd(T(-2), part.high, half_pi<T>().high) + madd(T(-2), part.low, half_pi<T>().low);
    return copysign(is_small ? part.high + part.low : large, x);
}

template <class T> __device__ inline T acos(T x) {
    bool is_small = fabs(x) < T(0.57);
    Pair<T> part = reduced_asin(fabs(x), is_small);
    if (is_small) return half_pi<T>().high - (x + (copysign(part.low, x) - half_pi<T>().low));
    return 2 * (x > 0 ? part.high + part.low : half_pi<T>().high - (part.high + (part.low - half_pi<T>().low)));
}

template <class T> __device__ __forceinline__ T atan_within_one(T t) {
    return madd(t * t * atan_polynomial(t * t), t, t);
}

template <class T> __device__ inline T atan(T x) {
    T a = fabs(x), angle = atan_within_one(a > 1 ? quick_reciprocal(a) : a);
    return copysign(a > 1 ? half_pi<T>().high - (angle - half_pi<T>().low) : angle, x);
}

template <class T> __device__ inline T atan2(T y, T x) {
    T a = fabs(x), b = fabs(y);
    T ratio = a == b ? T(a == 0 ? 0 : 1) : over(fmin(a, b), fmax(a, b)), angle = atan_within_one(ratio);
    bool is_steep = b > a, is_backwards = top_word(x) < 0;
    T quarters = T(is_steep ? 1 : is_backwards ? 2 : 0);
    angle =
        madd(quarters, half_pi<T>().high, madd(quarters, half_pi<T>().low, is_steep != is_backwards ? -angle : angle));
    return x != x || y != y ? x + y : copysign(angle, y);
}

}
