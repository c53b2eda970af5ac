// Lambdas that host code defines and passes to kernel templates. nvcc needs --extended-lambda.
#include <cstdio>
#include <vector>

struct Affine { char scale; double offset; };

template <class F> __global__ void each(int n, F f) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) f(i);
}
template <class F> __global__ void fill(int *out, F f) { out[threadIdx.x] = f(threadIdx.x); }

template <class T, int Step> void add(T *data, int n, T bias) {
  using Wide = long long;
  each<<<1, 32>>>(n, [=] __device__(int i) {
    T steps[Step] = {bias};
    data[i] += steps[0] + Wide(i) * sizeof steps;
  });
}

static void show(const char *what, const int *data) {
  cudaDeviceSynchronize();
  printf("%s: %d %d %d %d\n", what, data[0], data[1], data[2], data[3]);
}

int main() {
  int *data;
  cudaMallocManaged(&data, 4 * sizeof(int));
  std::vector<int> sizes(4);
  const int n = sizes.size();
  short table[3] = {10, 20, 30};
  Affine affine{3, 0.5};
  auto square = [] __device__(int x) { return x * x; };
  each<<<1, 32>>>(n, [=] __device__(int i) {
      data[i] = table[i % 3] + square(i) + int(affine.scale * affine.offset * 2); });
  show("captures", data);
  add<int, 2>(data, n, 100);
  show("template", data);
  auto launch = [&](int shift) { each<<<1, 32>>>(n, [out = data + 0, shift] __device__(int i) { out[i] <<= shift; }); };
  launch(1);
  show("nested", data);
  auto both = [=] __host__ __device__(int i) { return n * 10 + table[0] + i; };
  fill<<<1, 4>>>(data, both);
  show("host and device", data);
  printf("on the host: %d\n", both(7));
  int *__restrict__ alone = data;
  each<<<1, 32>>>(n, [=] __device__(int i) { alone[i] -= 50; });
  show("restricted", data);
}
