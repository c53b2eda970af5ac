// What `cuda_fp16.h`, `cuda_bf16.h` and `cuda_fp8.h` share: rounding in software, and one definition of the two
// 16-bit families. The device uses an instruction wherever there is one, and the host goes through double.
#pragma once
#include "vector_types.h"

#ifdef __CUDA_ARCH__
#define __WARPC_EITHER(device, host) device
#else
#include <math.h>
#include <string.h>

#include "cuda_runtime.h"
#define __WARPC_EITHER(device, host) host
#endif
#define __WARPC_TEXT(tokens) #tokens
#define __WARPC_BOTH __host__ __device__ __forceinline__

namespace __warpc_narrow {

enum Rounding { rn, rz, rd, ru };

template <int Fraction, int OtherFraction> struct IfDifferent { typedef void type; };
template <int Fraction> struct IfDifferent<Fraction, Fraction> {};

template <class To, class From> __WARPC_BOTH To bit_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// The bits of a magnitude in a format with this many bits of fraction and this bias. They may run past its largest.
__host__ __device__ inline unsigned long long round_magnitude(double x, int fraction_bits, int bias, Rounding mode) {
    unsigned long long bits = bit_cast<unsigned long long>(x), significand = bits & 0xfffffffffffffull;
    int exponent = int(bits >> 52 & 2047) - 1023 + bias, dropped = 52 - fraction_bits;
    if (bits >> 52 & 2047) significand |= 1ull << 52;
    if (exponent < 1) dropped = dropped + 1 - exponent < 60 ? dropped + 1 - exponent : 60;
    unsigned long long kept = significand >> dropped, rest = significand - (kept << dropped),
                       half = 1ull << (dropped - 1);
    bool goes_up = mode == rn ? rest + (kept & 1) > half : rest != 0 && mode == (bits >> 63 ? rd : ru);
    return ((unsigned long long)(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + kept + goes_up;
}

__host__ __device__ inline unsigned short encode(double x, int fraction_bits, Rounding mode) {
    unsigned long long bits = bit_cast<unsigned long long>(x);
    unsigned infinity = 0x7fff >> fraction_bits << fraction_bits, sign = unsigned(bits >> 63) << 15;
    if (x != x) return 0x7fff;
    unsigned long long magnitude = round_magnitude(x, fraction_bits, 0x3fff >> fraction_bits, mode);
    bool stays_finite = (bits >> 52 & 2047) != 2047 && mode != rn && mode != (sign ? rd : ru);
    return (unsigned short)(sign | (magnitude < infinity ? unsigned(magnitude) : infinity - stays_finite));
}

// A float that rounds to the quotient. That of two halves is far from float's limits, so one correction makes it
// exact where it can be, and elsewhere nearer than any tie. A zero or an infinity spoils only the correction.
template <int Fraction> __WARPC_BOTH float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
    if (Fraction == 10) {
        float inverse;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
        float rough = __fmul_rn(a, inverse), corrected = fmaf(fmaf(-b, rough, a), inverse, rough);
        return fabsf(corrected) > 0 ? corrected : rough;
    }
#endif
    return a / b;
}

#ifndef __CUDA_ARCH__
inline float decode(unsigned short bits, int fraction_bits) {
    int top = 0x7fff >> fraction_bits, exponent = bits >> fraction_bits & top,
        fraction = bits & ((1 << fraction_bits) - 1);
    float size =
        ldexpf(float(fraction | (exponent > 0) << fraction_bits), exponent + !exponent - top / 2 - fraction_bits);
    if (exponent == top) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

// A double that rounds to a narrow format as the integer itself would.
template <class T> inline double widen(T value) {
    bool is_huge = fabs(double(value)) >= 9007199254740992.0;
    return double(is_huge ? T((value & ~T(2047)) | T(value & 2047 ? 2048 : 0)) : value);
}

template <class T> inline T to_integer(double x, Rounding mode) {
    const double limit = ldexp(1, 8 * sizeof(T) - (T(-1) < T(1)));
    const T greatest = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < T(1)))), least = T(~greatest);
    x = mode == rn ? nearbyint(x) : mode == rz ? trunc(x) : mode == rd ? floor(x) : ceil(x);
    return x != x ? T(sizeof(T) == 8 ? 1ull << 63 : 0) : x >= limit ? greatest : x <= double(least) ? least : T(x);
}

