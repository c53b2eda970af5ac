// An American put on a binomial tree, one option to a block.
extern "C" __global__ void binomial_tree(const float *spots, float *prices, float strike, int steps) {
    __shared__ float values[2][513];
    float spot = spots[blockIdx.x], dt = 1.0f / steps, move = 0.3f * sqrtf(dt);
    float up = expf(move), growth = expf(0.05f * dt), p = (growth - 1 / up) / (up - 1 / up);
    for (int i = threadIdx.x; i <= steps; i += blockDim.x)
        values[steps & 1][i] = fmaxf(strike - spot * expf(move * (2 * i - steps)), 0.0f);
    for (int level = steps - 1; level >= 0; level--) {
        __syncthreads();
        const float *later = values[(level + 1) & 1];
        for (int i = threadIdx.x; i <= level; i += blockDim.x) {
            float held = (p * later[i + 1] + (1 - p) * later[i]) / growth;
            values[level & 1][i] = fmaxf(held, strike - spot * __expf(move * (2 * i - level)));
        }
    }
    if (threadIdx.x == 0) prices[blockIdx.x] = values[0][0];
}
