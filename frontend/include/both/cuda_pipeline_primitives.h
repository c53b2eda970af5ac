// Asynchronous copies from global to shared memory, in batches that a thread commits and later waits for.
#pragma once
#include "vector_types.h"
#ifndef __CUDA_ARCH__
#include <stddef.h>

#include "host_defines.h"
#endif

// Copies 4, 8 or 16 bytes, of which the last `zeros` are not read but cleared.
__device__ __forceinline__ void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    unsigned shared = unsigned(__cvta_generic_to_shared(to)), read = unsigned(bytes - zeros);
    size_t global = __cvta_generic_to_global(from);
    if (bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     : : "r"(shared), "l"(global), "r"(read) : "memory");
    } else if (bytes == 8) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
                     : : "r"(shared), "l"(global), "r"(read) : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
                     : : "r"(shared), "l"(global), "r"(read) : "memory");
    }
}

__device__ __forceinline__ void __pipeline_commit() { asm volatile("cp.async.commit_group;" : : : "memory"); }

// The instruction takes a constant, so this tries each. Waiting for more batches than asked is always safe.
template <unsigned Most> __device__ __forceinline__ void __warpc_wait_for_copies(size_t pending) {
    if constexpr (Most > 0) {
        if (pending < Most) return __warpc_wait_for_copies<Most - 1>(pending);
    }
    asm volatile("cp.async.wait_group %0;" : : "n"(Most) : "memory");
}

// Waits until at most the latest `pending` batches are unfinished.
__device__ __forceinline__ void __pipeline_wait_prior(size_t pending) { __warpc_wait_for_copies<8>(pending); }
