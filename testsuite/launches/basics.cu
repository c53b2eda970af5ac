// buffer: x f32[4] = 1 2 3 4
// buffer: y f32[4]
// launch: scale<<<1, 4>>>(x, y, 2.5)
// expect: y = 2.5 5 7.5 10
__global__ void scale(const float *x, float *y, float by) { y[threadIdx.x] = x[threadIdx.x] * by; }

// buffer: numbers i32[64] = 0..64
// buffer: sums i64[2] = 0*2
// launch: add_up<<<2, 8x4, 128>>>(numbers, sums)
// expect: sums = 496 1520
__global__ void add_up(const int *numbers, unsigned long long *sums) {
    extern __shared__ int staged[];
    int t = threadIdx.y * 8 + threadIdx.x;
    staged[t] = numbers[blockIdx.x * 32 + t];
    __syncthreads();
    atomicAdd(&sums[blockIdx.x], staged[31 - t]);
}
