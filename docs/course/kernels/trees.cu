__global__ void mix(float *out, int i, unsigned u) { *out = i / u + 0.5f; }
