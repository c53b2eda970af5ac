// The best local alignment score of each read against one reference. Base i of read r is at [i * count + r].
constexpr int READ = 32;

extern "C" __global__ void smith_waterman(const unsigned char *__restrict__ reads,
                                          const unsigned char *__restrict__ reference, int *__restrict__ scores,
                                          int count, int length) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= count) return;

    int bases[READ], column[READ] = {}, best = 0;
    for (int i = 0; i < READ; i++) bases[i] = reads[i * count + r];
    for (int j = 0; j < length; j++) {
        int base = reference[j], diagonal = 0, above = 0;
        for (int i = 0; i < READ; i++) {
            int score = max(diagonal + (bases[i] == base ? 2 : -3), max(above, column[i]) - 2);
            diagonal = column[i];
            column[i] = above = max(score, 0);
            best = max(best, score);
        }
    }
    scores[r] = best;
}
