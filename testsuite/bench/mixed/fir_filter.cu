// A finite impulse response filter of any length.
extern "C" __global__ void fir_filter(const float *__restrict__ samples, const float *__restrict__ taps,
                                      float *__restrict__ out, int count, int length) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float sum = 0.0f;
    for (int k = 0; k < length; k++)
        if (i - k >= 0) sum += taps[k] * samples[i - k];
    out[i] = sum;
}
