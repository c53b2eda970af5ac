// A vertical morphological gradient with a threshold, on four pixels at a time.
extern "C" __global__ void erode_bytes(const unsigned *image, unsigned *edges, int words, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= words || y >= height) return;
    unsigned darkest = 0xffffffff, brightest = 0;
    for (int dy = -4; dy <= 4; dy++) {
        unsigned pixels = image[min(max(y + dy, 0), height - 1) * words + x];
        darkest = __vminu4(darkest, pixels);
        brightest = __vmaxu4(brightest, pixels);
    }
    unsigned gradient = __vabsdiffu4(brightest, darkest);
    edges[y * words + x] = __vaddus4(gradient, 0x10101010) & __vcmpgtu4(gradient, 0xc0c0c0c0);
}
