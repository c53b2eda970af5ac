// buffer: x i32[4]
// launch: zero<<<1, 1>>>(x, inf, -0.0)
// expect: x = 1 1 1 0
__global__ void zero(int *x, float infinity, float negative_zero) {
    x[0] = isnan(fmaf(infinity, 0.0f, 1.0f));
    x[1] = isnan(infinity * 0.0f);
    x[2] = isnan(infinity - infinity);
    x[3] = __float_as_int(negative_zero + 0.0f);
}
