"""Tests of the installed wheel."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import warpc

ADD = "template <class T> __global__ void add(T *x, T by) { x[threadIdx.y * blockDim.x + threadIdx.x] += by; }"


class Package(unittest.TestCase):
    def test_a_view_comes_back_in_place(self):
        whole = np.zeros((2, 4))
        module = warpc.Program(ADD, templates=["add<double>"]).load("sim")
        module.launch("add<double>", 1, (2, 2), whole[:, ::2], np.float64(1.5))
        self.assertEqual(whole.tolist(), [[1.5, 0, 1.5, 0]] * 2)

    def test_headers_macros_and_ptx(self):
        text = '#include "six.h"\nextern "C" __global__ void k(int *x) { *x = ON ? SIX * 7 : 0; }'
        ptx = warpc.Program(text, headers={"six.h": "#define SIX 6"}, defines={"ON": True}).ptx()
        x = np.zeros(1, np.int32)
        warpc.Program(ptx, name="k.ptx").load("sim").launch("k", 1, 1, x)
        self.assertEqual(x[0], 42)

    def test_errors_are_data(self):
        with self.assertRaises(warpc.Error) as caught:
            warpc.Program("\n__global__ void k() { oops(); }")
        self.assertEqual(caught.exception.diagnostics[0].places[0], ("kernel.cu", 2, 23))

    def test_mistakes_in_a_launch_are_refused(self):
        module, x = warpc.Program(ADD, templates=["add<int>"]).load("sim"), np.zeros(4, np.int32)
        for error, words, arguments in [
            (TypeError, "np.int32", (1, 4, x, 1)),
            (warpc.Error, "8 bytes, not 4", (1, 4, x, np.int64(1))),
            (ValueError, "share memory", (1, 4, x, x[1:])),
            (ValueError, "positive", (-1, 4, x, np.int32(1))),
        ]:
            with self.assertRaisesRegex(error, words):
                module.launch("add<int>", *arguments)

    def test_threads_compile_at_once(self):
        with ThreadPoolExecutor(4) as pool:
            cubins = set(pool.map(lambda _: warpc.Program(ADD, templates=["add<float>"]).cubin(), range(8)))
        self.assertEqual([cubin[:4] for cubin in cubins], [b"\x7fELF"])
