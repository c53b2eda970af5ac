// Negating the lowest `short` gives itself, and signed bytes keep their signs through a call.
// buffer: x i32[2]
// launch: narrow<<<1, 1>>>(x, -32768, -3)
// expect: x = 1 -8
struct Pair { signed char a, b; };
__device__ __noinline__ int sum(Pair pair) { return pair.a + pair.b; }

__global__ void narrow(int *x, short lowest, signed char small) {
    x[0] = (short)-lowest < 0;
    x[1] = sum({small, (signed char)(small - 2)});
}
