#!/usr/bin/env python3
"""Compile Csmith programs as device code, run each on one thread, and compare with the system C++ compiler.

Needs Debian's csmith and libcsmith-dev. Programs that the system compiler rejects, or that run
natively for more than a moment, are skipped.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SAFE_MATH = Path("/usr/include/csmith/safe_math.h")
PRELUDE = """
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifndef __CUDACC__
#define __device__
#endif
#define STATIC static __device__
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define NO_FLOAT
{safe_math}
static __device__ uint64_t checksum;
static __device__ void transparent_crc(uint64_t value, const char *, int) {{
  checksum = (checksum ^ checksum >> 29) * 1099511628211u + value + 1;
}}
"""
MAIN = """
#ifdef __CUDACC__
__global__ void kernel() { run(); }
int main() { kernel<<<1, 1>>>(); return cudaDeviceSynchronize(); }
#else
int main() { run(); }
#endif
"""


def as_cuda(program: str) -> str:
    """Move every function and variable to the device, in a form that is also plain C++."""
    program = program.replace('#include "csmith.h"', "")
    program = re.sub(r"\(void\*\)0|\bNULL\b", "nullptr", program)
    program = re.sub(r"(?m)^static ", "static __device__ ", program)
    program = re.sub(r"(?m)^(\s+)(.*operator=\()", r"\1__device__ \2", program)
    program = re.sub(r"int main \(.*\)", "__device__ int run()", program)
    program = re.sub(r".*(strcmp|platform_main_begin|crc32_gentab).*", "", program)
    program = re.sub(r"platform_main_end.*", r'printf("%llx\\n", (unsigned long long)checksum);', program)
    return PRELUDE.format(safe_math=SAFE_MATH.read_text()) + program + MAIN


def run(command: list[str], folder: str, seconds: float) -> tuple[bool, str]:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return False, "timed out"
    return done.returncode == 0, done.stderr if done.returncode else done.stdout


def check(seed: int, args: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as folder:
        # Most of Csmith's C is also C++, and has other shapes than what it writes for C++.
        language = ["--lang-cpp"] if seed % 2 else ["--no-volatiles"]
        made, program = run(["csmith", "--seed", str(seed), *language], folder, 60)
        source = as_cuda(program)
        Path(folder, "test.cu").write_text(source)
        built = made and run(["c++", "-w", "-Wno-narrowing", "-x", "c++", "test.cu", "-o", "native"], folder, 60)[0]
        ended, expected = run(["./native"], folder, 0.2) if built else (False, "")
        if not ended:
            return "skipped"
        for flags in args.flags or ["-O3"]:
            command = [str(args.warpc.resolve()), "run", "test.cu", "-Xcompiler=-w,-Wno-narrowing,-O0"]
            _, found = run([*command, *shlex.split(flags)], folder, 120)
            if found != expected:
                args.save.mkdir(parents=True, exist_ok=True)
                (args.save / f"{seed}.cu").write_text(source)
                print(f"FAIL {seed} {flags}: expected {expected.strip()}, got {found[:300].strip()}", flush=True)
                return "failed"
        return "agreed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--warpc", type=Path, default=Path("target/release/warpc"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--flags", action="append", help="options of one `warpc run` (repeatable; default -O3)")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--save", type=Path, default=Path("target/csmith"), help="where failing programs go")
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = list(pool.map(lambda seed: check(seed, args), range(args.first, args.first + args.count)))
    print(", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in ["agreed", "failed", "skipped"]))
    return 1 if "failed" in outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
