// Trades each series on the crossings of two exponential averages. Its literals are doubles, as people write them.
extern "C" __global__ void moving_average(const float *prices, int *trades, float *gains, int count, int days) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    const float *series = prices + (size_t)id * days;
    float fast = series[0], slow = fast, paid = 0, gain = 0;
    int made = 0;
    for (int day = 0; day < days; day++) {
        float price = series[day];
        fast = (fast + price) * 0.5;
        slow += (price - slow) / 16;
        if (paid == 0 && fast - slow > 0.05) {
            paid = price;
        } else if (paid > 0 && fast < slow) {
            gain += price / paid - 1.0;
            paid = 0;
            made++;
        }
    }
    trades[id] = made;
    gains[id] = gain;
}
