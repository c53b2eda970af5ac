// One step of the Adam optimiser.
extern "C" __global__ void adam(float *weights, float *first, float *second, const float *gradients, long long count,
                                float rate, int step) {
    float bias1 = 1 - powf(0.9f, step), bias2 = 1 - powf(0.999f, step);
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float g = gradients[i];
        first[i] = 0.9f * first[i] + 0.1f * g;
        second[i] = 0.999f * second[i] + 0.001f * g * g;
        weights[i] -= rate * (first[i] / bias1) / (sqrtf(second[i] / bias2) + 1e-8f);
    }
}
