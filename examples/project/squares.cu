#include "squares.h"

__global__ void add_squares(unsigned count, unsigned long long *sum) {
    unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) atomicAdd(sum, i * i);
}

unsigned long long sum_of_squares(unsigned count) {
    unsigned long long *on_device, sum = 0;
    cudaMalloc(&on_device, sizeof sum);
    cudaMemset(on_device, 0, sizeof sum);
    add_squares<<<count / 256 + 1, 256>>>(count, on_device);
    cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    return sum;
}
