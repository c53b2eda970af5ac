// Division of halves rounds correctly, with zeros, subnormal numbers, infinities and ties among its operands.
#include <cstdio>
#include <cuda_fp16.h>

__global__ void divide(unsigned *wrong) {
  // Every exponent, with the least, the greatest and some other fractions.
  const unsigned short fractions[8] = {0, 1, 2, 3, 0x155, 0x200, 0x3fe, 0x3ff};
  half a = __ushort_as_half(blockIdx.x / 8 << 10 | fractions[blockIdx.x % 8]);
  half b = __ushort_as_half(threadIdx.x / 8 << 10 | fractions[threadIdx.x % 8]);
  half quotient = a / b, exact = __double2half(double(float(a)) / float(b));
  bool agree = __hisnan(exact) ? __hisnan(quotient) : __half_as_ushort(quotient) == __half_as_ushort(exact);
  if (!agree) atomicAdd(wrong, 1);
}

int main() {
  unsigned *wrong;
  cudaMallocManaged(&wrong, sizeof *wrong);
  *wrong = 0;
  divide<<<256, 512>>>(wrong);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("%u wrong\n", *wrong);
}
