// Solves Kepler's equation by Newton's method, and gives the true anomaly.
extern "C" __global__ void kepler(const double *anomalies, const double *eccentricities, double *angles, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    double mean = anomalies[id], e = eccentricities[id], eccentric = mean;
    for (int step = 0; step < 20; step++) {
        double change = (eccentric - e * sin(eccentric) - mean) / (1 - e * cos(eccentric));
        eccentric -= change;
        if (fabs(change) < 1e-12) break;
    }
    angles[id] = 2 * atan2(sqrt(1 + e) * sin(eccentric / 2), sqrt(1 - e) * cos(eccentric / 2));
}
