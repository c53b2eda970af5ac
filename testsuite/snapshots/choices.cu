// show: ir --emit=ir

// No thread fills the table.
extern "C" __global__ void look_up(int *data) {
    const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    data[threadIdx.x] = primes[data[threadIdx.x]];
}

__device__ int apply(int operation, int x) {
    switch (operation) {
    case 0: return x + 1;
    case 1: return x * 3;
    case 2: return x >> 1;
    case 3: return x ^ 5;
    case 4: return x & 6;
    default: return x;
    }
}

// The warp runs one case, so the branches stay.
extern "C" __global__ void uniform(int *data, int operation) { *data = apply(operation, *data); }

// The warp would run them all anyway.
extern "C" __global__ void divergent(int *data) { *data = apply(threadIdx.x, *data); }
