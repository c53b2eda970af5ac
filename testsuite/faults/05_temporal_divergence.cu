// `count` is uniform inside the loop, and differs by lane after it.
// buffer: x i32[32] = 0..32
// buffer: table i32[64] = 100..164
// launch: count<<<1, 32>>>(x, table)
// expect: x = 101..133
__global__ void count(int *x, const int *table) {
    int count = 0, wanted = x[threadIdx.x] + 100;
    while (table[count++] != wanted) {}
    x[threadIdx.x] = table[count];
}
