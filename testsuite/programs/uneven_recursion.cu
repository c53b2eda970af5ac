// Lanes recurse to different depths. If it sees no wait in the function, ptxas 13.0 expects them back together: it keeps
// the loop's counter in a uniform register, and does not gather them for the barrier.
#include <cstdio>

__device__ __noinline__ unsigned descend(unsigned *row, int depth, unsigned seed) {
  for (unsigned j = 0; j < threadIdx.x % 8; j++) seed = seed * 3 + row[j];
  row[1] = seed;
  if (depth > 0) descend(row, depth - 1, seed + 1);
  return 7;
}

__global__ void uneven(unsigned *rows, unsigned *out, int n) {
  __shared__ unsigned sums[64];
  unsigned *row = rows + 8 * threadIdx.x, sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < n; trip++) {
    sum += descend(row, threadIdx.x % 3, out[trip * n]);
    if (row[1] & 8) {
      row[3] += sum;
    } else {
      sum ^= descend(row, n - 3, sum);
    }
  }
  descend(row, threadIdx.x % 3, sum);
  sums[threadIdx.x] = sum + row[1];
  __syncthreads();
  out[threadIdx.x] = sums[63 - threadIdx.x];
}

int main() {
  unsigned *data;
  cudaMallocManaged(&data, 9 * 64 * sizeof *data);
  for (unsigned i = 0; i < 9 * 64; i++) data[i] = i * 7;
  uneven<<<1, 64>>>(data, data + 8 * 64, 5);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  unsigned hash = 0;
  for (unsigned i = 0; i < 9 * 64; i++) hash = hash * 31 + data[i];
  printf("%u\n", hash);
}
