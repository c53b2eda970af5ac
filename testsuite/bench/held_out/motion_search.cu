// Full-search motion estimation for video coding: a block finds the best vector of one 16x16 macroblock.
#define MACROBLOCK 16
#define RANGE 16
#define WINDOW (MACROBLOCK + 2 * RANGE)
#define CANDIDATES (2 * RANGE + 1)

extern "C" __global__ void motion_search(const unsigned char *__restrict__ current,
                                         const unsigned char *__restrict__ reference, short2 *__restrict__ vectors,
                                         int *__restrict__ costs, int width, int height, int lambda) {
    __shared__ unsigned char block[MACROBLOCK][MACROBLOCK], window[WINDOW][WINDOW];
    __shared__ unsigned winner;
    int left = blockIdx.x * MACROBLOCK, top = blockIdx.y * MACROBLOCK;

    for (int i = threadIdx.x; i < MACROBLOCK * MACROBLOCK; i += blockDim.x)
        block[i / MACROBLOCK][i % MACROBLOCK] = current[(top + i / MACROBLOCK) * width + left + i % MACROBLOCK];
    for (int i = threadIdx.x; i < WINDOW * WINDOW; i += blockDim.x) {
        int x = min(max(left - RANGE + i % WINDOW, 0), width - 1);
        int y = min(max(top - RANGE + i / WINDOW, 0), height - 1);
        window[i / WINDOW][i % WINDOW] = reference[y * width + x];
    }
    if (threadIdx.x == 0) winner = 0xffffffffu;
    __syncthreads();

    // The cost is in the high bits and the candidate in the low ones, so ties go to the first candidate.
    unsigned best = 0xffffffffu;
    for (int candidate = threadIdx.x; candidate < CANDIDATES * CANDIDATES; candidate += blockDim.x) {
        int dx = candidate % CANDIDATES, dy = candidate / CANDIDATES;
        unsigned cost = lambda * (abs(dx - RANGE) + abs(dy - RANGE));
        for (int y = 0; y < MACROBLOCK; y++)
            for (int x = 0; x < MACROBLOCK; x++) cost += abs(block[y][x] - window[dy + y][dx + x]);
        best = min(best, cost << 11 | candidate);
    }
    for (int offset = 16; offset > 0; offset /= 2) best = min(best, __shfl_down_sync(0xffffffff, best, offset));
    if (threadIdx.x % 32 == 0) atomicMin(&winner, best);
    __syncthreads();

    if (threadIdx.x == 0) {
        int index = blockIdx.y * gridDim.x + blockIdx.x, candidate = winner & 2047;
        vectors[index] = make_short2(candidate % CANDIDATES - RANGE, candidate / CANDIDATES - RANGE);
        costs[index] = winner >> 11;
    }
}
