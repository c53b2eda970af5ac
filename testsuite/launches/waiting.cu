// Barriers, masks and waits that go wrong.
// buffer: out i32[64] = 0*64

// launch: leaves_early<<<1, 64>>>(out)
__global__ void leaves_early(int *out) {
    if (threadIdx.x >= 45) return;
    __syncthreads();
    out[threadIdx.x] = __ballot_sync(~0u, 1);
}

// launch: two_barriers<<<1, 64>>>(out)
// finds: barrier-divergence
__global__ void two_barriers(int *out) {
    if (threadIdx.x < 32) {
        out[threadIdx.x] = 1;
        __syncthreads();
    } else {
        __syncthreads();
        out[threadIdx.x] = 2;
    }
}

// launch: shuffle<<<1, 32>>>(out, 0xffffffff)
// launch: shuffle<<<1, 32>>>(out, 0xffff)
// finds: bad-mask
// launch: shuffle<<<1, 20>>>(out, 0xffffffff)
// finds: bad-mask
__global__ void shuffle(int *out, unsigned mask) { out[threadIdx.x] = __shfl_down_sync(mask, 1, 4); }

// The upper lanes add what they read from beyond the mask, but only lane 0's sum is used.
// launch: sum_of_sixteen<<<1, 16>>>(out, 8)
// launch: sum_of_sixteen<<<1, 16>>>(out, 16)
// finds: bad-mask
__global__ void sum_of_sixteen(int *out, int distance) {
    double sum = threadIdx.x;
    for (; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffff, sum, distance);
    if (threadIdx.x == 0) *out = sum;
}

// launch: never_signalled<<<3, 40>>>(out)
// finds: deadlock
__global__ void never_signalled(volatile int *flags) {
    if (threadIdx.x == 0) while (flags[63] != 77) {}
    __syncthreads();
}

// launch: greets<<<1, 1>>>()
// prints: block 0:   1.5
__global__ void greets() { printf("block %d: %*.*f\n", blockIdx.x, 5, 1, 1.5); }
