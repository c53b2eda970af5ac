// Two threads enter one loop at different blocks.
// buffer: x i32[2]
// launch: enter<<<1, 2>>>(x, 6)
// expect: x = 8 7
__global__ void enter(int *x, int n) {
    int sum = 0;
    if (threadIdx.x == 1) goto second;
first:
    sum += 1;
second:
    sum += 3;
    if (sum < n) goto first;
    x[threadIdx.x] = sum;
}
