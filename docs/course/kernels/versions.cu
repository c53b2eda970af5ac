__global__ void total(int *p) { *p = __reduce_add_sync(0xffffffff, threadIdx.x); }
