__global__ void sum(const float *x, float *out) {
    float total = x[0] * 2;
    total += x[64] * 3;
    *out = total + x[128];
}
