// show: lowered -O0 --emit=ir
// buffer: x f32[4] = 1 2 3 4
// buffer: y f32[4]
// launch: scale<<<1, 4>>>(x, y, 2.5)
// expect: y = 2.5 5 7.5 10
__global__ void scale(const float *x, float *y, float by) { y[threadIdx.x] = x[threadIdx.x] * by; }
