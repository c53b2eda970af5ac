// For each query, sums the weights of the sorted keys within a window: two binary searches and a short scan.
__device__ int lower_bound(const int *keys, int count, int wanted) {
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

extern "C" __global__ void range_join(const int *keys, const int *weights, const int *queries, long long *sums,
                                      int key_count, int query_count, int window) {
    for (int q = blockIdx.x * blockDim.x + threadIdx.x; q < query_count; q += gridDim.x * blockDim.x) {
        int first = lower_bound(keys, key_count, queries[q]), last = lower_bound(keys, key_count, queries[q] + window);
        long long sum = 0;
        for (int i = first; i < last; i++) sum += weights[i];
        sums[q] = sum;
    }
}
