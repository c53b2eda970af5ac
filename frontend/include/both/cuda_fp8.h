// The 8-bit formats E4M3 and E5M2, alone and in twos and fours. They only store numbers: there is no arithmetic.
#pragma once
#include "cuda_bf16.h"

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define WARPC_HOW __nv_saturation_t saturation, __nv_fp8_interpretation_t format

// What overflows without saturation is infinite in E5M2, and NaN in E4M3, which has no infinity.
__host__ __device__ inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, WARPC_HOW) {
    bool is_e4m3 = format == __NV_E4M3;
    unsigned largest = is_e4m3 ? 0x7e : 0x7b, sign = unsigned(__warpc_narrow::bit_cast<unsigned long long>(x) >> 63)
                                                     << 7;
    unsigned long long size = __warpc_narrow::round_magnitude(x, is_e4m3 ? 3 : 2, is_e4m3 ? 7 : 15, __warpc_narrow::rn);
    if (x != x) return 0x7f;
    return __nv_fp8_storage_t(sign | (size <= largest ? unsigned(size) : largest + (saturation == __NV_NOSAT)));
}

__WARPC_BOTH __nv_fp8x2_storage_t __nv_cvt_double2_to_fp8x2(double2 x, WARPC_HOW) {
    return __nv_fp8x2_storage_t(__nv_cvt_double_to_fp8(x.y, saturation, format) << 8 |
                                __nv_cvt_double_to_fp8(x.x, saturation, format));
}

__WARPC_BOTH __nv_fp8x2_storage_t __nv_cvt_float2_to_fp8x2(float2 x, WARPC_HOW) {
#ifdef __CUDA_ARCH__
    if (saturation == __NV_SATFINITE) {
        unsigned short bits;
        if (format == __NV_E4M3) asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(x.y), "f"(x.x));
        else asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(x.y), "f"(x.x));
        return bits;
    }
#endif
    return __nv_cvt_double2_to_fp8x2(make_double2(x.x, x.y), saturation, format);
}

__WARPC_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t bits, __nv_fp8_interpretation_t format) {
#ifdef __CUDA_ARCH__
    unsigned pair;
    if (format == __NV_E4M3) asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(bits));
    else asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(pair) : "h"(bits));
    return __warpc_narrow::bit_cast<__half2_raw>(pair);
#else
    auto widen = [=](unsigned code) {
        if (format == __NV_E5M2) return float(__ushort_as_half((unsigned short)(code << 8)));
        return (code & 0x7f) == 0x7f ? NAN : 256 * float(__ushort_as_half((code & 0x80) << 8 | (code & 0x7f) << 7));
    };
    return __floats2half2_rn(widen(bits & 0xff), widen(bits >> 8));
#endif
}

__WARPC_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits, __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8x2_to_halfraw2(bits, format).x};
}
__WARPC_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, WARPC_HOW) {
    return __nv_fp8_storage_t(__nv_cvt_float2_to_fp8x2(make_float2(x, 0), saturation, format));
}
__WARPC_BOTH __nv_fp8_storage_t __nv_cvt_halfraw_to_fp8(__half_raw x, WARPC_HOW) {
    return __nv_cvt_float_to_fp8(__half2float(x), saturation, format);
}
__WARPC_BOTH __nv_fp8_storage_t __nv_cvt_bfloat16raw_to_fp8(__nv_bfloat16_raw x, WARPC_HOW) {
    return __nv_cvt_float_to_fp8(__bfloat162float(x), saturation, format);
}
__WARPC_BOTH __nv_fp8x2_storage_t __nv_cvt_halfraw2_to_fp8x2(__half2_raw x, WARPC_HOW) {
    return __nv_cvt_float2_to_fp8x2(__half22float2(x), saturation, format);
}
__WARPC_BOTH __nv_fp8x2_storage_t __nv_cvt_bfloat16raw2_to_fp8x2(__nv_bfloat162_raw x, WARPC_HOW) {
    return __nv_cvt_float2_to_fp8x2(__bfloat1622float2(x), saturation, format);
}

