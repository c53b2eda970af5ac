// The simulator as a driver: its process, the device, modules and launches.
#include "simulator.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

// The warpc that linked this program.
extern "C" __attribute__((weak)) const char __warpc_command[];

struct CUmod_st {
    uint64_t id;
};

struct CUfunc_st {
    uint64_t id, max_threads, static_shared, constant_bytes, local_bytes, registers;
    uint64_t max_dynamic_shared;
    int carveout;
    std::vector<uint64_t> parameter_bytes;
};

namespace __warpc {
namespace sim {

static void send_all(const std::string &message) {
    for (size_t sent = 0; sent < message.size();) {
        ssize_t count = send(state().socket, message.data() + sent, message.size() - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) die("the simulator has stopped");
        sent += std::max<ssize_t>(count, 0);
    }
}

static void receive_all(void *buffer, size_t bytes) {
    for (size_t received = 0; received < bytes;) {
        ssize_t count = recv(state().socket, static_cast<char *>(buffer) + received, bytes - received, 0);
        if (count == 0 || (count < 0 && errno != EINTR)) die("the simulator has stopped");
        received += std::max<ssize_t>(count, 0);
    }
}

// Both directions carry a code, the number of words, the number of bytes, the words and the bytes.
Reply ask(Request request, const std::vector<uint64_t> &words, const std::string &bytes) {
    uint64_t header[3] = {uint64_t(request), words.size(), bytes.size()};
    std::string message(reinterpret_cast<char *>(header), sizeof header);
    message.append(reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint64_t));
    send_all(message + bytes);

    receive_all(header, sizeof header);
    Reply reply = {CUresult(header[0]), std::vector<uint64_t>(header[1]), std::string(header[2], 0)};
    receive_all(reply.words.data(), header[1] * sizeof(uint64_t));
    receive_all(&reply.bytes[0], header[2]);
    return reply;
}

static void spawn() {
    State &s = state();
    int memory = memfd_create("warpc device memory", MFD_CLOEXEC), sockets[2];
    if (memory < 0 || ftruncate(memory, ADDRESS_SPACE_BYTES) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets)) {
        die(std::string("cannot set up the simulator: ") + strerror(errno));
    }
    void *base = mmap(nullptr, ADDRESS_SPACE_BYTES, PROT_NONE, MAP_SHARED | MAP_NORESERVE, memory, 0);
    void *alias = mmap(nullptr, ADDRESS_SPACE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0);
    if (base == MAP_FAILED || alias == MAP_FAILED) die("cannot reserve addresses for the simulator (see `ulimit -v`)");
    // A core dump would otherwise fill in every page.
    madvise(base, ADDRESS_SPACE_BYTES, MADV_DONTDUMP);
    madvise(alias, ADDRESS_SPACE_BYTES, MADV_DONTDUMP);
    s.base = address_of(base);
    s.alias = static_cast<char *>(alias);
    s.checking = setting("WARPC_CHECK");

