__global__ void cubic(float4 *p) {
    float4 c = *p;
    float x = threadIdx.x;
    p[1].x = ((c.x * x + c.y) * x + c.z) * x + c.w;
}
