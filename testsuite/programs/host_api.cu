// Less common host code: captured graphs, registered memory, callbacks, the device heap, and odd declarations.
#include <cstdio>
#include <vector>

__managed__ int table[4] = {1, 2, 3, 4}, calls;
static __device__ int hidden = 7;
namespace { __constant__ float weight[2]; }

struct Counter {
    int value;
    __device__ Counter(int start) : value(start + threadIdx.x) {}
    __device__ auto next();
    __host__ __device__ static int twice(int x) { return 2 * x; }
};
__device__ auto Counter::next() { return ++value; }

static __global__ void add(int *p, int by, float) { p[threadIdx.x] += by + hidden * weight[1]; }
template <class... Terms> __global__ void sum(int *p, Terms... terms) {
    *p = Counter::twice((terms + ...)) + Counter(1).next();
}
extern "C" __global__ void use_heap(int *out) {
    int *own = (int *)malloc(40 * sizeof(int));
    for (int i = 0; i < 40; i++) own[i] = i * threadIdx.x;
    atomicAdd(out, own[39]);
    free(own);
    if (threadIdx.x == 0) atomicAdd(&calls, malloc(size_t(1) << 32) == nullptr);
}

int main() {
    float weights[] = {0, 2};
    cudaMemcpyToSymbol(weight, weights, sizeof weights);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add << <1, 4, 0, stream>> > (table, 1, 0);
    add<<<1, 2, 0, stream>>>(table, 100, 0);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    for (int i = 0; i < 3; i++) cudaGraphLaunch(exec, stream);
    cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) { printf("called back\n"); }, nullptr, 0);
    cudaStreamSynchronize(stream);
    printf("graph %d %d of %zu\n", table[0], table[3], sizeof table);

    std::vector<int> own(1024, 5);
    int *mapped, by = 3;
    float unused = 0;
    cudaHostRegister(own.data(), own.size() * sizeof(int), cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, own.data(), 0);
    void *arguments[] = {&mapped, &by, &unused};
    cudaLaunchKernel((void *)add, 1, 32, arguments, 0, 0);
    sum<<<1, 1>>>(mapped + 1, 1, 2.0, 'a');
    use_heap<<<2, 40>>>(mapped + 100);
    cudaDeviceSynchronize();
    printf("registered %d %d %d %d calls %d\n", own[0], own[1], own[32], own[100], calls);
    cudaHostUnregister(own.data());

    int blocks, least_grid, block;
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0);
    cudaOccupancyMaxPotentialBlockSize(&least_grid, &block, add);
    printf("occupancy %d %d\n", blocks * 256 == properties.maxThreadsPerMultiProcessor, block % properties.warpSize);
    printf("status %d\n", (int)cudaGetLastError());
}
