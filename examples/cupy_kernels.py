"""CuPy's kernels, compiled by warpc. It needs a GPU, and libwarpc_nvrtc.so in LD_PRELOAD."""

import os
import tempfile

# With an empty cache, every kernel below is really compiled.
cache = tempfile.TemporaryDirectory()
os.environ["CUPY_CACHE_DIR"] = cache.name

import cupy  # noqa: E402

PROOF = """
#ifndef __WARPC__
#error NVRTC is compiling this, not warpc
#endif
"""

x = cupy.asarray([0, 1, 2, 3], dtype=cupy.float32)

twice = cupy.RawKernel(PROOF + 'extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }', "twice")
twice((1,), (4,), (x,))
assert x.tolist() == [0, 2, 4, 6]

template = PROOF + "template <class T> __global__ void shift(T *x, T by) { x[threadIdx.x] += by; }"
module = cupy.RawModule(code=template, options=("-std=c++17",), name_expressions=["shift<float>"])
module.get_function("shift<float>")((1,), (4,), (x, cupy.float32(1)))
assert x.tolist() == [1, 3, 5, 7]

# CuPy generates the kernels of its own operations, too.
assert (x * x + 1).tolist() == [2, 10, 26, 50]
print(x, "from", len(os.listdir(cache.name)), "modules that warpc compiled")
