// `__restrict__` says nothing of other threads.
// buffer: x i32[64]
// launch: exchange<<<1, 64>>>(x)
// expect: x = 101..164 100
__device__ int pass_on(int *__restrict__ tile, int i) {
    tile[i] = 0;
    __syncthreads();
    tile[(i + 63) % 64] = 100 + i;
    __syncthreads();
    return tile[i];
}

__global__ void exchange(int *__restrict__ x) {
    __shared__ int tile[64];
    x[threadIdx.x] = pass_on(tile, threadIdx.x);
}
