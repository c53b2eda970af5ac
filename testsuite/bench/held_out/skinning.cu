// Linear blend skinning for character animation: up to four bones move each vertex and its normal.
struct Bone {
    float4 rows[3];
};

__device__ inline float dot(float4 r, float3 v, float w) { return r.x * v.x + r.y * v.y + r.z * v.z + r.w * w; }

__device__ inline void add_transformed(float3 &sum, const Bone &bone, float3 v, float w, float weight) {
    sum.x += weight * dot(bone.rows[0], v, w);
    sum.y += weight * dot(bone.rows[1], v, w);
    sum.z += weight * dot(bone.rows[2], v, w);
}

extern "C" __global__ void skinning(const float3 *positions, const float3 *normals, const uchar4 *joints,
                                    const float4 *weights, const Bone *bones, float3 *out_positions,
                                    float3 *out_normals, int count) {
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex >= count) return;

    float3 position = positions[vertex], normal = normals[vertex];
    uchar4 j = joints[vertex];
    float4 w = weights[vertex];
    int joint[4] = {j.x, j.y, j.z, j.w};
    float weight[4] = {w.x, w.y, w.z, w.w}, scale = 1.0f / (w.x + w.y + w.z + w.w);

    float3 moved = make_float3(0.0f, 0.0f, 0.0f), turned = moved;
    for (int k = 0; k < 4; k++) {
        Bone bone = bones[joint[k]];
        add_transformed(moved, bone, position, 1.0f, weight[k] * scale);
        add_transformed(turned, bone, normal, 0.0f, weight[k] * scale);
    }
    float inverse_length = rsqrtf(turned.x * turned.x + turned.y * turned.y + turned.z * turned.z + 1e-6f);
    out_positions[vertex] = moved;
    out_normals[vertex] = make_float3(turned.x * inverse_length, turned.y * inverse_length, turned.z * inverse_length);
}
