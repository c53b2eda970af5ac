// The outer count is uniform, but the inner loops let lanes drift into different iterations.
// buffer: best i32[8]
// launch: search<<<1, 8>>>(best, 8)
// expect: best = 7 6 5 4 3 2 1 0
__global__ void search(int *best, int rounds) {
    int longest = -1;
    for (int round = 0; round < rounds; round++) {
        int steps = 0;
        for (unsigned bits = 1u << (round + threadIdx.x) % 8; bits > 1; bits >>= 1) steps++;
        if (steps > longest) {
            longest = steps;
            best[threadIdx.x] = round;
        }
    }
}
