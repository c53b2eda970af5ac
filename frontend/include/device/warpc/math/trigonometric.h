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

// Pi / 2 in three parts. All are positive, so that subtracting none of them keeps the sign of a zero.
template <class T> struct Quarter { T high, middle, low; };
__device__ __forceinline__ Quarter<float> quarter(float) { return {0x1.921fb4p+0f, 0x1.4442dp-24f, 0x1.846989p-48f}; }
__device__ __forceinline__ Quarter<double> quarter(double) {
    return {0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107};
}
// Whether an angle is too large for those three.
__device__ __forceinline__ bool is_huge(float x) { return fabs(x) > 0x1p16f; }
__device__ __forceinline__ bool is_huge(double x) { return fabs(x) > 0x1p30; }

template <class T> __device__ __forceinline__ Angle<T> reduce(T x) {
    T rounded = madd(x, T(0.6366197723675814), Format<T>::rounder), count = rounded - Format<T>::rounder;
    Quarter<T> parts = quarter(x);
    Angle<T> angle = {madd(count, -parts.low, madd(count, -parts.middle, madd(count, -parts.high, x))), low_word(rounded)};
    if (unlikely(is_huge(x))) {
        angle = reduce_huge(x);
        if (x < 0) angle = {-angle.rest, -angle.quarters};
        if (fabs(x) == infinity<T>()) angle.rest = not_a_number<T>();
    }
    return angle;
}

// The sine, given the sine and cosine of what is left after some quarter turns.
template <class T> __device__ __forceinline__ T turn(T sine, T cosine, int quarters) {
    T value = quarters & 1 ? cosine : sine;
    return with_top_word(value, top_word(value) ^ (unsigned(quarters) << 30 & 0x80000000));
}

template <class T> __device__ __forceinline__ T sine_after(Angle<T> angle, int more_quarters) {
    // The cube of either zero is +0 here, so the sine of -0 stays -0.
    T r = angle.rest, z = times(r, r), cube = madd(z, r, T(0));
    return turn(madd(sin_polynomial(z), cube, r), madd(z, cos_polynomial(z), T(1)), angle.quarters + more_quarters);
}

template <class T> __device__ __forceinline__ T sin(T x) { return sine_after(reduce(x), 0); }
template <class T> __device__ __forceinline__ T cos(T x) { return sine_after(reduce(x), 1); }

template <class T> __device__ __forceinline__ void sincos(T x, T *sine, T *cosine) {
    Angle<T> angle = reduce(x);
    *sine = sine_after(angle, 0);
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

template <class T> __device__ __forceinline__ void sincospi(T x, T *sine, T *cosine) {
    T small = x;
    if (unlikely(fabs(x) > power_of_two<T>(Format<T>::precision - 4))) small = madd(rint(T(0.5) * x), T(-2), x);
    T rounded = madd(small, T(2), Format<T>::rounder), r = madd(rounded - Format<T>::rounder, T(-0.5), small);
    T z = r * r, even = madd(z, cospi_polynomial(z), T(1));
    T odd = madd(r, 2 * half_pi<T>().high, r * madd(z, sinpi_polynomial(z), 2 * half_pi<T>().low));
    // A sine that is zero has the sign of x, and such a cosine is positive.
    T value = turn(odd, even, low_word(rounded));
    *sine = value == 0 ? x * 0 : value;
    *cosine = turn(odd, even, low_word(rounded) + 1) + T(0);
}

template <class T> __device__ inline T sinpi(T x) {
    T sine, cosine;
    __warpc_math::sincospi(x, &sine, &cosine);
    return sine;
}

template <class T> __device__ inline T cospi(T x) {
    T sine, cosine;
    __warpc_math::sincospi(x, &sine, &cosine);
    return cosine;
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
    // A NaN in either makes one in the ratio.
    bool is_steep = b > a, is_backwards = top_word(x) < 0;
    T ratio = over(is_steep ? a : b, is_steep ? b : a), diagonal = a == 0 ? T(0) : T(1);
    T angle = atan_within_one(a == b ? diagonal : ratio);
    T quarters = is_steep ? T(1) : is_backwards ? T(2) : T(0);
    angle =
        madd(quarters, half_pi<T>().high, madd(quarters, half_pi<T>().low, is_steep != is_backwards ? -angle : angle));
    return copysign(angle, y);
}

}
