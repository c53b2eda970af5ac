struct Guard {
  int *count;
  __device__ Guard(int *count) : count(count) {}
  __device__ ~Guard() { atomicAdd(count, 1); }
};
struct Range { short low : 4, high : 12; };
__constant__ int weights[] = {1, 2};

template <int N, class F> __device__ int sum(F f) {
  if constexpr (N == 0) return 0;
  else return f(N - 1) + sum<N - 1>(f);
}

__global__ void __launch_bounds__(64) objects(int *out, Range range, bool skip) {
  __shared__ volatile int tile[64];
  Guard guard(out);
  if (skip) return;
  tile[threadIdx.x] = sum<1>([&](int i) { return weights[i] * range.high; });
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(out[1]));
}
