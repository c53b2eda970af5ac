#!/usr/bin/env python3
"""Run generated kernels on a GPU three ways, from warpc's cubin, warpc's PTX and nvcc's cubin, and compare them.

Workers compile batches. Launches happen in one more process, which is replaced whenever a kernel faults or hangs.
Where the three differ, `nvcc -G` and the simulator are asked too, and a route that alone is wrong is named.
"""

import argparse
import ctypes
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

# As in src/launch.rs.
BLOCKS, THREADS, BUFFER_OFFSETS = 2, 64, [0, 4096, 4608]
ROUTES = ["cubin", "ptx", "nvcc"]


def launch_forever(pipe: Connection, memory: bytes) -> None:
    """For each cubin and seeds that arrive, send back one answer a seed."""
    driver, libc = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(None)

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(driver, name)(*arguments):
            pipe.send(f"error {status} in {name}")
            os._exit(1)

    # What kernels print goes to this file.
    printed = tempfile.TemporaryFile(buffering=0)
    os.dup2(printed.fileno(), 1)
    context, module, kernel, address = (ctypes.c_uint64() for _ in range(4))
    size = ctypes.c_size_t(len(memory))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuMemAlloc_v2", ctypes.byref(address), size)
    values: list[Any] = [ctypes.c_uint64(address.value + offset) for offset in BUFFER_OFFSETS]
    values += [ctypes.c_int(5), ctypes.c_int8(-3), ctypes.create_string_buffer(memory[:32])]
    values += [ctypes.c_uint64(address.value + 4), ctypes.c_int(8)]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    words = np.zeros(len(memory) // 4, np.uint32)
    weights = np.array([pow(31, power, 1 << 64) for power in reversed(range(len(words)))], np.uint64)
    while True:
        path, seeds = pipe.recv()
        call("cuModuleLoad", ctypes.byref(module), bytes(path))
        for seed in seeds:
            call("cuModuleGetFunction", ctypes.byref(kernel), module, f"k{seed}".encode())
            call("cuMemcpyHtoD_v2", address, memory, size)
            start = printed.tell()
            call("cuLaunchKernel", kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, None, pointers, None)
            call("cuCtxSynchronize")
            call("cuMemcpyDtoH_v2", ctypes.c_void_p(words.ctypes.data), address, size)
            libc.fflush(None)
            printed.seek(start)
            pipe.send(f"{int(words.astype(np.uint64) @ weights):016x} {printed.read().decode()}".strip())
        call("cuModuleUnload", module)


class Gpu:
    def __init__(self, memory: bytes) -> None:
        self.memory = memory
        self.start()

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=launch_forever, args=(theirs, self.memory), daemon=True)
        self.process.start()

    def run(self, cubin: Path, seeds: list[int]) -> list[str]:
        if not cubin.exists():
            return ["error: not compiled"] * len(seeds)
        self.pipe.send((cubin, seeds))
        answers: list[str] = []
        for _ in seeds:
            answers.append(self.pipe.recv() if self.pipe.poll(15) else "error: a hang")
            if answers[-1].startswith("error"):
                self.process.kill()
                self.start()
                rest = seeds[len(answers) :]
                return answers + (answers[-1:] * len(rest) if "cuModuleLoad" in answers[-1] else self.run(cubin, rest))
        return answers


