// The eight nearest points to each query, kept sorted by insertion.
constexpr int K = 8;

extern "C" __global__ void nearest_k(const float3 *__restrict__ points, const float3 *__restrict__ queries,
                                     int *__restrict__ nearest, int count) {
    int q = blockIdx.x * blockDim.x + threadIdx.x, best[K];
    float3 query = queries[q];
    float distances[K];
    for (int k = 0; k < K; k++) distances[k] = 1e30f, best[k] = -1;
    for (int p = 0; p < count; p++) {
        float dx = points[p].x - query.x, dy = points[p].y - query.y, dz = points[p].z - query.z;
        float distance = dx * dx + dy * dy + dz * dz;
        if (distance >= distances[K - 1]) continue;
        distances[K - 1] = distance, best[K - 1] = p;
#pragma unroll
        for (int k = K - 1; k > 0; k--)
            if (distances[k] < distances[k - 1]) {
                float d = distances[k];
                int b = best[k];
                distances[k] = distances[k - 1], best[k] = best[k - 1];
                distances[k - 1] = d, best[k - 1] = b;
            }
    }
    for (int k = 0; k < K; k++) nearest[q * K + k] = best[k];
}
