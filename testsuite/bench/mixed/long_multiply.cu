// Multiplies 256-bit numbers again and again, folding the high half of each product into the low one.
constexpr int LIMBS = 8;

extern "C" __global__ void long_multiply(const unsigned *a, const unsigned *b, unsigned *products, int count, int rounds) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    unsigned x[LIMBS], y[LIMBS];
    for (int i = 0; i < LIMBS; i++) x[i] = a[i * count + id], y[i] = b[i * count + id];
    for (int round = 0; round < rounds; round++) {
        unsigned wide[2 * LIMBS] = {};
        for (int i = 0; i < LIMBS; i++) {
            unsigned long long carry = 0;
            for (int j = 0; j < LIMBS; j++) {
                carry += (unsigned long long)x[i] * y[j] + wide[i + j];
                wide[i + j] = carry;
                carry >>= 32;
            }
            wide[i + LIMBS] = carry;
        }
        unsigned long long carry = 0;
        for (int i = 0; i < LIMBS; i++) {
            carry += wide[i] + 38ull * wide[i + LIMBS];
            x[i] = carry;
            carry >>= 32;
        }
    }
    for (int i = 0; i < LIMBS; i++) products[i * count + id] = x[i];
}
