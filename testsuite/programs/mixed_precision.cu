// Arithmetic that is written in double on floats may be done in float, but only where no result changes.
// Each expression is computed twice: as it stands, and with its operands hidden from the optimiser.
#include <cstdio>

#define EXPRESSIONS(F) \
    F(x + y) F(x - y) F(x * y) F(x / y) F(sqrt(x)) F(x * 0.5) F(x * 0.1) F(1.0 / x) F(x + 1e-320) F(x + n) F(x * wide) \
    F(fabs(x) * -y) F(floor(x) - y) F(fmax(x, 0.0) / y) F(fmin(x, 0.1)) F((n & 1 ? x : 3.0) * y) F(x * y * 3.0) \
    F(x < y) F(x == y) F(x < 0.1) F(x <= 0.1) F(x > 0.1) F(x >= 0.1) F(x == 0.1) F(x != 0.1) F(!(x < -0.1)) \
    F(!(x > -0.1)) F(0.1 < x) F(x < 1e300) F(x > 1e300) F(x <= -1e300) F(x > 1e-300) F(x >= 1e-300) F(x < -1e-300)

#define NAME(expression) #expression,
const char *names[] = {EXPRESSIONS(NAME)};
const int COUNT = sizeof names / sizeof *names;
__managed__ int wrong[COUNT];

// Zero, the extremes, 0.1 and 1, whose neighbours and negatives are tried too.
__constant__ unsigned edges[] = {1, 0x00800000, 0x3dcccccd, 0x3f800000, 0x4b800000, 0x7f800000};

__device__ float sample(unsigned index) {
    unsigned near_edge = edges[index / 6 % 6] + index % 3 - 1 + (index % 2 << 31);
    return __uint_as_float(index < 36 ? near_edge : index * 2654435761u);
}

__device__ __noinline__ double hide(double value) { return *(volatile double *)&value; }

__device__ __forceinline__ void evaluate(float *results, double x, double y, double wide, int n) {
#define EVALUATE(expression) *results++ = (expression);
    EXPRESSIONS(EVALUATE)
}

__global__ void compare() {
    float x = sample(blockIdx.x), y = sample(threadIdx.x), plain[COUNT], hidden[COUNT];
    int n = threadIdx.x & 255, wide = 0x1000001 + 2 * threadIdx.x;
    evaluate(plain, x, y, wide, n);
    evaluate(hidden, hide(x), hide(y), hide(wide), n);
    for (int index = 0; index < COUNT; index++) {
        bool is_same = __float_as_int(plain[index]) == __float_as_int(hidden[index]);
        if (!is_same && !(isnan(plain[index]) && isnan(hidden[index]))) atomicAdd(&wrong[index], 1);
    }
}

int main() {
    compare<<<96, 96>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    int right = 0;
    for (int index = 0; index < COUNT; index++) {
        if (wrong[index]) printf("%s differs %d times\n", names[index], wrong[index]);
        right += !wrong[index];
    }
    printf("%d of %d expressions agree\n", right, COUNT);
}
