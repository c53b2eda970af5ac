// Erasure coding for storage: four parity shards from the data shards over GF(256), 16 bytes to a thread.
constexpr int PARITY = 4;

// Doubles each of the four bytes, modulo x^8 + x^4 + x^3 + x^2 + 1.
__device__ __forceinline__ unsigned times_two(unsigned bytes) {
    unsigned overflow = (bytes >> 7) & 0x01010101u;
    return ((bytes & 0x7f7f7f7fu) << 1) ^ (overflow * 0x1du);
}

extern "C" __global__ void reed_solomon(const uint4 *__restrict__ data, const unsigned char *__restrict__ matrix,
                                        uint4 *__restrict__ parity, int shards, int shard_length) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < shard_length; i += gridDim.x * blockDim.x) {
        uint4 sums[PARITY] = {};
        for (int shard = 0; shard < shards; shard++) {
            uint4 power = data[(size_t)shard * shard_length + i];
            unsigned coefficients[PARITY];
#pragma unroll
            for (int p = 0; p < PARITY; p++) coefficients[p] = matrix[p * shards + shard];
#pragma unroll
            for (int bit = 0; bit < 8; bit++) {
#pragma unroll
                for (int p = 0; p < PARITY; p++) {
                    if (coefficients[p] >> bit & 1) {
                        sums[p].x ^= power.x;
                        sums[p].y ^= power.y;
                        sums[p].z ^= power.z;
                        sums[p].w ^= power.w;
                    }
                }
                power = make_uint4(times_two(power.x), times_two(power.y), times_two(power.z), times_two(power.w));
            }
        }
#pragma unroll
        for (int p = 0; p < PARITY; p++) parity[(size_t)p * shard_length + i] = sums[p];
    }
}
