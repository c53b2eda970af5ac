// Measures the device maths library's errors, in units in the last place from the correctly rounded result, and fails
// if one exceeds the bound of the CUDA programming guide.
//
//     warpc run ulp_sweep.cu -- [SAMPLES]              samples, against the host's long double
//     nvcc -ptx -arch=sm_90 -DREFERENCE ulp_sweep.cu -o reference.ptx
//     warpc run ulp_sweep.cu --device gpu -- all reference.ptx
//                                                      every float, against another compiler's double
#include <cmath>
#include <cstdio>
#include <cstring>

// Name, bound for float, bound for double.
#define UNARY(F) \
    F(exp, 2, 1) F(exp2, 2, 1) F(exp10, 2, 1) F(expm1, 1, 1) F(log, 1, 1) F(log2, 1, 1) F(log10, 2, 1) F(log1p, 1, 1) \
    F(sin, 2, 2) F(cos, 2, 2) F(tan, 4, 2) F(sinpi, 1, 2) F(cospi, 1, 2) F(asin, 2, 2) F(acos, 2, 2) F(atan, 2, 2) \
    F(sinh, 3, 2) F(cosh, 2, 1) F(tanh, 2, 1) F(asinh, 3, 3) F(acosh, 4, 3) F(atanh, 3, 2) F(cbrt, 1, 1) \
    F(rcbrt, 1, 1) F(rsqrt, 2, 1) F(erf, 2, 2) F(erfc, 4, 5) F(erfcx, 4, 4) F(erfinv, 2, 5) \
    F(erfcinv, 4, 6) F(normcdf, 5, 5) F(normcdfinv, 5, 8) F(tgamma, 5, 10) F(lgamma, 6, 4) F(logb, 0, 0) \
    F(j0, 9, 7) F(j1, 9, 7) F(y0, 9, 7) F(y1, 9, 7) F(cyl_bessel_i0, 6, 6) F(cyl_bessel_i1, 6, 6)
#define BINARY(F) \
    F(pow, 4, 2) F(atan2, 3, 2) F(hypot, 3, 2) F(rhypot, 2, 1) F(fmod, 0, 0) F(remainder, 0, 0) F(fdim, 0, 0)

// The guide sets no bound in ulps where these functions cross zero. There, errors are counted in ulps of 1.
__host__ __device__ bool counts_absolutely(const char *name, double x) {
    bool is_bessel = (name[0] == 'j' || name[0] == 'y') && fabs(x) > 0.5;
    return is_bessel || (name[0] == 'l' && name[1] == 'g' && x < -2 && x > -23);
}

template <class T, class Wide> __host__ __device__ double ulps(T got, Wide exact, bool absolutely) {
    T want = T(exact);
    if (got != got || want != want) return got != got && want != want ? 0 : 1e9;
    if (absolutely && fabs(want) < 1) return rint(fabs(double(got - exact)) * (sizeof(T) == 4 ? 0x1p23 : 0x1p52));
    unsigned long long a = 0, b = 0, sign = 1ull << (8 * sizeof(T) - 1);
    memcpy(&a, &got, sizeof got);
    memcpy(&b, &want, sizeof want);
    return (a ^ b) & sign ? 1e9 : double(a > b ? a - b : b - a);
}

#ifdef REFERENCE

// Keeps the worst error, with its input in the low half.
#define COMPARE(name, ...) \
    extern "C" __global__ void compare_##name(const float *results, unsigned first, unsigned long long *worst) { \
        unsigned index = blockIdx.x * blockDim.x + threadIdx.x, bits = first + index; \
        double x = __uint_as_float(bits), exact = name(x); \
        bool is_zero = exact == 0 && results[index] == 0; \
        double error = is_zero ? 0 : ulps(results[index], exact, counts_absolutely(#name, x)); \
        unsigned long long entry = (unsigned long long)fmin(error, 1e9) << 32 | bits; \
        if (error > *worst >> 32) atomicMax(worst, entry); \
    }
UNARY(COMPARE)

#else

#include <cuda.h>

#include <random>
#include <vector>

#define KERNELS(name, ...) \
    __global__ void run_##name(float *x, float *) { x += blockIdx.x * blockDim.x + threadIdx.x; *x = name##f(*x); } \
    __global__ void run_##name(double *x, double *) { x += blockIdx.x * blockDim.x + threadIdx.x; *x = name(*x); }
UNARY(KERNELS)
#define BINARY_KERNELS(name, ...)                                                                                      \
    __global__ void run_##name(float *x, float *y) {                                                                   \
        int i = blockIdx.x * 128 + threadIdx.x;                                                                        \
        x[i] = name##f(x[i], y[i]);                                                                                    \
    }                                                                                                                  \
    __global__ void run_##name(double *x, double *y) {                                                                 \
        int i = blockIdx.x * 128 + threadIdx.x;                                                                        \
        x[i] = name(x[i], y[i]);                                                                                       \
    }