    const char *command = setting("WARPC_SIMULATOR");
    if (!command) command = __warpc_command && access(__warpc_command, X_OK) == 0 ? __warpc_command : "warpc";
    std::string protocol = std::to_string(PROTOCOL), address = std::to_string(s.base);
    const char *arguments[] = {command, "simulate", protocol.c_str(), address.c_str(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, memory, STDOUT_FILENO);
    pid_t child;
    if (int error = posix_spawnp(&child, command, &actions, nullptr, const_cast<char **>(arguments), environ)) {
        die(std::string("cannot start the simulator `") + command + "`: " + strerror(error) +
            "; put warpc on PATH or name it in WARPC_SIMULATOR");
    }
    posix_spawn_file_actions_destroy(&actions);
    close(sockets[1]);
    close(memory);
    s.socket = sockets[0];
}

static pid_t owner;

static void finish(int exit_status, void *) {
    if (owner != getpid()) return;
    std::lock_guard<std::recursive_mutex> guard(state().lock);
    synchronize();
    fflush(nullptr);
    uint64_t findings = ask(Request::Finish).words[0];
    if (findings > 0 && exit_status == 0) _exit(1);
}

// Registered before the program's own destructors, so that it runs after them.
__attribute__((constructor(101))) static void arrange_to_finish() {
    on_exit(finish, nullptr);
}

CUresult synchronize() {
    State &s = state();
    fwrite(s.printed.data(), 1, s.printed.size(), stdout);
    s.printed.clear();
    return s.failure = s.unnoticed_failure;
}

static CUresult check_device(CUdevice device) {
    return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static int attribute(CUdevice_attribute which) {
    switch (which) {
#define WARPC_ATTRIBUTE(runtime_name, name, number, value) case number: return value;
#include "warpc/attributes.def"
#undef WARPC_ATTRIBUTE
    }
    return 0;
}

CUresult cuInit(unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, length, "warpc simulator");
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    SIM_TRY(check_device(device));
    SIM_REQUIRE(which > 0);
    *value = attribute(which);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    *bytes = MEMORY_BYTES;
    return check_device(device);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    *can = 0;
    return check_device(device | peer);
}

CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) {
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = reinterpret_cast<CUcontext>(&state());
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext) {
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    SIM_TRY(check_device(device));
    return sim::cuCtxGetCurrent(context);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return check_device(device);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    SIM_TRY(check_device(device));
    std::lock_guard<std::recursive_mutex> guard(state().lock);
    synchronize();
    state().failure = state().unnoticed_failure = CUDA_SUCCESS;
    state().handles.clear();
    release_all_memory();
    return ask(Request::Reset).status;
}

CUresult cuCtxSynchronize() {
    SIM_ENTER();
    return synchronize();
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    SIM_ENTER();
    if (limit > CU_LIMIT_MALLOC_HEAP_SIZE) return CUDA_ERROR_UNSUPPORTED_LIMIT;
    state().limits[limit] = value;
    return limit == CU_LIMIT_MALLOC_HEAP_SIZE ? ask(Request::SetHeapSize, {value}).status : CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    SIM_ENTER();
    if (limit > CU_LIMIT_MALLOC_HEAP_SIZE) return CUDA_ERROR_UNSUPPORTED_LIMIT;
    *value = state().limits[limit];
    return CUDA_SUCCESS;
}

static CUresult load(CUmodule *module, Code code, uint64_t opt_level, const std::string &bytes) {
    SIM_ENTER();
    Reply reply = ask(Request::Load, {uint64_t(code), opt_level}, bytes);
    // The simulator has said why. Going on would print wrong results from kernels that never ran.
    if (reply.status && code != Code::Ptx) die("the simulator cannot load this program");
    SIM_TRY(reply.status);
    *module = new_handle(CUmod_st{reply.words[0]});
    return CUDA_SUCCESS;
}

static CUresult load_ir(CUmodule *module, const Image &image, int) {
    return load(module, Code::Ir, image.opt_level, image.ir);
}

static CUresult load_machine_code(CUmodule *module, const Image &image, int) {
    if (!image.cubin) die("this program holds no machine code to simulate; build it with -arch=sm_90");
    return load(module, Code::Cubin, 0, std::string(static_cast<const char *>(image.cubin), image.cubin_bytes));
}

// The driver API is given no length, but an ELF file ends with its tables.
static size_t size_of_elf(const Elf64_Ehdr &header) {
    return std::max(header.e_shoff + header.e_shnum * header.e_shentsize,
                    header.e_phoff + header.e_phnum * header.e_phentsize);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    SIM_REQUIRE(module && image);
    const char *text = static_cast<const char *>(image);
    if (strncmp(text, ELFMAG, SELFMAG) != 0) return load(module, Code::Ptx, 3, text);
    return load(module, Code::Cubin, 0, std::string(text, size_of_elf(*static_cast<const Elf64_Ehdr *>(image))));
}