inline double extreme(double a, double b, bool wants_greater) {
    return a != a ? b : b != b ? a : (a == b ? !signbit(a) : a > b) == wants_greater ? a : b;
}
#endif

}

// In the macros below, T is the scalar type and T2 the pair; `name` is how function names spell the scalar, `ptx` how
// instructions do, and `fraction` is the number of its fraction bits.

#define __WARPC_FROM(T, function, source, letter, instruction, fraction, mode, widened)                                \
    __WARPC_BOTH T function(source x) {                                                                                \
        T##_raw result;                                                                                                \
        __WARPC_EITHER(asm(instruction " %0, %1;" : "=h"(result.x) : #letter(x)),                                      \
                       result.x = __warpc_narrow::encode(widened, fraction, __warpc_narrow::mode));                    \
        return result;                                                                                                 \
    }

#define __WARPC_INTEGER_MODE(T, name, ptx, fraction, short_name, I, letter, type, mode, ptx_mode)                      \
    __WARPC_FROM(T, __##short_name##2##name##_##mode, I, letter, "cvt." ptx_mode "." ptx "." type, fraction, mode,     \
                 __warpc_narrow::widen(x))                                                                             \
    __WARPC_BOTH I __##name##2##short_name##_##mode(T x) {                                                             \
        I result;                                                                                                      \
        __WARPC_EITHER(asm("cvt." ptx_mode "i." type "." ptx " %0, %1;" : __WARPC_TEXT(=letter)(result) : "h"(x.__x)), \
                       result = __warpc_narrow::to_integer<I>(__##name##2float(x), __warpc_narrow::mode));             \
        return result;                                                                                                 \
    }

#define __WARPC_INTEGER(...)                                                                                           \
    __WARPC_INTEGER_MODE(__VA_ARGS__, rn, "rn")                                                                        \
    __WARPC_INTEGER_MODE(__VA_ARGS__, rz, "rz")                                                                        \
    __WARPC_INTEGER_MODE(__VA_ARGS__, rd, "rm")                                                                        \
    __WARPC_INTEGER_MODE(__VA_ARGS__, ru, "rp")

#define __WARPC_DECLARE_INTEGER(T, name, short_name, I)                                                                \
    __WARPC_BOTH T __##short_name##2##name##_rn(I x);                                                                  \
    __WARPC_BOTH I __##name##2##short_name##_rz(T x);

// Only the host compiler needs a function declared before it is used.
#ifdef __CUDA_ARCH__
#define __WARPC_DECLARE_CONVERSIONS(T, name)
#else
#define __WARPC_DECLARE_CONVERSIONS(T, name)                                                                           \
    __WARPC_BOTH T __float2##name(float x);                                                                            \
    __WARPC_BOTH T __double2##name(double x);                                                                          \
    __WARPC_BOTH float __##name##2float(T x);                                                                          \
    __WARPC_BOTH signed char __##name##2char_rz(T x);                                                                  \
    __WARPC_BOTH unsigned char __##name##2uchar_rz(T x);                                                               \
    __WARPC_DECLARE_INTEGER(T, name, short, short)                                                                     \
    __WARPC_DECLARE_INTEGER(T, name, ushort, unsigned short)                                                           \
    __WARPC_DECLARE_INTEGER(T, name, int, int)                                                                         \
    __WARPC_DECLARE_INTEGER(T, name, uint, unsigned)                                                                   \
    __WARPC_DECLARE_INTEGER(T, name, ll, long long)                                                                    \
    __WARPC_DECLARE_INTEGER(T, name, ull, unsigned long long)
#endif

#define __WARPC_CONVERTS(T, name, short_name, I)                                                                       \
    __WARPC_BOTH T(I x) { __x = __##short_name##2##name##_rn(x).__x; }                                                 \
    __WARPC_BOTH operator I() const { return (I)__##name##2##short_name##_rz(*this); }

#define __WARPC_TYPES(T, T2, name, fraction)                                                                           \
    __WARPC_EITHER(, struct T;)                                                                                        \
    struct alignas(2) T##_raw { unsigned short x; };                                                                   \
    struct alignas(4) T2##_raw { unsigned short x, y; };                                                               \
    __WARPC_DECLARE_CONVERSIONS(T, name)                                                                               \
    struct alignas(2) T {                                                                                              \
        static constexpr int __fraction_bits = fraction;                                                               \
        unsigned short __x;                                                                                            \
        T() = default;                                                                                                 \
        __host__ __device__ constexpr T(const T##_raw &raw) : __x(raw.x) {}                                            \
        __WARPC_BOTH T(float x) { __x = __float2##name(x).__x; }                                                       \
        __WARPC_BOTH T(double x) { __x = __double2##name(x).__x; }                                                     \
        template <class Other, class = typename __warpc_narrow::IfDifferent<fraction, Other::__fraction_bits>::type>   \
        explicit __WARPC_BOTH T(const Other &x) { __x = __float2##name(float(x)).__x; }                                \
        __WARPC_BOTH operator T##_raw() const { return {__x}; }                                                        \
        __WARPC_BOTH operator T##_raw() const volatile { return {__x}; }                                               \
        __WARPC_BOTH operator float() const { return __##name##2float(*this); }                                        \
        __WARPC_BOTH operator signed char() const { return __##name##2char_rz(*this); }                                \
        __WARPC_BOTH operator unsigned char() const { return __##name##2uchar_rz(*this); }                             \
        __WARPC_BOTH operator char() const { return char(__##name##2char_rz(*this)); }                                 \
        __host__ __device__ constexpr operator bool() const { return (__x & 0x7fff) != 0; }                            \
        __WARPC_CONVERTS(T, name, short, short)                                                                        \
        __WARPC_CONVERTS(T, name, ushort, unsigned short)                                                              \
        __WARPC_CONVERTS(T, name, int, int)                                                                            \
        __WARPC_CONVERTS(T, name, uint, unsigned)                                                                      \
        __WARPC_CONVERTS(T, name, ll, long)                                                                            \
        __WARPC_CONVERTS(T, name, ull, unsigned long)                                                                  \
        __WARPC_CONVERTS(T, name, ll, long long)                                                                       \
        __WARPC_CONVERTS(T, name, ull, unsigned long long)                                                             \
    };                                                                                                                 \
    struct alignas(4) T2 {                                                                                             \
        T x, y;                                                                                                        \
        T2() = default;                                                                                                \
        __host__ __device__ constexpr T2(const T &low, const T &high) : x(low), y(high) {}                             \
        __host__ __device__ constexpr T2(const T2##_raw &raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                \
        __WARPC_BOTH operator T2##_raw() const { return {x.__x, y.__x}; }                                              \
    };

#define __WARPC_CONVERSIONS(T, T2, name, ptx, fraction)                                                                \
    __WARPC_FROM(T, __float2##name, float, f, "cvt.rn." ptx ".f32", fraction, rn, x)                                   \
    __WARPC_FROM(T, __float2##name##_rn, float, f, "cvt.rn." ptx ".f32", fraction, rn, x)                              \
    __WARPC_FROM(T, __float2##name##_rz, float, f, "cvt.rz." ptx ".f32", fraction, rz, x)                              \
    __WARPC_FROM(T, __float2##name##_rd, float, f, "cvt.rm." ptx ".f32", fraction, rd, x)                              \
    __WARPC_FROM(T, __float2##name##_ru, float, f, "cvt.rp." ptx ".f32", fraction, ru, x)                              \
    __WARPC_FROM(T, __double2##name, double, d, "cvt.rn." ptx ".f64", fraction, rn, x)                                 \
    __WARPC_BOTH float __##name##2float(T x) {                                                                         \
        float result;                                                                                                  \
        __WARPC_EITHER(asm("cvt.f32." ptx " %0, %1;" : "=f"(result) : "h"(x.__x)),                                     \
                       result = __warpc_narrow::decode(x.__x, fraction));                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    __WARPC_INTEGER(T, name, ptx, fraction, short, short, h, "s16")                                                    \
    __WARPC_INTEGER(T, name, ptx, fraction, ushort, unsigned short, h, "u16")                                          \
    __WARPC_INTEGER(T, name, ptx, fraction, int, int, r, "s32")                                                        \
    __WARPC_INTEGER(T, name, ptx, fraction, uint, unsigned, r, "u32")                                                  \
    __WARPC_INTEGER(T, name, ptx, fraction, ll, long long, l, "s64")                                                   \
    __WARPC_INTEGER(T, name, ptx, fraction, ull, unsigned long long, l, "u64")                                         \
    __WARPC_BOTH signed char __##name##2char_rz(T x) {                                                                 \
        int whole = __##name##2int_rz(x);                                                                              \
        return (signed char)(whole < -128 ? -128 : whole > 127 ? 127 : whole);                                         \
    }                                                                                                                  \
    __WARPC_BOTH unsigned char __##name##2uchar_rz(T x) {                                                              \
        unsigned whole = __##name##2uint_rz(x);                                                                        \
        return (unsigned char)(whole > 255 ? 255 : whole);                                                             \
    }                                                                                                                  \
    __WARPC_BOTH short __##name##_as_short(T x) { return short(x.__x); }                                               \
    __WARPC_BOTH unsigned short __##name##_as_ushort(T x) { return x.__x; }                                            \
    __WARPC_BOTH T __short_as_##name(short bits) { return T##_raw{(unsigned short)bits}; }                             \
    __WARPC_BOTH T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; }                                   \
    __WARPC_BOTH T2 __floats2##name##2_rn(float low, float high) {                                                     \
        __WARPC_EITHER(unsigned bits; asm("cvt.rn." ptx "x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));      \
                       return __warpc_narrow::bit_cast<T2>(bits), return T2(T(low), T(high)));                         \
    }                                                                                                                  \
    __WARPC_BOTH T2 __float2##name##2_rn(float x) { return __floats2##name##2_rn(x, x); }                              \
    __WARPC_BOTH T2 __float22##name##2_rn(float2 x) { return __floats2##name##2_rn(x.x, x.y); }                        \
    __WARPC_BOTH float __low2float(T2 x) { return __##name##2float(x.x); }                                             \
    __WARPC_BOTH float __high2float(T2 x) { return __##name##2float(x.y); }                                            \
    __WARPC_BOTH float2 __##name##22float2(T2 x) { return make_float2(__low2float(x), __high2float(x)); }              \
    __WARPC_BOTH T __low2##name(T2 x) { return x.x; }                                                                  \
    __WARPC_BOTH T __high2##name(T2 x) { return x.y; }                                                                 \
    __WARPC_BOTH T2 __low2##name##2(T2 x) { return T2(x.x, x.x); }                                                     \
    __WARPC_BOTH T2 __high2##name##2(T2 x) { return T2(x.y, x.y); }                                                    \
    __WARPC_BOTH T2 __lows2##name##2(T2 a, T2 b) { return T2(a.x, b.x); }                                              \
    __WARPC_BOTH T2 __highs2##name##2(T2 a, T2 b) { return T2(a.y, b.y); }                                             \
    __WARPC_BOTH T2 __lowhigh2highlow(T2 x) { return T2(x.y, x.x); }                                                   \
    __WARPC_BOTH T2 __##name##2##name##2(T x) { return T2(x, x); }                                                     \
    __WARPC_BOTH T2 __halves2##name##2(T low, T high) { return T2(low, high); }                                        \
    __WARPC_BOTH T2 make_##name##2(T low, T high) { return T2(low, high); }

#define __WARPC_WORD(pair) "r"(__warpc_narrow::bit_cast<unsigned>(pair))

// `value` is the result in terms of the doubles `x` and `y`.
#define __WARPC_BINARY(T, T2, ptx, stem, suffix, instruction, value)                                                   \
    __WARPC_BOTH T __h##stem##suffix(T a, T b) {                                                                       \
        T result;                                                                                                      \
        __WARPC_EITHER(asm(instruction "." ptx " %0, %1, %2;" : "=h"(result.__x) : "h"(a.__x), "h"(b.__x)),            \
                       double x = float(a); double y = float(b); result = T(value));                                   \
        return result;                                                                                                 \
    }                                                                                                                  \
    __WARPC_BOTH T2 __h##stem##2##suffix(T2 a, T2 b) {                                                                 \
        __WARPC_EITHER(unsigned bits;                                                                                  \
                       asm(instruction "." ptx "x2 %0, %1, %2;" : "=r"(bits) : __WARPC_WORD(a), __WARPC_WORD(b));      \
                       return __warpc_narrow::bit_cast<T2>(bits),                                                      \
                       return T2(__h##stem##suffix(a.x, b.x), __h##stem##suffix(a.y, b.y)));                           \
    }

#define __WARPC_SATURATING(T, T2, stem)                                                                                \
    __WARPC_BOTH T __h##stem##_sat(T a, T b) { return __warpc_narrow::clamp(__h##stem##_rn(a, b)); }                   \
    __WARPC_BOTH T2 __h##stem##2_sat(T2 a, T2 b) { return __warpc_narrow::clamp(__h##stem##2_rn(a, b)); }

#define __WARPC_ARITHMETIC_FAMILY(T, T2, ptx, stem, sign)                                                              \
    __WARPC_BINARY(T, T2, ptx, stem, , #stem, x sign y)                                                                \
    __WARPC_BINARY(T, T2, ptx, stem, _rn, #stem ".rn", x sign y)                                                       \
    __WARPC_SATURATING(T, T2, stem)

#define __WARPC_OPERATOR(T, T2, sign, assigning, stem)                                                                 \
    __WARPC_BOTH T operator sign(const T &a, const T &b) { return __h##stem(a, b); }                                   \
    __WARPC_BOTH T2 operator sign(const T2 &a, const T2 &b) { return __h##stem##2(a, b); }                             \
    __WARPC_BOTH T &operator assigning(T &a, const T &b) { return a = __h##stem(a, b); }                               \
    __WARPC_BOTH T2 &operator assigning(T2 &a, const T2 &b) { return a = __h##stem##2(a, b); }

#define __WARPC_STEP(T, sign, assigning, one)                                                                          \
    __WARPC_BOTH T &operator sign(T &a) { return a assigning one; }                                                    \
    __WARPC_BOTH T operator sign(T &a, int) {                                                                          \
        T before = a;                                                                                                  \
        a assigning one;                                                                                               \
        return before;                                                                                                 \
    }

#define __WARPC_COMPARISON(T, T2, ptx, stem, holds)                                                                    \
    __WARPC_BOTH bool __h##stem(T a, T b) {                                                                            \
        __WARPC_EITHER(int result;                                                                                     \
                       asm("{ .reg .pred p; setp." #stem "." ptx " p, %1, %2; selp.s32 %0, 1, 0, p; }"                 \
                           : "=r"(result) : "h"(a.__x), "h"(b.__x));                                                   \
                       return result != 0, float x = a; float y = b; return holds);                                    \
    }                                                                                                                  \
    __WARPC_BOTH bool __hb##stem##2(T2 a, T2 b) { return __h##stem(a.x, b.x) & __h##stem(a.y, b.y); }                  \
    __WARPC_BOTH T2 __h##stem##2(T2 a, T2 b) {                                                                         \
        return T2(__h##stem(a.x, b.x) ? T(1.0f) : T(0.0f), __h##stem(a.y, b.y) ? T(1.0f) : T(0.0f));                   \
    }                                                                                                                  \
    __WARPC_BOTH unsigned __h##stem##2_mask(T2 a, T2 b) {                                                              \
        return (__h##stem(a.x, b.x) ? 0xffffu : 0) | (__h##stem(a.y, b.y) ? 0xffff0000u : 0);                          \
    }

#define __WARPC_RELATION(T, T2, sign, stem)                                                                            \
    __WARPC_BOTH bool operator sign(const T &a, const T &b) { return __h##stem(a, b); }                                \
    __WARPC_BOTH bool operator sign(const T2 &a, const T2 &b) { return __hb##stem##2(a, b); }

#define __WARPC_ARITHMETIC(T, T2, ptx, fraction)                                                                       \
    __WARPC_BINARY(T, T2, ptx, min, , "min", __warpc_narrow::extreme(x, y, false))                                     \
    __WARPC_BINARY(T, T2, ptx, max, , "max", __warpc_narrow::extreme(x, y, true))                                      \
    __WARPC_BINARY(T, T2, ptx, min, _nan, "min.NaN", x != x || y != y ? NAN : __warpc_narrow::extreme(x, y, false))    \
    __WARPC_BINARY(T, T2, ptx, max, _nan, "max.NaN", x != x || y != y ? NAN : __warpc_narrow::extreme(x, y, true))     \
    namespace __warpc_narrow {                                                                                         \
    __WARPC_BOTH T clamp(T x) { return __hmin(__hmax(x, T(0.0f)), T(1.0f)); }                                          \
    __WARPC_BOTH T2 clamp(T2 x) { return __hmin2(__hmax2(x, T2(0.0f, 0.0f)), T2(1.0f, 1.0f)); }                        \
    }                                                                                                                  \
    __WARPC_ARITHMETIC_FAMILY(T, T2, ptx, add, +)                                                                      \
    __WARPC_ARITHMETIC_FAMILY(T, T2, ptx, sub, -)                                                                      \
    __WARPC_ARITHMETIC_FAMILY(T, T2, ptx, mul, *)                                                                      \
    __WARPC_BOTH T __hfma(T a, T b, T c) {                                                                             \
        T result;                                                                                                      \
        __WARPC_EITHER(asm("fma.rn." ptx " %0, %1, %2, %3;" : "=h"(result.__x) : "h"(a.__x), "h"(b.__x), "h"(c.__x)),  \
                       result = T(double(float(a)) * float(b) + float(c)));                                            \
        return result;                                                                                                 \
    }                                                                                                                  \
    __WARPC_BOTH T2 __hfma2(T2 a, T2 b, T2 c) {                                                                        \
        __WARPC_EITHER(unsigned bits; asm("fma.rn." ptx "x2 %0, %1, %2, %3;"                                           \
                                          : "=r"(bits) : __WARPC_WORD(a), __WARPC_WORD(b), __WARPC_WORD(c));           \
                       return __warpc_narrow::bit_cast<T2>(bits),                                                      \
                       return T2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)));                                       \
    }                                                                                                                  \
    __WARPC_BOTH T __hfma_sat(T a, T b, T c) { return __warpc_narrow::clamp(__hfma(a, b, c)); }                        \
    __WARPC_BOTH T2 __hfma2_sat(T2 a, T2 b, T2 c) { return __warpc_narrow::clamp(__hfma2(a, b, c)); }                  \
    __WARPC_BOTH T __hfma_relu(T a, T b, T c) { return __hmax_nan(__hfma(a, b, c), T(0.0f)); }                         \
    __WARPC_BOTH T2 __hfma2_relu(T2 a, T2 b, T2 c) { return __hmax2_nan(__hfma2(a, b, c), T2(0.0f, 0.0f)); }           \
    __WARPC_BOTH T __hdiv(T a, T b) { return T(__warpc_narrow::quotient<fraction>(float(a), float(b))); }              \
    __WARPC_BOTH T2 __hdiv2(T2 a, T2 b) { return T2(__hdiv(a.x, b.x), __hdiv(a.y, b.y)); }                             \
    __WARPC_BOTH T2 __h2div(T2 a, T2 b) { return __hdiv2(a, b); }                                                      \
    __WARPC_BOTH T __hneg(T a) { return T##_raw{(unsigned short)(a.__x ^ 0x8000)}; }                                   \
    __WARPC_BOTH T __habs(T a) { return T##_raw{(unsigned short)(a.__x & 0x7fff)}; }                                   \
    __WARPC_BOTH T2 __hneg2(T2 a) {                                                                                    \
        return __warpc_narrow::bit_cast<T2>(__warpc_narrow::bit_cast<unsigned>(a) ^ 0x80008000u);                      \
    }                                                                                                                  \
    __WARPC_BOTH T2 __habs2(T2 a) {                                                                                    \
        return __warpc_narrow::bit_cast<T2>(__warpc_narrow::bit_cast<unsigned>(a) & 0x7fff7fffu);                      \
    }                                                                                                                  \
    __WARPC_BOTH T2 __hcmadd(T2 a, T2 b, T2 c) {                                                                       \
        return T2(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));           \
    }                                                                                                                  \
    __WARPC_BOTH bool __hisnan(T a) { return (a.__x & 0x7fff) > (0x7fff >> fraction << fraction); }                    \
    __WARPC_BOTH T2 __hisnan2(T2 a) { return T2(__hisnan(a.x) ? 1.0f : 0.0f, __hisnan(a.y) ? 1.0f : 0.0f); }           \
    __WARPC_BOTH int __hisinf(T a) {                                                                                   \
        return (a.__x & 0x7fff) != (0x7fff >> fraction << fraction) ? 0 : a.__x >> 15 ? -1 : 1;                        \
    }                                                                                                                  \
    __WARPC_COMPARISON(T, T2, ptx, eq, x == y)                                                                         \
    __WARPC_COMPARISON(T, T2, ptx, ne, x < y || x > y)                                                                 \
    __WARPC_COMPARISON(T, T2, ptx, lt, x < y)                                                                          \
    __WARPC_COMPARISON(T, T2, ptx, le, x <= y)                                                                         \
    __WARPC_COMPARISON(T, T2, ptx, gt, x > y)                                                                          \
    __WARPC_COMPARISON(T, T2, ptx, ge, x >= y)                                                                         \
    __WARPC_COMPARISON(T, T2, ptx, equ, !(x < y || x > y))                                                             \
    __WARPC_COMPARISON(T, T2, ptx, neu, x != y)                                                                        \
    __WARPC_COMPARISON(T, T2, ptx, ltu, !(x >= y))                                                                     \
    __WARPC_COMPARISON(T, T2, ptx, leu, !(x > y))                                                                      \
    __WARPC_COMPARISON(T, T2, ptx, gtu, !(x <= y))                                                                     \
    __WARPC_COMPARISON(T, T2, ptx, geu, !(x < y))                                                                      \
    __WARPC_OPERATOR(T, T2, +, +=, add)                                                                                \
    __WARPC_OPERATOR(T, T2, -, -=, sub)                                                                                \
    __WARPC_OPERATOR(T, T2, *, *=, mul)                                                                                \
    __WARPC_OPERATOR(T, T2, /, /=, div)                                                                                \
    __WARPC_BOTH T operator+(const T &a) { return a; }                                                                 \
    __WARPC_BOTH T2 operator+(const T2 &a) { return a; }                                                               \
    __WARPC_BOTH T operator-(const T &a) { return __hneg(a); }                                                         \
    __WARPC_BOTH T2 operator-(const T2 &a) { return __hneg2(a); }                                                      \
    __WARPC_STEP(T, ++, +=, T(1.0f))                                                                                   \
    __WARPC_STEP(T, --, -=, T(1.0f))                                                                                   \
    __WARPC_STEP(T2, ++, +=, T2(1.0f, 1.0f))                                                                           \
    __WARPC_STEP(T2, --, -=, T2(1.0f, 1.0f))                                                                           \
    __WARPC_RELATION(T, T2, ==, eq)                                                                                    \
    __WARPC_RELATION(T, T2, !=, neu)                                                                                   \
    __WARPC_RELATION(T, T2, <, lt)                                                                                     \
    __WARPC_RELATION(T, T2, <=, le)                                                                                    \
    __WARPC_RELATION(T, T2, >, gt)                                                                                     \
    __WARPC_RELATION(T, T2, >=, ge)

#define __WARPC_IN_FLOAT(T, T2, name, value)                                                                           \
    __device__ __forceinline__ T h##name(T a) {                                                                        \
        float x = a;                                                                                                   \
        return T(value);                                                                                               \
    }                                                                                                                  \
    __device__ __forceinline__ T2 h2##name(T2 a) { return T2(h##name(a.x), h##name(a.y)); }

#define __WARPC_SHUFFLE(T, Bits, name, Selector)                                                                       \
    __device__ __forceinline__ T name(unsigned mask, T value, Selector selector, int width = 32) {                     \
        unsigned bits = __warpc_narrow::bit_cast<Bits>(value);                                                         \
        return __warpc_narrow::bit_cast<T>((Bits)name(mask, bits, selector, width));                                   \
    }
#define __WARPC_LOAD(T, Bits, name)                                                                                    \
    __device__ __forceinline__ T name(const T *from) { return __warpc_narrow::bit_cast<T>(name((const Bits *)from)); }
#define __WARPC_STORE(T, Bits, name)                                                                                   \
    __device__ __forceinline__ void name(T *to, T value) { name((Bits *)to, __warpc_narrow::bit_cast<Bits>(value)); }

#define __WARPC_MOVES(T, Bits, letter, ptx)                                                                            \
    __WARPC_SHUFFLE(T, Bits, __shfl_sync, int)                                                                         \
    __WARPC_SHUFFLE(T, Bits, __shfl_up_sync, unsigned)                                                                 \
    __WARPC_SHUFFLE(T, Bits, __shfl_down_sync, unsigned)                                                               \
    __WARPC_SHUFFLE(T, Bits, __shfl_xor_sync, int)                                                                     \
    __WARPC_LOAD(T, Bits, __ldg)                                                                                       \
    __WARPC_LOAD(T, Bits, __ldca)                                                                                      \
    __WARPC_LOAD(T, Bits, __ldcg)                                                                                      \
    __WARPC_LOAD(T, Bits, __ldcs)                                                                                      \
    __WARPC_LOAD(T, Bits, __ldlu)                                                                                      \
    __WARPC_LOAD(T, Bits, __ldcv)                                                                                      \
    __WARPC_STORE(T, Bits, __stwb)                                                                                     \
    __WARPC_STORE(T, Bits, __stcg)                                                                                     \
    __WARPC_STORE(T, Bits, __stcs)                                                                                     \
    __WARPC_STORE(T, Bits, __stwt)                                                                                     \
    __device__ __forceinline__ T atomicAdd(T *address, T value) {                                                      \
        Bits old;                                                                                                      \
        asm volatile("atom.add.noftz." ptx " %0, [%1], %2;"                                                            \
                     : __WARPC_TEXT(=letter) (old)                                                                     \
                     : "l"(address), #letter(__warpc_narrow::bit_cast<Bits>(value))                                    \
                     : "memory");                                                                                      \
        return __warpc_narrow::bit_cast<T>(old);                                                                       \
    }

#if defined(__CUDA_ARCH__) || defined(__CUDACC__)
#define __WARPC_DEVICE_ONLY(T, T2, ptx)                                                                                \
    __WARPC_IN_FLOAT(T, T2, sqrt, __warpc_sqrt(x))                                                                     \
    __WARPC_IN_FLOAT(T, T2, rsqrt, rsqrtf(x))                                                                          \
    __WARPC_IN_FLOAT(T, T2, rcp, __warpc_rcp(x))                                                                       \
    __WARPC_IN_FLOAT(T, T2, exp, expf(x))                                                                              \
    __WARPC_IN_FLOAT(T, T2, exp2, exp2f(x))                                                                            \
    __WARPC_IN_FLOAT(T, T2, exp10, exp10f(x))                                                                          \
    __WARPC_IN_FLOAT(T, T2, log, logf(x))                                                                              \
    __WARPC_IN_FLOAT(T, T2, log2, log2f(x))                                                                            \
    __WARPC_IN_FLOAT(T, T2, log10, log10f(x))                                                                          \
    __WARPC_IN_FLOAT(T, T2, sin, sinf(x))                                                                              \
    __WARPC_IN_FLOAT(T, T2, cos, cosf(x))                                                                              \
    __WARPC_IN_FLOAT(T, T2, tanh, tanhf(x))                                                                            \
    __WARPC_IN_FLOAT(T, T2, tanh_approx, __tanhf(x))                                                                   \
    __WARPC_IN_FLOAT(T, T2, floor, floorf(x))                                                                          \
    __WARPC_IN_FLOAT(T, T2, ceil, ceilf(x))                                                                            \
    __WARPC_IN_FLOAT(T, T2, rint, rintf(x))                                                                            \
    __WARPC_IN_FLOAT(T, T2, trunc, truncf(x))                                                                          \
    __WARPC_MOVES(T, unsigned short, h, ptx)                                                                           \
    __WARPC_MOVES(T2, unsigned, r, ptx "x2")
#else
#define __WARPC_DEVICE_ONLY(T, T2, ptx)
#endif

#define __WARPC_NARROW_FLOAT(T, T2, name, ptx, fraction)                                                               \
    __WARPC_TYPES(T, T2, name, fraction)                                                                               \
    __WARPC_CONVERSIONS(T, T2, name, ptx, fraction)                                                                    \
    __WARPC_ARITHMETIC(T, T2, ptx, fraction)                                                                           \
    __WARPC_DEVICE_ONLY(T, T2, ptx)
