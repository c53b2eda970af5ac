// Sorts a short list for each thread by insertion, in a local array.
extern "C" __global__ void short_sort(const int *keys, int *sorted, int count, int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    int list[32];
    for (int i = 0; i < length; i++) {
        int key = keys[i * count + id], j = i;
        for (; j > 0 && list[j - 1] > key; j--) list[j] = list[j - 1];
        list[j] = key;
    }
    for (int i = 0; i < length; i++) sorted[i * count + id] = list[i];
}
