// Lanes that meet at warp operations from different instructions, and after cycles with two entries.
// Each kernel stores whether its lane got what it should. `half` is 16, which the compiler cannot know.
// buffer: right i32[64] = 0*64
constexpr unsigned ALL = 0xffffffff;

// Every lane runs the second shuffle, but for the low lanes it is their second and for the high lanes their first.
// launch: staggered<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered(int *right, int half) {
    int lane = threadIdx.x % 32, a = 0, c = 0;
    if (lane < half) a = __shfl_xor_sync(ALL, 100 + lane, 16);
    int b = __shfl_xor_sync(ALL, 200 + lane, 16);
    if (lane >= half) c = __shfl_xor_sync(ALL, 300 + lane, 16);
    right[threadIdx.x] = lane < half ? a == 216 + lane && b == 316 + lane : b == 84 + lane && c == 184 + lane;
}

// launch: staggered_votes<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered_votes(int *right, int half) {
    __shared__ int notes[64];
    int lane = threadIdx.x % 32;
    unsigned first, second;
    if (lane < half) first = __ballot_sync(ALL, lane == 1);
    unsigned middle = __ballot_sync(ALL, lane % 16 == 2);
    if (lane >= half) second = __ballot_sync(ALL, lane == 19);
    (lane < half ? second : first) = middle;

    notes[threadIdx.x] = lane;
    if (lane < half) __syncwarp();
    __syncwarp();
    int seen = notes[threadIdx.x ^ 16];
    if (lane >= half) __syncwarp();
    right[threadIdx.x] = first == 0x40002 && second == 0x80004 && seen == (lane ^ 16);
}

// The low lanes run ahead in the first trip, and the high lanes catch up in the last.
// launch: staggered_by_a_loop<<<1, 64>>>(right, 16, 3)
// expect: right = 1*64
__global__ void staggered_by_a_loop(int *right, int half, int trips) {
    int lane = threadIdx.x % 32, seen = 0;
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
        seen = 10 * seen + __shfl_xor_sync(ALL, 1, 16);
        if (trip == (lane < half ? 0 : trips - 1)) seen = 10 * seen + __shfl_xor_sync(ALL, 2, 16);
    }
    right[threadIdx.x] = seen == (lane < half ? 1112 : 1211);
}

__device__ __noinline__ int offer_if(bool wanted, int value) { return wanted ? __shfl_xor_sync(ALL, value, 16) : 0; }

// All lanes make both calls, but a shuffle in the callee meets the one in the kernel.
// launch: staggered_by_a_callee<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered_by_a_callee(int *right, int half) {
    int lane = threadIdx.x % 32;
    int a = offer_if(lane < half, 1), b = __shfl_xor_sync(ALL, 2, 16), c = offer_if(lane >= half, 3);
    right[threadIdx.x] = lane < half ? a == 2 && b == 3 : b == 1 && c == 2;
}

// There is no branch at all. The low lanes name the whole warp first, and the high lanes second.
// launch: staggered_by_masks<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered_by_masks(int *right, int half) {
    int lane = threadIdx.x % 32;
    bool is_low = lane < half;
    int a = __shfl_sync(is_low ? ALL : 0xffff0000, 100 + lane, 31);
    int b = __shfl_sync(is_low ? 0xffff : ALL, 200 + lane, 0);
    right[threadIdx.x] = is_low ? a == 231 && b == 200 : a == 131 && b == 100;
}

// The shuffle in the cycle dominates the one after it, yet lanes run it different numbers of times.
// launch: staggered_by_a_tangle<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered_by_a_tangle(int *right, int half) {
    int lane = threadIdx.x % 32, seen = 0, trips = lane < half ? 1 : 2;
    if (lane % 2) goto second;
first:
    right[threadIdx.x] = 0;
second:
    seen = 10 * seen + __shfl_xor_sync(ALL, 1, 16);
    if (--trips > 0) goto first;
    seen = 10 * seen + __shfl_xor_sync(ALL, 2, 16);
    if (lane < half) seen = 10 * seen + __shfl_xor_sync(ALL, 3, 16);
    right[threadIdx.x] = seen == (lane < half ? 112 : 123);
}

// launch: staggered_barriers<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void staggered_barriers(int *right, int half) {
    __shared__ int notes[64];
    int lane = threadIdx.x % 32;
    notes[threadIdx.x] = threadIdx.x;
    if (lane < half) __barrier_sync(0);
    __barrier_sync(0);
    int seen = notes[63 - threadIdx.x];
    if (lane >= half) __barrier_sync(0);
    right[threadIdx.x] = seen == 63 - threadIdx.x;
}

// Lanes enter the cycle at two places and leave it at different times. They add up only what they all bring.
// launch: after_a_tangle<<<1, 64>>>(right, 16)
// expect: right = 1*64
__global__ void after_a_tangle(int *right, int half) {
    int lane = threadIdx.x % 32, steps = 0;
    if (lane >= half) goto second;
first:
    steps++;
    for (int turn = 0; turn < lane % 3; turn++) right[threadIdx.x] += turn;
second:
    steps++;
    if (steps < lane) goto first;
    for (int distance = 16; distance > 0; distance /= 2) steps += __shfl_xor_sync(ALL, steps, distance);
    __syncthreads();
    right[threadIdx.x] = steps == 514;
}
