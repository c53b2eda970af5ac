// What the parts of the runtime share. The runtime API is written once, over the table of driver calls.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cuda.h"
#include "cuda_runtime_api.h"
#include "warpc/launch.h"

namespace __warpc {

// The records that warpc appends to each object file (see `host/registry.rs`). Every field is eight bytes wide.
constexpr uint64_t OBJECT_FORMAT = 1;

struct Image {
    const char *ir;  // as the front end left it: the simulator optimises to suit `--check`
    const char *ptx;
    const void *cubin;
    uint64_t cubin_bytes, ptx_arch, cubin_arch, opt_level;
};

struct Kernel {
    const void *stub, *marker;
    const char *name;
    uint64_t parameter_count;
    const uint64_t *parameter_bytes;
};

struct Variable {
    const void *shadow;
    const char *name;
};

struct Unit {
    uint64_t format;
    const Image *image;
    uint64_t kernel_count;
    const Kernel *kernels;
    uint64_t variable_count;
    const Variable *variables;
};

std::vector<const Unit *> units();

struct Driver {
#define WARPC_CALL(name, suffix, parameters, arguments) CUresult(*name) parameters;
#include "warpc/driver_calls.def"
#undef WARPC_CALL
    CUresult (*load_image)(CUmodule *module, const Image &image, int device);
};

// The GPU or the simulator, chosen at the first call.
const Driver &driver();
Driver start_simulator(bool runs_machine_code);

// Makes the calling thread's device current, and returns a status.
int enter();
int current_device();
void forget_modules(int device);

// Remembers a failure for `cudaGetLastError`.
cudaError_t record(int status);

[[noreturn]] void die(const std::string &message);

// The value of an environment variable, or null if it is unset, empty or `0`.
const char *setting(const char *name);

size_t texel_bytes(CUarray_format format, unsigned channels);
cudaError_t copy_box(const cudaMemcpy3DParms &box, const cudaStream_t *stream);
cudaMemcpy3DParms rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                               size_t rows, cudaMemcpyKind kind);

inline CUdeviceptr address_of(const volatile void *pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

// State is never destroyed, since a program's own static destructors may still call the runtime.
template <class T> T &immortal() {
    static T *state = new T();
    return *state;
}

}

#define TRY(status)                                                                                                    \
    do {                                                                                                               \
        if (int failure = (status)) return ::__warpc::record(failure);                                                 \
    } while (false)

// The whole body of a runtime call that is one driver call.
#define FORWARD(call)                                                                                                  \
    TRY(::__warpc::enter());                                                                                           \
    return ::__warpc::record(::__warpc::driver().call)

#define REQUIRE(condition) TRY((condition) ? cudaSuccess : cudaErrorInvalidValue)
