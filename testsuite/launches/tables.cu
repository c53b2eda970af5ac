// Local arrays that start as constants. Only those that stay so may become one variable for all threads.

// buffer: out i32[4]
// launch: constant<<<1, 4>>>(out)
// expect: out = 23 54 95 10
__global__ void constant(int *out) {
    const short tens[5] = {10, 20, 50, 90};
    char ones[] = {3, 4, 5, 0};
    out[threadIdx.x] = tens[(threadIdx.x + 1) % 4] + ones[threadIdx.x] + tens[4 - threadIdx.x / 4];
}

// buffer: out i32[4]
// launch: changed<<<1, 4>>>(out)
// expect: out = 1 2 9 4
__global__ void changed(int *out) {
    int table[] = {1, 2, 3, 4};
    if (threadIdx.x > 1) table[2] = 9;
    out[threadIdx.x] = table[threadIdx.x];
}

// buffer: out i32[4]
// launch: changed_anywhere<<<1, 4>>>(out)
// expect: out = 5 5 7 5
__global__ void changed_anywhere(int *out) {
    int table[] = {5, 5, 5, 5};
    table[threadIdx.x] = 7;
    out[threadIdx.x] = table[threadIdx.x & 2 | threadIdx.x == 0];
}

__device__ __noinline__ void increment(int *place) { ++*place; }

// buffer: out i32[4]
// launch: changed_elsewhere<<<1, 4>>>(out)
// expect: out = 1 3 3 4
__global__ void changed_elsewhere(int *out) {
    int table[] = {1, 2, 3, 4};
    increment(table + 1);
    out[threadIdx.x] = table[threadIdx.x];
}

// buffer: out i32[4]
// launch: either<<<1, 4>>>(out)
// expect: out = 1 6 3 8
__global__ void either(int *out) {
    const int even[] = {1, 2, 3, 4}, odd[] = {5, 6, 7, 8};
    out[threadIdx.x] = (threadIdx.x % 2 ? odd : even)[threadIdx.x];
}

// buffer: out i32[4]
// launch: walked<<<1, 4>>>(out)
// expect: out = 1000 1200 1230 1234
__global__ void walked(int *out) {
    const int table[] = {1000, 200, 30, 4};
    int sum = 0;
    for (const int *place = table + threadIdx.x + 1; place != table;) sum += *--place;
    out[threadIdx.x] = sum;
}
