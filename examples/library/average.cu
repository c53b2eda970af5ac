// The second launch divides by zero, which goes unnoticed unless it is built by checked-division.
#include <cstdio>

__global__ void average(int total, int count) { printf("%d\n", total / count); }

int main() {
    average<<<1, 1>>>(12, 4);
    cudaDeviceSynchronize();
    average<<<1, 1>>>(12, 0);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
