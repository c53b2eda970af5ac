// How many slots of an open-addressed table each query visits before it finds an empty one.
__device__ unsigned long long mix(unsigned long long k) {
    k = (k ^ k >> 33) * 0xff51afd7ed558ccdull;
    k = (k ^ k >> 33) * 0xc4ceb9fe1a85ec53ull;
    return k ^ k >> 33;
}

extern "C" __global__ void hash_probe(const unsigned *slots, const unsigned long long *queries, int *probes,
                                      unsigned mask, int count) {
    int q = blockIdx.x * blockDim.x + threadIdx.x;
    if (q >= count) return;
    unsigned long long key = queries[q];
    unsigned slot = mix(key) & mask;
    int found = -1;
    for (int step = 0; step < 64; step++) {
        unsigned entry = slots[slot];
        if (entry == (unsigned)key) break;
        if (entry == 0) {
            found = step;
            break;
        }
        slot = (slot + 1) & mask;
    }
    probes[q] = found;
}
