// A 16-byte-aligned struct after a small argument, and `printf` with mixed widths.
// launch: layout<<<1, 1>>>(7)
// prints: 7 8 30064771072 9.5 10
struct alignas(16) Wide { int a; long long b; };

__device__ __noinline__ void show(char small, Wide wide, float last) {
    printf("%d %d %lld %g %d\n", small, wide.a, wide.b, last, small + 3);
}

__global__ void layout(int n) { show(n, {n + 1, (long long)n << 32}, n + 2.5f); }
