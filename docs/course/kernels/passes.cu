__global__ void bump(int *p, int i) { p[i + 1] = p[i + 1] * (2 + 2); }
