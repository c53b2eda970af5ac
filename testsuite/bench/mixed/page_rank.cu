// One round of PageRank, in which each node pulls from those that link to it.
extern "C" __global__ void page_rank(const int *starts, const int *sources, const int *degrees, const float *ranks,
                                     float *next, int nodes) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node >= nodes) return;
    float sum = 0;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) sum += ranks[sources[edge]] / degrees[sources[edge]];
    next[node] = 0.15f / nodes + 0.85f * sum;
}
