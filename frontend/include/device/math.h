// The mathematical functions that are a few instructions each.

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INFINITY (__builtin_inff())
#define HUGE_VALF (__builtin_inff())
#define HUGE_VAL (__builtin_inf())
#define NAN (__builtin_nanf(""))
#define MAXFLOAT __FLT_MAX__
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define __builtin_inff() __int_as_float(0x7f800000)
#define __builtin_inf() __longlong_as_double(0x7ff0000000000000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(tag) __int_as_float(0x7fc00000)
#define __builtin_nan(tag) __longlong_as_double(0x7ff8000000000000)

typedef float float_t;
typedef double double_t;

// What mixed or integer arguments are computed as.
template <class... T> using __warpc_real = std::enable_if_t<(std::is_arithmetic_v<T> && ...), double>;

// Given `namef` and the `name` for double, these add the other overloads of C++.
#define __WARPC_OVERLOADS_1(name) \
  __forceinline__ auto name(float x) { return name##f(x); } \
  template <class T, class Real = __warpc_real<T>> __forceinline__ auto name(T x) { return name((Real)x); }
#define __WARPC_OVERLOADS_2(name) \
  __forceinline__ float name(float x, float y) { return name##f(x, y); } \
  template <class T, class U> __forceinline__ __warpc_real<T, U> name(T x, U y) { return name((double)x, (double)y); }

#define WARPC_UNARY(name, operation) \
  __warpc_op(operation) float name##f(float x); \
  __warpc_op(operation) float name(float x); \
  __warpc_op(operation) double name(double x); \
  template <class T> __forceinline__ constexpr __warpc_real<T> name(T x) { return name((double)x); }
WARPC_UNARY(fabs, "fabs")
WARPC_UNARY(floor, "fround.rm")
WARPC_UNARY(ceil, "fround.rp")
WARPC_UNARY(trunc, "fround.rz")
WARPC_UNARY(rint, "fround")
WARPC_UNARY(nearbyint, "fround")
#undef WARPC_UNARY
__warpc_op("fabs") float abs(float x);
__warpc_op("fabs") double abs(double x);

#define WARPC_EXTREME(name) \
  __warpc_op("f" #name) float f##name##f(float a, float b); \
  __warpc_op("f" #name) double f##name(double a, double b); \
  __WARPC_OVERLOADS_2(f##name) \
  __warpc_op("f" #name) float name(float a, float b); \
  __warpc_op("f" #name) double name(double a, double b); \
  __forceinline__ double name(float a, double b) { return name((double)a, b); } \
  __forceinline__ double name(double a, float b) { return name(a, (double)b); }
WARPC_EXTREME(min)
WARPC_EXTREME(max)
#undef WARPC_EXTREME

__warpc_op("fma") float fmaf(float a, float b, float c);
__warpc_op("fma") float fma(float a, float b, float c);
__warpc_op("fma") double fma(double a, double b, double c);
template <class A, class B, class C> __forceinline__ __warpc_real<A, B, C> fma(A a, B b, C c) {
  return fma((double)a, (double)b, (double)c);
}

__forceinline__ constexpr float sqrtf(float x) { return __warpc_prec_sqrt ? __fsqrt_rn(x) : __warpc_sqrt(x); }
__warpc_op("fsqrt") double sqrt(double x);
__WARPC_OVERLOADS_1(sqrt)
__warpc_op("rsqrt.approx") float rsqrtf(float x);
__warpc_op("rsqrt.approx.f64") double rsqrt(double x);
__WARPC_OVERLOADS_1(rsqrt)
__forceinline__ float fdividef(float a, float b) { return __warpc_fast_math ? __fdividef(a, b) : a / b; }

__forceinline__ constexpr float copysignf(float magnitude, float sign) {
  return __uint_as_float((__float_as_uint(magnitude) & 0x7fffffff) | (__float_as_uint(sign) & 0x80000000));
}
__forceinline__ constexpr double copysign(double magnitude, double sign) {
  return __hiloint2double((__double2hiint(magnitude) & 0x7fffffff) | (__double2hiint(sign) & 0x80000000),
                          __double2loint(magnitude));
}
__WARPC_OVERLOADS_2(copysign)

// Rounding the sum towards zero keeps a value just below one half from reaching one.
__forceinline__ float roundf(float x) { return truncf(__fadd_rz(x, copysignf(0.5f, x))); }
__forceinline__ double round(double x) { return trunc(__dadd_rz(x, copysign(0.5, x))); }
__WARPC_OVERLOADS_1(round)

#define WARPC_TO_INTEGER(prefix, T) \
  __warpc_op("ftoi.s") T prefix##rintf(float x); \
  __warpc_op("ftoi.s") T prefix##rint(double x); \
  __WARPC_OVERLOADS_1(prefix##rint) \
  __forceinline__ T prefix##roundf(float x) { return roundf(x); } \
  __forceinline__ T prefix##round(double x) { return round(x); } \
  __WARPC_OVERLOADS_1(prefix##round)
WARPC_TO_INTEGER(l, long)
WARPC_TO_INTEGER(ll, long long)
#undef WARPC_TO_INTEGER

__forceinline__ float fdimf(float a, float b) { return a <= b ? 0 : a - b; }
__forceinline__ double fdim(double a, double b) { return a <= b ? 0 : a - b; }
__WARPC_OVERLOADS_2(fdim)
__forceinline__ float nanf(const char *) { return NAN; }
__forceinline__ double nan(const char *) { return __builtin_nan(""); }

#define WARPC_CLASSIFY(T, least_normal, sign) \
  __forceinline__ constexpr bool isnan(T x) { return x != x; } \
  __forceinline__ constexpr bool isinf(T x) { return fabs(x) == (T)INFINITY; } \
  __forceinline__ constexpr bool isfinite(T x) { return fabs(x) < (T)INFINITY; } \
  __forceinline__ constexpr bool isnormal(T x) { return isfinite(x) && fabs(x) >= least_normal; } \
  __forceinline__ constexpr bool signbit(T x) { return sign(x) < 0; } \
  __forceinline__ constexpr int fpclassify(T x) { \
    return isnan(x) ? FP_NAN : isinf(x) ? FP_INFINITE : x == 0 ? FP_ZERO : isnormal(x) ? FP_NORMAL : FP_SUBNORMAL; \
  }
WARPC_CLASSIFY(float, __FLT_MIN__, __float_as_int)
WARPC_CLASSIFY(double, __DBL_MIN__, __double2hiint)
#undef WARPC_CLASSIFY
#define WARPC_CLASSIFY_OTHERS(name, old) \
  template <class T, class Real = __warpc_real<T>> __forceinline__ constexpr bool name(T x) { return name((Real)x); } \
  __forceinline__ int old(double x) { return name(x); } \
  __forceinline__ int old##f(float x) { return name(x); }
WARPC_CLASSIFY_OTHERS(isnan, __isnan)
WARPC_CLASSIFY_OTHERS(isinf, __isinf)
WARPC_CLASSIFY_OTHERS(isfinite, __finite)
WARPC_CLASSIFY_OTHERS(signbit, __signbit)
#undef WARPC_CLASSIFY_OTHERS
template <class T, class U> __forceinline__ bool isunordered(T a, U b) { return isnan(a) || isnan(b); }
template <class T, class U> __forceinline__ bool isgreater(T a, U b) { return a > b; }
template <class T, class U> __forceinline__ bool isgreaterequal(T a, U b) { return a >= b; }
template <class T, class U> __forceinline__ bool isless(T a, U b) { return a < b; }
template <class T, class U> __forceinline__ bool islessequal(T a, U b) { return a <= b; }
template <class T, class U> __forceinline__ bool islessgreater(T a, U b) { return a < b || a > b; }
