// Looks keys up in a Bloom filter, by double hashing.
extern "C" __global__ void bloom_filter(const unsigned long long *keys, const unsigned *filter, unsigned char *found,
                                        int count, unsigned bits, int probes) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    unsigned long long hash = keys[id];
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9ull;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebull;
    unsigned first = hash, step = hash >> 32 | 1;
    bool is_present = true;
    for (int probe = 0; probe < probes && is_present; probe++) {
        unsigned bit = (first + probe * step) % bits;
        is_present = filter[bit / 32] >> bit % 32 & 1;
    }
    found[id] = is_present;
}
