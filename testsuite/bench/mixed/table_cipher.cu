// Ten rounds of a cipher in the style of AES, with four lookup tables in shared memory.
extern "C" __global__ void table_cipher(const unsigned *tables, const unsigned *keys, uint4 *blocks) {
    __shared__ unsigned t[4][256];
    for (int i = 0; i < 4; i++) t[i][threadIdx.x] = tables[i * 256 + threadIdx.x];
    __syncthreads();
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 in = blocks[id];
    unsigned s[4] = {in.x ^ keys[0], in.y ^ keys[1], in.z ^ keys[2], in.w ^ keys[3]};
    for (int round = 1; round <= 10; round++) {
        unsigned next[4];
        for (int c = 0; c < 4; c++)
            next[c] = t[0][s[c] >> 24] ^ t[1][(s[(c + 1) & 3] >> 16) & 0xff] ^ t[2][(s[(c + 2) & 3] >> 8) & 0xff] ^
                      t[3][s[(c + 3) & 3] & 0xff] ^ keys[round * 4 + c];
        for (int c = 0; c < 4; c++) s[c] = next[c];
    }
    blocks[id] = make_uint4(s[0], s[1], s[2], s[3]);
}
