// Two exits deliver different constants, and only one of them is divergent.
// buffer: x i32[8]
// buffer: table i32[3] = 0 10 20
// launch: exits<<<1, 8>>>(x, table, 4)
// expect: x = 10*4 20*4
__global__ void exits(int *x, const int *table, int n) {
    int which = 2;
    for (int i = 0; i < n; i++) {
        if (i == threadIdx.x) {
            which = 1;
            break;
        }
    }
    x[threadIdx.x] = table[which];
}
