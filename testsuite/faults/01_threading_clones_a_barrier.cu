// One test guards a load and a store, with a barrier between them, and it splits a warp.
// buffer: x i32[40] = 0..40
// launch: rotate<<<1, 64>>>(x, 40)
// expect: x = 1..40 0
__global__ void rotate(int *x, int n) {
    __shared__ int tile[64];
    int i = threadIdx.x;
    bool inside = i < n;
    if (inside) tile[i] = x[i];
    __syncthreads();
    if (inside) x[i] = tile[(i + 1) % n];
}
