// Gathers a field at particles' positions by trilinear weights.
extern "C" __global__ void cloud_in_cell(const float3 *positions, const float *field, float *forces, int count, int side) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    float3 p = positions[id];
    int x = p.x, y = p.y, z = p.z;
    float force = 0;
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < 2; j++)
            for (int i = 0; i < 2; i++) {
                if (x + i < 0 || x + i >= side || y + j < 0 || y + j >= side || z + k < 0 || z + k >= side) continue;
                float weight = (1 - fabsf(p.x - x - i)) * (1 - fabsf(p.y - y - j)) * (1 - fabsf(p.z - z - k));
                force += weight * field[((z + k) * side + y + j) * side + x + i];
            }
    forces[id] = force;
}
