// The simulator as a driver: arrays and texture objects.
#include <algorithm>

#include "simulator_memory.h"

namespace __warpc {
namespace sim {

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    SIM_ENTER();
    if (shape->Flags) return CUDA_ERROR_NOT_SUPPORTED;
    SIM_REQUIRE(std::max({shape->Width, shape->Height, shape->Depth}) <= 131072);
    CUarray_st made = {*shape, 0, shape->Width * texel_bytes(shape->Format, shape->NumChannels),
                       std::max<size_t>(shape->Height, 1), std::max<size_t>(shape->Depth, 1)};
    SIM_TRY(allocate(&made.texels, made.row_bytes * made.rows * made.slices, Memory::Device));
    *array = new_handle(made);
    return CUDA_SUCCESS;
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array) {
    SIM_ENTER();
    if (!is_handle(array)) return CUDA_ERROR_INVALID_HANDLE;
    *shape = array->shape;
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray array) {
    SIM_ENTER();
    if (is_handle(array)) release(array->texels);
    return delete_handle(array);
}

// What a texture reads, whatever kind of resource holds it.
struct Texels {
    CUdeviceptr address;
    CUarray_format format;
    unsigned channels;
    size_t width, height, depth;
    size_t pitch;  // the bytes from one row to the next
};

static CUresult describe(const CUDA_RESOURCE_DESC &resource, Texels *texels) {
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
        CUarray array = resource.res.array.hArray;
        if (!is_handle(array)) return CUDA_ERROR_INVALID_HANDLE;
        auto &shape = array->shape;
        *texels = {array->texels, shape.Format, shape.NumChannels, shape.Width, array->rows, array->slices,
                   array->row_bytes};
    } else if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        auto &linear = resource.res.linear;
        SIM_REQUIRE(linear.numChannels > 0);
        size_t width = linear.sizeInBytes / texel_bytes(linear.format, linear.numChannels);
        *texels = {linear.devPtr, linear.format, linear.numChannels, width, 1, 1, 0};
    } else {
        auto &rows = resource.res.pitch2D;
        *texels = {rows.devPtr, rows.format, rows.numChannels, rows.width, rows.height, 1, rows.pitchInBytes};
    }
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                           const void *view) {
    SIM_ENTER();
    SIM_REQUIRE(!view);
    Texels texels;
    SIM_TRY(describe(*resource, &texels));
    SIM_REQUIRE(texels.width > 0 && texels.height > 0);
    size_t row_bytes = texels.width * texel_bytes(texels.format, texels.channels);
    SIM_TRY(check_rows({texels.address, texels.pitch, Side::Device}, row_bytes, texels.height * texels.depth));

    std::vector<uint64_t> words = {texels.address, texels.format, texels.channels, texels.width,
                                   texels.height,  texels.depth,  texels.pitch};
    words.insert(words.end(), sampling->addressMode, sampling->addressMode + 3);
    words.insert(words.end(), {sampling->filterMode, sampling->flags});
    std::string border(reinterpret_cast<const char *>(sampling->borderColor), sizeof sampling->borderColor);
    Reply reply = ask(Request::CreateTexture, words, border);
    SIM_TRY(reply.status);
    *texture = reply.words[0];
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
    SIM_ENTER();
    return ask(Request::DestroyTexture, {texture}).status;
}

}
}
