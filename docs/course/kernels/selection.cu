__global__ void mix(unsigned long long *wide, unsigned *bits) {
    wide[0] += wide[1];
    bits[0] = (bits[1] & bits[2]) ^ ~bits[3];
}
