// The simulator as a driver: memory, arrays and textures.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "simulator.h"

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    CUdeviceptr texels;
    size_t row_bytes, rows, slices;
};

namespace __warpc {
namespace sim {

static bool is_open_to_host(Memory kind) {
    return kind != Memory::Device && kind != Memory::Variable;
}

static bool is_simulated(CUdeviceptr address) {
    return address - state().base < ADDRESS_SPACE_BYTES;
}

// Where this process can reach the bytes at an address of either side.
static char *bytes_at(CUdeviceptr address) {
    return is_simulated(address) ? state().alias + (address - state().base) : reinterpret_cast<char *>(address);
}

// The simulator gives memory that is open to the host pages of its own.
static void protect(CUdeviceptr address, const Allocation &allocation, int access) {
    if (!is_open_to_host(allocation.kind)) return;
    CUdeviceptr page = address & -CUdeviceptr(getpagesize());
    mprotect(reinterpret_cast<void *>(page), address - page + allocation.bytes, access);
}

template <class Entry> static const std::pair<const CUdeviceptr, Entry> *
containing(const std::map<CUdeviceptr, Entry> &ranges, CUdeviceptr address) {
    auto after = ranges.upper_bound(address);
    if (after == ranges.begin()) return nullptr;
    --after;
    return address - after->first < after->second.bytes ? &*after : nullptr;
}

// Few programs look at every status, so the checker mentions these. They are no findings, since some programs do.
static CUresult refuse(const std::string &what) {
    if (state().checking) fprintf(stderr, "warning: %s; the call fails\n\n", what.c_str());
    return CUDA_ERROR_INVALID_VALUE;
}

enum class Side { Device, Either };

static CUresult check_range(CUdeviceptr address, size_t bytes, Side side) {
    if (!is_simulated(address)) {
        if (address && (side == Side::Either || containing(state().registrations, address))) return CUDA_SUCCESS;
        return refuse("a copy or fill was given a host pointer where it needs a device pointer");
    }
    auto *allocation = containing(state().allocations, address);
    if (!allocation) return refuse("a copy or fill names device memory that is not allocated");
    size_t offset = address - allocation->first, size = allocation->second.bytes;
    if (bytes <= size - offset) return CUDA_SUCCESS;
    return refuse("a copy or fill of " + std::to_string(bytes) + " bytes starts at offset " + std::to_string(offset) +
                  " of an allocation of " + std::to_string(size));
}

void adopt(CUdeviceptr address, Allocation allocation) {
    if (!state().allocations.insert({address, allocation}).second) return;
    state().allocated += allocation.bytes;
    protect(address, allocation, PROT_READ | PROT_WRITE);
}

void release_all_memory() {
    for (auto &allocation : state().allocations) protect(allocation.first, allocation.second, PROT_NONE);
    state().allocations.clear();
    state().registrations.clear();
    state().allocated = 0;
}

static CUresult allocate(CUdeviceptr *address, size_t bytes, Memory kind) {
    SIM_ENTER();
    SIM_REQUIRE(address && bytes > 0);
    if (bytes > MEMORY_BYTES - state().allocated) return CUDA_ERROR_OUT_OF_MEMORY;
    Reply reply = ask(Request::Allocate, {bytes, uint64_t(kind)});
    SIM_TRY(reply.status);
    *address = reply.words[0];
    adopt(*address, {bytes, kind});
    return CUDA_SUCCESS;
}

static CUresult check_release(CUdeviceptr address, bool pinned) {
    auto found = state().allocations.find(address);
    if (found == state().allocations.end()) {
        return refuse("a pointer was freed that is not the start of a live allocation");
    }
    Memory kind = found->second.kind;
    SIM_REQUIRE(pinned ? kind == Memory::Pinned : kind == Memory::Device || kind == Memory::Managed);
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address) {
    auto found = state().allocations.find(address);
    SIM_REQUIRE(found != state().allocations.end());
    protect(address, found->second, PROT_NONE);
    state().allocated -= found->second.bytes;
    state().allocations.erase(found);
    return ask(Request::Free, {address}).status;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    return allocate(address, bytes, Memory::Device);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    SIM_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate(address, bytes, Memory::Managed);
}

static bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    sim::cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream) {
    return allocate(address, bytes, Memory::Device);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned) {
    CUdeviceptr address;
    SIM_TRY(allocate(&address, bytes, Memory::Pinned));
    *pointer = reinterpret_cast<void *>(address);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    SIM_ENTER();
    SIM_TRY(synchronize());
    SIM_TRY(check_release(address, false));
    return release(address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    SIM_ENTER();
    SIM_TRY(check_release(address, false));
    // A graph uses the same memory at each launch, so it keeps it.
    return is_capturing(stream) ? CUDA_SUCCESS : release(address);
}

CUresult cuMemFreeHost(void *pointer) {
    SIM_ENTER();
    SIM_TRY(synchronize());
    SIM_TRY(check_release(address_of(pointer), true));
    return release(address_of(pointer));
}

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned) {
    SIM_ENTER();
    SIM_REQUIRE(pointer && bytes > 0 && !is_simulated(address_of(pointer)));
    auto *last = containing(state().registrations, address_of(pointer) + bytes - 1);
    if (last || containing(state().registrations, address_of(pointer))) {
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    }
    state().registrations[address_of(pointer)] = {bytes, 0};
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer) {
    SIM_ENTER();
    auto found = state().registrations.find(address_of(pointer));
    if (found == state().registrations.end()) return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    if (found->second.copy) release(found->second.copy);
    state().registrations.erase(found);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned) {
    SIM_ENTER();
    CUdeviceptr host = address_of(pointer);
    if (auto *registered = containing(state().registrations, host)) {
        Registration &registration = state().registrations[registered->first];
        if (!registration.copy) SIM_TRY(allocate(&registration.copy, registration.bytes, Memory::Pinned));
        *address = registration.copy + (host - registered->first);
        return CUDA_SUCCESS;
    }
    auto *allocation = containing(state().allocations, host);
    SIM_REQUIRE(allocation && is_open_to_host(allocation->second.kind));
    *address = host;
    return CUDA_SUCCESS;
}

void refresh_registered_memory(bool to_device) {
    for (auto &registered : state().registrations) {
        if (!registered.second.copy) continue;
        char *original = bytes_at(registered.first), *copy = bytes_at(registered.second.copy);
        // Comparing first leaves read-only memory alone.
        if (memcmp(original, copy, registered.second.bytes) == 0) continue;
        memcpy(to_device ? copy : original, to_device ? original : copy, registered.second.bytes);
    }
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    SIM_ENTER();
    if (free) *free = MEMORY_BYTES - state().allocated;
    if (total) *total = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device, CUstream) {
    SIM_ENTER();
    if (device != 0 && device != cudaCpuDeviceId) return CUDA_ERROR_INVALID_DEVICE;
    auto *allocation = containing(state().allocations, address);
    SIM_REQUIRE(allocation && is_open_to_host(allocation->second.kind));
    return check_range(address, bytes, Side::Device);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute which, CUdeviceptr address) {
    SIM_ENTER();
    auto *allocation = containing(state().allocations, address);
    SIM_REQUIRE(allocation || containing(state().registrations, address));
    Memory kind = allocation ? allocation->second.kind : Memory::Pinned;
    unsigned *number = static_cast<unsigned *>(value);
    CUdeviceptr *pointer = static_cast<CUdeviceptr *>(value);
    switch (which) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *number = kind == Memory::Pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *number = kind == Memory::Managed || kind == Memory::ManagedVariable;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *number = 0; return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        if (!allocation) return sim::cuMemHostGetDevicePointer(pointer, reinterpret_cast<void *>(address), 0);
        *pointer = address;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        SIM_REQUIRE(is_open_to_host(kind));
        *pointer = address;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

// Equally spaced rows of bytes.
struct Rows {
    CUdeviceptr first;
    size_t pitch;
    Side side;
};

static CUresult check_rows(Rows rows, size_t row_bytes, size_t count) {
    size_t span;
    SIM_REQUIRE(!__builtin_mul_overflow(rows.pitch, count - 1, &span) && span + row_bytes >= span);
    return check_range(rows.first, span + row_bytes, rows.side);
}

// The checker tracks which bytes have been written, so it hears of copies and fills.
static void note_written(Rows to, size_t row_bytes, size_t count) {
    if (state().checking && is_simulated(to.first)) ask(Request::Written, {to.first, to.pitch, row_bytes, count});
}

static CUresult copy_rows(Rows to, Rows from, size_t row_bytes, size_t count, const CUstream *stream) {
    SIM_ENTER();
    if (!stream) SIM_TRY(synchronize());
    if (row_bytes == 0 || count == 0) return CUDA_SUCCESS;
    SIM_TRY(check_rows(to, row_bytes, count));
    SIM_TRY(check_rows(from, row_bytes, count));
    return submit(stream ? *stream : nullptr, [=] {
        for (size_t row = 0; row < count; row++) {
            memmove(bytes_at(to.first + row * to.pitch), bytes_at(from.first + row * from.pitch), row_bytes);
        }
        if (state().checking && is_simulated(to.first) && is_simulated(from.first)) {
            ask(Request::Copied, {to.first, to.pitch, row_bytes, count, from.first, from.pitch});
        } else {
            note_written(to, row_bytes, count);
        }
        return CUDA_SUCCESS;
    });
}

static CUresult copy(CUdeviceptr to, Side to_side, CUdeviceptr from, Side from_side, size_t bytes, const CUstream *s) {
    return copy_rows({to, 0, to_side}, {from, 0, from_side}, bytes, 1, s);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return copy(to, Side::Either, from, Side::Either, bytes, nullptr);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(to, Side::Either, from, Side::Either, bytes, &stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    return copy(to, Side::Device, address_of(from), Side::Either, bytes, nullptr);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return copy(to, Side::Device, address_of(from), Side::Either, bytes, &stream);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    return copy(address_of(to), Side::Either, from, Side::Device, bytes, nullptr);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(address_of(to), Side::Either, from, Side::Device, bytes, &stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return copy(to, Side::Device, from, Side::Device, bytes, nullptr);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(to, Side::Device, from, Side::Device, bytes, &stream);
}

static CUresult copy_slices(const CUDA_MEMCPY3D &c, const CUstream *stream) {
    SIM_ENTER();
    for (size_t z = 0; z < c.Depth; z++) {
        auto slice = [&](CUmemorytype type, const void *host, CUdeviceptr device, CUarray array, size_t pitch,
                         size_t height, size_t x, size_t y, size_t first_z, Rows *rows) {
            CUdeviceptr start = type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
            if (type == CU_MEMORYTYPE_ARRAY) {
                if (!is_handle(array)) return CUDA_ERROR_INVALID_HANDLE;
                SIM_REQUIRE(x + c.WidthInBytes <= array->row_bytes && y + c.Height <= array->rows);
                start = array->texels;
                pitch = array->row_bytes;
                height = array->rows;
            }
            *rows = {start + ((first_z + z) * height + y) * pitch + x, pitch, Side::Either};
            return CUDA_SUCCESS;
        };
        Rows to, from;
        SIM_TRY(slice(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstPitch, c.dstHeight, c.dstXInBytes,
                      c.dstY, c.dstZ, &to));
        SIM_TRY(slice(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcPitch, c.srcHeight, c.srcXInBytes,
                      c.srcY, c.srcZ, &from));
        SIM_TRY(copy_rows(to, from, c.WidthInBytes, c.Height, stream));
    }
    return CUDA_SUCCESS;
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *copy) {
    return copy_slices(*copy, nullptr);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream) {
    return copy_slices(*copy, &stream);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
    SIM_ENTER();
    if (width == 0 || height == 0) return CUDA_SUCCESS;
    Rows rows = {to, pitch, Side::Device};
    SIM_REQUIRE(width <= pitch || height == 1);
    SIM_TRY(check_rows(rows, width, height));
    return submit(stream, [=] {
        for (size_t row = 0; row < height; row++) memset(bytes_at(to + row * pitch), value, width);
        note_written(rows, width, height);
        return CUDA_SUCCESS;
    });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
    return sim::cuMemsetD2D8Async(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
    return sim::cuMemsetD8Async(to, value, count, nullptr);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
    SIM_ENTER();
    SIM_REQUIRE(to % sizeof value == 0 && count <= SIZE_MAX / sizeof value);
    SIM_TRY(check_range(to, count * sizeof value, Side::Device));
    std::fill_n(reinterpret_cast<unsigned *>(bytes_at(to)), count, value);
    note_written({to, 0, Side::Device}, count * sizeof value, 1);
    return CUDA_SUCCESS;
}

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

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                           const void *view) {
    SIM_ENTER();
    SIM_REQUIRE(!view);
    // The texels' address, format and channels; width, height and depth; and the bytes from one row to the next.
    std::vector<uint64_t> words;
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        CUarray a = resource->res.array.hArray;
        if (!is_handle(a)) return CUDA_ERROR_INVALID_HANDLE;
        words = {a->texels, a->shape.Format, a->shape.NumChannels, a->shape.Width, a->rows, a->slices, a->row_bytes};
    } else if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        auto &r = resource->res.linear;
        SIM_REQUIRE(r.numChannels > 0);
        words = {r.devPtr, r.format, r.numChannels, r.sizeInBytes / texel_bytes(r.format, r.numChannels), 1, 1, 0};
    } else {
        auto &r = resource->res.pitch2D;
        words = {r.devPtr, r.format, r.numChannels, r.width, r.height, 1, r.pitchInBytes};
    }
    SIM_REQUIRE(words[3] > 0 && words[4] > 0);
    size_t row_bytes = words[3] * texel_bytes(CUarray_format(words[1]), words[2]);
    SIM_TRY(check_rows({words[0], words[6], Side::Device}, row_bytes, words[4] * words[5]));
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
