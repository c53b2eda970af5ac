// The guard is decided on the edge that skips the load, but all lanes must meet before the vote.
// buffer: x u32[32] = 1*32
// launch: vote<<<1, 32>>>(x)
// expect: x = 0xffffffff*32
__global__ void vote(unsigned *x) {
    bool wanted = true;
    if (threadIdx.x % 2) wanted = x[threadIdx.x] != 0;
    if (wanted) x[threadIdx.x] = __ballot_sync(0xffffffff, 1);
}
