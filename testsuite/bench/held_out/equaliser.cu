// An audio equaliser: a cascade of biquad filters and a limiter on each channel. Sample t is at [t * channels + c].
constexpr int SECTIONS = 6;

// One section in the transposed direct form II.
struct Biquad {
    float b0, b1, b2, a1, a2, z1, z2;

    __device__ float step(float x) {
        float y = b0 * x + z1;
        z1 = b1 * x - a1 * y + z2;
        z2 = b2 * x - a2 * y;
        return y;
    }
};

extern "C" __global__ void equaliser(const short *__restrict__ input, const float *__restrict__ coefficients,
                                     float *__restrict__ output, float *__restrict__ peaks, int channels, int samples,
                                     float threshold, float release) {
    int channel = blockIdx.x * blockDim.x + threadIdx.x;
    if (channel >= channels) return;

    Biquad sections[SECTIONS];
    for (int s = 0; s < SECTIONS; s++) {
        const float *c = coefficients + s * 4 * channels + channel;
        sections[s] = {1.0f, c[0], c[channels], c[2 * channels], c[3 * channels], 0.0f, 0.0f};
    }

    float envelope = 0.0f, peak = 0.0f;
    for (int t = 0; t < samples; t++) {
        float x = input[t * channels + channel] * (1.0f / 32768.0f);
        for (int s = 0; s < SECTIONS; s++) x = sections[s].step(x);
        envelope = fmaxf(fabsf(x), envelope * release);
        peak = fmaxf(peak, envelope);
        output[t * channels + channel] = envelope > threshold ? x * threshold / envelope : x;
    }
    peaks[channel] = 20.0f * log10f(peak);
}
