// Exponentials, logarithms, powers, roots and the hyperbolic functions.
#include "warpc/math/coefficients.h"
#include "warpc/math/exact.h"

namespace __warpc_math {

// 2^(x factor), with the hardware's exponential. Saturating keeps the whole part of the exponent within +-126, and
// leaves the rest to overflow or underflow on its own.
__device__ __forceinline__ float quick_power(float x, Pair<float> factor) {
    float position = saturated_madd(x, factor.high * (1.0f / 252), 0.5f);
    float biased = madd(position, 252.0f, 0x1.8p23f + 1);
    float fraction = madd(x, factor.low, madd(x, factor.high, (0x1.8p23f + 127) - biased));
    return times(quick_exp2(fraction), __int_as_float(__float_as_uint(biased) << 23));
}

// Writes exp(x) as (1 + result) 2^exponent.
template <class T> __device__ __forceinline__ T reduced_exp(Pair<T> x, int *exponent) {
    T rounded = madd(x.high, log2e<T>().high, Format<T>::rounder);
    *exponent = low_word(rounded) - low_word(Format<T>::rounder);
    T whole = Format<T>::rounder - rounded;
    T r = madd(whole, ln2<T>().high, x.high) + madd(whole, ln2<T>().low, x.low);
    return madd(r * r, exp_polynomial(r), r);
}

// exp(x) 2^extra.
template <class T> __device__ __forceinline__ T scaled_exp(Pair<T> x, int extra) {
    int exponent;
    T near_one = 1 + reduced_exp(x, &exponent);
    T result = with_top_word(near_one, top_word(near_one) + (unsigned(exponent + extra) << Format<T>::exponent_shift));
    // That was wrong if the result is not a normal number.
    if (unlikely(!(fabs(x.high) < T(0.69) * (Format<T>::bias - 3 - abs(extra))))) {
        result = scale(near_one, exponent + extra);
        if (fabs(x.high) > T(2 * Format<T>::bias)) result = x.high < 0 ? T(0) : infinity<T>();
    }
    return result;
}

__device__ __forceinline__ float exp(float x) {
    // Both parts of the factor are positive, so that an infinity stays one.
    return quick_power(x, log2e<float>());
}
__device__ __forceinline__ float exp10(float x) { return quick_power(x, {0x1.a934f0p+1f, 0x1.2f346ep-24f}); }
__device__ inline double exp(double x) { return scaled_exp(Pair<double>{x, -0.0}, 0); }
__device__ inline double exp2(double x) { return scaled_exp(product(ln2<double>(), x), 0); }
__device__ inline double exp10(double x) {
    return scaled_exp(product(Pair<double>{0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53}, x), 0);
}

template <class T> __device__ inline T expm1(T x) {
    if (fabs(x) < T(0.41)) return x == 0 ? x : madd(x * x, exp_polynomial(x), x);
    if (x < -T(Format<T>::precision)) return -1;
    if (x > T((Format<T>::bias + 1) * 0.6932)) return infinity<T>();
    int exponent;
    T fraction = reduced_exp(Pair<T>{x, T(-0.0)}, &exponent);
    T half = power_of_two<T>(exponent - 1);
    return 2 * madd(half, fraction, half - T(0.5));
}

// The logarithm of what is not positive and finite, or else `result`, which must be finite.
__device__ __forceinline__ double or_special_log(double x, double result) {
    if (unlikely(!(x > 0 && x < infinity<double>()))) {
        result = x == 0 ? -infinity<double>() : x > 0 ? x : not_a_number<double>();
    }
    return result;
}

// The hardware's logarithm knows those cases. Otherwise this much of it is lost in rounding.
__device__ __forceinline__ float or_special_log(float x, float result) {
    return madd(quick_log2(normalized(x)), 0x1p-80f, result);
}

__device__ __forceinline__ float log(float x) {
    int exponent;
    float f = split(x, 2.0f / 3, &exponent) - 1;
    return or_special_log(x, madd(float(exponent), ln2<float>().high, madd(f * f, log_polynomial(f), f)));
}

__device__ __forceinline__ float log2(float x) {
    int exponent;
    float f = split(x, 0.70710678f, &exponent) - 1;
    float tail = f * madd(f, log2_polynomial(f), log2e<float>().low);
    return or_special_log(x, madd(f, log2e<float>().high, tail) + float(exponent));
}

__device__ __forceinline__ float log10(float x) {
    int exponent;
    float f = split(x, 0.70710678f, &exponent) - 1, whole = float(exponent);
    Pair<float> of_two = constant<float>(0.3010299956639812, 0), of_e = constant<float>(0.4342944819032518, 0);
    float tail = madd(f, madd(f * of_two.high, log2_polynomial(f), of_e.low), whole * of_two.low);
    return or_special_log(x, madd(whole, of_two.high, madd(f, of_e.high, tail)));
}

__device__ inline float log1p(float x) {
    // The exponent that brings 1 + x near one, in its place in the word.
    unsigned shift = (__float_as_uint(1 + x) - __float_as_uint(2.0f / 3)) & 0xff800000;
    // (1 + x) / 2^exponent - 1, without the rounding of 1 + x.
    float scaled = __uint_as_float(__float_as_uint(x) - shift);
    Pair<float> sum = exact_sum(madd(0.25f, __uint_as_float(__float_as_uint(4.0f) - shift), -1.0f), scaled);
    float f = sum.high, tail = madd(f, madd(f, log_polynomial(f), -sum.low), sum.low);
    float result = madd(float(int(shift)), ln2<float>().high * 0x1p-23f, f + tail);
    return x == 0 ? x : x > -1 && x < infinity<float>() ? result : quick_log2(1 + x);
}

// log(1 + f + extra) + exponent log(2), from 2 atanh(s) with s = f / (2 + f).
__device__ __forceinline__ double log_of_parts(double f, double extra, int exponent) {
    double s = times(f, moderate_reciprocal(2 + f)), z = s * s, half_square = 0.5 * f * f;
    double series = z * madd(z, atanh_polynomial(z), 2.0 / 3);
    double tail = madd(s, half_square + series, madd(double(exponent), ln2<double>().low, extra)) - half_square;
    return madd(double(exponent), ln2<double>().high, f + tail);
}

__device__ inline double log(double x) {
    int exponent;
    double f = split(x, 0.70710678, &exponent) - 1;
    return or_special_log(x, log_of_parts(f, 0, exponent));
}

__device__ inline double log1p(double x) {
    int exponent;
    double sum = 1 + x, m = split(sum, 0.70710678, &exponent);
    double f = exponent == 0 ? x : m - 1, lost = exponent == 0 ? 0 : (x - (sum - 1)) / sum;
    return x == 0 ? x : or_special_log(sum, log_of_parts(f, lost, exponent));
}

// The logarithm of a positive, finite number, to about ten more bits than T has.
template <class T> __device__ inline Pair<T> precise_log(T x) {
    int exponent;
    T f = split(x, T(0.70710678), &exponent) - 1, reciprocal = moderate_reciprocal(2 + f);
    Pair<T> s = {times(f, reciprocal), 0};
    s.low = madd(-s.high, f, madd(T(-2), s.high, f)) * reciprocal;
    Pair<T> square = product(s, s), two_thirds = constant<T>(0x1.5555555555555p-1, 0x1.5555555555555p-55);
    Pair<T> series = exact_sum(two_thirds.high, madd(square.high, atanh_polynomial(square.high), two_thirds.low));
    Pair<T> tail = product(product(square, s), series), whole = product(ln2<T>(), T(exponent));
    Pair<T> fraction = exact_sum(2 * s.high, tail.high), sum = exact_sum(whole.high, fraction.high);
    return exact_sum(sum.high, sum.low + (fraction.low + madd(T(2), s.low, tail.low) + whole.low));
}

__device__ __forceinline__ double log_times(double x, Pair<double> factor) {
    Pair<double> result = product(precise_log(x), factor);
    return or_special_log(x, result.high + result.low);
}
__device__ inline double log2(double x) { return log_times(x, log2e<double>()); }
__device__ inline double log10(double x) { return log_times(x, {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}); }

template <class T> __device__ inline T pow(T x, T y) {
    if (y == 2) return times(x, x);
    T size = fabs(x), result = scaled_exp(product(precise_log(size), y), 0);
    if (!unlikely(!(x > 0 && times(x, fabs(y)) < infinity<T>()))) return result;

    bool is_whole = y == trunc(y), is_odd = fabs(y - 2 * trunc(T(0.5) * y)) == 1;
    if (!is_ordinary(size) || fabs(y) == infinity<T>()) {
        result = size == 1 ? T(1) : (size > 1) == (y > 0) ? infinity<T>() : T(0);
    } else if (x < 0 && !is_whole) {
        result = not_a_number<T>();
    }
    if (is_odd && top_word(x) < 0) result = -result;
    if (x != x || y != y) result = x + y;
    return x == 1 || y == 0 ? T(1) : result;
}

// Writes a positive, finite x as m 8^exponent, and gives the cube root of m to about 21 bits.
template <class T> __device__ __forceinline__ T rough_cbrt(T x, T *m, int *exponent) {
    int binary;
    T fraction = split(x, T(1), &binary);
    *exponent = binary / 3;
    *m = times(fraction, power_of_two<T>(binary - 3 * *exponent));
    return T(quick_exp2(quick_log2(float(*m)) * (1.0f / 3)));
}

template <class T> __device__ inline T cbrt(T x) {
    T m;
    int exponent;
    T y = rough_cbrt(fabs(x), &m, &exponent), slope = T(quick_reciprocal(float(3 * y * y)));
    for (int bits = 20; bits < Format<T>::precision + 2; bits += 20) y = madd(madd(-times(y, y), y, m), slope, y);
    return is_ordinary(x) ? copysign(times(y, power_of_two<T>(exponent)), x) : x + x;
}

template <class T> __device__ inline T rcbrt(T x) {
    T m;
    int exponent;
    T y = T(quick_reciprocal(float(rough_cbrt(fabs(x), &m, &exponent))));
    for (int bits = 19; bits < Format<T>::precision; bits *= 2) {
        y = madd(madd(-times(y, y), times(m, y), T(1)), y * T(1.0 / 3), y);
    }
    return is_ordinary(x) ? copysign(times(y, power_of_two<T>(-exponent)), x) : over(T(1), x);
}

// The length of a vector, or its reciprocal. The terms are scaled so that their squares stay in range.
template <class T> __device__ inline T length(int count, const T *terms, bool inverts) {
    T largest = 0, sum = 0, error = 0;
    for (int index = 0; index < count; index++) largest = fmax(largest, fabs(terms[index]));
    int exponent = (top_word(largest) >> Format<T>::exponent_shift) - Format<T>::bias;
    exponent = min(max(exponent, 1 - Format<T>::bias), Format<T>::bias - 1);
    for (int index = 0; index < count; index++) {
        T term = times(terms[index], power_of_two<T>(-exponent));
        Pair<T> square = exact_product(term, term), total = exact_sum(fmax(sum, square.high), fmin(sum, square.high));
        sum = total.high;
        error += total.low + square.low;
    }
    T result = root(sum + error);
    if (inverts) {
        T y = over(T(1), result);
        Pair<T> near_one = product(exact_product(y, y), Pair<T>{sum, error});
        result = sum == 0 ? y : madd(1 - near_one.high - near_one.low, T(0.5) * y, y);
    }
    if (largest == infinity<T>()) return inverts ? T(0) : largest;
    return times(result, power_of_two<T>(inverts ? -exponent : exponent));
}

template <class T> __device__ inline T length(T a, T b, T c, T d, int count, bool inverts) {
    T terms[4] = {a, b, c, d};
    return length(count, terms, inverts);
}

template <class T> __device__ inline T hypot(T a, T b) {
    T large = fmax(fabs(a), fabs(b));
    T factor = large > power_of_two<T>(Format<T>::bias / 2 - 2) ? power_of_two<T>(-Format<T>::bias * 3 / 4) : T(1);
    if (large < power_of_two<T>(-Format<T>::bias / 3)) factor = power_of_two<T>(Format<T>::bias * 3 / 4);
    T x = times(a, factor), y = times(b, factor),
      inverse = with_top_word(factor, 2 * top_word(T(1)) - top_word(factor));
    return large == infinity<T>() ? large : times(root(madd(x, x, times(y, y))), inverse);
}

template <class T> __device__ inline T sinh(T x) {
    if (fabs(x) < 1) return x == 0 ? x : madd(x * x * sinh_polynomial(x * x), x, x);
    T quarter = scaled_exp(Pair<T>{fabs(x), T(-0.0)}, -2);
    return copysign(madd(T(2), quarter, T(-0.125) * quick_reciprocal(quarter)), x);
}

template <class T> __device__ inline T cosh(T x) {
    T quarter = scaled_exp(Pair<T>{fabs(x), T(-0.0)}, -2);
    return madd(T(2), quarter, T(0.125) * quick_reciprocal(quarter));
}

__device__ __forceinline__ float exp_of_twice(float x) { return quick_exp2(x * (2 * log2e<float>().high)); }
__device__ __forceinline__ double exp_of_twice(double x) { return __warpc_math::exp(2 * x); }

template <class T> __device__ __forceinline__ T tanh(T x) {
    T size = fabs(x), small = madd(x * x * tanh_polynomial(x * x), size, size);
    T large = madd(T(-2), quick_reciprocal(exp_of_twice(size) + 1), T(1));
    return copysign(size < T(0.75) ? small : large, x);
}

// Beyond this, 1 is lost beside a number's square.
template <class T> __device__ __forceinline__ T huge() { return power_of_two<T>(Format<T>::precision / 2 + 2); }

template <class T> __device__ inline T asinh(T x) {
    T a = fabs(x);
    bool is_huge = a > huge<T>();
    T result = __warpc_math::log1p(is_huge ? a - 1 : madd(a, over(a, 1 + root(madd(a, a, T(1)))), a));
    return copysign(is_huge ? result + ln2<T>().high : result, x);
}

template <class T> __device__ inline T acosh(T x) {
    T t = x - 1;
    bool is_huge = x > huge<T>();
    T result = __warpc_math::log1p(is_huge ? t : t + root(madd(t, t, 2 * t)));
    return t < 0 ? not_a_number<T>() : is_huge ? result + ln2<T>().high : result;
}

template <class T> __device__ inline T atanh(T x) {
    T a = fabs(x), ratio = over(a, 1 - a);
    return copysign(T(0.5) * __warpc_math::log1p(2 * (a < T(0.5) ? madd(a, ratio, a) : ratio)), x);
}

}