BINARY(BINARY_KERNELS)

__global__ void count_from(float *x, unsigned first) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    x[index] = __uint_as_float(first + index);
}

// References that the C library lacks.
using Wide = long double;
namespace wide {
Wide rsqrtl(Wide x) { return 1 / sqrtl(x); }
Wide rcbrtl(Wide x) { return 1 / cbrtl(x); }
Wide rhypotl(Wide x, Wide y) { return 1 / hypotl(x, y); }
Wide sinpil(Wide x) {
    Wide r = remainderl(x, 2);
    return x == truncl(x) ? x * 0 : sinl(M_PIl * (fabsl(r) > 0.5 ? copysignl(1, r) - r : r));
}
Wide cospil(Wide x) { return sinl(M_PIl * (0.5L - fabsl(remainderl(x, 2)))); }
Wide erfcxl(Wide x) {
    Wide square = x * x, term = 1, sum = 1;
    if (!(x > 50)) return x < -50 ? INFINITY : expl(square) * (1 + fmal(x, x, -square)) * erfcl(x);
    for (int k = 1; k < 12; k++) sum += term *= (1 - 2 * k) / (2 * square);
    return sum / (x * sqrtl(M_PIl));
}
Wide normcdfl(Wide x) {
    Wide square = x * x, tail = erfcxl(fabsl(x) * M_SQRT1_2l) * expl(-square / 2) / 2;
    if (tail > 0) tail *= 1 - fmal(x, x, -square) / 2;
    return x > 0 ? 1 - tail : tail;
}
Wide erfinvl(Wide y);
Wide erfcinvl(Wide q) {
    if (!(q < 0.5)) return erfinvl(1 - q);
    Wide x = sqrtl(-logl(q));
    for (int step = 0; step < 12 && q > 0; step++) x += logl(erfcl(x) / q) * erfcxl(x) * sqrtl(M_PIl) / 2;
    return x;
}
Wide erfinvl(Wide y) {
    if (fabsl(y) > 0.5) return copysignl(erfcinvl(1 - fabsl(y)), y);
    Wide x = y;
    for (int step = 0; step < 8 && y != 0; step++) x -= (erfl(x) - y) * expl(x * x) * sqrtl(M_PIl) / 2;
    return x;
}
Wide normcdfinvl(Wide p) { return -M_SQRT2l * erfcinvl(2 * p) + 0; }
Wide modified_bessel(int order, Wide x) {
    Wide term = order ? x / 2 : 1, sum = term;
    for (int k = 1; k < 600; k++) sum += term *= x * x / (4 * k * (k + order));
    return sum;
}
Wide cyl_bessel_i0l(Wide x) { return modified_bessel(0, x); }
Wide cyl_bessel_i1l(Wide x) { return modified_bessel(1, x); }
}

static bool has_failed;

static void report(const char *name, const char *type, double worst, int bound, double x, double y) {
    printf("%-14s %-7s %4.0f  (bound %2d)%s", name, type, worst, bound, worst > bound ? "" : "\n");
    if (worst > bound) printf("  FAILED at %a, %a\n", x, y);
    has_failed |= worst > bound;
}

