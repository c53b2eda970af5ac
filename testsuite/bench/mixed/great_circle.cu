// Scores each place by its bearing and distance to every depot on a sphere.
extern "C" __global__ void great_circle(const float2 *places, const float2 *depots, float *scores, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float2 here = places[id];
    float score = 0;
    for (int d = 0; d < count; d++) {
        float2 there = depots[d];
        float a = sinf((there.x - here.x) / 2), b = sinf((there.y - here.y) / 2);
        float h = a * a + cosf(here.x) * cosf(there.x) * b * b;
        float distance = 2 * atan2f(sqrtf(h), sqrtf(fmaxf(1 - h, 0)));
        score += tanhf(distance) + powf(1 + distance, -1.5f);
    }
    scores[id] = score;
}
