// Generations of Conway's Life on 64x64 tori, one to a block of 64 threads, with a row in each 64-bit word.
using Row = unsigned long long;

__device__ Row left(Row row) { return row << 1 | row >> 63; }
__device__ Row right(Row row) { return row >> 1 | row << 63; }

extern "C" __global__ void life_bits(Row *boards, unsigned *populations, int generations) {
    __shared__ Row rows[2][64];
    int y = threadIdx.x;
    Row mine = boards[blockIdx.x * 64 + y];
    for (int generation = 0; generation < generations; generation++) {
        Row *board = rows[generation & 1];
        board[y] = mine;
        __syncthreads();
        Row above = board[(y + 63) % 64], below = board[(y + 1) % 64];
        Row neighbours[] = {left(above), above, right(above), left(mine), right(mine), left(below), below, right(below)};
        Row ones = 0, twos = 0, many = 0;
        for (Row cells : neighbours) {
            many |= twos & ones & cells;
            twos ^= ones & cells;
            ones ^= cells;
        }
        mine = twos & ~many & (ones | mine);
    }
    boards[blockIdx.x * 64 + y] = mine;
    atomicAdd(&populations[blockIdx.x], __popcll(mine));
}
