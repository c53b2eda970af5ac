// The Thomas algorithm, one system to a thread. Row i of system s is at [i * systems + s].
extern "C" __global__ void tridiagonal(const double *lower, const double *diagonal, double *upper, double *right,
                                       int systems, int n) {
    int s = blockIdx.x * blockDim.x + threadIdx.x;
    if (s >= systems) return;
    upper[s] /= diagonal[s];
    right[s] /= diagonal[s];
    for (int i = 1; i < n; i++) {
        int at = i * systems + s;
        double scale = 1.0 / (diagonal[at] - lower[at] * upper[at - systems]);
        upper[at] *= scale;
        right[at] = (right[at] - lower[at] * right[at - systems]) * scale;
    }
    for (int i = n - 2; i >= 0; i--) right[i * systems + s] -= upper[i * systems + s] * right[(i + 1) * systems + s];
}
