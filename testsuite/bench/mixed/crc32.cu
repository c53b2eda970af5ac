// A bitwise CRC of each packet. Byte i of packet p is at [i * count + p].
extern "C" __global__ void crc32(const unsigned char *data, unsigned *sums, int count, int length) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count) return;
    unsigned crc = 0xffffffffu;
    for (int i = 0; i < length; i++) {
        crc ^= data[(size_t)i * count + p];
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xedb88320u : crc >> 1;
    }
    sums[p] = ~crc;
}
