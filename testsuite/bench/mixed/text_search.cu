// Counts the places at which each of several patterns occurs.
extern "C" __global__ void text_search(const char *text, const char *patterns, unsigned *hits, int count, int length) {
    size_t start = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    for (int p = 0; p < count; p++) {
        int matched = 0;
        while (matched < length && text[start + matched] == patterns[p * length + matched]) matched++;
        if (matched == length) atomicAdd(&hits[p], 1);
    }
}
