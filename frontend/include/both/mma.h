// Matrix multiplication by a whole warp on the tensor cores: `nvcuda::wmma`.
#pragma once
#include "cuda_bf16.h"

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

template <class Element, int Count> struct alignas(sizeof(Element) < 4 ? 4 : sizeof(Element)) __elements {
    typedef Element element_type, storage_element_type;
    enum { num_elements = Count, num_storage_elements = Count };
    Element x[Count];
};

template <class Use, int M, int N, int K, class T, class Layout = void> class fragment;

template <class Element, int Count, class T>
__device__ __forceinline__ void fill_fragment(__elements<Element, Count> &elements, const T &value) {
#pragma unroll
    for (int index = 0; index < Count; index++) elements.x[index] = Element(value);
}

__device__ __forceinline__ float __float_to_tf32(float x) {
    unsigned bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return __uint_as_float(bits);
}

// Each statement below is given eight registers for a fragment, and its text names as many as that fragment has.
template <class Word> struct __registers {
    Word r[8];
    template <class Fragment> static __device__ __forceinline__ __registers of(const Fragment &fragment) {
        __registers registers = {};
        memcpy(registers.r, fragment.x, sizeof fragment.x);
        return registers;
    }
};

#define __WMMA_FIRST_1 "{%0}"
#define __WMMA_FIRST_2 "{%0, %1}"
#define __WMMA_FIRST_4 "{%0, %1, %2, %3}"
#define __WMMA_FIRST_8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define __WMMA_SECOND_1 "{%8}"
#define __WMMA_SECOND_2 "{%8, %9}"
#define __WMMA_SECOND_4 "{%8, %9, %10, %11}"
#define __WMMA_SECOND_8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define __WMMA_THIRD_1 "{%16}"
#define __WMMA_THIRD_2 "{%16, %17}"
#define __WMMA_THIRD_4 "{%16, %17, %18, %19}"
#define __WMMA_THIRD_8 "{%16, %17, %18, %19, %20, %21, %22, %23}"
#define __WMMA_FOURTH_2 "{%24, %25}"
#define __WMMA_FOURTH_4 "{%24, %25, %26, %27}"
#define __WMMA_FOURTH_8 "{%24, %25, %26, %27, %28, %29, %30, %31}"
#define __WMMA_EIGHT(how, v)                                                                                           \
    how(v.r[0]), how(v.r[1]), how(v.r[2]), how(v.r[3]), how(v.r[4]), how(v.r[5]), how(v.r[6]), how(v.r[7])
#define __WMMA_SHAPE(M, N, K) ".m" #M "n" #N "k" #K
#define __WMMA_WORD_r unsigned
#define __WMMA_WORD_d double

#define __WMMA_LOAD(instruction, count, letter)                                                                        \
    asm volatile(instruction " " __WMMA_FIRST_##count ", [%8], %9;"                                                    \
                 : __WMMA_EIGHT(__WARPC_TEXT(+letter), loaded) : "l"(from), "r"(stride) : "memory")
