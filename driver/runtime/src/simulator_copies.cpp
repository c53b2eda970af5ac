// The simulator as a driver: copies and fills.
#include <algorithm>

#include "simulator_memory.h"

namespace __warpc {
namespace sim {

CUresult check_rows(Rows rows, size_t row_bytes, size_t count) {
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

}
}
