#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void saxpy(float a, const float *__restrict__ x, float *y) {
#pragma unroll 2
  for (int i = INDEX; i >> 10 == 0; i += 256) y[i] += a * x[i];
}
