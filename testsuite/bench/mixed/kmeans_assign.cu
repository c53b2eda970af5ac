// Assigns each point of 16 dimensions to its nearest centre. Coordinate d of point p is at [d * count + p].
constexpr int DIMENSIONS = 16, MAX_CENTRES = 128;

extern "C" __global__ void kmeans_assign(const float *__restrict__ points, const float *__restrict__ centres,
                                         float *__restrict__ distances, int *__restrict__ labels, int count, int k) {
    __shared__ float cached[MAX_CENTRES][DIMENSIONS];
    for (int i = threadIdx.x; i < k * DIMENSIONS; i += blockDim.x) cached[i / DIMENSIONS][i % DIMENSIONS] = centres[i];
    __syncthreads();
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count) return;

    float point[DIMENSIONS], nearest = 1e30f;
    int label = -1;
    for (int d = 0; d < DIMENSIONS; d++) point[d] = points[d * count + p];
    for (int c = 0; c < k; c++) {
        float sum = 0.0f;
        for (int d = 0; d < DIMENSIONS; d++) sum += (point[d] - cached[c][d]) * (point[d] - cached[c][d]);
        if (sum < nearest) {
            nearest = sum;
            label = c;
        }
    }
    distances[p] = nearest;
    labels[p] = label;
}
