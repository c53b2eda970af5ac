// One stream-and-collide step of a D2Q9 lattice Boltzmann fluid on a periodic grid. Direction d is plane d.
extern "C" __global__ void lattice_boltzmann(const float *__restrict__ in, float *__restrict__ out, int width,
                                             int height, float omega) {
    const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int d = 0; d < 9; d++) {
        int from_x = (x - ex[d] + width) % width, from_y = (y - ey[d] + height) % height;
        f[d] = in[(d * height + from_y) * width + from_x];
        density += f[d];
        ux += ex[d] * f[d];
        uy += ey[d] * f[d];
    }
    ux /= density;
    uy /= density;
    for (int d = 0; d < 9; d++) {
        float weight = d == 0 ? 4.0f / 9 : d < 5 ? 1.0f / 9 : 1.0f / 36;
        float along = 3.0f * (ex[d] * ux + ey[d] * uy);
        float balance = weight * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[(d * height + y) * width + x] = f[d] + omega * (balance - f[d]);
    }
}
