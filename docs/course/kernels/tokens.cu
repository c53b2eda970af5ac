#define TWICE(x) x<<1
__device__ int f(int n) { return TWICE(n)<=0x10; }
