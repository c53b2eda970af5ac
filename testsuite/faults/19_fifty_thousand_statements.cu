// A stage that is quadratic would not finish this. tools/scaling.py measures the growth.
// buffer: x u32[1] = 1
// launch: long_kernel<<<1, 1>>>(x, 0)
// expect: x = 50001
#define TEN(statement) statement statement statement statement statement statement statement statement statement statement

__global__ void long_kernel(unsigned *x, unsigned zero) {
    unsigned sum = *x;
    TEN(TEN(TEN(TEN(sum = (sum ^ zero) + 1; sum = (sum | zero) + 1; sum += zero + 1; sum += 1; sum = max(sum, zero) + 1;))))
    *x = sum;
}
