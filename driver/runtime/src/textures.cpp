// Arrays and texture objects.
#include "runtime.h"

using namespace __warpc;

static int to_driver_format(const cudaChannelFormatDesc &channel, CUarray_format *format, unsigned *count) {
    *count = 0;
    for (int bits : {channel.x, channel.y, channel.z, channel.w}) {
        if (bits != 0 && bits != channel.x) return cudaErrorInvalidChannelDescriptor;
        *count += bits != 0;
    }
    int step = channel.x == 8 ? 0 : channel.x == 16 ? 1 : channel.x == 32 ? 2 : -1;
    if (step < 0 || *count == 3) return cudaErrorInvalidChannelDescriptor;
    switch (channel.f) {
    case cudaChannelFormatKindUnsigned: *format = CUarray_format(CU_AD_FORMAT_UNSIGNED_INT8 + step); return cudaSuccess;
    case cudaChannelFormatKindSigned: *format = CUarray_format(CU_AD_FORMAT_SIGNED_INT8 + step); return cudaSuccess;
    case cudaChannelFormatKindFloat:
        *format = step == 1 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
        return step ? cudaSuccess : cudaErrorInvalidChannelDescriptor;
    default: return cudaErrorInvalidChannelDescriptor;
    }
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent,
                              unsigned flags) {
    REQUIRE(array && format);
    CUDA_ARRAY3D_DESCRIPTOR shape = {extent.width, extent.height, extent.depth, CU_AD_FORMAT_FLOAT, 0, flags};
    TRY(to_driver_format(*format, &shape.Format, &shape.NumChannels));
    FORWARD(cuArray3DCreate(reinterpret_cast<CUarray *>(array), &shape));
}

cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width, size_t height,
                            unsigned flags) {
    return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    if (!array) return cudaSuccess;
    FORWARD(cuArrayDestroy(reinterpret_cast<CUarray>(array)));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t from_pitch,
                                size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
    cudaMemcpy3DParms box = rows_to_copy(nullptr, 0, from, from_pitch, row_bytes, rows, kind);
    box.dstArray = to;
    box.dstPos = {x_bytes, y, 0};
    return copy_box(box, nullptr);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t to_pitch, cudaArray_const_t from, size_t x_bytes, size_t y,
                                  size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
    cudaMemcpy3DParms box = rows_to_copy(to, to_pitch, nullptr, 0, row_bytes, rows, kind);
    box.srcArray = const_cast<cudaArray_t>(from);
    box.srcPos = {x_bytes, y, 0};
    return copy_box(box, nullptr);
}

// The bytes run on from one row of the array into the next.
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t bytes,
                              cudaMemcpyKind kind) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(enter());
    TRY(driver().cuArray3DGetDescriptor(&shape, reinterpret_cast<CUarray>(to)));
    size_t row = shape.Width * texel_bytes(shape.Format, shape.NumChannels);
    REQUIRE(x_bytes < row);
    for (const char *next = static_cast<const char *>(from); bytes > 0; x_bytes = 0) {
        size_t width = bytes < row - x_bytes ? bytes : row - x_bytes;
        size_t rows = width == row ? bytes / row : 1;
        TRY(cudaMemcpy2DToArray(to, x_bytes, y, next, width, width, rows, kind));
        next += width * rows;
        bytes -= width * rows;
        y += rows;
    }
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *sampling, const cudaResourceViewDesc *view) {
    REQUIRE(texture && resource && sampling && !view);
    TRY(enter());
    CUDA_RESOURCE_DESC source;
    memset(&source, 0, sizeof source);
    source.resType = CUresourcetype(resource->resType);
    CUarray_format format;
    if (resource->resType == cudaResourceTypeArray) {
        CUDA_ARRAY3D_DESCRIPTOR shape;
        source.res.array.hArray = reinterpret_cast<CUarray>(resource->res.array.array);
        TRY(driver().cuArray3DGetDescriptor(&shape, source.res.array.hArray));
        format = shape.Format;
    } else if (resource->resType == cudaResourceTypeLinear) {
        unsigned channels;
        auto &linear = resource->res.linear;
        TRY(to_driver_format(linear.desc, &format, &channels));
        source.res.linear = {address_of(linear.devPtr), format, channels, linear.sizeInBytes};
    } else {
        REQUIRE(resource->resType == cudaResourceTypePitch2D);
        unsigned channels;
        auto &rows = resource->res.pitch2D;
        TRY(to_driver_format(rows.desc, &format, &channels));
        source.res.pitch2D = {address_of(rows.devPtr), format, channels, rows.width, rows.height, rows.pitchInBytes};
    }

    bool is_integer = format != CU_AD_FORMAT_HALF && format != CU_AD_FORMAT_FLOAT;
    bool as_integer = is_integer && sampling->readMode == cudaReadModeElementType;
    if (as_integer && sampling->filterMode == cudaFilterModeLinear) return record(cudaErrorInvalidFilterSetting);
    CUDA_TEXTURE_DESC how = {};
    for (int axis = 0; axis < 3; axis++) how.addressMode[axis] = CUaddress_mode(sampling->addressMode[axis]);
    how.filterMode = CUfilter_mode(sampling->filterMode);
    how.flags = as_integer ? CU_TRSF_READ_AS_INTEGER : 0;
    if (sampling->normalizedCoords) how.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    memcpy(how.borderColor, sampling->borderColor, sizeof how.borderColor);
    return record(driver().cuTexObjectCreate(texture, &source, &how, nullptr));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
    if (!texture) return cudaSuccess;
    FORWARD(cuTexObjectDestroy(texture));
}