#define __WMMA_STORE(instruction, count, letter)                                                                       \
    asm volatile(instruction " [%8], " __WMMA_FIRST_##count ", %9;"                                                    \
                 : : __WMMA_EIGHT(#letter, stored), "l"(to), "r"(stride) : "memory")

// T names the type in a fragment's arguments, and E is the type of its elements.
#define __WMMA_INPUT_LAYOUT(use, M, N, K, T, E, ptx, count, letter, layout)                                            \
    template <> class fragment<matrix_##use, M, N, K, T, layout##_major>                                               \
        : public __elements<E, count * sizeof(__WMMA_WORD_##letter) / sizeof(E)> {};                                   \
    __device__ __forceinline__ void load_matrix_sync(fragment<matrix_##use, M, N, K, T, layout##_major> &to,           \
                                                     const E *from, unsigned stride) {                                 \
        __registers<__WMMA_WORD_##letter> loaded = {};                                                                 \
        __WMMA_LOAD("wmma.load." #use ".sync.aligned." #layout __WMMA_SHAPE(M, N, K) ptx, count, letter);              \
        memcpy(to.x, loaded.r, sizeof to.x);                                                                           \
    }

#define __WMMA_INPUTS(M, N, K, T, E, ptx, a_count, b_count, letter)                                                    \
    __WMMA_INPUT_LAYOUT(a, M, N, K, T, E, ptx, a_count, letter, row)                                                   \
    __WMMA_INPUT_LAYOUT(a, M, N, K, T, E, ptx, a_count, letter, col)                                                   \
    __WMMA_INPUT_LAYOUT(b, M, N, K, T, E, ptx, b_count, letter, row)                                                   \
    __WMMA_INPUT_LAYOUT(b, M, N, K, T, E, ptx, b_count, letter, col)

#define __WMMA_ACCUMULATOR(M, N, K, E, ptx, count, letter)                                                             \
    template <>                                                                                                        \
    class fragment<accumulator, M, N, K, E, void>                                                                      \
        : public __elements<E, count * sizeof(__WMMA_WORD_##letter) / sizeof(E)> {};                                   \
    __device__ __forceinline__ void load_matrix_sync(fragment<accumulator, M, N, K, E> &to, const E *from,             \
                                                     unsigned stride, layout_t layout) {                               \
        __registers<__WMMA_WORD_##letter> loaded = {};                                                                 \
        if (layout == mem_row_major)                                                                                   \
            __WMMA_LOAD("wmma.load.c.sync.aligned.row" __WMMA_SHAPE(M, N, K) ptx, count, letter);                      \
        else __WMMA_LOAD("wmma.load.c.sync.aligned.col" __WMMA_SHAPE(M, N, K) ptx, count, letter);                     \
        memcpy(to.x, loaded.r, sizeof to.x);                                                                           \
    }                                                                                                                  \
    __device__ __forceinline__ void store_matrix_sync(E *to, const fragment<accumulator, M, N, K, E> &from,            \
                                                      unsigned stride, layout_t layout) {                              \
        __registers<__WMMA_WORD_##letter> stored = __registers<__WMMA_WORD_##letter>::of(from);                        \
        if (layout == mem_row_major) {                                                                                 \
            __WMMA_STORE("wmma.store.d.sync.aligned.row" __WMMA_SHAPE(M, N, K) ptx, count, letter);                    \
        } else {                                                                                                       \
            __WMMA_STORE("wmma.store.d.sync.aligned.col" __WMMA_SHAPE(M, N, K) ptx, count, letter);                    \
        }                                                                                                              \
    }

#define __WMMA_MULTIPLY_LAYOUTS(a_layout, b_layout, M, N, K, T, D, C, ptx, d_count, a_count, b_count, c_count, letter) \
    __device__ __forceinline__ void mma_sync(                                                                          \
        fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, a_layout##_major> &a,               \
        const fragment<matrix_b, M, N, K, T, b_layout##_major> &b, const fragment<accumulator, M, N, K, C> &c) {       \
        typedef __registers<__WMMA_WORD_##letter> Registers;                                                           \
        Registers sum = {}, left = Registers::of(a), right = Registers::of(b), addend = Registers::of(c);              \
        asm volatile("wmma.mma.sync.aligned." #a_layout "." #b_layout __WMMA_SHAPE(M, N, K) ptx " "                    \
                     __WMMA_FIRST_##d_count ", " __WMMA_SECOND_##a_count ", " __WMMA_THIRD_##b_count ", "              \
                     __WMMA_FOURTH_##c_count ";"                                                                       \
                     : __WMMA_EIGHT(__WARPC_TEXT(+letter), sum)                                                        \
                     : __WMMA_EIGHT(#letter, left), __WMMA_EIGHT(#letter, right), __WMMA_EIGHT(#letter, addend));      \
        memcpy(d.x, sum.r, sizeof d.x);                                                                                \
    }

#define __WMMA_MULTIPLY(...)                                                                                           \
    __WMMA_MULTIPLY_LAYOUTS(row, row, __VA_ARGS__)                                                                     \
    __WMMA_MULTIPLY_LAYOUTS(row, col, __VA_ARGS__)                                                                     \
    __WMMA_MULTIPLY_LAYOUTS(col, row, __VA_ARGS__)                                                                     \
    __WMMA_MULTIPLY_LAYOUTS(col, col, __VA_ARGS__)

// The shapes with K = 16. The counts are the registers of A and B, for bfloat16 and then for bytes.
#define __WMMA_DEPTH_16(M, N, a_bf16, b_bf16, a_bytes, b_bytes)                                                        \
    __WMMA_INPUTS(M, N, 16, __half, __half, ".f16", 8, 8, r)                                                           \
    __WMMA_INPUTS(M, N, 16, __nv_bfloat16, __nv_bfloat16, ".bf16", a_bf16, b_bf16, r)                                  \
    __WMMA_INPUTS(M, N, 16, signed char, signed char, ".s8", a_bytes, b_bytes, r)                                      \
    __WMMA_INPUTS(M, N, 16, unsigned char, unsigned char, ".u8", a_bytes, b_bytes, r)                                  \
    __WMMA_ACCUMULATOR(M, N, 16, __half, ".f16", 4, r)                                                                 \
    __WMMA_ACCUMULATOR(M, N, 16, float, ".f32", 8, r)                                                                  \
    __WMMA_ACCUMULATOR(M, N, 16, int, ".s32", 8, r)                                                                    \
    __WMMA_MULTIPLY(M, N, 16, __half, __half, __half, ".f16.f16", 4, 8, 8, 4, r)                                       \
    __WMMA_MULTIPLY(M, N, 16, __half, float, float, ".f32.f32", 8, 8, 8, 8, r)                                         \
    __WMMA_MULTIPLY(M, N, 16, __nv_bfloat16, float, float, ".f32.bf16.bf16.f32", 8, a_bf16, b_bf16, 8, r)              \
    __WMMA_MULTIPLY(M, N, 16, signed char, int, int, ".s32.s8.s8.s32", 8, a_bytes, b_bytes, 8, r)                      \
    __WMMA_MULTIPLY(M, N, 16, unsigned char, int, int, ".s32.u8.u8.s32", 8, a_bytes, b_bytes, 8, r)

__WMMA_DEPTH_16(16, 16, 4, 4, 2, 2)
__WMMA_DEPTH_16(32, 8, 8, 2, 4, 1)
__WMMA_DEPTH_16(8, 32, 2, 8, 1, 4)

__WMMA_INPUTS(16, 16, 8, precision::tf32, float, ".tf32", 4, 4, r)
__WMMA_ACCUMULATOR(16, 16, 8, float, ".f32", 8, r)
__WMMA_MULTIPLY(16, 16, 8, precision::tf32, float, float, ".f32.tf32.tf32.f32", 8, 4, 4, 8, r)

__WMMA_INPUTS(8, 8, 4, double, double, ".f64", 1, 1, d)
__WMMA_ACCUMULATOR(8, 8, 4, double, ".f64", 2, d)
__WMMA_MULTIPLY(8, 8, 4, double, double, double, ".f64.f64.f64.f64", 2, 1, 1, 2, d)

}
}
