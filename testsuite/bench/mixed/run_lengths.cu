// Run-length codes each row of a label image.
extern "C" __global__ void run_lengths(const unsigned char *__restrict__ pixels, unsigned short *__restrict__ runs,
                                       int *sizes, int rows, int width) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    int size = 0, length = 0;
    unsigned char label = 0;
    for (int x = 0; x < width; x++) {
        unsigned char pixel = pixels[row * width + x];
        if (pixel != label && length > 0) {
            runs[size++ * rows + row] = label << 8 | length;
            length = 0;
        }
        label = pixel;
        length++;
    }
    sizes[row] = size;
}
