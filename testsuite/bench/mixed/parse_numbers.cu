// Adds up the signed decimal numbers of each record.
extern "C" __global__ void parse_numbers(const char *text, int *totals, int *counts, int count, int length) {
    int record = blockIdx.x * blockDim.x + threadIdx.x;
    if (record >= count) return;
    unsigned total = 0, value = 0;
    int numbers = 0, digits = 0, sign = 1;
    for (int i = 0; i < length; i++) {
        char c = text[record * length + i];
        if (c >= '0' && c <= '9') {
            value = value * 10 + (c - '0');
            digits++;
        } else {
            if (digits > 0) {
                total += sign * value;
                numbers++;
            }
            sign = c == '-' ? -1 : 1;
            value = digits = 0;
        }
    }
    totals[record] = total;
    counts[record] = numbers;
}