CUresult cuModuleUnload(CUmodule module) {
    SIM_ENTER();
    return delete_handle(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    SIM_ENTER();
    if (!is_handle(module)) return CUDA_ERROR_INVALID_HANDLE;
    Reply reply = ask(Request::FindKernel, {module->id}, name);
    SIM_TRY(reply.status);
    const std::vector<uint64_t> &w = reply.words;
    uint64_t shared_limit = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    uint64_t dynamic_limit = shared_limit - std::min(w[2], shared_limit);
    *function = new_handle(CUfunc_st{w[0], w[1], w[2], w[3], w[4], w[5], dynamic_limit, -1, {w.begin() + 6, w.end()}});
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    SIM_ENTER();
    if (!is_handle(module)) return CUDA_ERROR_INVALID_HANDLE;
    Reply reply = ask(Request::FindVariable, {module->id}, name);
    SIM_TRY(reply.status);
    adopt(reply.words[0], {reply.words[1], reply.words[2] ? Memory::ManagedVariable : Memory::Variable});
    if (address) *address = reply.words[0];
    if (bytes) *bytes = reply.words[1];
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction f) {
    SIM_ENTER();
    if (!is_handle(f)) return CUDA_ERROR_INVALID_HANDLE;
    switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = f->max_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = f->static_shared; break;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: *value = f->constant_bytes; break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = f->local_bytes; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = f->registers; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = 90; break;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: *value = 0; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = f->max_dynamic_shared; break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: *value = f->carveout; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute which, int value) {
    SIM_ENTER();
    if (!is_handle(f)) return CUDA_ERROR_INVALID_HANDLE;
    if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        SIM_REQUIRE(value >= -1 && value <= 100);
        f->carveout = value;
        return CUDA_SUCCESS;
    }
    uint64_t limit = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    SIM_REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    SIM_REQUIRE(value >= 0 && value + f->static_shared <= limit);
    f->max_dynamic_shared = value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction f, int threads, size_t shared) {
    SIM_ENTER();
    if (!is_handle(f)) return CUDA_ERROR_INVALID_HANDLE;
    SIM_REQUIRE(threads > 0);
    size_t block_shared = f->static_shared + shared + attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    int by_shared = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / ((block_shared + 127) & ~127);
    int by_warps = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / 32 / ((threads - 1) / 32 + 1);
    *blocks = std::min({by_shared, by_warps, attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)});
    if (uint64_t(threads) > f->max_threads || shared > f->max_dynamic_shared) *blocks = 0;
    return CUDA_SUCCESS;
}

static CUresult launch(CUfunction f, dim3 grid, dim3 block, unsigned shared, CUstream stream, void **arguments) {
    SIM_ENTER();
    if (!is_handle(f)) return CUDA_ERROR_INVALID_HANDLE;
    std::vector<uint64_t> words = {f->id, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared};
    for (int axis = 0; axis < 3; axis++) {
        uint64_t blocks = attribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis));
        uint64_t threads = attribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis));
        SIM_REQUIRE(words[1 + axis] - 1 < blocks && words[4 + axis] - 1 < threads);
    }
    SIM_REQUIRE(block.x * block.y * block.z <= f->max_threads && shared <= f->max_dynamic_shared);
    SIM_REQUIRE(arguments || f->parameter_bytes.empty());
    std::string values;
    for (uint64_t bytes : f->parameter_bytes) values.append(static_cast<char *>(*arguments++), bytes);

    return submit(stream, [words, values] {
        refresh_registered_memory(true);
        Reply reply = ask(Request::Launch, words, values);
        refresh_registered_memory(false);
        state().printed += reply.bytes;
        state().unnoticed_failure = reply.status;
        return CUDA_SUCCESS;
    });
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void **arguments, void **extra) {
    if (extra) return CUDA_ERROR_NOT_SUPPORTED;
    return launch(f, dim3(gx, gy, gz), dim3(bx, by, bz), shared, stream, arguments);
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                   unsigned bz, unsigned shared, CUstream stream, void **arguments) {
    int resident = 0;
    SIM_TRY(sim::cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, f, bx * by * bz, shared));
    resident *= attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    if (uint64_t(gx) * gy * gz > uint64_t(resident)) return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return launch(f, dim3(gx, gy, gz), dim3(bx, by, bz), shared, stream, arguments);
}

}

Driver start_simulator(bool runs_machine_code) {
    sim::spawn();
    sim::owner = getpid();
    Driver calls;
#define WARPC_CALL(name, suffix, parameters, arguments) calls.name = sim::name;
#include "warpc/driver_calls.def"
#undef WARPC_CALL
    calls.load_image = runs_machine_code ? sim::load_machine_code : sim::load_ir;
    return calls;
}

}
