// Integrates damped, driven pendulums in double precision by the classical Runge-Kutta method.
struct State {
    double angle, speed;
    __device__ State plus(double step, State slope) const {
        return {angle + step * slope.angle, speed + step * slope.speed};
    }
};

__device__ State slope(State s, double time) { return {s.speed, 0.3 * cos(time) - 0.5 * s.speed - sin(s.angle)}; }

extern "C" __global__ void pendulums(State *states, int count, int steps, double h) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;

    State s = states[i];
    for (int step = 0; step < steps; step++) {
        double time = step * h;
        State a = slope(s, time), b = slope(s.plus(h / 2, a), time + h / 2);
        State c = slope(s.plus(h / 2, b), time + h / 2), d = slope(s.plus(h, c), time + h);
        s = s.plus(h / 6, a).plus(h / 3, b).plus(h / 3, c).plus(h / 6, d);
    }
    states[i] = s;
}
