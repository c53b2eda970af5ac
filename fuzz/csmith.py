#!/usr/bin/env python3
"""Compile Csmith programs as device code, run each on one thread by every route, and compare with the system compiler.

Needs Debian's csmith and libcsmith-dev. A seed is skipped if the system compiler rejects its program, or if that makes
a misaligned access or runs natively for more than 50 ms. Programs and their expected output are kept, so a second
campaign is quicker.
"""

import argparse
import re
import signal
import subprocess
import sys
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path

ARCHITECTURES = ["75", "80", "86", "89", "90"]
# Csmith takes the addresses of packed members. A misaligned access through one is undefined, and faults on a GPU.
HOST_FLAGS = ["-w", "-Wno-narrowing", "-pipe", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]
SAFE_MATH = Path("/usr/include/csmith/safe_math.h")
PRELUDE = """
#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifndef __CUDACC__
extern "C" float fabsf(float);
extern "C" double fabs(double);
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
struct Extra { int words[8]; };
__global__ void kernel(int *, int *, int *, int, char, Extra, int *, int) { run(); }
#else
int main() { run(); }
#endif
"""


def as_cuda(program: str) -> str:
    """Move every function and variable to the device, in a form that is also plain C++."""
    program = program.replace('#include "csmith.h"', "")
    program = re.sub(r"\(void\*\)0|\bNULL\b", "nullptr", program)
    program = re.sub(r"(?m)^static ", "static __device__ ", program)
    program = re.sub(r"(?m)^( +)(\S.*operator=\()", r"\1__device__ \2", program)
    program = re.sub(r"int main \(.*\)", "__device__ int run()", program)
    program = re.sub(r"(?m)^.*(strcmp|platform_main_begin|crc32_gentab).*", "", program)
    program = re.sub(r"platform_main_end.*", r'printf("%llx\\n", (unsigned long long)checksum);', program)
    return PRELUDE.format(safe_math=SAFE_MATH.read_text()) + program + MAIN


def run(command: list[str], folder: Path, seconds: float) -> tuple[bool, str]:
    """The limit is on CPU time, so that a busy machine skips the same seeds as an idle one."""
    limit = partial(signal.setitimer, signal.ITIMER_PROF, seconds)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=limit, check=False)
    return done.returncode == 0, done.stdout + done.stderr


def prepare(seed: int, folder: Path) -> str:
    """Write SEED.cu, and give what it prints natively, or nothing if it is to be skipped."""
    record, source, native = (folder / f"{seed}.{extension}" for extension in ("expected", "cu", "native"))
    if not record.exists():
        # Most of Csmith's C is also C++, and has other shapes than what it writes for C++.
        language = ["--lang-cpp"] if seed % 4 else ["--no-volatiles"]
        made, program = run(["csmith", "--seed", str(seed), "--max-funcs", "5", *language], folder, 120)
        source.write_text(as_cuda(program))
        built = made and run(["c++", *HOST_FLAGS, "-x", "c++", str(source), "-o", str(native)], folder, 120)[0]
        ended, printed = run([str(native)], folder, 0.05) if built else (False, "")
        record.write_text(printed.strip() if ended else "")
        native.unlink(missing_ok=True)
    return record.read_text()


def check(seed: int, args: argparse.Namespace) -> str:
    expected = prepare(seed, args.folder)
    if not expected:
        return "skipped"
    architecture = args.arch or ARCHITECTURES[seed % len(ARCHITECTURES)]
    command = [str(args.fuzzer.resolve()), "--one-thread", f"--seed={seed}", f"--arch={architecture}", f"{seed}.cu"]
    routes_agree, found = run(command, args.folder, 300)
    if routes_agree and found.split()[-1] == expected:
        return "agreed"
    print(f"{args.folder}/{seed}.cu: expected {expected}\n{found[:600]}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fuzzer", type=Path, default=Path("target/release/warpc-fuzz"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs to compare")
    parser.add_argument("--arch", help="as for warpc-fuzz (default: each seed takes the next architecture)")
    parser.add_argument("--folder", type=Path, default=Path("target/csmith"), help="where the programs go")
    args = parser.parse_args()
    args.folder = args.folder.resolve()
    args.folder.mkdir(parents=True, exist_ok=True)
    outcomes: Counter[str] = Counter()
    seeds = count(args.first)
    while outcomes["agreed"] + outcomes["failed"] < args.count:
        outcomes[check(next(seeds), args)] += 1
    print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ["agreed", "failed", "skipped"]))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
