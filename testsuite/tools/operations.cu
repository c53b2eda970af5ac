// Runs kernels for operations.py, on whatever device WARPC_DEVICE names.
//
// Each line of the standard input is: MODULE KERNEL PARAMETER(hexadecimal) INPUT OUTPUT. The kernel gets the contents of
// INPUT, four words for each thread, and OUTPUT gets them back.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void require(bool holds, const char *what, const char *module) {
    if (holds) return;
    fprintf(stderr, "%s: cannot %s\n", module, what);
    exit(1);
}

int main() {
    const size_t most_bytes = 1 << 20, thread_bytes = 32, block_threads = 256;
    std::vector<char> data(most_bytes);
    void *buffer;
    require(cudaMalloc(&buffer, most_bytes) == cudaSuccess, "allocate", "the device");

    char path[1024], name[64], input[1024], output[1024];
    unsigned long long parameter;
    while (scanf("%1023s %63s %llx %1023s %1023s", path, name, &parameter, input, output) == 5) {
        FILE *file = fopen(input, "rb");
        require(file, "read the input", path);
        size_t bytes = fread(data.data(), 1, most_bytes, file);
        fclose(file);

        CUmodule module;
        CUfunction kernel;
        void *arguments[] = {&buffer, &parameter};
        unsigned blocks = bytes / thread_bytes / block_threads;
        require(cuModuleLoad(&module, path) == CUDA_SUCCESS, "load", path);
        require(cuModuleGetFunction(&kernel, module, name) == CUDA_SUCCESS, "find the kernel", path);
        cudaMemcpy(buffer, data.data(), bytes, cudaMemcpyHostToDevice);
        cuLaunchKernel(kernel, blocks, 1, 1, block_threads, 1, 1, 0, 0, arguments, 0);
        require(cudaMemcpy(data.data(), buffer, bytes, cudaMemcpyDeviceToHost) == cudaSuccess, "run", path);
        cuModuleUnload(module);

        file = fopen(output, "wb");
        require(file && fwrite(data.data(), 1, bytes, file) == bytes && fclose(file) == 0, "write the output", path);
    }
}
