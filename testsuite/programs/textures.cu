// Texture objects over linear memory, pitched memory and arrays, in each address and filter mode.
#include <cstdio>

__global__ void fetch(cudaTextureObject_t t, int *out) {
    short2 texel = tex1Dfetch<short2>(t, int(threadIdx.x) - 1);
    out[threadIdx.x] = texel.x * 100 + texel.y;
}
__global__ void sample(cudaTextureObject_t t, float scale, float *out) {
    out[threadIdx.x] = tex2D<float>(t, (threadIdx.x * 0.75f - 1.25f) * scale, 1.25f * scale);
}
__global__ void sample_3d(cudaTextureObject_t t, float *out) {
    out[threadIdx.x] = tex3D<float>(t, 0.5f, 1.5f, threadIdx.x * 0.5f);
}

static void show(const char *name, const float *out) {
    cudaDeviceSynchronize();
    printf("%-16s", name);
    for (int i = 0; i < 8; i++) printf(" %.2f", out[i]);
    printf("\n");
}

int main() {
    float image[4][4], *out, *rows;
    short pairs[] = {1, 2, -3, 4, 5, -6}, *linear;
    for (int i = 0; i < 16; i++) image[i / 4][i % 4] = i * i;
    cudaMallocManaged(&out, 8 * sizeof(float));
    cudaMalloc(&linear, sizeof pairs);
    cudaMemcpy(linear, pairs, sizeof pairs, cudaMemcpyHostToDevice);
    cudaTextureObject_t texture;
    cudaResourceDesc resource = {};
    cudaTextureDesc how = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {linear, cudaCreateChannelDesc<short2>(), sizeof pairs};
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    fetch<<<1, 5>>>(texture, (int *)out);
    cudaDeviceSynchronize();
    for (int i = 0; i < 5; i++) printf("%d%c", ((int *)out)[i], i < 4 ? ' ' : '\n');

    size_t pitch;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocPitch(&rows, &pitch, sizeof image[0], 4);
    cudaMemcpy2D(rows, pitch, image, sizeof image[0], sizeof image[0], 4, cudaMemcpyHostToDevice);
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {rows, format, 4, 4, pitch};
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    sample<<<1, 8>>>(texture, 1, out);
    show("pitched", out);

    cudaArray_t array;
    cudaMallocArray(&array, &format, 4, 4);
    cudaMemcpy2DToArray(array, 0, 0, image, sizeof image[0], sizeof image[0], 4, cudaMemcpyHostToDevice);
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    const char *names[] = {"wrap", "clamp", "mirror", "border"};
    for (int mode = 0; mode < 8; mode++) {
        how.addressMode[0] = how.addressMode[1] = cudaTextureAddressMode(mode % 4);
        how.filterMode = cudaTextureFilterMode(mode / 4);
        how.normalizedCoords = 1;
        cudaCreateTextureObject(&texture, &resource, &how, nullptr);
        sample<<<1, 8>>>(texture, 0.25f, out);
        show(names[mode % 4], out);
        cudaDestroyTextureObject(texture);
    }

    unsigned char volume[4][2][2];
    for (int i = 0; i < 16; i++) (&volume[0][0][0])[i] = 17 * i;
    format = cudaCreateChannelDesc<unsigned char>();
    cudaMalloc3DArray(&resource.res.array.array, &format, make_cudaExtent(2, 2, 4));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(volume, 2, 2, 2);
    copy.dstArray = resource.res.array.array;
    copy.extent = make_cudaExtent(2, 2, 4);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    how = {};
    how.readMode = cudaReadModeNormalizedFloat;
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    sample_3d<<<1, 8>>>(texture, out);
    show("normalized 3d", out);
    printf("status %d\n", (int)cudaGetLastError());
}
