// What the simulator's copies and textures need to know of its memory.
#pragma once
#include "simulator.h"

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    CUdeviceptr texels;
    size_t row_bytes, rows, slices;
};

namespace __warpc {
namespace sim {

bool is_simulated(CUdeviceptr address);

// Where this process can reach the bytes at an address of either side.
char *bytes_at(CUdeviceptr address);

CUresult allocate(CUdeviceptr *address, size_t bytes, Memory kind);
CUresult release(CUdeviceptr address);

// Where an address is allowed to point.
enum class Side { Device, Either };

// Equally spaced rows of bytes.
struct Rows {
    CUdeviceptr first;
    size_t pitch;
    Side side;
};

CUresult check_range(CUdeviceptr address, size_t bytes, Side side);
CUresult check_rows(Rows rows, size_t row_bytes, size_t count);

}
}
