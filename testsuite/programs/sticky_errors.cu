// A failed kernel spoils the context: every later call fails too, until the device is reset.
#include <cassert>
#include <cstdio>

__global__ void check(int *p, int n) { assert(n > 0); *p = n; }

static void show(const char *what, cudaError_t error) { printf("%-16s %s\n", what, cudaGetErrorName(error)); }

int main() {
    int *p, value = 0;
    show("too much", cudaMalloc(&p, size_t(1) << 50));
    show("last", cudaGetLastError());
    show("malloc", cudaMalloc(&p, sizeof *p));
    show("long copy", cudaMemcpy(p, &value, size_t(1) << 30, cudaMemcpyHostToDevice));
    show("bad free", cudaFree(p + 1));
    show("bad symbol", cudaMemcpyToSymbol(value, &value, sizeof value));
    cudaGetLastError();
    check<<<1, 2000>>>(p, 1);
    show("big block", cudaGetLastError());
    check<<<1, 1>>>(p, 0);
    show("synchronize", cudaDeviceSynchronize());
    show("last", cudaGetLastError());
    show("last again", cudaGetLastError());
    show("malloc", cudaMalloc(&p, sizeof *p));
    show("copy", cudaMemcpy(&value, p, sizeof value, cudaMemcpyDeviceToHost));
    check<<<1, 1>>>(p, 1);
    show("launch", cudaGetLastError());
    show("reset", cudaDeviceReset());
}
