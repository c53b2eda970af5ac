// The names of the driver API that device code and kernel signatures use.
#include <stdint.h>

#define CUDA_VERSION 13000
typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUtexObject;
typedef struct CUstream_st *CUstream;
