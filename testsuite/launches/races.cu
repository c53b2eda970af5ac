// Races that need no lucky schedule to be found, each beside its mended twin.
// buffer: data i32[256] = 0*256

template <bool fences> __device__ void pass_message(int *data) {
    volatile int *flag = data + 1;
    if (blockIdx.x == 0) {
        data[0] = 5;
        if (fences) __threadfence(); else __threadfence_block();
        *flag = 1;
    } else {
        while (*flag == 0) {}
        __threadfence();
        data[2] = data[0];
        *flag = 0;
    }
}
// launch: fenced<<<2, 1>>>(data)
__global__ void fenced(int *data) { pass_message<true>(data); }
// launch: fence_too_narrow<<<2, 1>>>(data)
// finds: race
__global__ void fence_too_narrow(int *data) { pass_message<false>(data); }

// launch: count<<<2, 64>>>(data, 0)
// launch: count<<<1, 64>>>(data, 1)
// launch: count<<<2, 64>>>(data, 1)
// finds: race
// launch: count<<<1, 64>>>(data, 2)
// finds: race
__global__ void count(int *data, int how) {
    if (how == 1) atomicAdd_block(data, 1); else atomicAdd(data, 1);
    if (how == 2 && threadIdx.x == 63) data[1] = data[0];
}

// All read, and then one writes: only a barrier of the whole block orders that.
// launch: reuse<<<1, 96>>>(data, 1)
// launch: reuse<<<1, 96>>>(data, 0)
// finds: race
__global__ void reuse(int *data, int whole_block) {
    __shared__ int cell;
    if (threadIdx.x == 0) cell = 1;
    __syncthreads();
    data[threadIdx.x] = cell;
    if (whole_block) __syncthreads(); else __syncwarp();
    if (threadIdx.x == 95) cell = 2;
}

// Neighbouring bytes are different locations, but the same byte is not.
// launch: bytes<<<1, 64>>>(data, 1)
// launch: bytes<<<1, 64>>>(data, 2)
// finds: race
__global__ void bytes(char *data, int sharing) { data[threadIdx.x / sharing] = threadIdx.x; }

// launch: halves<<<1, 32>>>(data, 15)
// launch: halves<<<1, 32>>>(data, 16)
// finds: race
__global__ void halves(int *data, int partner) {
    data[threadIdx.x] = 1;
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    data[32 + threadIdx.x] = data[threadIdx.x ^ partner];
}