// Special values, any bits, small and middling numbers, whole ones, and neighbours of 1.
template <class T> std::vector<T> inputs(int count, bool is_second) {
    const T special[] = {0, T(-0.0), 1, -1, 2, -2, 0.5, -0.5, 3, -3, INFINITY, -INFINITY, NAN};
    std::mt19937_64 random(is_second);
    std::vector<T> values(count);
    for (int index = 0; index < count; index++) {
        unsigned long long bits = random();
        double unit = std::ldexp(double((long long)random()), -63);
        memcpy(&values[index], &bits, sizeof(T));
        if (index < 13 * 13) values[index] = special[is_second ? index / 13 : index % 13];
        else if (bits % 8 < 4) values[index] = T(std::ldexp(unit, int(bits >> 8 & 15) - 4));
        else if (bits % 8 == 4)
            values[index] = T(is_second ? std::rint(40 * unit) : 1 + std::ldexp(unit, -int(bits >> 8 & 31)));
        else if (bits % 8 == 5) values[index] = T(unit);
    }
    return values;
}

template <class T, class Exact>
void sample(const char *name, int count, int bound, void (*kernel)(T *, T *), Exact exact) {
    std::vector<T> x = inputs<T>(count, false), y = inputs<T>(count, true);
    T *data;
    cudaMallocManaged(&data, 2 * count * sizeof(T));
    memcpy(data, x.data(), count * sizeof(T));
    memcpy(data + count, y.data(), count * sizeof(T));
    kernel<<<count / 128, 128>>>(data, data + count);
    has_failed |= cudaDeviceSynchronize() != cudaSuccess;
    double worst = 0;
    int where = 0;
    for (int index = 0; index < count; index++) {
        double error = ulps(data[index], exact(x[index], y[index]), counts_absolutely(name, x[index]));
        if (error > worst) worst = error, where = index;
    }
    report(name, sizeof(T) == 4 ? "float" : "double", worst, bound, x[where], y[where]);
    cudaFree(data);
}

static void sweep(CUmodule reference, const char *name, const char *symbol, int bound,
                  void (*kernel)(float *, float *)) {
    const unsigned batch = 1u << 28;
    CUfunction compare;
    float *results, input;
    unsigned long long *worst, found = 0;
    has_failed |= cuModuleGetFunction(&compare, reference, symbol) != CUDA_SUCCESS;
    cudaMalloc(&results, batch * sizeof(float));
    cudaMalloc(&worst, sizeof *worst);
    cudaMemset(worst, 0, sizeof *worst);
    unsigned first = 0;
    do {
        void *arguments[] = {&results, &first, &worst};
        count_from<<<batch / 256, 256>>>(results, first);
        kernel<<<batch / 256, 256>>>(results, nullptr);
        has_failed |= cuLaunchKernel(compare, batch / 256, 1, 1, 256, 1, 1, 0, 0, arguments, nullptr) != CUDA_SUCCESS;
    } while (first += batch);
    has_failed |= cudaMemcpy(&found, worst, sizeof found, cudaMemcpyDeviceToHost) != cudaSuccess;
    memcpy(&input, &found, sizeof input);
    report(name, "float", double(found >> 32), bound, input, 0);
    cudaFree(results);
    cudaFree(worst);
}

int main(int argc, char **argv) {
    using namespace wide;
    if (argc == 3) {
        CUmodule reference;
        if (cudaFree(nullptr) || cuModuleLoad(&reference, argv[2]))
            return fprintf(stderr, "cannot load %s\n", argv[2]), 1;
#define SWEEP(name, bound, ...) sweep(reference, #name, "compare_" #name, bound, run_##name);
        UNARY(SWEEP)
        return has_failed;
    }
    int count = (argc > 1 ? atoi(argv[1]) : 20000) / 128 * 128 + 256;
#define SAMPLE(name, arguments, single_bound, double_bound) \
    sample<float>(#name, count, single_bound, run_##name, [](Wide x, Wide y) { return name##l arguments; }); \
    sample<double>(#name, count, double_bound, run_##name, [](Wide x, Wide y) { return name##l arguments; });
#define SAMPLE_UNARY(name, ...) SAMPLE(name, (x), __VA_ARGS__)
#define SAMPLE_BINARY(name, ...) SAMPLE(name, (x, y), __VA_ARGS__)
    UNARY(SAMPLE_UNARY)
    BINARY(SAMPLE_BINARY)
    return has_failed;
}

#endif
