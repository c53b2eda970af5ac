// Tests points against a polygon by counting crossings.
extern "C" __global__ void in_polygon(const float2 *points, const float2 *corners, unsigned char *inside, int count, int sides) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    float2 p = points[id];
    bool is_inside = false;
    for (int i = 0, j = sides - 1; i < sides; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) is_inside = !is_inside;
    }
    inside[id] = is_inside;
}
