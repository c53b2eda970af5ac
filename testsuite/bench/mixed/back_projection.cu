// Smears the views of a tomograph back over the image, interpolating between detector bins.
extern "C" __global__ void back_projection(const float *__restrict__ sinogram, const float2 *__restrict__ angles,
                                           float *image, int side, int views, int bins) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int view = 0; view < views; view++) {
        float t = (x - side / 2) * angles[view].x + (y - side / 2) * angles[view].y + bins / 2;
        int bin = (int)floorf(t);
        if (bin >= 0 && bin < bins - 1) {
            float weight = t - bin;
            sum += (1 - weight) * sinogram[view * bins + bin] + weight * sinogram[view * bins + bin + 1];
        }
    }
    image[y * side + x] = sum;
}
