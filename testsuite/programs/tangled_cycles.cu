// A loop around a cycle with two entries, in which lanes drift apart. Given such a cycle, ptxas 13.0 keeps the outer
// counter in a uniform register, and each group of lanes steps it.
#include <cstdio>

__global__ void tangled(const unsigned *in, unsigned *out, unsigned *total, int n) {
  unsigned mine = in[threadIdx.x], last = 0;
  for (long long trip = 0; trip < n; trip++) {
    int count = 0;
    if (mine & 2) goto middle;
  top:;
  middle:
    last = n == 5 ? out[threadIdx.x] + mine : 1;
    if (++count < 4 && mine < 16) goto top;
    atomicAdd(total, 1);
  }
  out[threadIdx.x] = last;
}

int main() {
  unsigned *data;
  cudaMallocManaged(&data, 65 * sizeof *data);
  for (unsigned i = 0; i < 65; i++) data[i] = i < 32 ? i : 0;
  tangled<<<1, 32>>>(data, data + 32, data + 64, 5);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("%u %u %u %u, total %u\n", data[32], data[34], data[48], data[50], data[64]);
}
