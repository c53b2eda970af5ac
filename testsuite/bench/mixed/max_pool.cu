// Max pooling over square feature maps, which also records where each maximum was.
extern "C" __global__ void max_pool(const float *in, float *out, int *where, int total, int side, int pooled,
                                    int window, int stride, int pad) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < total; i += blockDim.x * gridDim.x) {
        int left = i % pooled * stride - pad, top = i / pooled % pooled * stride - pad;
        int right = min(left + window, side), bottom = min(top + window, side), at = -1;
        const float *map = in + i / pooled / pooled * side * side;
        float best = -3e38f;
        for (int y = max(top, 0); y < bottom; y++)
            for (int x = max(left, 0); x < right; x++)
                if (map[y * side + x] > best) best = map[at = y * side + x];
        out[i] = best;
        where[i] = at;
    }
}
