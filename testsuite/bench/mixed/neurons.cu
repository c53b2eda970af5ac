// Hodgkin-Huxley neurons in double precision.
extern "C" __global__ void neurons(const double *currents, int *spikes, int steps, double dt) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, count = 0;
    double v = -58, m = 0.1, h = 0.6, n = 0.32;
    for (int step = 0; step < steps; step++) {
        m += dt * (0.1 * (v + 40) / (1 - exp(-(v + 40) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m);
        h += dt * (0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10)));
        n += dt * (0.01 * (v + 55) / (1 - exp(-(v + 55) / 10)) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n);
        double next = v + dt * (currents[id] - 120 * m * m * m * h * (v - 50) - 36 * n * n * n * n * (v + 77) - 0.3 * (v + 54.4));
        count += v < -45 && next >= -45;
        v = next;
    }
    spikes[id] = count;
}
