// show: tokens --emit=tokens
// show: ast --emit=ast
// show: ir --emit=ir
// show: divergence --emit=divergence
// show: ptx -ptx
// show: mir -arch=sm_90 --emit=mir
// show: sass -arch=sm_90 --emit=sass
#define ALL 0xffffffffu

extern "C" __global__ void reduce(const float *__restrict__ in, float *total, int n) {
    float sum = 0.0f;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += 32) sum += in[i];
    for (int offset = 2; offset > 0; offset /= 2) sum += __shfl_down_sync(ALL, sum, offset);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}
