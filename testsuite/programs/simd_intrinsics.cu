// Compares each SIMD intrinsic with a formula for one lane. Every pair of bytes is tried.
#include <cstdio>

// x and y are the lanes, `ones` is a full lane, and `top` the greatest signed one.
#define SIGNED(F, name, formula) F(name##2, short, formula) F(name##4, signed char, formula)
#define UNSIGNED(F, name, formula) F(name##2, unsigned short, formula) F(name##4, unsigned char, formula)
#define BOTH(F, name, formula) SIGNED(F, name##s, formula) UNSIGNED(F, name##u, formula)
#define ORDER(F, name, operator) BOTH(F, __vcmp##name, -(x operator y)) BOTH(F, __vset##name, x operator y)
#define UNARY(F) \
    SIGNED(F, __vabs, abs(x)) SIGNED(F, __vabsss, min(abs(x), top)) \
    SIGNED(F, __vneg, -x) SIGNED(F, __vnegss, min(-x, top))
#define BINARY(F) \
    UNSIGNED(F, __vadd, x + y) UNSIGNED(F, __vaddus, min(x + y, ones)) SIGNED(F, __vaddss, max(min(x + y, top), ~top)) \
    UNSIGNED(F, __vsub, x - y) UNSIGNED(F, __vsubus, max(x - y, 0)) SIGNED(F, __vsubss, max(min(x - y, top), ~top)) \
    UNSIGNED(F, __vavgu, (x + y + 1) >> 1) UNSIGNED(F, __vhaddu, (x + y) >> 1) \
    SIGNED(F, __vavgs, (x + y + (x + y >= 0)) >> 1) \
    UNSIGNED(F, __vcmpeq, -(x == y)) UNSIGNED(F, __vcmpne, -(x != y)) \
    UNSIGNED(F, __vseteq, x == y) UNSIGNED(F, __vsetne, x != y) \
    BOTH(F, __vabsdiff, abs(x - y)) BOTH(F, __vmax, max(x, y)) BOTH(F, __vmin, min(x, y)) \
    ORDER(F, lt, <) ORDER(F, le, <=) ORDER(F, gt, >) ORDER(F, ge, >=)
#define SUMS(F) BOTH(F, __vsad, abs(x - y))

#define CHECK(call, Lane, formula, place) \
    { \
        const int bits = 8 * sizeof(Lane), ones = (1 << bits) - 1, top = ones / 2; \
        unsigned expected = 0; \
        for (int at = 0; at < 32; at += bits) { \
            const int x = (Lane)(a >> at), y = (Lane)(b >> at); \
            expected += (unsigned)((formula) & ones) << place; \
        } \
        if (call != expected) atomicAdd(&wrong[checks], 1); \
        checks++; \
    }
#define CHECK_UNARY(name, Lane, formula) CHECK(name(a), Lane, formula, at)
#define CHECK_BINARY(name, Lane, formula) CHECK(name(a, b), Lane, formula, at)
#define CHECK_SUM(name, Lane, formula) CHECK(name(a, b), Lane, formula, 0)
#define NAME(name, Lane, formula) #name,

const char *names[] = {UNARY(NAME) BINARY(NAME) SUMS(NAME)};
const int COUNT = sizeof names / sizeof *names;
__managed__ int wrong[COUNT];

// The low half passes through 0, 0x7fff, 0x8000 and 0xffff. The three upper bytes each take every value.
__device__ unsigned spread(unsigned byte) {
    return (byte & 127) * 2 + (byte & 1) + (byte << 8) + ((byte * 37 & 255) << 16) + (byte * 255 << 24);
}

__global__ void compare() {
    unsigned a = spread(blockIdx.x), b = spread(threadIdx.x), checks = 0;
    UNARY(CHECK_UNARY)
    BINARY(CHECK_BINARY)
    SUMS(CHECK_SUM)
}

int main() {
    compare<<<256, 256>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    int right = 0;
    for (int index = 0; index < COUNT; index++) {
        if (wrong[index]) printf("%s is wrong %d times\n", names[index], wrong[index]);
        right += !wrong[index];
    }
    printf("%d of %d intrinsics are right\n", right, COUNT);
}
