// Corners of cooperative groups, with the results of nvcc's headers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>

namespace cg = cooperative_groups;

// buffer: out i32[32]
// launch: partitions<<<1, 32>>>(out)
// expect: out = 1201*4 201*28
extern "C" __global__ void partitions(int *out) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto whole = cg::binary_partition(warp, true), part = cg::binary_partition(warp, threadIdx.x < 4);
    out[threadIdx.x] = whole.meta_group_size() + 10 * whole.meta_group_rank() + 100 * part.meta_group_size() +
                       1000 * part.meta_group_rank();
    static_assert(sizeof(cg::thread_rank(warp)) == 4 && sizeof(cg::group_size(cg::this_grid())) == 8);
}

// A scan gives its operation the later value first, and so does a reduction over lanes that are no tile.
// launch: operand_order<<<1, 32>>>(out)
// expect: out = 0..8 123*24
extern "C" __global__ void operand_order(int *out) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto first = [](int a, int) { return a; };
    int lane = threadIdx.x, scanned = cg::inclusive_scan(warp, lane, first);
    int reduced = cg::reduce(cg::binary_partition(warp, lane < 8), 92 + lane, first);
    out[lane] = lane < 8 ? scanned : reduced;
}

// launch: one_for_all<<<1, 32>>>(out)
// expect: out = 71*32
extern "C" __global__ void one_for_all(int *out) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int calls = 0;
    cg::invoke_one(warp, [](int &count) { count++; }, calls);
    int told = cg::invoke_one_broadcast(warp, [](int x) { return 10 * x; }, 7);
    out[threadIdx.x] = told + cg::reduce(warp, calls, cg::plus<int>());
}

// buffer: total i32[1] = 100
// buffer: places i32[8]
// launch: claims<<<1, 4>>>(places, total)
// expect: places = 100 101 103 106 111 113 116 120
// expect: total = 120
extern "C" __global__ void claims(int *places, int *total) {
    auto tile = cg::tiled_partition<4>(cg::this_thread_block());
    cuda::atomic_ref<int, cuda::thread_scope_device> used(*total);
    int wanted = threadIdx.x + 1;
    places[threadIdx.x] = cg::exclusive_scan_update(tile, used, wanted);
    places[threadIdx.x + 4] = cg::inclusive_scan_update(tile, used, wanted, cg::plus<int>());
}

// launch: split_barrier<<<2, 4>>>(places)
// expect: places = 83 82 81 80 87 86 85 84
extern "C" __global__ void split_barrier(int *places) {
    __shared__ int seen[4];
    auto block = cg::this_thread_block();
    auto grid = cg::this_grid();
    seen[threadIdx.x] = grid.thread_index().x;
    auto token = block.barrier_arrive();
    block.barrier_wait(std::move(token));
    places[grid.thread_rank()] = seen[3 - threadIdx.x] + 10 * grid.dim_threads().x;
}
