// Transforms and quantises the 8 x 8 blocks of an image, one for each thread.
__device__ void transform(float *v, int stride) {
    const float c[8] = {0.35355339f, 0.49039264f, 0.46193977f, 0.41573481f, 0.35355339f, 0.27778512f, 0.19134172f, 0.09754516f};
    float s[4], d[4];
    for (int i = 0; i < 4; i++) s[i] = v[i * stride] + v[(7 - i) * stride], d[i] = v[i * stride] - v[(7 - i) * stride];
    v[0] = c[0] * (s[0] + s[1] + s[2] + s[3]);
    v[4 * stride] = c[4] * (s[0] - s[1] - s[2] + s[3]);
    v[2 * stride] = c[2] * (s[0] - s[3]) + c[6] * (s[1] - s[2]);
    v[6 * stride] = c[6] * (s[0] - s[3]) - c[2] * (s[1] - s[2]);
    v[stride] = c[1] * d[0] + c[3] * d[1] + c[5] * d[2] + c[7] * d[3];
    v[3 * stride] = c[3] * d[0] - c[7] * d[1] - c[1] * d[2] - c[5] * d[3];
    v[5 * stride] = c[5] * d[0] - c[1] * d[1] + c[7] * d[2] + c[3] * d[3];
    v[7 * stride] = c[7] * d[0] - c[5] * d[1] + c[3] * d[2] - c[1] * d[3];
}

extern "C" __global__ void dct_blocks(const unsigned char *image, const float *steps, short *levels, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, across = width / 8, blocks = gridDim.x * blockDim.x;
    const unsigned char *corner = image + id / across * 8 * width + id % across * 8;
    float block[64];
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) block[8 * y + x] = corner[y * width + x] - 128;
    for (int y = 0; y < 8; y++) transform(block + 8 * y, 1);
    for (int x = 0; x < 8; x++) transform(block + x, 8);
#pragma unroll
    for (int i = 0; i < 64; i++) levels[i * blocks + id] = __float2int_rn(block[i] / steps[i]);
}
