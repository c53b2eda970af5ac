// The runtime API for C++ host code. Every `.cu` file gets it without asking.
#pragma once
#include "cuda_runtime_api.h"

#define __CUDA_RUNTIME_H__

#ifdef __CUDACC__
#include "warpc/prelude.h"
#endif

#ifdef __cplusplus

template <class T> cudaError_t cudaMalloc(T **pointer, size_t bytes) {
    return cudaMalloc((void **)pointer, bytes);
}
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void **)pointer, bytes, stream);
}
template <class T> cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)pointer, bytes, flags);
}
template <class T> cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) {
    return cudaHostAlloc((void **)pointer, bytes, flags);
}
template <class T> cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void **)pointer, bytes, flags);
}
template <class T> cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
    return cudaMallocPitch((void **)pointer, pitch, row_bytes, rows);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T **on_device, void *on_host, unsigned flags) {
    return cudaHostGetDevicePointer((void **)on_device, on_host, flags);
}

// The signatures before CUDA 13, which most published programs use.
inline cudaMemLocation __warpc_location(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, __warpc_location(device), 0, stream);
}
inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(pointer, bytes, advice, __warpc_location(device));
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
    return cudaGraphInstantiate(exec, graph, 0);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

#define WARPC_ADDRESS(symbol) ((const void *)__builtin_addressof(symbol))
template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) {
    return cudaGetSymbolAddress(address, WARPC_ADDRESS(symbol));
}
template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
    return cudaGetSymbolSize(bytes, WARPC_ADDRESS(symbol));
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(WARPC_ADDRESS(symbol), from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, WARPC_ADDRESS(symbol), bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync(WARPC_ADDRESS(symbol), from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, WARPC_ADDRESS(symbol), bytes, offset, kind, stream);
}
#undef WARPC_ADDRESS

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                             cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                                        cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel) {
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute which, int value) {
    return cudaFuncSetAttribute((const void *)kernel, which, value);
}
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel *kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void *)kernel, preference);
}
template <class Kernel> cudaError_t cudaFuncSetSharedMemConfig(Kernel *kernel, cudaSharedMemConfig config) {
    return cudaFuncSetSharedMemConfig((const void *)kernel, config);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}

// Finds the largest block that keeps the most threads on a multiprocessor.
template <class SharedForBlock, class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *least_grid, int *block, Kernel kernel,
                                                           SharedForBlock shared_for, int block_limit = 0) {
    cudaFuncAttributes attributes;
    int device = 0, multiprocessors = 0, most_threads = 0;
    if (cudaError_t error = cudaFuncGetAttributes(&attributes, (const void *)kernel)) return error;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (block_limit <= 0 || block_limit > attributes.maxThreadsPerBlock) block_limit = attributes.maxThreadsPerBlock;
    *least_grid = *block = 0;
    for (int threads = block_limit; threads > 0; threads = (threads - 1) / 32 * 32) {
        int blocks = 0;
        cudaError_t error =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_for(threads));
        if (error) return error;
        if (blocks * threads > most_threads) {
            most_threads = blocks * threads;
            *block = threads;
            *least_grid = blocks * multiprocessors;
        }
    }
    return cudaSuccess;
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *least_grid, int *block, Kernel kernel, size_t shared = 0,
                                               int block_limit = 0) {
    auto shared_for = [=](int) { return shared; };
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(least_grid, block, kernel, shared_for, block_limit);
}

namespace __warpc {
// The type of one channel of a texel: `x` of a vector type, or the scalar itself.
template <class Texel> auto channel_of(int) -> decltype(Texel().x);
template <class Texel> Texel channel_of(...);
}

template <class Texel> cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef decltype(__warpc::channel_of<Texel>(0)) Channel;
    const int bits = 8 * sizeof(Channel), channels = sizeof(Texel) / sizeof(Channel);
    cudaChannelFormatKind kind = Channel(-1) < Channel(1) ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    if (Channel(1) / Channel(2) > Channel(0)) kind = cudaChannelFormatKindFloat;
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
    return {16, 0, 0, 0, cudaChannelFormatKindFloat};
}

#endif
