// The error, gamma and Bessel functions. The last exist only in double precision, and serve float from there.
#include "warpc/math/exponential.h"
#include "warpc/math/trigonometric.h"

namespace __warpc_math {

// exp(x^2) erfc(x) for 0 <= x <= 2^precision, after Shepherd and Laframboise, Mathematics of Computation 36 (1981).
template <class T> __device__ inline T erfcx_of_positive(T x) {
    Pair<T> sum = exact_sum(fmax(x, T(4)), fmin(x, T(4)));
    T reciprocal = quick_reciprocal(sum.high), t = madd(2 * x, reciprocal, T(-1));
    // t = (x - 4) / (x + 4), corrected by its residual.
    t = madd(madd(-t, x, madd(T(-4), t + 1, x)), reciprocal, t);
    T p = erfcx_polynomial(t), inverse = quick_reciprocal(madd(T(2), x, T(1))), q = madd(p, inverse, inverse);
    return madd(madd(T(2), madd(-q, x, T(0.5)), p - q), inverse, q);
}

// erfc(x) 2^extra for x >= 0, given x^2 precisely.
template <class T> __device__ __forceinline__ T gaussian_tail(T x, Pair<T> square, int extra) {
    int exponent;
    T fraction = reduced_exp(Pair<T>{-square.high, -square.low}, &exponent), factor = erfcx_of_positive(x);
    return square.high > T(Format<T>::bias) ? T(0) : scale(madd(factor, fraction, factor), exponent + extra);
}

template <class T> __device__ inline T erfc(T x) {
    T tail = gaussian_tail(fabs(x), exact_product(x, x), 0);
    return x < 0 ? 2 - tail : tail;
}

template <class T> __device__ inline T erfcx(T x) {
    bool is_huge = fabs(x) > power_of_two<T>(Format<T>::precision);
    T value = is_huge ? over(T(0.5641895835477563), fabs(x)) : erfcx_of_positive(fabs(x));
    return x < 0 ? scaled_exp(exact_product(x, x), 1) - value : value;
}

template <class T> __device__ inline T normcdf(T x) {
    T tail = gaussian_tail(fabs(x) * T(0.7071067811865476), exact_product(x, T(0.5) * x), -1);
    return x > 0 ? 1 - tail : tail;
}

__device__ __forceinline__ float erf(float x) {
    float a = fabs(x), small = madd(erf_polynomial(x * x), a, a);
    float large = 1 - quick_exp2(erfc_exponent_polynomial(fmin(a, 4.0f) - 1));
    return copysign(a >= 1 ? large : small, x);
}

__device__ inline double erf(double x) {
    double a = fabs(x);
    if (!(a >= 1)) return madd(erf_polynomial(x * x), x, x);
    int exponent;
    double fraction = reduced_exp(Pair<double>{erfc_logarithm_polynomial(fmin(a, 6.0) - 1), -0.0}, &exponent);
    double power = power_of_two<double>(exponent);
    return copysign(madd(-power, fraction, 1 - power), x);
}

// The x with erfc(x) = q, for a small q. Newton's method works on log(erfc(x)), which is nearly a parabola.
__device__ inline double invert_small_erfc(double q) {
    if (!(q > 0)) return q == 0 ? infinity<double>() : not_a_number<double>();
    Pair<double> target = precise_log(q);
    double x = root(-target.high - 0.5 * __warpc_math::log(-2.8 * target.high));
    for (int step = 0; step < 3; step++) {
        double scaled = erfcx_of_positive(x), slope = 0.886226925452758 * scaled;
        x = madd(madd(-x, x, -target.high) + __warpc_math::log(scaled) - target.low, slope, x);
    }
    return x;
}

// erfinv(y), given 1 - y^2 and 1 - |y| precisely. The ranges are those of Giles, "Approximating the erfinv function"
// (2011).
__device__ inline double invert_erf(double y, double gap, double margin) {
    if (unlikely(!(gap > 0.00194))) return copysign(invert_small_erfc(margin), y);
    return madd(y, erfinv_middle_polynomial(-3 - __warpc_math::log(gap)), y * 0.875);
}

__device__ inline float invert_erf(float y, float gap, float) {
    float w = -quick_log2(gap);
    if (!unlikely(!(w < 8))) return madd(y, erfinv_polynomial(w), y * 0.875f);
    w = -__warpc_math::log(gap);
    float inverse = rsqrtf(w), rough = w * inverse, scaled = y * madd(madd(-rough, rough, w), 0.5f * inverse, rough);
    return gap == 0 ? y * w : madd(scaled, erfinv_tail_polynomial(inverse - 0.25f), scaled);
}

template <class T> __device__ inline T erfinv(T y) { return invert_erf(y, madd(-y, y, T(1)), 1 - fabs(y)); }
template <class T> __device__ inline T erfcinv(T q) { return invert_erf(1 - q, q * (2 - q), fmin(q, 2 - q)); }
template <class T> __device__ inline T normcdfinv(T p) {
    return madd(T(-1.4142135623730951), __warpc_math::erfcinv(2 * p), T(0));
}

// Stirling's series for lgamma(x), x >= 8.
template <class T> __device__ inline Pair<T> stirling(T x) {
    Pair<T> logarithm = precise_log(x), less_one = exact_sum(logarithm.high, T(-1));
    Pair<T> main = product(Pair<T>{less_one.high, less_one.low + logarithm.low}, x - T(0.5));
    T inverse = quick_reciprocal(x), rest = madd(inverse, stirling_polynomial(inverse * inverse), T(0.41893853320467274));
    Pair<T> sum = exact_sum(main.high, rest);
    return main.high < infinity<T>() ? exact_sum(sum.high, sum.low + main.low) : Pair<T>{main.high, 0};
}

// For -8 < x < 8, by the recurrence from the nearest whole number.
template <class T> __device__ inline T small_gamma(T x) {
    T whole = rint(x), d = x - whole, above = 1, below = madd(d, gamma_polynomial(d), T(1));
    for (T k = 1; k < whole; k++) above *= d + k;
    for (T k = 0; k >= whole; k--) below *= d + k;
    return over(above, below);
}

template <class T> __device__ inline T gamma_of_positive(T x) {
    if (x < 8) return small_gamma(x);
    return x > 200 ? infinity<T>() : scaled_exp(stirling(x), 0);
}

__device__ inline double tgamma(double x) {
    if (x > 0) return gamma_of_positive(x);
    if (x == 0) return 1 / x;
    if (x != x || x == trunc(x)) return not_a_number<double>();
    if (x > -8) return small_gamma(x);
    Pair<double> reflected = stirling(-x);
    double ratio = -2 * half_pi<double>().high / (x * __warpc_math::sinpi(x));
    return ratio * scaled_exp(Pair<double>{-reflected.high, -reflected.low}, 200) * 0x1p-200;
}

template <class T> __device__ inline T lgamma_of_positive(T x) {
    // Far from its zeros, the series needs no more precision than T has.
    bool is_large = x >= 8, is_small = x < T(0.7);
    T rest = x, factor = 1;
    for (; !is_large && rest > 3; rest -= 1) factor *= rest - 1;
    T logarithm = __warpc_math::log(is_large || is_small ? x : factor);
    if (is_large) {
        T inverse = quick_reciprocal(x), series = stirling_polynomial(inverse * inverse);
        return madd(x - T(0.5), logarithm - 1, madd(inverse, series, T(0.41893853320467274)));
    }
    bool is_near_one = is_small ? x < T(0.5) : x < T(1.5);
    T d = rest - ((is_near_one ? 1 : 2) - (is_small ? 1 : 0));
    return madd(d, is_near_one ? lgamma1_polynomial(d) : lgamma2_polynomial(d), is_small ? -logarithm : logarithm);
}

__device__ inline double lgamma(double x) {
    if (!(x < 0)) return lgamma_of_positive(x);
    if (x == trunc(x)) return infinity<double>();
    if (x > -0x1p-60) return -__warpc_math::log(-x);
    if (x > -8) return __warpc_math::log(fabs(small_gamma(x)));
    return __warpc_math::log(2 * half_pi<double>().high / fabs(x * __warpc_math::sinpi(x))) - lgamma_of_positive(-x);
}

// Negative arguments are rare, and need the precision of double.
__device__ inline float tgamma(float x) {
    return unlikely(!(x > 0)) ? float(__warpc_math::tgamma(double(x))) : gamma_of_positive(x);
}
__device__ inline float lgamma(float x) {
    return unlikely(x < 0) ? float(__warpc_math::lgamma(double(x))) : lgamma_of_positive(x);
}

struct Bessel { double j0, j1, y0, y1; };

// Hankel's expansions, for x >= 25.
__device__ inline void hankel(int order, double x, double *first_kind, double *second_kind) {
    double term = 1, p = 1, q = 0, sine, cosine;
    for (int k = 1; k < 24; k += 2) {
        term *= (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        q += term;
        term *= ((2 * k + 1) * (2 * k + 1) - 4 * order * order) / (8 * (k + 1) * x);
        p += term;
    }
    __warpc_math::sincos(x, &sine, &cosine);
    double c = order ? sine - cosine : sine + cosine, s = order ? -sine - cosine : sine - cosine;
    double size = 0.5641895835477563 / root(x);
    *first_kind = x == infinity<double>() ? 0 : size * (p * c - q * s);
    *second_kind = x == infinity<double>() ? 0 : size * (p * s + q * c);
}

// For x >= 0. Below 25, Miller's backward recurrence gives every J, and Neumann's series makes Y from them.
__device__ inline Bessel bessel(double x) {
    const double two_over_pi = 0.6366197723675814;
    Bessel result;
    if (!(x < 25)) {
        hankel(0, x, &result.j0, &result.y0);
        hankel(1, x, &result.j1, &result.y1);
        return result;
    }
    double logarithm = __warpc_math::log(x) - 0.11593151565841244;
    if (x < 0x1p-32) return {1, 0.5 * x, two_over_pi * logarithm, -two_over_pi / x};
    double even = 0x1p-900, odd = 0, norm = 0, series0 = 0, series1 = 0;
    for (int k = int(0.8 * x) + 16; k > 0; k--) {
        double lower = 4 * k / x * even - odd, weight = (k & 1 ? 2.0 : -2.0) / k;
        norm += 2 * even;
        series0 += weight * even;
        series1 += 0.5 * weight * (lower - odd);
        odd = lower;
        even = (4 * k - 2) / x * odd - even;
    }
    norm += even;
    double y0 = madd(logarithm, even, series0), y1 = madd(logarithm, odd, -even / x) - series1;
    return {even / norm, odd / norm, two_over_pi * (y0 / norm), two_over_pi * (y1 / norm)};
}

__device__ inline double j0(double x) { return bessel(fabs(x)).j0; }
__device__ inline double j1(double x) { return top_word(x) < 0 ? -bessel(-x).j1 : bessel(x).j1; }
__device__ inline double y0(double x) { return x < 0 ? not_a_number<double>() : bessel(fabs(x)).y0; }
__device__ inline double y1(double x) { return x < 0 ? not_a_number<double>() : bessel(fabs(x)).y1; }

__device__ inline double recur_upwards(int order, double x, double previous, double current) {
    for (int k = 1; k < order && fabs(current) < infinity<double>(); k++) {
        double next = 2 * k / x * current - previous;
        previous = current;
        current = next;
    }
    return order == 0 ? previous : current;
}

__device__ inline double yn(int order, double x) {
    Bessel low = bessel(fabs(x));
    return order < 0 || x < 0 ? not_a_number<double>() : recur_upwards(order, fabs(x), low.y0, low.y1);
}

__device__ inline double jn(int order, double x) {
    if (order < 0) return not_a_number<double>();
    double a = fabs(x), value = 1, ratio = 0;
    Bessel low = bessel(a);
    if (order < 2 || !(a < order)) {
        value = recur_upwards(order, a, low.j0, low.j1);
    } else {
        // Upwards would be unstable here, so the ratios of neighbours come from a continued fraction.
        for (int k = order + 20 + int(root(40.0 * order)); k > 1; k--) {
            ratio = a / madd(-a, ratio, 2.0 * k);
            if (k <= order) value *= ratio;
        }
        value *= fabs(low.j1) > fabs(low.j0) ? low.j1 : low.j0 * a / madd(-a, ratio, 2.0);
    }
    return top_word(x) < 0 && (order & 1) ? -value : value;
}

// The modified function of order 0 or 1, for x >= 0: its power series, or its asymptotic one.
__device__ inline double modified_bessel(int order, double x) {
    double sum = 1;
    if (x < 20) {
        Pair<double> square = exact_product(0.5 * x, 0.5 * x);
        for (int k = 40; k > 0; k--) sum = 1 + madd(sum, square.high, sum * square.low) / (k * (k + order));
        return order ? 0.5 * x * sum : sum;
    }
    for (int k = 36; k > 0; k--) sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
    return x > 1000 ? infinity<double>()
                    : scaled_exp(Pair<double>{x, 0}, -8) * (256 * 0.3989422804014327 * sum / root(x));
}

__device__ inline double cyl_bessel_i0(double x) { return modified_bessel(0, fabs(x)); }
__device__ inline double cyl_bessel_i1(double x) { return copysign(modified_bessel(1, fabs(x)), x); }

}
