// Chooses between a GPU and the simulator, and offers the chosen one as the driver API.
#include <dlfcn.h>

#include "runtime.h"

extern "C" __attribute__((weak)) const __warpc::Unit *const __start_warpc_units[], *const __stop_warpc_units[];

namespace __warpc {

void die(const std::string &message) {
    fflush(stdout);
    fprintf(stderr, "warpc: error: %s\n", message.c_str());
    _Exit(1);
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0 ? value : nullptr;
}

std::vector<const Unit *> units() {
    std::vector<const Unit *> all(__start_warpc_units + 0, __stop_warpc_units + 0);
    for (const Unit *unit : all) {
        if (unit->format != OBJECT_FORMAT) die("this program holds an object file from a newer warpc");
    }
    return all;
}

static Driver gpu;

static unsigned architecture(int device) {
    int major = 0, minor = 0;
    gpu.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    gpu.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return major * 10 + minor;
}

// Machine code for this GPU wins over PTX. If the driver refuses it, that is an error: there is no second try.
static const void *code_for(const Image &image, unsigned arch) {
    if (image.cubin && image.cubin_arch / 10 == arch / 10 && image.cubin_arch <= arch) return image.cubin;
    return image.ptx_arch <= arch ? image.ptx : nullptr;
}

static CUresult load_on_gpu(CUmodule *module, const Image &image, int device) {
    const void *code = code_for(image, architecture(device));
    CUresult status = code ? gpu.cuModuleLoadData(module, code) : CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (code && status >= CUDA_ERROR_INVALID_IMAGE && status < CUDA_ERROR_FILE_NOT_FOUND) {
        fprintf(stderr, "warpc: error: the driver refused this program's %s: %s\n",
                code == image.cubin ? "machine code" : "PTX", cudaGetErrorString(cudaError_t(status)));
    }
    return status;
}

// Returns why no GPU can run this program, or nothing if one can.
static std::string open_gpu() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) return "no NVIDIA driver was found";
#define WARPC_CALL(name, suffix, parameters, arguments)                                                                \
    gpu.name = reinterpret_cast<decltype(gpu.name)>(dlsym(library, #name suffix));                                     \
    if (!gpu.name) return "the NVIDIA driver is too old (it lacks " #name ")";
#include "warpc/driver_calls.def"
#undef WARPC_CALL
    gpu.load_image = load_on_gpu;
    int count = 0;
    if (gpu.cuInit(0) || gpu.cuDeviceGetCount(&count) || count == 0) return "the NVIDIA driver found no GPU";
    unsigned arch = architecture(0);
    for (const Unit *unit : units()) {
        if (!code_for(*unit->image, arch)) return "this program has no code for the GPU, an sm_" + std::to_string(arch);
    }
    return "";
}

static Driver choose() {
    const char *asked = setting("WARPC_DEVICE");
    std::string device = asked ? asked : "auto";
    const char *seed = getenv("WARPC_SEED");
    bool needs_simulator = setting("WARPC_CHECK") || setting("WARPC_PROFILE") || (seed && *seed);
    if (device == "sim" || device == "sim-sass") return start_simulator(device == "sim-sass");
    if (device != "auto" && device != "gpu") die("WARPC_DEVICE is `" + device + "`, not auto, gpu, sim or sim-sass");
    if (needs_simulator && device == "gpu") die("checking, profiling and seeds need the simulator, not the GPU");

    std::string obstacle = needs_simulator ? "checking, profiling and seeds need it" : open_gpu();
    if (obstacle.empty()) {
        char name[256] = "";
        gpu.cuDeviceGetName(name, sizeof name, 0);
        if (asked && device == "auto") fprintf(stderr, "warpc: running on the GPU (%s)\n", name);
        return gpu;
    }
    if (device == "gpu") die("cannot run on a GPU: " + obstacle);
    fprintf(stderr, "warpc: running on the simulator, since %s\n", obstacle.c_str());
    return start_simulator(false);
}

const Driver &driver() {
    static const Driver chosen = choose();
    return chosen;
}

}

using __warpc::driver;

#define WARPC_CALL(name, suffix, parameters, arguments)                                                                \
    CUresult name parameters { return driver().name arguments; }
#include "warpc/driver_calls.def"
#undef WARPC_CALL

CUresult cuCtxCreate(CUcontext *context, const void *, unsigned, CUdevice device) {
    if (CUresult status = cuDevicePrimaryCtxRetain(context, device)) return status;
    return cuCtxSetCurrent(*context);
}

CUresult cuCtxDestroy(CUcontext) {
    return cuCtxSynchronize();
}

CUresult cuModuleLoad(CUmodule *module, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
    std::string image;
    char chunk[4096];
    while (size_t length = fread(chunk, 1, sizeof chunk, file)) image.append(chunk, length);
    fclose(file);
    return cuModuleLoadData(module, image.c_str());
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuMemAllocHost(void **pointer, size_t bytes) {
    return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    switch (error) {
#define WARPC_RESULT(code, number) case code: *name = #code; return CUDA_SUCCESS;
#include "warpc/results.def"
#undef WARPC_RESULT
    default: *name = cudaGetErrorName(cudaError_t(error)); return CUDA_SUCCESS;
    }
}

CUresult cuGetErrorString(CUresult error, const char **message) {
    *message = cudaGetErrorString(cudaError_t(error));
    return CUDA_SUCCESS;
}
