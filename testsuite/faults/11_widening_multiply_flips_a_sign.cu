// A shift by 31 is no multiplication by a positive 32-bit number.
// buffer: x i64[2]
// launch: widen<<<1, 1>>>(x, -1)
// expect: x = -2147483648 -2147483648
__global__ void widen(long long *x, int a) {
    x[0] = (int)((unsigned)a << 31);
    x[1] = (long long)a * 0x80000000ll;
}
