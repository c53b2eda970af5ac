typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

#ifndef __CUDACC__
#include <math.h>
#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __align__(n) __attribute__((aligned(n)))
#define __forceinline__ inline
#define __noinline__
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __umulhi(a, b) ((u32)((u64)(a) * (b) >> 32))
#define __clz(a) ((a) ? __builtin_clz(a) : 32)
struct { u32 x; } threadIdx, blockIdx, blockDim = {64};
struct alignas(16) uint4 { u32 x, y, z, w; };
#endif

union Overlay {
    u64 whole[2];
    u32 words[4];
    i16 halves[8];
    u8 bytes[16];
};

template <class T> __device__ inline u64 mix(u64 hash, T value) { return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ull + (u64)value; }
__device__ inline u64 mix(u64 hash, double value) {
    union { double number; u64 bits; } both = {value};
    return mix(hash, value != value ? 1 : both.bits);
}
__device__ inline u64 mix(u64 hash, float value) { return mix(hash, (double)value); }
template <class T> __device__ inline const T &least(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __device__ inline i32 whole(T x) { return x > -1e9f && x < 1e9f ? (i32)x : 7; }
template <class T> __device__ inline T divisor(T x) { return x == 0 || x == (T)-1 ? 3 : x; }

#ifdef WHOLE_PROGRAM
#include <stdio.h>
#include <string.h>

struct Buffers { u32 scratch[16 * 129], in[1024]; u64 out[128]; };
static Buffers host;

static void prepare() {
    memset(&host, 0, sizeof host);
    for (u32 index = 0; index < 1024; index++) {
        u32 mixed = (index + 1) * 0x9e3779b9u;
        mixed = (mixed ^ mixed >> 15) * 0x85ebca6bu;
        u32 kinds[] = {mixed, mixed >> 28, ~(mixed >> 29), mixed ^ mixed >> 13, 0x80000000u - (mixed >> 31)};
        host.in[index] = kinds[index % 5];
    }
}

static void report(const char *name) {
    u64 sum = 0;
    for (u64 hash : host.out) sum = sum * 31 + hash;
    for (u32 word : host.scratch) sum = sum * 31 + word;
    printf("%s %016llx\n", name, sum);
    fflush(stdout);
}

#ifdef __CUDACC__
static Buffers *device;
#define RUN(kernel)                                                                             \
    prepare();                                                                                  \
    if (!device) cudaMalloc(&device, sizeof host);                                              \
    cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);                             \
    kernel##_parts::kernel<<<2, 64>>>(device->in, device->out, device->scratch, 5);             \
    if (cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost) != cudaSuccess) return 1; \
    report(#kernel)
#else
#define RUN(kernel)                                                                             \
    prepare();                                                                                  \
    for (blockIdx.x = 0; blockIdx.x < 2; blockIdx.x++)                                          \
        for (threadIdx.x = 0; threadIdx.x < 64; threadIdx.x++)                                  \
            kernel##_parts::kernel(host.in, host.out, host.scratch, 5);                         \
    report(#kernel)
#endif
#endif
