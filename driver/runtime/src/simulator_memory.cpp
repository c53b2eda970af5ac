// The simulator as a driver: allocating and registering memory.
#include "simulator_memory.h"

#include <sys/mman.h>
#include <unistd.h>

namespace __warpc {
namespace sim {

static bool is_open_to_host(Memory kind) {
    return kind != Memory::Device && kind != Memory::Variable;
}

bool is_simulated(CUdeviceptr address) {
    return address - state().base < ADDRESS_SPACE_BYTES;
}

char *bytes_at(CUdeviceptr address) {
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

CUresult check_range(CUdeviceptr address, size_t bytes, Side side) {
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

CUresult allocate(CUdeviceptr *address, size_t bytes, Memory kind) {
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

CUresult release(CUdeviceptr address) {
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

}
}
