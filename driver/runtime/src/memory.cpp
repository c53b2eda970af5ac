// Allocation, copies and fills.
#include "runtime.h"

using namespace __warpc;

// As in CUDA, asking for no bytes succeeds and gives a null pointer.
template <class Allocate> static cudaError_t allocate(void **pointer, size_t bytes, Allocate from_driver) {
    REQUIRE(pointer);
    TRY(enter());
    CUdeviceptr address = 0;
    int status = bytes ? from_driver(&address) : CUDA_SUCCESS;
    *pointer = reinterpret_cast<void *>(address);
    return record(status);
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, [&](CUdeviceptr *at) { return driver().cuMemAlloc(at, bytes); });
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
    return allocate(pointer, bytes, [&](CUdeviceptr *at) { return driver().cuMemAllocAsync(at, bytes, stream); });
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    return allocate(pointer, bytes, [&](CUdeviceptr *at) { return driver().cuMemAllocManaged(at, bytes, flags); });
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    return allocate(pointer, bytes, [&](CUdeviceptr *at) {
        void *allocated = nullptr;
        CUresult status = driver().cuMemHostAlloc(&allocated, bytes, flags);
        *at = address_of(allocated);
        return status;
    });
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
    constexpr size_t ALIGNMENT = 512;
    REQUIRE(pitch && row_bytes <= INT_MAX);
    *pitch = (row_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t bytes;
    if (__builtin_mul_overflow(*pitch, rows, &bytes)) return record(cudaErrorMemoryAllocation);
    return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
    REQUIRE(pointer);
    pointer->xsize = extent.width;
    pointer->ysize = extent.height;
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaFree(void *pointer) {
    if (!pointer) return record(enter());
    FORWARD(cuMemFree(address_of(pointer)));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    if (!pointer) return record(enter());
    FORWARD(cuMemFreeAsync(address_of(pointer), stream));
}

cudaError_t cudaFreeHost(void *pointer) {
    if (!pointer) return record(enter());
    FORWARD(cuMemFreeHost(pointer));
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    FORWARD(cuMemHostRegister(pointer, bytes, flags));
}

cudaError_t cudaHostUnregister(void *pointer) {
    FORWARD(cuMemHostUnregister(pointer));
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags) {
    REQUIRE(on_device);
    FORWARD(cuMemHostGetDevicePointer(reinterpret_cast<CUdeviceptr *>(on_device), on_host, flags));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    FORWARD(cuMemGetInfo(free, total));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    REQUIRE(attributes);
    TRY(enter());
    auto get = [&](void *value, CUpointer_attribute which) {
        return driver().cuPointerGetAttribute(value, which, address_of(pointer)) == CUDA_SUCCESS;
    };
    *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, nullptr};
    unsigned type = 0, managed = 0;
    if (!get(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)) {
        attributes->hostPointer = const_cast<void *>(pointer);
        return cudaSuccess;
    }
    get(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED);
    get(&attributes->device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
    get(&attributes->devicePointer, CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
    get(&attributes->hostPointer, CU_POINTER_ATTRIBUTE_HOST_POINTER);
    attributes->type = managed ? cudaMemoryTypeManaged : cudaMemoryType(type);
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation to, unsigned, cudaStream_t stream) {
    int device = to.type == cudaMemLocationTypeDevice ? to.id : cudaCpuDeviceId;
    FORWARD(cuMemPrefetchAsync(address_of(pointer), bytes, device, stream));
}

// Advice on managed memory and on the pool changes no result, and is not passed on.

cudaError_t cudaMemAdvise(const void *, size_t, cudaMemoryAdvise, cudaMemLocation) {
    return record(enter());
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *, size_t, unsigned) {
    return record(enter());
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int) {
    static char the_pool;
    REQUIRE(pool);
    *pool = reinterpret_cast<cudaMemPool_t>(&the_pool);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) {
    return cudaSuccess;
}

static int check_direction(cudaMemcpyKind kind) {
    return unsigned(kind) <= cudaMemcpyDefault ? enter() : cudaErrorInvalidMemcpyDirection;
}

// A pointer is often null because an earlier failure spoilt the context, and then that is the error to give.
static cudaError_t refuse_null() {
    TRY(driver().cuCtxSynchronize());
    return record(cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    TRY(check_direction(kind));
    if (bytes == 0) return cudaSuccess;
    if (!to || !from) return refuse_null();
    switch (kind) {
    case cudaMemcpyHostToDevice: return record(driver().cuMemcpyHtoD(address_of(to), from, bytes));
    case cudaMemcpyDeviceToHost: return record(driver().cuMemcpyDtoH(to, address_of(from), bytes));
    case cudaMemcpyDeviceToDevice: return record(driver().cuMemcpyDtoD(address_of(to), address_of(from), bytes));
    default: return record(driver().cuMemcpy(address_of(to), address_of(from), bytes));
    }
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t s) {
    TRY(check_direction(kind));
    if (bytes == 0) return cudaSuccess;
    if (!to || !from) return refuse_null();
    switch (kind) {
    case cudaMemcpyHostToDevice: return record(driver().cuMemcpyHtoDAsync(address_of(to), from, bytes, s));
    case cudaMemcpyDeviceToHost: return record(driver().cuMemcpyDtoHAsync(to, address_of(from), bytes, s));
    case cudaMemcpyDeviceToDevice:
        return record(driver().cuMemcpyDtoDAsync(address_of(to), address_of(from), bytes, s));
    default: return record(driver().cuMemcpyAsync(address_of(to), address_of(from), bytes, s));
    }
}

cudaError_t cudaMemcpyPeer(void *to, int, const void *from, int, size_t bytes) {
    return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int, const void *from, int, size_t bytes, cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

namespace __warpc {

size_t texel_bytes(CUarray_format format, unsigned channels) {
    bool narrow = format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8;
    bool wide = format == CU_AD_FORMAT_UNSIGNED_INT32 || format == CU_AD_FORMAT_SIGNED_INT32;
    return channels * (narrow ? 1 : wide || format == CU_AD_FORMAT_FLOAT ? 4 : 2);
}

// Every copy of rows comes here, with positions and widths in bytes. It waits for the copy unless given a stream.
cudaError_t copy_box(const cudaMemcpy3DParms &p, const cudaStream_t *stream) {
    TRY(check_direction(p.kind));
    if (!p.extent.width || !p.extent.height || !p.extent.depth) return cudaSuccess;
    if ((!p.srcArray && p.srcPtr.pitch < p.extent.width) || (!p.dstArray && p.dstPtr.pitch < p.extent.width)) {
        return record(cudaErrorInvalidPitchValue);
    }
    CUDA_MEMCPY3D copy = {};
    copy.srcXInBytes = p.srcPos.x;
    copy.srcY = p.srcPos.y;
    copy.srcZ = p.srcPos.z;
    copy.srcMemoryType = p.srcArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
    copy.srcDevice = address_of(p.srcPtr.ptr);
    copy.srcArray = reinterpret_cast<CUarray>(p.srcArray);
    copy.srcPitch = p.srcPtr.pitch;
    copy.srcHeight = p.srcPtr.ysize;
    copy.dstXInBytes = p.dstPos.x;
    copy.dstY = p.dstPos.y;
    copy.dstZ = p.dstPos.z;
    copy.dstMemoryType = p.dstArray ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
    copy.dstDevice = address_of(p.dstPtr.ptr);
    copy.dstArray = reinterpret_cast<CUarray>(p.dstArray);
    copy.dstPitch = p.dstPtr.pitch;
    copy.dstHeight = p.dstPtr.ysize;
    copy.WidthInBytes = p.extent.width;
    copy.Height = p.extent.height;
    copy.Depth = p.extent.depth;
    return record(stream ? driver().cuMemcpy3DAsync(&copy, *stream) : driver().cuMemcpy3D(&copy));
}

cudaMemcpy3DParms rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                               size_t rows, cudaMemcpyKind kind) {
    cudaMemcpy3DParms box = {};
    box.dstPtr = {to, to_pitch, row_bytes, rows};
    box.srcPtr = {const_cast<void *>(from), from_pitch, row_bytes, rows};
    box.extent = {row_bytes, rows, 1};
    box.kind = kind;
    return box;
}

// The runtime API counts an array's columns in texels.
static cudaError_t copy_3d(const cudaMemcpy3DParms *given, const cudaStream_t *stream) {
    REQUIRE(given);
    TRY(enter());
    cudaMemcpy3DParms box = *given;
    if (cudaArray_t array = box.srcArray ? box.srcArray : box.dstArray) {
        CUDA_ARRAY3D_DESCRIPTOR shape;
        TRY(driver().cuArray3DGetDescriptor(&shape, reinterpret_cast<CUarray>(array)));
        size_t texel = texel_bytes(shape.Format, shape.NumChannels);
        box.extent.width *= texel;
        if (box.srcArray) box.srcPos.x *= texel;
        if (box.dstArray) box.dstPos.x *= texel;
    }
    return copy_box(box, stream);
}

}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
                         cudaMemcpyKind kind) {
    return copy_box(rows_to_copy(to, to_pitch, from, from_pitch, row_bytes, rows, kind), nullptr);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                              size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_box(rows_to_copy(to, to_pitch, from, from_pitch, row_bytes, rows, kind), &stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
    return copy_3d(copy, nullptr);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return copy_3d(copy, &stream);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    if (bytes == 0) return record(enter());
    FORWARD(cuMemsetD8(address_of(to), value, bytes));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    if (bytes == 0) return record(enter());
    FORWARD(cuMemsetD8Async(address_of(to), value, bytes, stream));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t row_bytes, size_t rows, cudaStream_t stream) {
    if (row_bytes == 0 || rows == 0) return record(enter());
    FORWARD(cuMemsetD2D8Async(address_of(to), pitch, value, row_bytes, rows, stream));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t row_bytes, size_t rows) {
    TRY(cudaMemset2DAsync(to, pitch, value, row_bytes, rows, nullptr));
    return cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
    for (size_t z = 0; z < extent.depth; z++) {
        char *slice = static_cast<char *>(to.ptr) + z * to.pitch * to.ysize;
        TRY(cudaMemset2DAsync(slice, to.pitch, value, extent.width, extent.height, nullptr));
    }
    return cudaStreamSynchronize(nullptr);
}
