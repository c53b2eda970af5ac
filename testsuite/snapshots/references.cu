// show: ir --emit=ir
// The standard library's functions choose between references. None of this should need the stack.
__global__ void bound(float *x, float low) {
    constexpr float high = 8;
    auto bounded = [&](float value) { return std::clamp(value, low, high); };
    x[threadIdx.x] = bounded(x[threadIdx.x]);
}
