// Applies a two-qubit gate, a complex 4x4 matrix, to a state vector in place. Qubit `low` is below qubit `high`.
struct __align__(16) Complex {
    double re, im;

    __device__ Complex operator*(const Complex &other) const {
        return {re * other.re - im * other.im, re * other.im + im * other.re};
    }
    __device__ Complex &operator+=(const Complex &other) {
        re += other.re;
        im += other.im;
        return *this;
    }
};

__device__ inline size_t insert_zero_bit(size_t index, int position) {
    size_t below = index & (((size_t)1 << position) - 1);
    return (index >> position << (position + 1)) | below;
}

extern "C" __global__ void quantum_gate(Complex *state, const Complex *gate, int qubits, int low, int high) {
    __shared__ Complex matrix[16];
    if (threadIdx.x < 16) matrix[threadIdx.x] = gate[threadIdx.x];
    __syncthreads();

    size_t group = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (group >= (size_t)1 << (qubits - 2)) return;

    size_t base = insert_zero_bit(insert_zero_bit(group, low), high), indices[4];
    Complex amplitudes[4];
    for (int k = 0; k < 4; k++) {
        indices[k] = base | (size_t)(k & 1) << low | (size_t)(k >> 1) << high;
        amplitudes[k] = state[indices[k]];
    }
    for (int row = 0; row < 4; row++) {
        Complex sum = {0.0, 0.0};
        for (int k = 0; k < 4; k++) sum += matrix[row * 4 + k] * amplitudes[k];
        state[indices[row]] = sum;
    }
}
