// What rewritten launches and kernel stubs call.
#pragma once
#include "../driver_types.h"

namespace __warpc {

struct Argument {
    const volatile void *address;
    size_t bytes;  // 0 for a reference, which reaches the kernel as a pointer
};

template <class T> struct size_of { static const size_t value = sizeof(T); };
template <class T> struct size_of<T &> { static const size_t value = 0; };

// `kernel<<<grid, block>>>(arguments)` becomes `(configure(grid, block), kernel(arguments))`.
void configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);

// The body of a kernel's stub. `marker` is a static variable of the stub, and a null address ends the arguments.
void launch(const void *marker, const Argument *arguments);

// The body of a `__device__` function.
[[noreturn]] void called_on_host(const char *function, const char *file, int line);

// Where the `__managed__` variable lives that `shadow` stands for.
void *managed_address(const volatile void *shadow);

}
