typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>
#include <string.h>
#else
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __align__(n) __attribute__((aligned(n)))
#define __forceinline__ inline
#define __noinline__
#define __maxnreg__(n)
#define __trap __builtin_trap
#define __popcll __builtin_popcountll
#define __umulhi(a, b) ((u32)((u64)(a) * (b) >> 32))
#define __fmul_rn(a, b) ((a) * (b))
#define __dmul_rn(a, b) ((a) * (b))
inline int __clz(u32 a) { return a ? __builtin_clz(a) : 32; }
extern "C" float fabsf(float), sqrtf(float), floorf(float), truncf(float), rintf(float), fmaf(float, float, float);
extern "C" double fabs(double), sqrt(double), floor(double), trunc(double), rint(double), fma(double, double, double);
extern "C" int printf(const char *, ...);
struct { u32 x; } threadIdx, blockIdx, blockDim = {64};
struct alignas(16) uint4 { u32 x, y, z, w; };
#endif

struct alignas(16) Extra {
    i8 a, b;
    i16 c;
    u32 list[4];
    u64 wide;
};

union Overlay {
    u64 whole[2];
    u32 words[4];
    i16 halves[8];
    u8 bytes[16];
};

// These fold a value into one word of a thread's hash. All NaNs count as one.
__device__ inline u32 word(u64 value) { return (u32)value + (u32)(value >> 32) * 641; }
__device__ inline u32 word(double value) { union { double number; u64 bits; } it = {value}; return value != value ? 1 : word(it.bits); }
__device__ inline u32 word(float value) { union { float number; u32 bits; } it = {value}; return value != value ? 1 : it.bits; }
template <class T> __device__ inline const T &least(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __device__ inline i32 whole(T x) { return x > -1e9f && x < 1e9f ? (i32)x : 7; }
template <class T> __device__ inline T divisor(T x) { return x == 0 || x == (T)-1 ? 3 : x; }

#ifdef WHOLE_PROGRAM
typedef void Kernel(const u32 *in, u32 *out, u32 *scratch, int n, i8 tiny, Extra extra, const u32 *skewed, int pitch);

// Launches a kernel as `launch.rs` does, and prints its checksum.
static void run(const char *name, Kernel *kernel) {
    alignas(16) static u32 memory[1024 + 128 + 16 * 129];
    for (u32 index = 0; index < sizeof memory / 4; index++) {
        u32 mixed = (index + 1) * 0x9e3779b9u;
        mixed = (mixed ^ mixed >> 15) * 0x85ebca6bu;
        u32 kinds[] = {mixed, mixed >> 28, ~(mixed >> 29), mixed ^ mixed >> 13, 0x80000000u - (mixed >> 31)};
        memory[index] = kinds[index % 5];
    }
    Extra extra;
    memcpy(&extra, memory, sizeof extra);
#ifdef __CUDACC__
    u32 *device;
    cudaMalloc(&device, sizeof memory);
    cudaMemcpy(device, memory, sizeof memory, cudaMemcpyHostToDevice);
    kernel<<<2, 64>>>(device, device + 1024, device + 1152, 5, -3, extra, device + 1, 8);
    cudaMemcpy(memory, device, sizeof memory, cudaMemcpyDeviceToHost);
    cudaFree(device);
#else
    for (blockIdx.x = 0; blockIdx.x < 2; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < 64; threadIdx.x++)
            kernel(memory, memory + 1024, memory + 1152, 5, -3, extra, memory + 1, 8);
#endif
    u64 sum = 0;
    for (u32 word : memory) sum = sum * 31 + word;
    printf("%s %016llx\n", name, sum);
}
#endif
