// A generated kernel that ptxas 13.0 gets wrong from -O1 up; see docs/ptx.md.
#define WHOLE_PROGRAM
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
namespace k9142_parts {
    struct alignas(16) Record {
        float f0;
        i32 f1;
        u32 f2;
        bool f3;
        u32 f4;
    };
    __device__ u32 table[16] = {(u32)0x0ull, (u32)0x0ull, (u32)0x0ull, (u32)0x10ff9034ull, (u32)0x1ull, (u32)0x1ull, (u32)0xffc00000ull, (u32)0xffffffffull, (u32)0xff00ull, (u32)0xff00ull, (u32)0x2ull, (u32)0xff00ull, (u32)0xff00ull, (u32)0xff00ull, (u32)0xffffffffull, (u32)0xffffffffull};
    __device__ u32 f1(const u32 *in, int n, u32 *row, Record r, i32 a2) {
        Record s = r;
        Overlay o;
        o.whole[0] = row[1] * 0x100000001ull; o.whole[1] = ~0ull;
        alignas(16) u32 own[16] = {1, 2, row[0]};
        u32 *p = row;
        switch ((i32)(s.f1 & (i32)((i32)own[8] & ~ (i32)table[13])) % 8) {
            case -1: {
                const int n4 = (int)((u32)(i32)whole(s.f0) % 9);
                #pragma unroll
                for (int c3 = n4; c3 > 0; c3 -= 3) {
                    row[(u32)whole(s.f0) & 15] += (u32)whole((float)row[14 - (int)c3]);
                }
                if (n + 3 > 3) {
                    r.f1 = (i32)((u32)(i32)(least<i32>(s.f1, (i32)0x7d694352ull) / (-5)) << 3);
                    r.f1 = (i32)((u64)(u32)(i32)(((float)r.f3 >= (float)s.f4) ? (i64)s.f1 : (i64)whole(s.f0)) << 32 | (u32)(i32)((i32)(i16)(i32)((u32)(i32)r.f4 << ((i32)((u8 *)row)[own[(u32)0xb6b64d48ull & 15] & 15] & 31)) - (i32)(i8)least<i32>(r.f1, (i32)((u8 *)row)[11]) + 2));
                    s.f4 += (u32)((u32)(u32)((u32)row[13] - (u32)(u32)((i32)(i16)r.f2 * (i32)(i8)(u32)0xffull + 59)) << ((u32)(((u32)(u32)0xff00ull >> 0 & 0xff) << 8 | ((u32)s.f4 & ~((u32)0xff << 0))) & 31));
                }
                else {
                    p[5] = (u32)(((u32)((u64)(u32)(u32)a2 << 32 | (u32)(u32)((u32)(u32)0x3ull << 29)) & 2) != 0);
                    (((((u32)((u8 *)row)[0] & 16) != 0) && ((i16)whole(r.f0) == (i16)row[3])) ? r : s) = Record(r);
                    r.f1 = (i32)r.f4;
                }
            } break;
            case 0: {
                r.f4 += (u32)(i16)((row[3] & 16) != 0);
                s.f2 += least<u32>((u32)((u32)(u32)(__umulhi((u32)table[7], (u32)(u32)whole(s.f0))) + (u32)(u32)r.f1), table[0]);
                r.f2 += (u32)0xff00ull;
            } break;
            case 2: {
                r.f0 = (float)s.f2;
            }
            case 4: {
                r.f2 = least<u32>((u32)((u32)whole((3e38f)) / (-4)), (u32)(table[7] >> 25));
                s.f0 += fmaf((fmaf((float)p[(u32)o.halves[5] & 15], (float)s.f1, (float)row[r.f2 & 15]) - ((float)table[(u32)whole(r.f0) & 15] * (1e-39f))), (-r.f0), (float)row[14]);
                s.f3 = (bool)((u32)(bool)r.f4 - (u32)(bool)((u64)(u32)(bool)table[11] << 32 | (u32)(bool)((u64)a2 <= (u64)table[14])));
            } break;
            case 6: {
                s.f3 = r.f3;
                a2 = (i32)((i32)((i32)(i16)(i32)whole((1e-39)) + (i32)(i8)(i32)((i32)(i16)a2 + (i32)(i8)r.f1 + 86) + 3) >> ((i32)((u32)(i32)((u32)s.f1 << 19 | (u32)(i32)row[0] >> 13) - (u32)(i32)((u32)(i32)r.f4 + (u32)(i32)r.f2)) & 31));
            }
            default: {
                s.f4 += (u32)(i32)((u64)(u32)(i32)((i32)0x20000000ull / (10)) << 32 | (u32)(((double)row[3] == (double)r.f0) ? (i32)table[(u32)r.f3 & 15] : (i32)own[15]));
                own[(u32)((u32)(u32)s.f1 << 19 | (u32)s.f4 >> 13) & 15] += (u32)(i32)((u32)(i32)((u32)s.f1 << 1) - (u32)a2);
                a2 = (i32)((float)(((u32)((u64)(u32)s.f2 << 32 | (u32)s.f4) & 4) != 0) <= ((float)r.f2 * (float)table[2]));
            }
        }
        row[11] += (u32)((r.f4 & 16) != 0);
        s.f1 = (i32)((u32)(i32)((u32)(i32)((u8)0xffull <= (u8)row[0]) << 12 | (u32)(i32)((u32)s.f1 << ((i32)0x8000000ull & 31)) >> 20) * (u32)(i32)((i32)r.f3 ^ (((u32)o.whole[0] <= r.f4) ? (i32)s.f2 : (i32)((u8 *)row)[r.f4 & 15])));
        return s.f2;
    }
    __device__ i64 f5(const u32 *in, int n, u32 *row, Record r, i8 a6, float a7) {
        Record s = r;
        Overlay o;
        o.whole[0] = row[1] * 0x100000001ull; o.whole[1] = ~0ull;
        alignas(16) u32 own[16] = {1, 2, row[0]};
        u32 *p = row;
        if (n + 3 > 5) {
            { uint4 quad = ((uint4 *)own)[1]; quad.y ^= quad.w; ((uint4 *)p)[2] = quad; }
            if ((int)(in[n] & 7) > 4) return (i64)r.f2;
        }
        else {
            r.f3 = (bool)((bool)((u32)(bool)((bool)((u8 *)row)[table[3] & 15] ^ (bool)whole(s.f0)) + (u32)(bool)(s.f3 % divisor((bool)r.f2 + 0))) ^ (bool)((((float)own[0] > s.f0) ? r.f3 : (bool)a6) / (7)));
            if ((least<float>(r.f0, s.f0) + (float)(u32)0x11ull) > (r.f0 - (float)s.f4)) return (i64)table[15];
        }
        return (i64)(i32)((i32)((u32)(i32)table[s.f2 & 15] << 24) <= s.f1);
    }
    extern "C" __global__ void k9142(const u32 * __restrict__ in, u64 * __restrict__ out, u32 * __restrict__ scratch, int n) {
        const u32 tid = threadIdx.x, id = blockIdx.x * blockDim.x + tid;
        __shared__ __align__(16) u32 rows[64][16];
        __shared__ u32 tally[4];
        u32 *row = scratch + 16 * id, *tile = rows[tid];
        for (int i = 0; i < 16; i++) tile[i] = row[i] = in[id + i];
        Record r = {};
        Record s = r;
        Overlay o;
        o.whole[0] = row[1] * 0x100000001ull; o.whole[1] = ~0ull;
        alignas(16) u32 own[16] = {1, 2, row[0]};
        u32 *p = row;
        i32 v8 = (i32)((i64)(i32)in[id + 0] * 1);
        i64 v9 = (i64)((i64)(i32)in[id + 1] * 305419897);
        float v10 = (float)((i64)(i32)in[id + 2] * 1);
        i32 v11 = (i32)((i64)(i32)in[id + 3] * 1);
        i32 v12 = (i32)((i64)(i32)in[4] * 1);
        i32 v13 = (i32)((i64)(i32)in[id + 5] * 1);
        i32 v14 = (i32)((i64)(i32)in[id + 6] * 1);
        u32 v15 = (u32)((i64)(i32)in[id + 7] * 1);
        const int n17 = (int)(in[n] & 7);
        
        for (i64 c16 = 0; c16 < n17; c16 += 1) {
            {
                int c18 = 0;
                if ((u64)((u64)tid / divisor((u64)0xbull + 0)) >= (u64)table[s.f4 & 15]) goto middle20;
                top19: {
                    switch ((i32)(__clz((u32)(i32)(__clz((u32)(i32)p[c18 + 1])))) % 8) {
                        case -2: {
                            v8 = s.f1;
                        }
                        case -1: {
                            own[c18 + 0] = least<u32>((u32)((u32)(((own[10] & 4) != 0) ? table[12 - (int)c16] : in[((int)c16 + 2) * n + (int)c16]) * (u32)least<u32>(p[0], s.f2)), (u32)(__clz((u32)(u32)((u32)whole(v10) % (-5)))));
                            ((u8 *)row)[5] = least<u8>((u8)((u32)(u8)((i32)(i16)(u8)whole(s.f0) - (i32)(i8)(u8)p[(int)c16 + 5] + 58) << 27 | (u32)(u8)((i32)(i16)(u8)whole(s.f0) - (i32)(i8)(u8)p[(int)c16 + 5] + 58) >> 5), (u8)((u32)(u8)((u8)0x0ull % divisor((u8)v8 + 0)) * (u32)(u8)(i32)own[(u32)0x800000ull & 15]));
                            s.f2 *= ((((u64)in[(c18 + 2) * n + c18] > (u64)v8) && ((u8)table[2] < (u8)0xb1ull)) ? (u32)(((u32)((double)p[1] > (0.5)) & 1) != 0) : (u32)(((u32)whole((double)r.f1) & 1) != 0));
                        }
                        default: {
                            s.f3 = (bool)(int)c16;
                            r.f0 *= ((((u32)(__clz((u32)(u32)c18)) & 8) != 0) ? ((float)((i32)0x0ull == (i32)table[in[(c18 + 3) * n + c18] & 15]) / (-(float)in[(c18 + 3) * n + (int)c16])) : (((double)o.words[3] < (double)table[table[11] & 15]) ? ((float)row[(int)c16 + 7] + (float)v8) : ((float)tile[c18 + 6] / (0.0f))));
                            o.halves[5] = (i16)((i32)(i16)(i16)(u64)((u64)(u64)v14 << 21) * (i32)(i8)(i16)((u32)(i16)own[r.f2 & 15] + (u32)(i16)((u32)(i16)in[(c18 + 3) * n + (int)c16] * (u32)(i16)row[3])) + 15);
                        }
                    }
                }
                middle20: {
                    s.f3 = (bool)((u32)((((u32)((u8 *)row)[c18 + 6] & 4) != 0) ? (bool)o.words[table[c18 + 2] & 3] : (bool)((u8 *)row)[(u32)0xff00ull & 15]) * (u32)(bool)((i32)table[(u32)r.f3 & 15] > v8));
                    ((u8 *)row)[9] = (u8)((u32)(u8)((u8)(u32)0x1ull >> ((u8)v12 & 31)) << 20 | (u32)(u8)((u8)(u32)0x1ull >> ((u8)v12 & 31)) >> 12);
                }
                if (++c18 < 4 && (((tid < (u32)v14) ? r.f1 : v12) == v12)) goto top19;
            }
            if ((i32)(u8)s.f1 == (i32)s.f3) continue;
            v15 *= (u32)(((4.0f) > (float)table[(u32)whole(v10) & 15]) ? (u64)((u64)(u64)0xffffff0000000000ull << ((u64)0x1ull & 63)) : (u64)p[5]);
            r.f0 += (-0.0f);
            s.f1 = (i32)((int)c16 / divisor((i32)(((u32)(__popcll(r.f2)) & 2) != 0) + 0));
        }
        s.f1 = (i32)((u32)(i32)(__popcll(least<i32>((i32)0x0ull, v14))) - (u32)(i32)(i16)((i32)(i16)(i16)0xffffull * (i32)(i8)(i16)tid + 8));
        u64 hash = mix(o.whole[0], o.whole[1]);
        hash = mix(hash, tid);
        hash = mix(hash, r.f0);
        hash = mix(hash, s.f0);
        hash = mix(hash, r.f1);
        hash = mix(hash, s.f1);
        hash = mix(hash, r.f2);
        hash = mix(hash, s.f2);
        hash = mix(hash, r.f3);
        hash = mix(hash, s.f3);
        hash = mix(hash, r.f4);
        hash = mix(hash, s.f4);
        hash = mix(hash, v8);
        hash = mix(hash, v9);
        hash = mix(hash, v10);
        hash = mix(hash, v11);
        hash = mix(hash, v12);
        hash = mix(hash, v13);
        hash = mix(hash, v14);
        hash = mix(hash, v15);
        for (int i = 0; i < 16; i++) hash = mix(hash, tile[i] + own[i]);
        out[id] = hash;
    }
}
int main() {
    RUN(k9142);
}
