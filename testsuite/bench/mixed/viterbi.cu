// The forward pass of Viterbi's algorithm, with a sequence to a block and a state to a thread.
constexpr int STATES = 64;

extern "C" __global__ void viterbi(const float *transitions, const float *emissions, const unsigned char *symbols,
                                   unsigned char *paths, int length) {
    __shared__ float scores[STATES];
    int state = threadIdx.x;
    scores[state] = 0;
    for (int t = 0; t < length; t++) {
        __syncthreads();
        float best = -1e30f;
        int from = 0;
        for (int previous = 0; previous < STATES; previous++) {
            float score = scores[previous] + transitions[previous * STATES + state];
            if (score > best) best = score, from = previous;
        }
        __syncthreads();
        scores[state] = best + emissions[state * 32 + symbols[blockIdx.x * length + t]];
        paths[(blockIdx.x * length + t) * STATES + state] = from;
    }
}
