// An offset too wide for an instruction's field, a wide constant, and a shift that folds to 64.
// buffer: x u64[3] = 7 0 0
// launch: wide<<<1, 1>>>(x, -3000000, 1)
// expect: x = 7 0x123456789abcdef7 0
__global__ void wide(unsigned long long *x, long long back, unsigned long long one) {
    x[1] = x[back + 3000000] + 0x123456789abcdef0ull;
    x[2] = one << 32 << 32;
}
