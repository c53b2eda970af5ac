// Copying unwritten bytes is harmless. Computing with them is the finding.
// buffer: out i32[64] = 0*64

struct Padded { char tag; int value; };
struct Fields { unsigned low : 3, high : 9; };

// launch: copies<<<1, 32>>>(out)
__global__ void copies(int *out) {
    __shared__ Padded from[32], to[32];
    __shared__ Fields fields[32];
    int t = threadIdx.x, unset;
    from[t].tag = 1;
    from[t].value = t;
    fields[t].high = t;
    to[t] = from[t];
    if (t == 0) unset = 4;
    out[t] = to[t].value + to[t].tag + fields[t].high + __shfl_sync(~0u, unset, 0);
}

// buffer: fresh i32[32]
// launch: accumulates<<<1, 32>>>(fresh)
// finds: uninitialized
__global__ void accumulates(int *sum) { atomicAdd(sum, 1); }

// buffer: unfilled i32[32]
// launch: through_a_copy<<<1, 32>>>(unfilled, out)
// finds: uninitialized
__global__ void through_a_copy(const int *in, int *out) {
    __shared__ int staged[32];
    staged[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = staged[threadIdx.x] >> 1;
}

// launch: forgets_to_zero<<<1, 32>>>(out, 3)
// finds: uninitialized
__global__ void forgets_to_zero(int *out, int n) {
    int sum;
    for (int i = 0; i < n; i++) sum += i;
    out[threadIdx.x] = sum;
}

// launch: half_an_array<<<1, 32>>>(out, 1)
// launch: half_an_array<<<1, 32>>>(out, 2)
// finds: uninitialized
__global__ void half_an_array(int *out, int at) {
    int local[4];
    local[0] = local[1] = 1;
    out[threadIdx.x] = local[at] + 1;
}
