__global__ void power(float *out, float base, int n) {
    float result = 1;
    for (int i = 0; i < n; i++) result *= base;
    *out = result;
}
