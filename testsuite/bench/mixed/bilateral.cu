// An edge-preserving blur of a grey image, with clamped borders.
extern "C" __global__ void bilateral(const unsigned char *__restrict__ image, float *__restrict__ out, int width,
                                     int height, int radius, float space_falloff, float range_falloff) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float centre = image[y * width + x], sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        const unsigned char *row = image + min(max(y + dy, 0), height - 1) * width;
        for (int dx = -radius; dx <= radius; dx++) {
            float value = row[min(max(x + dx, 0), width - 1)], difference = value - centre;
            float weight = __expf(-(dx * dx + dy * dy) * space_falloff - difference * difference * range_falloff);
            sum += weight * value;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}
