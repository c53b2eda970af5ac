// Fan-beam CT backprojection: each pixel gathers its filtered projections, interpolated and weighted by distance.
extern "C" __global__ void backproject(const float *__restrict__ sinogram, float *__restrict__ image, int size,
                                       int views, int detectors, float source_distance, float detector_scale) {
    extern __shared__ float2 directions[];
    for (int v = threadIdx.y * blockDim.x + threadIdx.x; v < views; v += blockDim.x * blockDim.y) {
        float sine, cosine;
        sincospif(2.0f * v / views, &sine, &cosine);
        directions[v] = make_float2(cosine, sine);
    }
    __syncthreads();

    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= size || row >= size) return;

    float x = column - 0.5f * (size - 1), y = row - 0.5f * (size - 1), sum = 0.0f;
    for (int v = 0; v < views; v++) {
        float2 direction = directions[v];
        float magnification = source_distance / (source_distance - x * direction.x - y * direction.y);
        float u = (y * direction.x - x * direction.y) * magnification * detector_scale + 0.5f * (detectors - 1);
        int bin = (int)floorf(u);
        if (bin >= 0 && bin < detectors - 1) {
            const float *projection = sinogram + v * detectors;
            float fraction = u - bin, value = (1.0f - fraction) * projection[bin] + fraction * projection[bin + 1];
            sum += magnification * magnification * value;
        }
    }
    image[row * size + column] = sum * (3.14159265f / views);
}
