__global__ void odd_part(unsigned *data) {
    unsigned x = data[threadIdx.x];
#pragma unroll 1
    while (x % 2 == 0 && x != 0) x /= 2;
    data[threadIdx.x] = x > 100 ? x - 100 : 3 * x + 1;
}
