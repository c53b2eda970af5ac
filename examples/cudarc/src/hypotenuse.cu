extern "C" __global__ void hypotenuse(const float *a, const float *b, float *c, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) c[i] = sqrtf(a[i] * a[i] + b[i] * b[i]);
}
