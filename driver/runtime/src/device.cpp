// Errors, devices and their contexts.
#include <atomic>

#include "runtime.h"

namespace __warpc {

constexpr int MAX_DEVICES = 64;

struct Contexts {
    std::mutex lock;
    std::atomic<CUcontext> primary[MAX_DEVICES];
    std::atomic<unsigned> flags, cache_preference;
};

static thread_local int device_of_thread;
static thread_local cudaError_t last_error;

int current_device() {
    return device_of_thread;
}

static int context_of(int device, CUcontext *context) {
    if (device < 0 || device >= MAX_DEVICES) return cudaErrorInvalidDevice;
    Contexts &contexts = immortal<Contexts>();
    if ((*context = contexts.primary[device])) return cudaSuccess;
    std::lock_guard<std::mutex> guard(contexts.lock);
    if ((*context = contexts.primary[device])) return cudaSuccess;
    int status = driver().cuDevicePrimaryCtxRetain(context, device);
    if (!status) contexts.primary[device] = *context;
    return status;
}

int enter() {
    CUcontext context;
    int status = context_of(device_of_thread, &context);
    return status ? status : driver().cuCtxSetCurrent(context);
}

cudaError_t record(int status) {
    if (status != cudaSuccess && status != cudaErrorNotReady) last_error = cudaError_t(status);
    return cudaError_t(status);
}

}

using namespace __warpc;

// A failed kernel spoils the context, so each later call fails again and brings the error back.
cudaError_t cudaGetLastError() {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaPeekAtLastError() {
    return last_error;
}

const char *cudaGetErrorName(cudaError_t error) {
    switch (error) {
#define WARPC_ERROR(name, number, message) case name: return #name;
#include "warpc/errors.def"
#undef WARPC_ERROR
    }
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
#define WARPC_ERROR(name, number, message) case name: return message;
#include "warpc/errors.def"
#undef WARPC_ERROR
    }
    return "unrecognized error code";
}

cudaError_t cudaGetDeviceCount(int *count) {
    REQUIRE(count);
    return record(driver().cuDeviceGetCount(count));
}

cudaError_t cudaGetDevice(int *device) {
    REQUIRE(device);
    *device = device_of_thread;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    CUcontext context;
    TRY(context_of(device, &context));
    device_of_thread = device;
    return record(enter());
}

cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted) {
    REQUIRE(device && wanted);
    int count = 0;
    TRY(driver().cuDeviceGetCount(&count));
    *device = 0;
    for (int candidate = count - 1; candidate >= 0; candidate--) {
        cudaDeviceProp has;
        TRY(cudaGetDeviceProperties(&has, candidate));
        if (has.major * 10 + has.minor >= wanted->major * 10 + wanted->minor) *device = candidate;
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device) {
    REQUIRE(value);
    return record(driver().cuDeviceGetAttribute(value, CUdevice_attribute(which), device));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *p, int device) {
    REQUIRE(p);
    *p = {};
    TRY(driver().cuDeviceGetName(p->name, sizeof p->name, device));
    TRY(driver().cuDeviceTotalMem(&p->totalGlobalMem, device));
    auto get = [&](int attribute) {
        int value = 0;
        driver().cuDeviceGetAttribute(&value, CUdevice_attribute(attribute), device);
        return value;
    };
    for (int axis = 0; axis < 3; axis++) {
        p->maxThreadsDim[axis] = get(cudaDevAttrMaxBlockDimX + axis);
        p->maxGridSize[axis] = get(cudaDevAttrMaxGridDimX + axis);
        p->maxTexture3D[axis] = get(cudaDevAttrMaxTexture3DWidth + axis);
    }
    p->maxTexture1D = get(cudaDevAttrMaxTexture1DWidth);
    p->maxTexture2D[0] = get(cudaDevAttrMaxTexture2DWidth);
    p->maxTexture2D[1] = get(cudaDevAttrMaxTexture2DHeight);
    p->sharedMemPerBlock = get(cudaDevAttrMaxSharedMemoryPerBlock);
    p->memPitch = get(cudaDevAttrMaxPitch);
    p->totalConstMem = get(cudaDevAttrTotalConstantMemory);
    p->textureAlignment = get(cudaDevAttrTextureAlignment);
    p->texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
    p->surfaceAlignment = get(cudaDevAttrSurfaceAlignment);
    p->sharedMemPerMultiprocessor = get(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    p->sharedMemPerBlockOptin = get(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    p->reservedSharedMemPerBlock = get(cudaDevAttrReservedSharedMemoryPerBlock);
    p->regsPerBlock = get(cudaDevAttrMaxRegistersPerBlock);
    p->warpSize = get(cudaDevAttrWarpSize);
    p->maxThreadsPerBlock = get(cudaDevAttrMaxThreadsPerBlock);
    p->clockRate = get(cudaDevAttrClockRate);
    p->major = get(cudaDevAttrComputeCapabilityMajor);
    p->minor = get(cudaDevAttrComputeCapabilityMinor);
    p->deviceOverlap = get(cudaDevAttrGpuOverlap);
    p->multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
    p->kernelExecTimeoutEnabled = get(cudaDevAttrKernelExecTimeout);
    p->integrated = get(cudaDevAttrIntegrated);
    p->canMapHostMemory = get(cudaDevAttrCanMapHostMemory);
    p->computeMode = get(cudaDevAttrComputeMode);
    p->concurrentKernels = get(cudaDevAttrConcurrentKernels);
    p->ECCEnabled = get(cudaDevAttrEccEnabled);
    p->pciBusID = get(cudaDevAttrPciBusId);
    p->pciDeviceID = get(cudaDevAttrPciDeviceId);
    p->pciDomainID = get(cudaDevAttrPciDomainId);
    p->tccDriver = get(cudaDevAttrTccDriver);
    p->asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
    p->unifiedAddressing = get(cudaDevAttrUnifiedAddressing);
    p->memoryClockRate = get(cudaDevAttrMemoryClockRate);
    p->memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
    p->l2CacheSize = get(cudaDevAttrL2CacheSize);
    p->persistingL2CacheMaxSize = get(cudaDevAttrMaxPersistingL2CacheSize);
    p->maxThreadsPerMultiProcessor = get(cudaDevAttrMaxThreadsPerMultiProcessor);
    p->streamPrioritiesSupported = get(cudaDevAttrStreamPrioritiesSupported);
    p->globalL1CacheSupported = get(cudaDevAttrGlobalL1CacheSupported);
    p->localL1CacheSupported = get(cudaDevAttrLocalL1CacheSupported);
    p->regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerMultiprocessor);
    p->managedMemory = get(cudaDevAttrManagedMemory);
    p->isMultiGpuBoard = get(cudaDevAttrIsMultiGpuBoard);
    p->hostNativeAtomicSupported = get(cudaDevAttrHostNativeAtomicSupported);
    p->singleToDoublePrecisionPerfRatio = get(cudaDevAttrSingleToDoublePrecisionPerfRatio);
    p->pageableMemoryAccess = get(cudaDevAttrPageableMemoryAccess);
    p->concurrentManagedAccess = get(cudaDevAttrConcurrentManagedAccess);
    p->computePreemptionSupported = get(cudaDevAttrComputePreemptionSupported);
    p->canUseHostPointerForRegisteredMem = get(cudaDevAttrCanUseHostPointerForRegisteredMem);
    p->cooperativeLaunch = get(cudaDevAttrCooperativeLaunch);
    p->maxBlocksPerMultiProcessor = get(cudaDevAttrMaxBlocksPerMultiprocessor);
    p->hostRegisterSupported = get(cudaDevAttrHostRegisterSupported);
    p->memoryPoolsSupported = get(cudaDevAttrMemoryPoolsSupported);
    p->clusterLaunch = get(cudaDevAttrClusterLaunch);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    FORWARD(cuCtxSynchronize());
}

cudaError_t cudaThreadSynchronize() {
    return cudaDeviceSynchronize();
}

cudaError_t cudaDeviceReset() {
    if (!immortal<Contexts>().primary[device_of_thread].exchange(nullptr)) return cudaSuccess;
    forget_modules(device_of_thread);
    driver().cuDevicePrimaryCtxRelease(device_of_thread);
    return record(driver().cuDevicePrimaryCtxReset(device_of_thread));
}

cudaError_t cudaThreadExit() {
    return cudaDeviceReset();
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    FORWARD(cuCtxSetLimit(CUlimit(limit), value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    REQUIRE(value);
    FORWARD(cuCtxGetLimit(value, CUlimit(limit)));
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    FORWARD(cuCtxGetStreamPriorityRange(least, greatest));
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return record(driver().cuDeviceCanAccessPeer(can, device, peer));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    CUcontext context;
    TRY(context_of(peer, &context));
    FORWARD(cuCtxEnablePeerAccess(context, flags));
}

cudaError_t cudaDriverGetVersion(int *version) {
    REQUIRE(version);
    return record(driver().cuDriverGetVersion(version));
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    REQUIRE(version);
    *version = CUDART_VERSION;
    return cudaSuccess;
}

// The rest are hints, which change no result. They are remembered where a program can ask for them again.

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    immortal<Contexts>().flags = flags;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    REQUIRE(flags);
    *flags = immortal<Contexts>().flags | cudaDeviceMapHost;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
    immortal<Contexts>().cache_preference = preference;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
    REQUIRE(preference);
    *preference = cudaFuncCache(immortal<Contexts>().cache_preference.load());
    return cudaSuccess;
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) {
    return cudaSuccess;
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *config) {
    REQUIRE(config);
    *config = cudaSharedMemBankSizeFourByte;
    return cudaSuccess;
}

cudaError_t cudaProfilerStart() {
    return cudaSuccess;
}

cudaError_t cudaProfilerStop() {
    return cudaSuccess;
}
