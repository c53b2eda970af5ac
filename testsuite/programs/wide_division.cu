// Divides 128-bit numbers of every length on the device, and compares the results with the host's.
#include <cstdio>

typedef unsigned __int128 Wide;

struct Case {
    Wide dividend, divisor, quotient, remainder, by_constant;
    __int128 signed_quotient, signed_remainder;
};

__host__ __device__ void solve(Case &it) {
    it.quotient = it.dividend / it.divisor;
    it.remainder = it.dividend % it.divisor;
    it.by_constant = it.dividend % 1000000007;
    it.signed_quotient = (__int128)(it.dividend | 1) / (__int128)it.divisor;
    it.signed_remainder = (__int128)(it.dividend | 1) % (__int128)it.divisor;
}

__global__ void divide(Case *cases) { solve(cases[blockIdx.x * blockDim.x + threadIdx.x]); }

// A number with that many bits: the least, the greatest, or one between.
Wide number(int bits, int kind) {
    static Wide state = 1;
    state = state * ((Wide)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645) + 1;
    Wide top = (Wide)1 << (bits - 1);
    return top | (kind == 0 ? 0 : kind == 1 ? top - 1 : state >> 1 >> (128 - bits));
}

int main() {
    const int LENGTHS = 128 * 128, KINDS = 3 * 3, COUNT = LENGTHS * KINDS;
    Case *cases;
    cudaMallocManaged(&cases, COUNT * sizeof(Case));
    for (int index = 0; index < COUNT; index++) {
        cases[index].dividend = number(index % 128 + 1, index / LENGTHS % 3);
        cases[index].divisor = number(index / 128 % 128 + 1, index / LENGTHS / 3);
    }
    divide<<<COUNT / 128, 128>>>(cases);
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;

    int right = 0;
    for (int index = 0; index < COUNT; index++) {
        Case got = cases[index], wanted = got;
        solve(wanted);
        right += got.quotient == wanted.quotient && got.remainder == wanted.remainder &&
                 got.by_constant == wanted.by_constant && got.signed_quotient == wanted.signed_quotient &&
                 got.signed_remainder == wanted.signed_remainder;
    }
    printf("%d of %d cases are right\n", right, COUNT);
}
