// y = a x + y, the "hello, world" of CUDA. Run it with `warpc run examples/saxpy.cu`.
#include <cstdio>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
    const int n = 1000;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&y, n * sizeof(float));
    for (int i = 0; i < n; i++) {
        x[i] = i;
        y[i] = 1;
    }

    saxpy<<<(n + 255) / 256, 256>>>(n, 2.0f, x, y);
    if (cudaError_t error = cudaDeviceSynchronize()) {
        printf("%s\n", cudaGetErrorString(error));
        return 1;
    }
    printf("y[0] = %g, y[1] = %g, y[%d] = %g\n", y[0], y[1], n - 1, y[n - 1]);
}
