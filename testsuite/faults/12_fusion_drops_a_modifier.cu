// buffer: x f32[3]
// launch: modifiers<<<1, 1>>>(x, -2.0, 3.0)
// expect: x = 2 -3 -8
__global__ void modifiers(float *x, float a, float b) {
    x[0] = fmaxf(fabsf(a), -b);
    x[1] = fminf(-fabsf(a), fminf(-b, fabsf(a)));
    x[2] = -fabsf(a) * b - fabsf(a);
}
