// Fractal gradient noise for terrain.
__device__ float gradient(int x, int y, unsigned seed, float dx, float dy) {
    unsigned h = (x * 374761393u + y * 668265263u) ^ seed;
    h = (h ^ h >> 13) * 1274126177u;
    switch (h >> 29) {
    case 0: return dx + dy;
    case 1: return dx - dy;
    case 2: return -dx + dy;
    case 3: return -dx - dy;
    case 4: return dx;
    case 5: return -dx;
    case 6: return dy;
    default: return -dy;
    }
}

__device__ float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }
__device__ float blend(float a, float b, float t) { return a + t * (b - a); }

extern "C" __global__ void value_noise(float *out, int width, int octaves, unsigned seed) {
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0, amplitude = 1, frequency = 1.0f / 64;
    for (int octave = 0; octave < octaves; octave++, amplitude *= 0.5f, frequency *= 2) {
        float x = px * frequency, y = py * frequency, fx = x - floorf(x), fy = y - floorf(y);
        int ix = (int)floorf(x), iy = (int)floorf(y);
        float low = blend(gradient(ix, iy, seed, fx, fy), gradient(ix + 1, iy, seed, fx - 1, fy), fade(fx));
        float high = blend(gradient(ix, iy + 1, seed, fx, fy - 1), gradient(ix + 1, iy + 1, seed, fx - 1, fy - 1), fade(fx));
        sum += amplitude * blend(low, high, fade(fy));
    }
    out[py * width + px] = sum;
}
