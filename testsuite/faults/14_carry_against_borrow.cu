// The flag is the adder's carry, so a subtraction that does not borrow sets it, and the reverse.
// buffer: x u32[4]
// launch: mixed<<<1, 1>>>(x, 5, 3)
// expect: x = 11 10 9 10
__global__ void mixed(unsigned *x, unsigned a, unsigned b) {
    asm("sub.cc.u32 %0, %1, %2; addc.u32 %0, 10, 0;" : "=r"(x[0]) : "r"(a), "r"(b));
    asm("sub.cc.u32 %0, %1, %2; addc.u32 %0, 10, 0;" : "=r"(x[1]) : "r"(b), "r"(a));
    asm("add.cc.u32 %0, %1, %2; subc.u32 %0, 10, 0;" : "=r"(x[2]) : "r"(a), "r"(b));
    asm("add.cc.u32 %0, %1, %2; subc.u32 %0, 10, 0;" : "=r"(x[3]) : "r"(a), "r"(-b));
}
