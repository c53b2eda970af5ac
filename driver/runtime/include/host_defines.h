// What CUDA's keywords mean to the host compiler.
#pragma once

#ifdef __CUDACC__
// warpc finds these marks in the preprocessed text, and erases or replaces what they apply to.
#define __global__ __warpc_global
#define __device__ __warpc_device
#define __host__ __warpc_host
#define __constant__ __warpc_device
#define __managed__ __warpc_managed
#define __forceinline__ __warpc_inline
// `__noinline__` is erased too, but is no macro, since the C++ library writes `__attribute__((__noinline__))`.
#else
#undef __global__
#undef __device__
#undef __host__
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#ifndef __forceinline__
#define __forceinline__ __inline__
#endif
#endif

#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __device_builtin__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#define CUDARTAPI
#define CUDART_CB
