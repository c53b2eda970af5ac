// For each 16x16 block of a video frame, the displacement with the least sum of absolute differences.
extern "C" __global__ void block_match(const unsigned char *frame, const unsigned char *previous, unsigned *motion,
                                       int width, int height) {
    __shared__ unsigned char block[16][16], area[32][32];
    __shared__ unsigned best;
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    block[ty][tx] = frame[(top + ty) * width + left + tx];
    for (int y = ty; y < 32; y += 16)
        for (int x = tx; x < 32; x += 16)
            area[y][x] = previous[min(max(top + y - 8, 0), height - 1) * width + min(max(left + x - 8, 0), width - 1)];
    if (tx == 0 && ty == 0) best = ~0u;
    __syncthreads();
    unsigned sum = 0;
    for (int y = 0; y < 16; y++)
        for (int x = 0; x < 16; x++) sum += abs(block[y][x] - area[ty + y][tx + x]);
    atomicMin(&best, sum << 8 | ty << 4 | tx);
    __syncthreads();
    if (tx == 0 && ty == 0) motion[blockIdx.y * gridDim.x + blockIdx.x] = best;
}
