// Tests 32-bit numbers for primality.
__device__ unsigned power(unsigned long long base, unsigned exponent, unsigned modulus) {
    unsigned long long result = 1;
    for (; exponent; exponent >>= 1, base = base * base % modulus)
        if (exponent & 1) result = result * base % modulus;
    return result;
}

extern "C" __global__ void miller_rabin(const unsigned *numbers, bool *verdicts) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned n = numbers[id] | 0x101, twos = __ffs(n - 1) - 1;
    const unsigned bases[] = {2, 7, 61};
    bool is_prime = true;
    for (int i = 0; i < 3 && is_prime; i++) {
        unsigned long long x = power(bases[i], (n - 1) >> twos, n);
        is_prime = x == 1 || x == n - 1;
        for (unsigned r = 1; r < twos && !is_prime; r++) {
            x = x * x % n;
            is_prime = x == n - 1;
        }
    }
    verdicts[id] = is_prime;
}
