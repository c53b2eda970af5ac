// The trap is never reached, and must not keep the lanes apart at the barrier.
// buffer: x i32[64] = 0..64
// launch: exchange<<<1, 64>>>(x)
// expect: x = 1..64 0
__global__ void exchange(int *x) {
    __shared__ int tile[64];
    int i = threadIdx.x;
    if (i % 3 == 0) {
        if (x[i] < 0) __trap();
        tile[i] = i;
    } else {
        tile[i] = x[i];
    }
    __syncthreads();
    x[i] = tile[(i + 1) % 64];
}
