// Encodes three bytes as four characters.
__device__ char digit(unsigned value) {
    if (value < 26) return 'A' + value;
    if (value < 52) return 'a' + value - 26;
    if (value < 62) return '0' + value - 52;
    return value == 62 ? '+' : '/';
}

extern "C" __global__ void base64(const unsigned char *bytes, char *text, int groups) {
    int group = blockIdx.x * blockDim.x + threadIdx.x;
    if (group >= groups) return;
    unsigned bits = bytes[3 * group] << 16 | bytes[3 * group + 1] << 8 | bytes[3 * group + 2];
    for (int i = 0; i < 4; i++) text[4 * group + i] = digit(bits >> (18 - 6 * i) & 63);
}
