// One Rusanov step of the shallow-water equations, in double precision.
struct Cell { double h, hu, hv; };

__device__ Cell flux(Cell a, Cell b) {
    double ua = a.hu / a.h, ub = b.hu / b.h;
    double speed = fmax(fabs(ua) + sqrt(9.81 * a.h), fabs(ub) + sqrt(9.81 * b.h));
    return {0.5 * (a.hu + b.hu - speed * (b.h - a.h)),
            0.5 * (a.hu * ua + b.hu * ub + 4.905 * (a.h * a.h + b.h * b.h) - speed * (b.hu - a.hu)),
            0.5 * (a.hv * ua + b.hv * ub - speed * (b.hv - a.hv))};
}

__device__ Cell turned(Cell c) { return {c.h, c.hv, c.hu}; }

extern "C" __global__ void shallow_water(const Cell *state, Cell *next, int n, double ratio) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    Cell c = state[i], west = flux(state[i - 1], c), east = flux(c, state[i + 1]);
    Cell south = turned(flux(turned(state[i - n]), turned(c))), north = turned(flux(turned(c), turned(state[i + n])));
    next[i] = {c.h - ratio * (east.h - west.h + north.h - south.h),
               c.hu - ratio * (east.hu - west.hu + north.hu - south.hu),
               c.hv - ratio * (east.hv - west.hv + north.hv - south.hv)};
}