def attempt(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        print(*command, "failed:", done.stderr[-500:], flush=True)
    return done.stdout


def write_source(seeds: range, args: argparse.Namespace) -> Path:
    source = args.folder / f"{seeds.start}_{len(seeds)}.cu"
    program = attempt(args.fuzzer, "--print", f"--seed={seeds.start}", f"--count={len(seeds)}")
    source.write_text(program.removeprefix("#define WHOLE_PROGRAM\n").rpartition("int main()")[0])
    return source


def nvcc(source: Path, extension: str, args: argparse.Namespace, *flags: str) -> Path:
    cubin = source.with_suffix(extension)
    attempt("nvcc", f"-arch={args.arch}", "-cubin", "-fmad=false", "-w", *flags, source, "-o", cubin)
    return cubin


def compile_batch(seeds: range, args: argparse.Namespace) -> Path | None:
    """Leave a cubin for each route beside the source, unless time is up."""
    if time.monotonic() > args.deadline:
        return None
    source = write_source(seeds, args)
    text = source.with_suffix(".text.ptx")
    attempt(args.warpc, f"-arch={args.arch}", "-w", "-cubin", source, "-o", source.with_suffix(".cubin"))
    attempt(args.warpc, f"-arch={args.arch}", "-w", "-ptx", source, "-o", text)
    attempt("ptxas", f"-arch={args.arch}", "-w", text, "-o", source.with_suffix(".ptx"))
    nvcc(source, ".nvcc", args, *args.nvcc_flags.split())
    return source


def arbitrate(seed: int, answers: dict[str, str], gpu: Gpu, args: argparse.Namespace) -> str:
    source = write_source(range(seed, seed + 1), args)
    text, careful = source.with_suffix(".text.ptx"), source.with_suffix(".careful")
    attempt(args.warpc, f"-arch={args.arch}", "-w", "-ptx", source, "-o", text)
    attempt("ptxas", f"-arch={args.arch}", "-O0", "-w", text, "-o", careful)
    simulated = attempt(args.fuzzer, "--arch=90", source).partition(": ")[2].strip()
    debug, unoptimised = (gpu.run(cubin, [seed])[0] for cubin in (nvcc(source, ".debug", args, "-G"), careful))
    print(f"seed {seed}: {answers}, nvcc -G: {debug}, ptxas -O0: {unoptimised}, simulator: {simulated}", flush=True)
    if not debug == unoptimised == simulated == answers["cubin"]:
        return "failed"
    culprits = [tool for route, tool in [("nvcc", "nvcc"), ("ptx", "ptxas")] if answers[route] != debug]
    return "wrong from " + " and ".join(culprits)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fuzzer", default="target/release/warpc-fuzz")
    parser.add_argument("--warpc", default="target/release/warpc")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=100, help="how many kernels share a file")
    parser.add_argument("--nvcc-flags", default="")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no batch after this long")
    parser.add_argument("--folder", type=Path, default=Path("target/gpu-fuzz"))
    args = parser.parse_args()
    args.deadline = time.monotonic() + args.seconds
    args.folder.mkdir(parents=True, exist_ok=True)

    gpu = Gpu(subprocess.run([args.fuzzer, "--print-memory"], capture_output=True, check=True).stdout)
    end = args.seed + args.count
    batches = [range(first, min(first + args.batch, end)) for first in range(args.seed, end, args.batch)]
    outcomes: Counter[str] = Counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for seeds, source in zip(batches, pool.map(lambda seeds: compile_batch(seeds, args), batches)):
            columns = [gpu.run(source.with_suffix(f".{route}"), list(seeds)) for route in ROUTES if source]
            for seed, row in zip(seeds, zip(*columns)):
                if len(set(row)) == 1 and not row[0].startswith("error"):
                    outcomes["agreed"] += 1
                elif "error: not compiled" in row:
                    outcomes["not compiled"] += 1
                elif outcomes["failed"] < 20 and time.monotonic() < args.deadline + 20:
                    outcomes[arbitrate(seed, dict(zip(ROUTES, row)), gpu, args)] += 1
                else:
                    print(f"seed {seed}: {row}", flush=True)
                    outcomes["failed"] += 1
            if columns:
                print(f"up to seed {seeds.stop}: {dict(outcomes)}", file=sys.stderr, flush=True)
    print(", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common()))
    return 1 if outcomes["failed"] or outcomes["not compiled"] else 0


if __name__ == "__main__":
    sys.exit(main())
