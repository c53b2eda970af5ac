// The connection to a `warpc simulate` process (see `cli/simulate.rs`), and the state kept on this side of it.
//
// Device memory is one shared file. This process maps it twice: at the device's addresses, where only managed and
// pinned memory is accessible, as on a GPU; and elsewhere, for copies. Work is done when it is submitted, which is
// one legal order for streams; failures and `printf` output still wait for the next synchronisation.
#pragma once
#include <functional>
#include <memory>
#include <set>

#include "runtime.h"

namespace __warpc {
namespace sim {

constexpr uint64_t PROTOCOL = 1;
constexpr uint64_t ADDRESS_SPACE_BYTES = uint64_t(256) << 30;
constexpr uint64_t MEMORY_BYTES = uint64_t(16) << 30;

enum class Request : uint64_t {
    Load,
    FindKernel,
    FindVariable,
    Allocate,
    Free,
    Written,
    Copied,
    Launch,
    CreateTexture,
    DestroyTexture,
    SetHeapSize,
    Reset,
    Finish,
};

enum class Code : uint64_t { Ir, Ptx, Cubin };
enum class Memory : uint64_t { Device, Managed, Pinned, Variable, ManagedVariable };

struct Reply {
    CUresult status;
    std::vector<uint64_t> words;
    std::string bytes;
};

Reply ask(Request request, const std::vector<uint64_t> &words = {}, const std::string &bytes = "");

struct Allocation {
    size_t bytes;
    Memory kind;
};

// Host memory given to `cuMemHostRegister`. Kernels see a copy, which is refreshed around each launch.
struct Registration {
    size_t bytes;
    CUdeviceptr copy;
};

using Work = std::function<CUresult()>;

struct State {
    std::recursive_mutex lock;
    int socket = -1;
    CUdeviceptr base = 0;
    char *alias = nullptr;
    bool checking = false;
    size_t allocated = 0;
    size_t limits[3] = {1024, 1 << 20, 8 << 20};
    CUresult unnoticed_failure = CUDA_SUCCESS, failure = CUDA_SUCCESS;
    std::string printed;
    std::map<CUdeviceptr, Allocation> allocations;
    std::map<CUdeviceptr, Registration> registrations;
    std::set<const void *> handles;
};

inline State &state() {
    return immortal<State>();
}

// Delivers what kernels have printed, and the failure of any of them.
CUresult synchronize();

// Does the work now, or adds it to the graph that the stream is capturing.
CUresult submit(CUstream stream, Work work);

// Records memory that the simulator has placed, and opens it to the host if its kind allows.
void adopt(CUdeviceptr address, Allocation allocation);
void release_all_memory();
void refresh_registered_memory(bool to_device);

template <class T> T *new_handle(const T &value) {
    T *handle = new T(value);
    state().handles.insert(handle);
    return handle;
}

inline bool is_handle(const void *handle) {
    return state().handles.count(handle);
}

template <class T> CUresult delete_handle(T *handle) {
    if (!state().handles.erase(handle)) return CUDA_ERROR_INVALID_HANDLE;
    delete handle;
    return CUDA_SUCCESS;
}

#define WARPC_CALL(name, suffix, parameters, arguments) CUresult name parameters;
#include "warpc/driver_calls.def"
#undef WARPC_CALL

}
}

#define SIM_TRY(status)                                                                                                \
    do {                                                                                                               \
        if (CUresult failure = (status)) return failure;                                                               \
    } while (false)

#define SIM_REQUIRE(condition) SIM_TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

// Opens every call that needs a working context.
#define SIM_ENTER()                                                                                                    \
    std::lock_guard<std::recursive_mutex> guard(state().lock);                                                         \
    SIM_TRY(state().failure)
