// Number-theoretic transforms of 1024 points modulo 15 * 2^27 + 1, in Montgomery form, one to a block.
constexpr unsigned PRIME = 0x78000001u, INVERSE = 0x77ffffffu, POINTS = 1024;

__device__ unsigned reduce(unsigned x) { return x >= PRIME ? x - PRIME : x; }

__device__ unsigned multiply(unsigned a, unsigned b) {
    unsigned long long product = (unsigned long long)a * b;
    return reduce((product + (unsigned long long)((unsigned)product * INVERSE) * PRIME) >> 32);
}

extern "C" __global__ void ntt(unsigned *__restrict__ data, const unsigned *__restrict__ roots) {
    __shared__ unsigned values[POINTS];
    data += (size_t)blockIdx.x * POINTS;
    for (unsigned i = threadIdx.x; i < POINTS; i += blockDim.x) values[__brev(i) >> 22] = data[i];
    for (unsigned half = 1; half < POINTS; half *= 2) {
        __syncthreads();
        for (unsigned i = threadIdx.x; i < POINTS / 2; i += blockDim.x) {
            unsigned place = i % half, low = 2 * i - place;
            unsigned a = values[low], b = multiply(values[low + half], roots[half + place]);
            values[low] = reduce(a + b);
            values[low + half] = reduce(a + PRIME - b);
        }
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < POINTS; i += blockDim.x) data[i] = values[i];
}
