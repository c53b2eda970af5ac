// Blocks that wait for each other: a barrier across the grid, a lock, and a chain of flags.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
namespace cg = cooperative_groups;

__device__ int rank_sum(cg::thread_group group, int *scratch) {
    scratch[group.thread_rank()] = group.thread_rank();
    group.sync();
    int sum = 0;
    for (unsigned i = 0; i < group.size(); i++) sum += scratch[i];
    return sum;
}

__global__ void rotate(int *data, int rounds) {
    __shared__ int scratch[64];
    cg::grid_group grid = cg::this_grid();
    int me = grid.thread_rank();
    data[me] = me + rank_sum(cg::tiled_partition(cg::this_thread_block(), 8), scratch + threadIdx.x / 8 * 8);
    for (int round = 0; round < rounds; round++) {
        grid.sync();
        int next = data[(me + 100) % grid.size()];
        grid.sync();
        data[me] = next * 3 % 1001;
    }
}

__global__ void locked(cuda::atomic<int, cuda::thread_scope_device> *lock, int *total) {
    while (lock->exchange(1, cuda::memory_order_acquire)) {}
    *total += threadIdx.x;
    lock->store(0, cuda::memory_order_release);
}

__global__ void chain(int *values, int *flags) {
    int me = blockIdx.x;
    cuda::atomic_ref<int> before(flags[me + 1]), mine(flags[me]);
    if (me + 1 < gridDim.x) before.wait(0);
    values[me] = values[me + 1] * 2 % 1009 + 1;
    mine++;
}

int main() {
    int *data, rounds = 3;
    cudaMallocManaged(&data, 4096 * sizeof(int));
    void *arguments[] = {&data, &rounds};
    cudaLaunchCooperativeKernel((void *)rotate, 24, 64, arguments, 0, 0);
    cudaDeviceSynchronize();
    printf("rotated %d %d\n", data[0], data[1535]);
    cudaMemset(data, 0, 4096 * sizeof(int));
    locked<<<6, 50>>>((cuda::atomic<int, cuda::thread_scope_device> *)data, data + 1);
    chain<<<40, 1>>>(data + 100, data + 200);
    cudaDeviceSynchronize();
    printf("locked %d chain %d\nstatus %d\n", data[1], data[100], (int)cudaGetLastError());
}
