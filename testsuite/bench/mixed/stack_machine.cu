// Interprets one program on many inputs.
extern "C" __global__ void stack_machine(const unsigned char *code, const unsigned *inputs, unsigned *results, int count,
                                         int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= count) return;
    unsigned top = inputs[id], second = id, third = 1;
    for (int pc = 0; pc < length; pc++) {
        switch (code[pc]) {
        case 0: top += second; break;
        case 1: top -= third; break;
        case 2: top *= second | 1; break;
        case 3: top ^= top >> 7; break;
        case 4: third = second, second = top; break;
        case 5: top = __brev(top); break;
        case 6: if (top & 1) top = 3 * top + 1; break;
        case 7: second = min(top, third); break;
        case 8: top += __popc(second); break;
        default: top = top << 5 | top >> 27;
        }
    }
    results[id] = top + second + third;
}
