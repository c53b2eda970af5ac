// Decodes Rice codes from a bit stream for each thread, and sums the differences that they hold.
extern "C" __global__ void golomb_decode(const unsigned *stream, unsigned *sums, int count, int symbols, int k) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    unsigned long long window = 0;
    int held = 0, word = 0, sample = 0;
    unsigned sum = 0;
    for (int i = 0; i < symbols; i++) {
        if (held < 32) {
            window |= (unsigned long long)stream[word++ * count + id] << held;
            held += 32;
        }
        int quotient = __ffs((unsigned)window | 0x8000) - 1;
        unsigned code = quotient << k | (unsigned)(window >> (quotient + 1)) & ((1 << k) - 1);
        window >>= quotient + 1 + k;
        held -= quotient + 1 + k;
        sample += code % 2 == 0 ? code / 2 : -(int)(code / 2) - 1;
        sum = sum * 31 + sample;
    }
    sums[id] = sum;
}
