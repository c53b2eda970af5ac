// What the maths library is built from. Most of it is written once, for T being float or double.
//
// Arithmetic whose rounding matters goes through these functions, which no option fuses or makes approximate.

namespace __warpc_math {

__warpc_op("fma") float madd(float a, float b, float c);
__warpc_op("fma") double madd(double a, double b, double c);
__warpc_op("fmul") float times(float a, float b);
__warpc_op("fmul") double times(double a, double b);
__warpc_op("fdiv") float over(float a, float b);
__warpc_op("fdiv") double over(double a, double b);
__warpc_op("fsqrt") float root(float a);
__warpc_op("fsqrt") double root(double a);
__warpc_op("fma.sat") float saturated_madd(float a, float b, float c);

__warpc_op("unlikely") bool unlikely(bool condition);

// The hardware's approximations. The quick ones flush subnormal numbers.
__warpc_op("ex2.approx") float exp2(float a);
__warpc_op("ex2.approx.ftz") float quick_exp2(float a);
__warpc_op("lg2.approx.ftz") float quick_log2(float a);
__warpc_op("rcp.approx.ftz") float quick_reciprocal(float a);
__device__ __forceinline__ double quick_reciprocal(double a) { return 1.0 / a; }

// The reciprocal of a number that is far from zero and from infinity, to about the last place.
__device__ __forceinline__ float moderate_reciprocal(float a) { return quick_reciprocal(a); }
__warpc_op("rcp.approx.high") double rough_reciprocal(double a);
__device__ __forceinline__ double moderate_reciprocal(double a) {
    double rough = rough_reciprocal(a), error = madd(-a, rough, 1.0);
    return madd(rough, madd(error, error, error), rough);
}

// The 32 bits that hold the sign and the exponent.
__device__ __forceinline__ int top_word(float a) { return __float_as_int(a); }
__device__ __forceinline__ int top_word(double a) { return __double2hiint(a); }
__device__ __forceinline__ float with_top_word(float, int word) { return __int_as_float(word); }
__device__ __forceinline__ double with_top_word(double a, int word) {
    return __hiloint2double(word, __double2loint(a));
}
__device__ __forceinline__ int low_word(float a) { return __float_as_int(a); }
__device__ __forceinline__ int low_word(double a) { return __double2loint(a); }

template <class T> struct Format;
template <> struct Format<float> {
    static constexpr int precision = 24, bias = 127;
    static constexpr int exponent_shift = 23;  // within the top word
    static constexpr float least_normal = 0x1p-126f;
    // Adding this rounds a small number to an integer, which the low word then ends in.
    static constexpr float rounder = 0x1.8p23f;
};
template <> struct Format<double> {
    static constexpr int precision = 53, bias = 1023;
    static constexpr int exponent_shift = 20;
    static constexpr double least_normal = 0x1p-1022;
    static constexpr double rounder = 0x1.8p52;
};

template <class T> __device__ __forceinline__ T infinity() { return T(__int_as_float(0x7f800000)); }
template <class T> __device__ __forceinline__ T not_a_number() { return T(__int_as_float(0x7fffffff)); }

// For an exponent of a normal number.
template <class T> __device__ __forceinline__ T power_of_two(int exponent) {
    return with_top_word(T(0), (exponent + Format<T>::bias) << Format<T>::exponent_shift);
}

// A number with twice the precision: the sum of the two.
template <class T> struct Pair { T high, low; };

// Splits a constant that is given as two doubles.
template <class T> __device__ __forceinline__ Pair<T> constant(double high, double low) {
    return {T(high), T(high - double(T(high)) + low)};
}
template <class T> __device__ __forceinline__ Pair<T> half_pi() {
    return constant<T>(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54);
}
template <class T> __device__ __forceinline__ Pair<T> ln2() {
    return constant<T>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56);
}
template <class T> __device__ __forceinline__ Pair<T> log2e() {
    return constant<T>(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56);
}

template <class T> __device__ __forceinline__ Pair<T> exact_product(T a, T b) {
    T high = times(a, b);
    return {high, madd(a, b, -high)};
}

// The first must be zero or the larger (Dekker).
template <class T> __device__ __forceinline__ Pair<T> exact_sum(T large, T small) {
    T high = large + small;
    return {high, large - high + small};
}

template <class T> __device__ __forceinline__ Pair<T> product(Pair<T> a, T b) {
    Pair<T> result = exact_product(a.high, b);
    return {result.high, madd(a.low, b, result.low)};
}

template <class T> __device__ __forceinline__ Pair<T> product(Pair<T> a, Pair<T> b) {
    Pair<T> result = product(a, b.high);
    return {result.high, madd(a.high, b.low, result.low)};
}

}
