// Kernels and device variables: from their stand-ins on the host to the loaded module, and launches.
#include "runtime.h"

namespace __warpc {

struct Modules {
    std::mutex lock;
    // Kernels are known by their stub and by its marker, variables by their shadow.
    std::map<const void *, std::pair<const Image *, const Kernel *>> kernels;
    std::map<const void *, std::pair<const Image *, const char *>> variables;
    struct Loaded {
        std::map<const Image *, CUmodule> modules;
        std::map<const Kernel *, CUfunction> functions;
    };
    std::map<int, Loaded> on_device;

    Modules() {
        for (const Unit *unit : units()) {
            for (const Kernel *kernel = unit->kernels; kernel != unit->kernels + unit->kernel_count; kernel++) {
                kernels.insert({kernel->stub, {unit->image, kernel}});
                kernels.insert({kernel->marker, {unit->image, kernel}});
            }
            for (const Variable *v = unit->variables; v != unit->variables + unit->variable_count; v++) {
                variables.insert({v->shadow, {unit->image, v->name}});
            }
        }
    }

    int load(const Image *image, CUmodule *module) {
        CUmodule &loaded = on_device[current_device()].modules[image];
        int status = loaded ? CUDA_SUCCESS : driver().load_image(&loaded, *image, current_device());
        *module = loaded;
        return status;
    }
};

void forget_modules(int device) {
    Modules &modules = immortal<Modules>();
    std::lock_guard<std::mutex> guard(modules.lock);
    modules.on_device.erase(device);
}

static int find_kernel(const void *stand_in, CUfunction *function, const Kernel **record = nullptr) {
    if (int status = enter()) return status;
    Modules &modules = immortal<Modules>();
    std::lock_guard<std::mutex> guard(modules.lock);
    auto found = modules.kernels.find(stand_in);
    if (found == modules.kernels.end()) return cudaErrorInvalidDeviceFunction;
    const Kernel *kernel = found->second.second;
    CUfunction &loaded = modules.on_device[current_device()].functions[kernel];
    if (!loaded) {
        CUmodule module;
        if (int status = modules.load(found->second.first, &module)) return status;
        if (int status = driver().cuModuleGetFunction(&loaded, module, kernel->name)) return status;
    }
    *function = loaded;
    if (record) *record = kernel;
    return cudaSuccess;
}

static int find_variable(const void *shadow, CUdeviceptr *address, size_t *bytes) {
    if (int status = enter()) return status;
    Modules &modules = immortal<Modules>();
    std::lock_guard<std::mutex> guard(modules.lock);
    auto found = modules.variables.find(shadow);
    if (found == modules.variables.end()) return cudaErrorInvalidSymbol;
    CUmodule module;
    if (int status = modules.load(found->second.first, &module)) return status;
    return driver().cuModuleGetGlobal(address, bytes, module, found->second.second);
}

void *managed_address(const volatile void *shadow) {
    CUdeviceptr address;
    size_t bytes;
    if (int status = find_variable(const_cast<const void *>(shadow), &address, &bytes)) {
        die(std::string("cannot set up a __managed__ variable: ") + cudaGetErrorString(cudaError_t(status)));
    }
    // Host code knows the variable by this address, and may pass it as a symbol.
    Modules &modules = immortal<Modules>();
    std::lock_guard<std::mutex> guard(modules.lock);
    modules.variables[reinterpret_cast<void *>(address)] = modules.variables[const_cast<const void *>(shadow)];
    return reinterpret_cast<void *>(address);
}

struct Configuration {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
};

// A stack, since working out one launch's arguments may launch other kernels.
constexpr int MAX_NESTED_LAUNCHES = 16;
static thread_local Configuration configurations[MAX_NESTED_LAUNCHES];
static thread_local unsigned configured;

void configure(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    configurations[configured++ % MAX_NESTED_LAUNCHES] = {grid, block, shared, stream};
}

static cudaError_t start(CUfunction function, const Configuration &c, void **arguments, bool cooperative) {
    REQUIRE(c.shared <= UINT_MAX);
    if (cooperative) {
        return record(driver().cuLaunchCooperativeKernel(function, c.grid.x, c.grid.y, c.grid.z, c.block.x, c.block.y,
                                                         c.block.z, c.shared, c.stream, arguments));
    }
    return record(driver().cuLaunchKernel(function, c.grid.x, c.grid.y, c.grid.z, c.block.x, c.block.y, c.block.z,
                                          c.shared, c.stream, arguments, nullptr));
}

void launch(const void *marker, const Argument *arguments) {
    if (configured == 0) die("a __global__ function was called without <<<grid, block>>>");
    Configuration configuration = configurations[--configured % MAX_NESTED_LAUNCHES];
    CUfunction function;
    const Kernel *kernel;
    if (record(find_kernel(marker, &function, &kernel))) return;

    std::vector<void *> addresses;
    addresses.reserve(kernel->parameter_count);
    for (size_t index = 0; arguments[index].address || index < kernel->parameter_count; index++) {
        const Argument &argument = arguments[index];
        size_t bytes = argument.bytes ? argument.bytes : sizeof(void *);
        if (!argument.address || index == kernel->parameter_count || bytes != kernel->parameter_bytes[index]) {
            die("host and device disagree on the size of parameter " + std::to_string(index + 1) + " of kernel " +
                kernel->name + "; does its type depend on __CUDA_ARCH__?");
        }
        addresses.push_back(const_cast<void *>(argument.bytes ? argument.address : &argument.address));
    }
    start(function, configuration, addresses.data(), false);
}

void called_on_host(const char *function, const char *file, int line) {
    die(std::string(file) + ":" + std::to_string(line) + ": host code called the __device__ function " + function);
}

static int part_of_variable(const void *symbol, size_t offset, size_t bytes, void **part) {
    CUdeviceptr address;
    size_t size;
    if (int status = find_variable(symbol, &address, &size)) return status;
    *part = reinterpret_cast<void *>(address + offset);
    return offset <= size && bytes <= size - offset ? cudaSuccess : cudaErrorInvalidValue;
}

}

