// Both comparisons of the same operands, nested, with the top bit set.
// buffer: x i32[4] = -5 5 0 -2147483648
// launch: classify<<<1, 4>>>(x, 3)
// expect: x = 1 3 0 1
__global__ void classify(int *x, int b) {
    int a = x[threadIdx.x], kind;
    if (a < b) kind = (unsigned)a < (unsigned)b ? 0 : 1;
    else kind = (unsigned)a < (unsigned)b ? 2 : 3;
    x[threadIdx.x] = kind;
}
