// A Metropolis sweep over one colour of an Ising lattice.
extern "C" __global__ void ising(const signed char *other, signed char *spins, const float *noise, long long rows,
                                 long long columns, float beta) {
    long long j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= rows || j >= columns) return;
    long long beside = i % 2 ? (j + 1) % columns : (j + columns - 1) % columns;
    int around = other[(i + 1) % rows * columns + j] + other[(i + rows - 1) % rows * columns + j] +
                 other[i * columns + j] + other[i * columns + beside];
    int spin = 2 * spins[i * columns + j] - 1;
    if (noise[i * columns + j] < expf(-2 * beta * spin * (2 * around - 4))) spins[i * columns + j] ^= 1;
}