using namespace __warpc;

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream) {
    CUfunction function;
    TRY(find_kernel(kernel, &function));
    return start(function, {grid, block, shared, stream}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                                        cudaStream_t stream) {
    CUfunction function;
    TRY(find_kernel(kernel, &function));
    return start(function, {grid, block, shared, stream}, arguments, true);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    REQUIRE(attributes);
    CUfunction function;
    TRY(find_kernel(kernel, &function));
    auto get = [&](CUfunction_attribute which) {
        int value = 0;
        driver().cuFuncGetAttribute(&value, which, function);
        return value;
    };
    attributes->sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    attributes->constSizeBytes = get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    attributes->localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    attributes->maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    attributes->numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
    attributes->ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    attributes->binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    attributes->cacheModeCA = get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA);
    attributes->maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    attributes->preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute which, int value) {
    CUfunction function;
    TRY(find_kernel(kernel, &function));
    return record(driver().cuFuncSetAttribute(function, CUfunction_attribute(which), value));
}

// These two are hints, which the driver is free to ignore.
cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache) {
    CUfunction function;
    return record(find_kernel(kernel, &function));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig) {
    CUfunction function;
    return record(find_kernel(kernel, &function));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
    REQUIRE(blocks);
    CUfunction function;
    TRY(find_kernel(kernel, &function));
    return record(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared));
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    REQUIRE(address);
    return record(part_of_variable(symbol, 0, 0, address));
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
    REQUIRE(bytes);
    CUdeviceptr address;
    return record(find_variable(symbol, &address, bytes));
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    void *to;
    TRY(part_of_variable(symbol, offset, bytes, &to));
    if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost) return record(cudaErrorInvalidMemcpyDirection);
    return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    void *from;
    TRY(part_of_variable(symbol, offset, bytes, &from));
    if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost) return record(cudaErrorInvalidMemcpyDirection);
    return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    void *to;
    TRY(part_of_variable(symbol, offset, bytes, &to));
    return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    void *from;
    TRY(part_of_variable(symbol, offset, bytes, &from));
    return cudaMemcpyAsync(to, from, bytes, kind, stream);
}
