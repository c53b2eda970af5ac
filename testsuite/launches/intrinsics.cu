// Intrinsics and corners of the library, with the results of nvcc's headers.
#include <cuda/atomic>
#include <cuda/std/limits>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <tuple>

// buffer: words u32[9]
// launch: fused<<<1, 1>>>(words, 0x7fffffff, 0xfffe0005)
// expect: words = 0x7fffffff 0xfffe0005 3 0 0x7fff0005 0x00010007 0xfffe0005 0x10 0x0500feff
extern "C" __global__ void fused(unsigned *words, int most, unsigned halves) {
    words[0] = __vimax3_s32(most, halves, 1);
    words[1] = __vimax3_u32(most, halves, 1);
    words[2] = __viaddmax_s32(most, 1, 3);
    words[3] = __vimin_s32_relu(halves, 9);
    words[4] = __vimax_s16x2_relu(most, halves);
    words[5] = __viaddmin_u16x2(halves, 0x00030002, 0x00090009);
    bool high, low;
    words[6] = __vibmin_s16x2(halves, 0xfffe0004, &high, &low) + 1;
    words[7] = high << 4 | low;
    words[8] = __nv_bswap32(halves);
}

// buffer: limits f32[20]
// launch: narrow_limits<<<1, 1>>>(limits)
// expect: limits = 65504 -65504 14 10 1 255 -255 126 7 1 448 -448 6 3 0 57344 -57344 14 2 1
template <class T> __device__ void describe(float *to, float scale) {
    using Limits = cuda::std::numeric_limits<T>;
    constexpr T greatest = Limits::max();
    to[0] = float(greatest) * scale;
    to[1] = float(Limits::lowest()) * scale;
    to[2] = -ilogbf(float(Limits::min()));
    to[3] = -ilogbf(float(Limits::epsilon()));
    to[4] = isinf(float(Limits::infinity())) && isnan(float(Limits::quiet_NaN()));
}
extern "C" __global__ void narrow_limits(float *limits) {
    describe<__half>(limits, 1);
    describe<const __nv_bfloat16>(limits + 5, 0x1p-120f);
    describe<__nv_fp8_e4m3>(limits + 10, 1);
    describe<__nv_fp8_e5m2>(limits + 15, 1);
}
static_assert(cuda::std::numeric_limits<int>::max() == INT_MAX && std::numeric_limits<bool>::max());
static_assert(std::numeric_limits<unsigned __int128>::max() == ~(unsigned __int128)0);
static_assert(std::numeric_limits<__int128>::min() < 0 && sizeof(std::make_unsigned_t<__int128>) == 16);
static_assert(std::numeric_limits<volatile float>::max() > 1 && std::numeric_limits<long double>::max() > 1);

// launch: library<<<1, 1>>>(words, 257.0)
// expect: words = 256 257 1 2 1 0 1 0 6
extern "C" __global__ void library(unsigned *words, float x) {
    words[0] = float(__nv_bfloat16(__half(x)));
    words[1] = float(__half(__nv_bfloat16(x))) + 1;
    words[2] = isnan(std::numeric_limits<float>::signaling_NaN());
    std::pair<int, int> low(1, 2), high(1, 3);
    words[3] = std::get<1>(low);
    words[4] = low <= high;
    words[5] = low >= high;
    words[6] = std::make_tuple(2, 1) > std::make_tuple(1, 2);
    words[7] = std::make_tuple(2, 1) <= std::make_tuple(1, 2);
    words[8] = 5;
    ++*reinterpret_cast<cuda::std::atomic_uint *>(words + 8);
}

// buffer: row i32[8] = 1 2 3 4 5 6 7 8
// launch: staged<<<1, 1>>>(row)
// expect: row = 8 7 0 5 4 3 2 1
extern "C" __global__ void staged(int *row) {
    __shared__ __align__(16) int stage[8];
    __pipeline_memcpy_async(stage, row, 16);
    __pipeline_commit();
    __pipeline_memcpy_async(stage + 4, row + 4, 8, 4);
    __pipeline_memcpy_async(stage + 6, row + 6, 4);
    __pipeline_memcpy_async(stage + 7, row + 7, 4);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    int first = stage[0];
    __pipeline_wait_prior(0);
    for (int index = 0; index < 7; index++) row[index] = stage[7 - index];
    row[7] = first;
}

// Which lane wins is up to the implementation.
// launch: elected<<<1, 8>>>(row)
// expect: row = 100 0 0 103 3 3 3 3
extern "C" __global__ void elected(int *row) {
    unsigned mask = threadIdx.x < 3 ? 0x07 : 0xf8, leader, bonus;
    asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 100, 0, p; }"
                 : "=r"(leader), "=r"(bonus)
                 : "r"(mask));
    row[threadIdx.x] = leader + bonus;
}

// No byte comes from the second operand, which is a widened predicate.
// buffer: words u32[2] = 0x11223344 7
// launch: permute_one_operand<<<1, 2>>>(words)
// expect: words = 0x44444434 0x07070700
__global__ void permute_one_operand(unsigned *words) {
    unsigned word = words[threadIdx.x], is_large = word > 9;
    words[threadIdx.x] = __byte_perm(word, is_large, 0x0001) + is_large;
}
