// Scores samples with a forest of complete binary trees.
extern "C" __global__ void decision_forest(const float *features, const unsigned char *tested, const float *thresholds,
                                           const float *leaves, float *scores, int count, int trees, int depth) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    int inner = (1 << depth) - 1;
    float score = 0;
    for (int tree = 0; tree < trees; tree++) {
        int node = 0;
        for (int level = 0; level < depth; level++) {
            int at = tree * inner + node;
            node = 2 * node + (features[tested[at] * count + id] < thresholds[at] ? 1 : 2);
        }
        score += leaves[tree * (inner + 1) + node - inner];
    }
    scores[id] = 1 / (1 + expf(-score));
}
