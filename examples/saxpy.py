"""Launches a kernel on NumPy arrays, then lets the checker find what happens without its bounds test."""

import numpy as np
import warpc

SOURCE = """
__global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n || !GUARDED) y[i] += a * x[i];
}
"""

x, y = np.arange(100, dtype=np.float32), np.ones(100, dtype=np.float32)
arguments = (np.float32(2), x, y, np.int32(x.size))

module = warpc.Program(SOURCE, defines={"GUARDED": True}).load()
module.launch("saxpy", 4, 32, *arguments)
assert np.array_equal(y, 2 * x + 1)
print(y[:4], "on the", module.device)

try:
    warpc.Program(SOURCE, defines={"GUARDED": False}).load(check=True).launch("saxpy", 4, 32, *arguments)
except warpc.Error as error:
    assert error.diagnostics[0].kind == "out-of-bounds"
    print(error.diagnostics[0])
else:
    raise SystemExit("the checker missed the overrun")
