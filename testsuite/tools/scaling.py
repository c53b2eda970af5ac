#!/usr/bin/env python3
"""Show how compile time and memory grow when the input grows tenfold. It needs no GPU."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HEADER = 'extern "C" __global__ void k(const float *in, float *out, int n) {\nfloat a = in[0], b = in[1], c = in[2];\n'
FOOTER = "out[threadIdx.x] = a + b + c;\n}\n"


def straight_line(count: int) -> str:
    forms = ["a = a * b + {}.5f;", "b = b - c * in[n + {}];", "c = fmaxf(c, a) + {};", "out[threadIdx.x + 32 * {}] = b;"]
    return HEADER + "".join(forms[i % 4].format(i) + "\n" for i in range(count)) + FOOTER


def branches(count: int) -> str:
    line = "if (in[threadIdx.x + {0}] > a) {{ out[{0}] = b; a += c; }} else b = b * c + {0};\n"
    return HEADER + "".join(line.format(i) for i in range(count)) + FOOTER


def live_values(count: int) -> str:
    loads = "".join(f"float v{i} = in[threadIdx.x + {32 * i}];\n" for i in range(count))
    return HEADER + loads + "__syncthreads();\n" + "".join(f"a = a * b + v{count - 1 - i};\n" for i in range(count)) + FOOTER


def kernels(count: int) -> str:
    body = "for (int i = threadIdx.x; i < n; i += 32) a += in[i] * {};\n"
    return "".join(HEADER.replace("void k", f"void k{i}") + body.format(i) + FOOTER for i in range(count))


def template_instances(count: int) -> str:
    template = "template <int N> struct Step { __device__ static float of(float x) { return x * x + N; } };\n"
    return template + HEADER + "".join(f"a = Step<{i}>::of(a);\n" for i in range(count)) + FOOTER


SHAPES: list[tuple[Callable[[int], str], int]] = [
    (straight_line, 5000), (branches, 500), (live_values, 500), (kernels, 200), (template_instances, 500),
]


def measure(command: list[str]) -> tuple[float, float]:
    """The least seconds and MiB of three runs."""
    runs = []
    for _ in range(3):
        start, child = time.perf_counter(), subprocess.Popen(command)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(seconds for seconds, _ in runs), min(memory for _, memory in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpc", default="warpc", metavar="PATH")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the generated files here")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    print(f"{'input':20}{'size':>7}{'output':>8}{'seconds':>9}{'MiB':>6}{'time x':>8}{'memory x':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        for generate, size in SHAPES:
            sources = [Path(options.keep or scratch, f"{generate.__name__}_{count}.cu") for count in (size, 10 * size)]
            for source, count in zip(sources, (size, 10 * size), strict=True):
                source.write_text(generate(count))
            for kind in ("ptx", "cubin"):
                flags = ["-arch=sm_90", f"-{kind}", "-o", f"{scratch}/out"]
                small, large = (measure([options.warpc, str(source), *flags]) for source in sources)
                growth = f"{large[0] / small[0]:8.2f}{large[1] / small[1]:10.1f}"
                print(f"{generate.__name__:20}{10 * size:7}{kind:>8}{large[0]:9.2f}{large[1]:6.0f}{growth}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
