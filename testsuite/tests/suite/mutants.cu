// A little of every unit, for mutation.rs. With 64 threads and a buffer of zeros, every instruction runs.
#include <cuda_fp16.h>

__device__ __noinline__ float polish(float x) { return __expf(x) * x + __popc(__float_as_int(x)); }

extern "C" __global__ void mixture(float *data) {
    __shared__ float tile[64];
    int thread = threadIdx.x;
    float sum = data[thread];
    double wide = data[thread + 64];
#pragma unroll 1
    for (int trip = 0; trip < 3; trip++) {
        tile[thread] = sum * sum + trip;
        __syncthreads();
        sum = tile[(thread * 5 + trip) % 64] - __shfl_xor_sync(~0u, sum, 1);
        wide = wide * wide + sum;
        __syncthreads();
    }
    __half2 pair = __floats2half2_rn(sum, thread);
    pair = __hfma2(pair, pair, pair);
    if (thread % 3 == 0) sum = polish(sum);
    unsigned voters = __ballot_sync(~0u, wide > thread);
    data[128 + atomicAdd((int *)data + 256, 1)] = __low2float(pair) + sum + (float)wide;
    data[512 + thread] = voters * voters >> thread;
}
