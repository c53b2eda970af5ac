// An atomic sum of floats flushes subnormals in global memory, and keeps them in shared memory.
// buffer: x u32[2] = 0 0
// launch: flush<<<1, 1>>>(x, 5)
// expect: x = 0 5
__global__ void flush(float *x, int bits) {
    __shared__ float kept;
    kept = 0.0f;
    atomicAdd(x, __int_as_float(bits));
    atomicAdd(&kept, __int_as_float(bits));
    x[1] = kept;
}
