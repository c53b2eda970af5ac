// An overrun is found even where it would land in a neighbour, or where nothing uses what it reads.
// buffer: out i32[64] = 0*64

// launch: shared_neighbours<<<1, 32>>>(out, 0)
// launch: shared_neighbours<<<1, 32>>>(out, 1)
// finds: out-of-bounds
// launch: shared_neighbours<<<1, 32>>>(out, -1)
// finds: out-of-bounds
__global__ void shared_neighbours(int *out, int shift) {
    __shared__ int a[32], b[32], c[32];
    int t = threadIdx.x;
    a[t] = b[t] = c[t] = t;
    __syncthreads();
    out[t] = a[t] + b[t + shift] + c[t];
}

// launch: dynamic<<<1, 32, 128>>>()
// launch: dynamic<<<1, 32, 32>>>()
// finds: out-of-bounds
__global__ void dynamic() {
    extern __shared__ int cells[];
    cells[threadIdx.x] = 0;
}

__constant__ int table[8];
// launch: constant<<<1, 8>>>(out)
// launch: constant<<<1, 9>>>(out)
// finds: out-of-bounds
__global__ void constant(int *out) { out[threadIdx.x] = table[threadIdx.x]; }

// launch: unused<<<1, 65>>>(out)
// finds: out-of-bounds
__global__ void unused(const int *in) { int value = in[threadIdx.x]; (void)value; }

// launch: constant_index<<<1, 1>>>(out)
// finds: out-of-bounds
__global__ void constant_index(int *out) {
    int local[4] = {};
    for (int i = 0; i <= 4; i++) local[i] = i;
    *out = local[3];
}

// launch: heap<<<1, 1>>>(out)
// finds: use-after-free
__global__ void heap(int *out) {
    int *own = (int *)malloc(16);
    *own = 1;
    free(own);
    *out = *own;
}

// launch: wild<<<1, 1>>>(0)
// finds: out-of-bounds
// launch: wild<<<1, 1>>>(0x7ffffffffff0)
// finds: out-of-bounds
// launch: wild<<<1, 1>>>(2)
// finds: misaligned
__global__ void wild(int *p) { *p = 1; }

__device__ __noinline__ int forever(int n) { return n < 0 ? 0 : forever(n + 1) ^ forever(n + 2); }
// launch: recurses<<<1, 1>>>(out)
// finds: stack-overflow
__global__ void recurses(int *out) { *out = forever(0); }
