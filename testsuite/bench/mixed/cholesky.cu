// Solves a small positive definite system for each thread, by Cholesky's method.
constexpr int N = 6;

extern "C" __global__ void cholesky(const float *matrices, float *factors, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    float l[N][N], x[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            float sum = matrices[(i * N + j) * count + id] + (i == j ? 2 * N : 0);
            for (int k = 0; k < j; k++) sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrtf(sum) : sum / l[j][j];
        }
    }
    for (int i = 0; i < N; i++) {
        float sum = 1;
        for (int k = 0; k < i; k++) sum -= l[i][k] * x[k];
        x[i] = sum / l[i][i];
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int k = i + 1; k < N; k++) x[i] -= l[k][i] * x[k];
        factors[i * count + id] = x[i] /= l[i][i];
    }
}
