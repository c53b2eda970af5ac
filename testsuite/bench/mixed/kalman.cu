// Tracks points in a plane with a Kalman filter of four states.
struct Matrix {
    float m[4][4];
    __device__ Matrix operator*(const Matrix &other) const {
        Matrix product = {};
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                for (int k = 0; k < 4; k++) product.m[i][j] += m[i][k] * other.m[k][j];
        return product;
    }
};

extern "C" __global__ void kalman(const float2 *readings, float4 *states, int tracks, int steps, float dt) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    Matrix f = {{{1, 0, dt, 0}, {0, 1, 0, dt}, {0, 0, 1, 0}, {0, 0, 0, 1}}}, transposed, p = {};
    for (int i = 0; i < 16; i++) transposed.m[i / 4][i % 4] = f.m[i % 4][i / 4];
    float x[4] = {};
    for (int step = 0; step < steps; step++) {
        x[0] += dt * x[2], x[1] += dt * x[3];
        p = f * p * transposed;
        for (int i = 0; i < 4; i++) p.m[i][i] += 0.1f;
        float2 z = readings[step * tracks + id];
        float a = p.m[0][0] + 1, b = p.m[0][1], c = p.m[1][0], d = p.m[1][1] + 1, det = a * d - b * c;
        float error[2] = {z.x - x[0], z.y - x[1]};
        Matrix keep = {};
        for (int i = 0; i < 4; i++) {
            float gain[2] = {(p.m[i][0] * d - p.m[i][1] * c) / det, (p.m[i][1] * a - p.m[i][0] * b) / det};
            x[i] += gain[0] * error[0] + gain[1] * error[1];
            keep.m[i][i] = 1;
            keep.m[i][0] -= gain[0], keep.m[i][1] -= gain[1];
        }
        p = keep * p;
    }
    states[id] = make_float4(x[0], x[1], x[2], x[3]);
}
