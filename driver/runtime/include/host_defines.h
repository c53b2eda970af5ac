// What CUDA's keywords mean to the host compiler.
#pragma once

#ifdef __CUDACC__
// warpc finds these marks in the preprocessed text, and erases or replaces what they apply to.
#define __global__ __warpc_global
#define __device__ __warpc_device
#define __host__ __warpc_host
#define __constant__ __warpc_device
#define __managed__ __warpc_managed
#else
#undef __global__
#undef __device__
#undef __host__
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#endif

#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __device_builtin__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#ifndef __forceinline__
#define __forceinline__ __inline__
#endif
// `__noinline__` is no macro here, since the C++ library writes `__attribute__((__noinline__))`: warpc erases it.

#define CUDARTAPI
#define CUDART_CB
