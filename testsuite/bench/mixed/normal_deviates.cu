// Sums normal deviates that come from inverting the distribution function.
extern "C" __global__ void normal_deviates(const unsigned *seeds, float *sums, int count, int steps) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    unsigned state = seeds[id];
    float sum = 0;
    for (int step = 0; step < steps; step++) {
        state = state * 1664525 + 1013904223;
        sum += normcdfinvf(((state >> 9) + 0.5f) * 0x1p-23f);
    }
    sums[id] = sum;
}
