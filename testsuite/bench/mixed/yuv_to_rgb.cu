// Converts NV12 video to RGBA, a square of four pixels for each thread.
__device__ unsigned char clamp_byte(int value) { return value < 0 ? 0 : value > 255 ? 255 : value; }

extern "C" __global__ void yuv_to_rgb(const unsigned char *luma, const uchar2 *chroma, uchar4 *rgba, int width, int height) {
    int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x), y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= width || y >= height) return;
    uchar2 colour = chroma[y / 2 * (width / 2) + x / 2];
    int u = colour.x - 128, v = colour.y - 128;
    for (int dy = 0; dy < 2; dy++) {
        for (int dx = 0; dx < 2; dx++) {
            int at = (y + dy) * width + x + dx, c = 298 * (luma[at] - 16) + 128;
            rgba[at] = make_uchar4(clamp_byte((c + 409 * v) >> 8), clamp_byte((c - 100 * u - 208 * v) >> 8),
                                   clamp_byte((c + 516 * u) >> 8), 255);
        }
    }
}
