__global__ void steps(int *out, int *other, int limit) {
    int count = 0, target = out[threadIdx.x];
    do count++;
    while (other[count] < target);
    out[threadIdx.x] = count + limit * 2;
}
