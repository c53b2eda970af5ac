// The 8- and 16-bit float types and complex numbers give the same bits on the host and on the device.
#include <cstdio>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr int N = 4096, ROWS = 8;

__host__ __device__ void convert(int t, unsigned *out) {
    float f = ldexpf(float(t * 2654435761u >> 19) * (t & 64 ? -1 : 1), t % 47 - 38);
    __half h = f, other = __int2half_rz(t * 37 - 70000);
    __nv_bfloat16 b = __float2bfloat16_ru(f);
    __nv_fp8_e4m3 small(f);
    __nv_fp8x2_e5m2 pair(make_float2(f, -3 * f));
    out[0] = __half_as_ushort(h) | __half_as_ushort(__float2half_rd(f)) << 16;
    out[N] = __half_as_ushort(other) | __half_as_ushort(__hmax(h, other)) << 16;
    out[2 * N] = __bfloat16_as_ushort(b) | __bfloat16_as_ushort(b * b) << 16;
    out[3 * N] = (int)h + (short)b * 3 + (h < other);
    out[4 * N] = small.__x | pair.__x << 8 | __nv_cvt_float_to_fp8(f, __NV_NOSAT, __NV_E4M3) << 24;
    out[5 * N] = __half_as_ushort(__half(small)) | __half_as_ushort(__high2half(__half2(pair))) << 16;
    out[6 * N] = __half_as_ushort(h / __half(3.0f)) | __half_as_ushort(__double2half(f * 1.0000001)) << 16;
    cuDoubleComplex z = cuCmul(make_cuDoubleComplex(t, 3), cuConj(make_cuDoubleComplex(2, t % 7)));
    out[7 * N] = int(cuCreal(z) + cuCimag(cuCdiv(z, make_cuDoubleComplex(0, 4))) + cuCabsf(make_cuComplex(3, 4)) + 0.1);
}

__global__ void convert_all(unsigned *out) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    convert(t, out + t);
}

int main() {
    static unsigned host[ROWS * N];
    unsigned *device;
    cudaMallocManaged(&device, sizeof host);
    convert_all<<<N / 128, 128>>>(device);
    for (int t = 0; t < N; t++) convert(t, host + t);
    cudaDeviceSynchronize();
    for (int row = 0; row < ROWS; row++) {
        unsigned hash = 0, differences = 0;
        for (int t = row * N; t < (row + 1) * N; t++) hash = hash * 31 + device[t], differences += host[t] != device[t];
        printf("row %d hash %08x differences %u\n", row, hash, differences);
    }
}
