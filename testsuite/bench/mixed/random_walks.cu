// The payoff of an Asian option along one path of geometric Brownian motion.
__device__ float uniform(unsigned long long &state) {
    unsigned long long old = state;
    state = old * 6364136223846793005ull + 1442695040888963407ull;
    unsigned bits = ((old >> 18) ^ old) >> 27, turn = old >> 59;
    return ((bits >> turn | bits << (-turn & 31)) >> 8) * 0x1p-24f + 0x1p-25f;
}

extern "C" __global__ void random_walks(const unsigned long long *seeds, float *payoffs, int steps, float drift,
                                        float volatility) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long state = seeds[id];
    float price = 100, sum = 0;
    for (int step = 0; step < steps; step++) {
        float radius = sqrtf(-2 * logf(uniform(state)));
        price *= expf(drift + volatility * radius * cosf(6.2831853f * uniform(state)));
        sum += price;
    }
    payoffs[id] = fmaxf(sum / steps - 100, 0);
}
