// A depthwise convolution whose window size is known only at run time.
extern "C" __global__ void depthwise(const float *input, const float *weights, float *output, int channels, int height,
                                     int width, int size, int pad) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= channels * height * width) return;
    int x = index % width, y = index / width % height, channel = index / width / height;
    float sum = 0;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            int row = y - pad + i, column = x - pad + j;
            if (row >= 0 && column >= 0 && row < height && column < width)
                sum += input[(channel * height + row) * width + column] * weights[(channel * size + i) * size + j];
        }
    }
    output[index] = sum;
}
