// Counts the ways to finish a board of n queens whose first three are given, by backtracking.
extern "C" __global__ void queens(const unsigned *seeds, unsigned *counts, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned seed = seeds[id], all = (1u << n) - 1, columns[16], left[16], right[16], open[16], found = 0;
    unsigned c = 0, l = 0, r = 0;
    for (int row = 0; row < 3; row++, seed /= n) {
        unsigned bit = 1u << seed % n;
        c |= bit, l = (l | bit) << 1, r = (r | bit) >> 1;
    }
    int depth = 0;
    columns[0] = c, left[0] = l, right[0] = r, open[0] = all & ~(c | l | r);
    while (depth >= 0) {
        if (open[depth] == 0) {
            depth--;
            continue;
        }
        unsigned bit = open[depth] & -open[depth];
        open[depth] ^= bit;
        if (depth == n - 4) {
            found++;
            continue;
        }
        c = columns[depth] | bit, l = (left[depth] | bit) << 1, r = (right[depth] | bit) >> 1;
        depth++;
        columns[depth] = c, left[depth] = l, right[depth] = r, open[depth] = all & ~(c | l | r);
    }
    counts[id] = found;
}
