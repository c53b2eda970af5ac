// Floating-point intrinsics: bit casts, rounding modes, and the fast approximations.

__warpc_op("bitcast") int __float_as_int(float x);
__warpc_op("bitcast") unsigned __float_as_uint(float x);
__warpc_op("bitcast") float __int_as_float(int x);
__warpc_op("bitcast") float __uint_as_float(unsigned x);
__warpc_op("bitcast") long long __double_as_longlong(double x);
__warpc_op("bitcast") double __longlong_as_double(long long x);
__forceinline__ constexpr int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__forceinline__ constexpr int __double2loint(double x) { return __double_as_longlong(x); }
__forceinline__ constexpr double __hiloint2double(int high, int low) {
  return __longlong_as_double(__warpc_join(low, high));
}

#define WARPC_ARITHMETIC(letter, T, suffix, mode) \
  __warpc_op("fadd" mode) T __##letter##add_##suffix(T a, T b); \
  __warpc_op("fsub" mode) T __##letter##sub_##suffix(T a, T b); \
  __warpc_op("fmul" mode) T __##letter##mul_##suffix(T a, T b); \
  __warpc_op("fdiv" mode) T __##letter##div_##suffix(T a, T b); \
  __warpc_op("fsqrt" mode) T __##letter##sqrt_##suffix(T x); \
  __forceinline__ T __##letter##rcp_##suffix(T x) { return __##letter##div_##suffix(1, x); }
#define WARPC_CONVERSIONS(Float, name, Integer, sign, suffix, mode) \
  __warpc_op("ftoi." sign mode) Integer __##Float##2##name##_##suffix(Float x); \
  __warpc_op("itof." sign mode) Float __##name##2##Float##_##suffix(Integer x);
#define WARPC_ALL_CONVERSIONS(Float, suffix, mode) \
  WARPC_CONVERSIONS(Float, int, int, "s", suffix, mode) \
  WARPC_CONVERSIONS(Float, uint, unsigned, "u", suffix, mode) \
  WARPC_CONVERSIONS(Float, ll, long long, "s", suffix, mode) \
  WARPC_CONVERSIONS(Float, ull, unsigned long long, "u", suffix, mode)
#define WARPC_ROUNDING(suffix, mode) \
  WARPC_ARITHMETIC(f, float, suffix, mode) \
  WARPC_ARITHMETIC(d, double, suffix, mode) \
  WARPC_ALL_CONVERSIONS(float, suffix, mode) \
  WARPC_ALL_CONVERSIONS(double, suffix, mode) \
  __warpc_op("fma" mode) float __fmaf_##suffix(float a, float b, float c); \
  __warpc_op("fma" mode) float __fmaf_ieee_##suffix(float a, float b, float c); \
  __warpc_op("fma" mode) double __fma_##suffix(double a, double b, double c); \
  __warpc_op("fcvt" mode) float __double2float_##suffix(double x);
WARPC_ROUNDING(rn, ".rn")
WARPC_ROUNDING(rz, ".rz")
WARPC_ROUNDING(rd, ".rm")
WARPC_ROUNDING(ru, ".rp")
#undef WARPC_ROUNDING
#undef WARPC_ALL_CONVERSIONS
#undef WARPC_CONVERSIONS
#undef WARPC_ARITHMETIC

__warpc_op("fcvt.sat") float __saturatef(float x);

// Under -ftz=true the compiler picks the flushing form of each of these.
__warpc_op("ex2.approx") float __warpc_exp2(float x);
__warpc_op("sqrt.approx") float __warpc_sqrt(float x);
__warpc_op("rcp.approx") float __warpc_rcp(float x);
__warpc_op("lg2.approx") float __log2f(float x);
__warpc_op("sin.approx") float __sinf(float x);
__warpc_op("cos.approx") float __cosf(float x);
__warpc_op("tanh.approx") float __tanhf(float x);
__warpc_op("div.approx") float __fdividef(float a, float b);
__forceinline__ float __expf(float x) { return __warpc_exp2(__fmul_rn(x, 1.44269504f)); }
__forceinline__ float __exp10f(float x) { return __warpc_exp2(__fmul_rn(x, 3.32192809f)); }
__forceinline__ float __logf(float x) { return __log2f(x) * 0.693147181f; }
__forceinline__ float __log10f(float x) { return __log2f(x) * 0.301029996f; }
__forceinline__ float __powf(float x, float y) { return __warpc_exp2(y * __log2f(x)); }
__forceinline__ float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__forceinline__ void __sincosf(float x, float *sine, float *cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
// Twice the precision leaves no result close enough to a tie to round wrongly.
__forceinline__ float __frsqrt_rn(float x) { return __ddiv_rn(1, __dsqrt_rn(x)); }