#define WARPC_INTEGER(T, format, I, short_name)                                                                        \
    explicit __WARPC_BOTH T(I x) { __x = __nv_cvt_float_to_fp8(float(x), __NV_SATFINITE, format); }                    \
    explicit __WARPC_BOTH operator I() const { return (I)__half2##short_name##_rz(__widened()); }

#define WARPC_FP8(T, T2, T4, format)                                                                                   \
    struct T {                                                                                                         \
        static constexpr int __fraction_bits = format == __NV_E4M3 ? 3 : 2;                                            \
        __nv_fp8_storage_t __x;                                                                                        \
        T() = default;                                                                                                 \
        __WARPC_BOTH __half __widened() const { return __nv_cvt_fp8_to_halfraw(__x, format); }                         \
        explicit __WARPC_BOTH T(float x) { __x = __nv_cvt_float_to_fp8(x, __NV_SATFINITE, format); }                   \
        explicit __WARPC_BOTH T(double x) { __x = __nv_cvt_double_to_fp8(x, __NV_SATFINITE, format); }                 \
        explicit __WARPC_BOTH T(__half x) { __x = T(__half2float(x)).__x; }                                            \
        explicit __WARPC_BOTH T(__nv_bfloat16 x) { __x = T(__bfloat162float(x)).__x; }                                 \
        explicit __WARPC_BOTH operator __half() const { return __widened(); }                                          \
        explicit __WARPC_BOTH operator float() const { return __half2float(__widened()); }                             \
        explicit __WARPC_BOTH operator double() const { return __half2float(__widened()); }                            \
        explicit __WARPC_BOTH operator __nv_bfloat16() const { return __float2bfloat16(__half2float(__widened())); }   \
        explicit __WARPC_BOTH operator bool() const { return (__x & 0x7f) != 0; }                                      \
        explicit __WARPC_BOTH operator char() const { return char(__half2char_rz(__widened())); }                      \
        explicit __WARPC_BOTH operator signed char() const { return __half2char_rz(__widened()); }                     \
        explicit __WARPC_BOTH operator unsigned char() const { return __half2uchar_rz(__widened()); }                  \
        WARPC_INTEGER(T, format, short, short)                                                                         \
        WARPC_INTEGER(T, format, unsigned short, ushort)                                                               \
        WARPC_INTEGER(T, format, int, int)                                                                             \
        WARPC_INTEGER(T, format, unsigned, uint)                                                                       \
        WARPC_INTEGER(T, format, long, ll)                                                                             \
        WARPC_INTEGER(T, format, unsigned long, ull)                                                                   \
        WARPC_INTEGER(T, format, long long, ll)                                                                        \
        WARPC_INTEGER(T, format, unsigned long long, ull)                                                              \
    };                                                                                                                 \
    struct T2 {                                                                                                        \
        __nv_fp8x2_storage_t __x;                                                                                      \
        T2() = default;                                                                                                \
        explicit __WARPC_BOTH T2(float2 x) { __x = __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, format); }              \
        explicit __WARPC_BOTH T2(double2 x) { __x = __nv_cvt_double2_to_fp8x2(x, __NV_SATFINITE, format); }            \
        explicit __WARPC_BOTH T2(__half2 x) { __x = T2(__half22float2(x)).__x; }                                       \
        explicit __WARPC_BOTH T2(__nv_bfloat162 x) { __x = T2(__bfloat1622float2(x)).__x; }                            \
        explicit __WARPC_BOTH operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, format); }             \
        explicit __WARPC_BOTH operator float2() const {                                                                \
            return __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, format));                                            \
        }                                                                                                              \
    };                                                                                                                 \
    struct T4 {                                                                                                        \
        __nv_fp8x4_storage_t __x;                                                                                      \
        T4() = default;                                                                                                \
        explicit __WARPC_BOTH T4(float4 x) {                                                                           \
            __x = T2(make_float2(x.x, x.y)).__x | unsigned(T2(make_float2(x.z, x.w)).__x) << 16;                       \
        }                                                                                                              \
        explicit __WARPC_BOTH T4(double4 x) {                                                                          \
            __x = T2(make_double2(x.x, x.y)).__x | unsigned(T2(make_double2(x.z, x.w)).__x) << 16;                     \
        }                                                                                                              \
        explicit __WARPC_BOTH T4(__half2 low, __half2 high) { __x = T2(low).__x | unsigned(T2(high).__x) << 16; }      \
        explicit __WARPC_BOTH T4(__nv_bfloat162 low, __nv_bfloat162 high) {                                            \
            __x = T2(low).__x | unsigned(T2(high).__x) << 16;                                                          \
        }                                                                                                              \
        explicit __WARPC_BOTH operator float4() const {                                                                \
            float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t(__x), format));                \
            float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t(__x >> 16), format));         \
            return make_float4(low.x, low.y, high.x, high.y);                                                          \
        }                                                                                                              \
    };

WARPC_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
WARPC_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

#undef WARPC_HOW
#undef WARPC_INTEGER
#undef WARPC_FP8
