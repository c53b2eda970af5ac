// Pending loads feed the second and third operands of a logic instruction.
// buffer: x u32[3] = 0xff00 0x0ff0 0
// launch: logic<<<1, 1>>>(x, 0xf0f0)
// expect: x = 0xff00 0x0ff0 0xfff0
__global__ void logic(volatile unsigned *x, unsigned a) { x[2] = (a & x[0]) | x[1]; }
