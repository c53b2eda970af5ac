// A radix-2 transform of 512 complex samples in each block.
constexpr int N = 512, LOG_N = 9;

extern "C" __global__ void fft(float2 *signals) {
    __shared__ float2 work[N];
    float2 *signal = signals + (size_t)blockIdx.x * N;
    for (int i = threadIdx.x; i < N; i += blockDim.x) work[__brev(i) >> (32 - LOG_N)] = signal[i];
    __syncthreads();
    for (int half = 1; half < N; half *= 2) {
        int k = threadIdx.x % half, first = threadIdx.x / half * 2 * half + k;
        float s, c;
        sincospif(-(float)k / half, &s, &c);
        float2 a = work[first], b = work[first + half];
        float2 t = make_float2(b.x * c - b.y * s, b.x * s + b.y * c);
        work[first] = make_float2(a.x + t.x, a.y + t.y);
        work[first + half] = make_float2(a.x - t.x, a.y - t.y);
        __syncthreads();
    }
    for (int i = threadIdx.x; i < N; i += blockDim.x) signal[i] = work[i];
}
