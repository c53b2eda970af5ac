#!/usr/bin/env python3
"""Measure Hopper's latencies and throughputs, with kernels that `warpc asm` assembles.

A fixed latency is the least stall between two instructions at which they compute what they do when far apart. The tool
fails if the assembler's hazard check allows less. Variable latencies and throughputs are read from the clock.
Needs a GPU, NumPy and cuda-bindings; with --assemble-only, none of them.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# In a sweep the first instruction writes R4 to R7, P0, UR8 or UP0, and the second leaves its result in R8 to R11, P1 or
# UR10. R20 to R27 hold numbers that differ by lane, and UR12 and UR13 two more.
WRITERS = {
    "IADD3": "IADD3 R4, R20, R21, RZ",
    "FFMA": "FFMA R4, R20, R21, R22",
    "IMAD": "IMAD R4, R20, 0x1, R21",
    "VIADD": "VIADD R4, R20, 0x12345",
    "IMAD.WIDE": "IMAD.WIDE R4, R20, R21, R22",
    "IMAD.HI": "IMAD.HI R4, R20, R21, R22",
    "HFMA2": "HFMA2 R4, R20, R21, R22",
    "HMNMX2": "HMNMX2 R4, R20, R21, PT",
    "HADD2.F32": "HADD2.F32 R4, -RZ, R20.H0_H0",
    "DADD": "DADD R4, R20, R22",
    "CS2R": "CS2R R4, SRZ",
    "HMMA.1688": "HMMA.1688.F32 R4, R20, R24, RZ",
    "HMMA.16816": "HMMA.16816.F32 R4, R20, R24, RZ",
    "IMMA.16832": "IMMA.16832.S8.S8 R4, R20.ROW, R24.COL, RZ",
}
READERS = {
    "IADD3": "IADD3 R8, R4, R5, R7",
    "FFMA": "FFMA R8, R4, R5, R7",
    "IMAD": "IMAD R8, R4, 0x3, R5",
    "WIDE": "IMAD.WIDE R8, R4, R5, RZ",
    "HFMA2": "HFMA2 R8, R4, R5, R7",
    "HMNMX2": "HMNMX2 R8, R4, R4, PT",
    "DADD": "DADD R8, R4, R6",
    "HMMA": "HMMA.16816.F32 R8, R20, R24, R4",
    "BREV": "BREV R8, R4",
    "SHFL": "SHFL.BFLY PT, R8, R4, 0x1, 0x1f",
    "STG": "STG.E.128 desc[UR4][R2.64], R4",
    "R2UR": "R2UR UR10, R4",
}
PREDICATE_WRITERS = {
    "ISETP": "ISETP.NE.AND P0, PT, R20, RZ, PT",
    "IMAD.WIDE": "IMAD.WIDE.U32 R12, P0, R20, R21, R28",
    "HSETP2": "HSETP2.NEU.AND P0, PT, R20, RZ, PT",
    "DSETP": "DSETP.NEU.AND P0, PT, R20, RZ, PT",
}
PREDICATE_READERS = {
    "SEL": "SEL R8, R20, R21, P0",
    "IMAD.X": "IMAD.X R8, R20, 0x1, R21, P0",
    "DSETP": "DSETP.NEU.AND P1, PT, R20, RZ, P0",
    "VOTE": "VOTE.ANY R8, PT, P0",
    "guard": "@P0 MOV R8, R20",
}
UNIFORM_WRITERS = {
    "UMOV": "UMOV UR8, 0x5",
    "ULDC": "ULDC UR8, c[0x0][0x0]",
    "UIADD3": "UIADD3 UR8, UR12, UR13, URZ",
    "UIMAD": "UIMAD UR8, UR12, UR13, URZ",
    "R2UR": "R2UR UR8, R28",
    "VOTEU": "VOTEU.ANY UR8, UPT, PT",
}
UNIFORM_READERS = {
    "IADD3": "IADD3 R8, R20, UR8, RZ",
    "IMAD": "IMAD R8, R20, UR8, RZ",
    "UIADD3": "UIADD3 UR10, UR8, UR12, URZ",
    "UMOV": "UMOV UR10, UR8",
    "BREV": "BREV R8, UR8",
}
UNIFORM_PREDICATE_WRITERS = {"UISETP": "UISETP.NE.AND UP0, UPT, UR12, URZ, UPT", "VOTEU": "VOTEU.ANY UP0, PT"}
UNIFORM_PREDICATE_READERS = {
    "USEL": "USEL UR10, UR12, UR13, UP0",
    "PLOP3": "PLOP3.LUT P1, PT, PT, PT, UP0, 0x80, 0x0",
    "guard": "@UP0 UIADD3 UR10, UR12, UR13, URZ",
}
OVERWRITERS = {"MOV": "MOV R4, R23", "IMAD.WIDE": "IMAD.WIDE R4, R24, R25, RZ", "BREV": "BREV R4, R23"}
PREDICATE_OVERWRITERS = {
    "ISETP": "ISETP.EQ.AND P0, PT, R20, RZ, PT",
    "HSETP2": "HSETP2.F.AND P0, PT, R20, RZ, PT",
    "DSETP": "DSETP.EQ.AND P0, PT, R20, RZ, PT",
}
UNIFORM_OVERWRITERS = {"UMOV": "UMOV UR8, 0x9", "UIADD3": "UIADD3 UR8, UR12, 0x1, URZ"}
FIXED_READERS = {name: READERS[name] for name in ("IADD3", "FFMA", "WIDE", "DADD", "HMMA")}
SWEEPS = {
    "Read after write: general registers": (WRITERS, READERS),
    "Read after write: predicates": (PREDICATE_WRITERS, PREDICATE_READERS),
    "Read after write: uniform registers": (UNIFORM_WRITERS, UNIFORM_READERS),
    "Read after write: uniform predicates": (UNIFORM_PREDICATE_WRITERS, UNIFORM_PREDICATE_READERS),
    "Write after write: general registers": (WRITERS, OVERWRITERS),
    "Write after write: predicates": (PREDICATE_WRITERS, PREDICATE_OVERWRITERS),
    "Write after write: uniform registers": (UNIFORM_WRITERS, UNIFORM_OVERWRITERS),
    "Write after read: general registers": (FIXED_READERS | {"HMMA A": "HMMA.16816.F32 R8, R4, R24, RZ"}, OVERWRITERS),
    "Write after read: uniform registers": (UNIFORM_READERS, UNIFORM_OVERWRITERS),
}

# Timed by the clock. `{d}` is the first register of a group of four that the instruction updates. R2 points to itself in
# global memory, R30 is the lane's own word of shared memory, and the groups start as zeros.
CHAINS = {
    "MUFU.RCP": "MUFU.RCP {d}, {d}",
    "F2I": "F2I.TRUNC.NTZ {d}, {d}",
    "I2F": "I2F.RP {d}, {d}",
    "F2F.F64.F32": "F2F.F64.F32 {d}, {d}",
    "POPC": "POPC {d}, {d}",
    "SHFL": "SHFL.BFLY PT, {d}, {d}, 0x1, 0x1f",
    "REDUX and MOV": "REDUX.SUM UR8, {d} ; MOV {d}, UR8",
    "MATCH": "MATCH.ANY {d}, {d}",
    "S2R": "S2R {d}, SR_TID.X",
    "LDC": "LDC {d}, c[0x0][{d}+0x218]",
    "LDS": "LDS {d}, [{d}+0x400]",
    "LDS.128": "LDS.128 {d}, [{d}+0x400]",
    "LDSM.4": "LDSM.16.M88.4 {d}, [{d}+0x400]",
    "ATOMS": "ATOMS.ADD {d}, [R30+0x400], {d}",
    "LDG, first-level cache": "LDG.E.64 R2, desc[UR4][R2.64]",
    "LDG, second-level cache": "LDG.E.64.STRONG.GPU R2, desc[UR4][R2.64]",
    "DMMA": "DMMA.8x8x4 {d}, R20, R22, {d}",
    "BAR": "BAR.SYNC.DEFER_BLOCKING 0x0",
    "WARPSYNC": "WARPSYNC.ALL",
    "BRA, taken": "BRA `(L{n}) ; NOP ; L{n}:",
    "BRA.DIV, not taken": "BRA.DIV `(L{n}) ; L{n}:",
    "BSSY and BSYNC": "BSSY B0, `(L{n}) ; BSYNC B0 ; L{n}:",
    "SHFL, collective": "WARPSYNC.COLLECTIVE R28, `(L{n}) ; SHFL.BFLY PT, {d}, {d}, 0x1, 0x1f ;"
    " NOP {{stall=1 wait=0,1,2,3,4,5}} ; ENDCOLLECTIVE ; L{n}:",
    "SHFL, behind BRA.DIV": "UMOV UR8, 0xffffffff ; BRA.DIV UR8, `(L{n}) ; SHFL.BFLY PT, {d}, {d}, 0x1, 0x1f ; L{n}:",
}
STREAMS = {
    "FFMA": "FFMA {d}, {d}, R21, R21",
    "IADD3": "IADD3 {d}, {d}, R21, RZ",
    "FMNMX": "FMNMX {d}, {d}, R21, PT",
    "I2FP": "I2FP.F32.S32 {d}, {d}",
    "F2FP": "F2FP.F16.F32.PACK_AB {d}, {d}, R21",
    "IMAD": "IMAD {d}, {d}, R21, RZ",
    "VIADD": "VIADD {d}, {d}, 0x1",
    "IDP": "IDP.4A.S8.S8 {d}, {d}, R21, RZ",
    "IMAD.WIDE": "IMAD.WIDE {d}, R20, R21, {d}",
    "IMAD.HI": "IMAD.HI {d}, {d}, R21, RZ",
    "HFMA2": "HFMA2 {d}, {d}, R21, R21",
    "HFMA2.MMA": "HFMA2.MMA {d}, {d}, R21, R21",
    "DFMA": "DFMA {d}, {d}, R22, R22",
    "HMMA.1688": "HMMA.1688.F32 {d}, R20, R24, {d}",
    "HMMA.16816": "HMMA.16816.F32 {d}, R20, R24, {d}",
    "IMMA.16832": "IMMA.16832.S8.S8 {d}, R20.ROW, R24.COL, {d}",
    "UIADD3": "UIADD3 U{d}, U{d}, 0x1, URZ",
    "ULDC": "ULDC U{d}, c[0x0][0x0]",
    "R2UR": "R2UR U{d}, R21",
    "VOTE": "VOTE.ANY {d}, PT, PT",
    "LDS": "LDS {d}, [R30+0x400]",
    "STS": "STS [R30+0x400], {d}",
} | {name: CHAINS[name] for name in ("MUFU.RCP", "F2I", "F2F.F64.F32", "POPC", "SHFL", "LDC", "LDS.128", "ATOMS")}
# Two instructions that share no pipe take, in turn, only as long as the slower does alone.
MIXES = [
    *(("FFMA", other) for other in ("IADD3", "IMAD", "HFMA2", "UIADD3")),
    *(("IADD3", other) for other in ("IMAD", "VIADD", "I2FP", "F2FP", "IMAD.WIDE", "DFMA")),
    *(("IMAD", other) for other in ("VIADD", "HFMA2", "IDP")),
    ("HFMA2", "HFMA2.MMA"),
    ("DFMA", "HMMA.16816"),
    ("MUFU.RCP", "POPC"),
    ("SHFL", "LDS"),
]

PROLOGUE = """.version 1
.target sm_90
.kernel "k"
.param 0 8
.param 8 4
.barriers 1
.shared 8192
ULDC.64 UR4, c[0x0][0x208] ;
LDC.64 R2, c[0x0][0x210] ;
S2R R31, SR_TID.X ;
MOV R28, 0xffffffff ;
MOV R29, 0xffffffff ;
UMOV UR12, 0x1234 ;
UMOV UR13, 0x77 ;
""" + "".join(f"IMAD R{20 + n}, R31, 0x{0x30011 + 0x20002 * n:x}, R28 ;\n" for n in range(8))
PROLOGUE += "".join(f"IADD3 R{20 + n}, R{20 + n}, 0x{0x3C003C00 + 0x510051 * n:x}, RZ ;\n" for n in range(8))
SETTLE = "NOP {stall=15 yield wait=0,1,2,3,4,5} ;\n" * 3
FAR = 45
TRIAL_BYTES = 64
REPEATS, UNROLLED, SCHEDULERS = 32, 64, 4


def distances(first: str) -> list[int]:
    return [FAR, *range(1, 36 if "MMA" in first else 17)]


def stalled(instruction: str, cycles: int, scoreboard: str = "") -> str:
    """The instruction, and as many NOPs as it takes to spend the cycles."""
    text = ""
    while cycles > 0:
        stall = min(cycles, 11 if 15 < cycles < 18 else 15)
        text += f"{instruction} {{stall={stall}{' yield' if stall > 11 else ''}{scoreboard}}} ;\n"
        instruction, scoreboard, cycles = "NOP", "", cycles - stall
    return text


def sweep_source(first: str, second: str) -> str:
    """One trial for each distance. Each runs thrice, so that the instruction cache adds no delay to the last time."""

    def scoreboard(instruction: str) -> str:
        return " read=1" if "STG" in instruction else " write=0" if re.match("BREV|SHFL", instruction) else ""

    text = PROLOGUE + f"IMAD.WIDE R2, R31, {TRIAL_BYTES:#x}, R2 ;\n"
    for trial, distance in enumerate(distances(first)):
        text += f"MOV R30, 0x3 ;\ntrial{trial}:\n"
        text += "".join(f"IADD3 R{4 + n}, R{20 + n % 8}, 0x1110111, RZ ;\n" for n in range(8))
        text += "PLOP3.LUT P0, P1, PT, PT, PT, 0x0, 0x0 ;\nUISETP.NE.AND UP0, UPT, URZ, URZ, UPT ;\n"
        text += "UMOV UR8, 0x3 ;\nUMOV UR10, 0x7 ;\n" + SETTLE
        text += stalled(first, distance, scoreboard(first)) + stalled(second, 15, scoreboard(second)) + SETTLE
        text += "P2R R12, PR, RZ, 0x3 ;\nMOV R13, UR8 ;\nMOV R14, UR10 ;\nMOV R15, RZ ;\n"
        text += "".join(f"STG.E.128 desc[UR4][R2.64+{16 * n:#x}], R{4 * n} ;\n" for n in (1, 2, 3))
        text += f"IADD3 R30, R30, -0x1, RZ ;\nISETP.NE.AND P2, PT, R30, RZ, PT ;\n@P2 BRA `(trial{trial}) ;\n"
        text += f"IADD3 R2, P2, R2, {32 * TRIAL_BYTES:#x}, RZ ;\nIMAD.X R3, RZ, RZ, R3, P2 ;\n"
    return text + "EXIT ;\n"


def timed_source(patterns: list[str], groups: int) -> str:
    """A loop that uses the patterns and the groups of registers in turn. It runs once to warm the caches."""
    text = PROLOGUE + "LEA R30, R31, RZ, 0x2 ;\nSTS [R30+0x400], RZ ;\nSTG.E.64 desc[UR4][R2.64], R2 ;\n"
    text += "".join(f"MOV R{32 + n}, RZ ;\n" for n in range(4 * groups))
    text += f"MOV R0, {REPEATS + 1:#x} ;\nBAR.SYNC.DEFER_BLOCKING 0x0 ;\nagain:\n"
    for n in range(UNROLLED):
        parts = patterns[n % len(patterns)].format(d=f"R{32 + 4 * (n % groups)}", n=n).split(" ; ")
        text += "".join(part + ("\n" if part.endswith(":") else " ;\n") for part in parts)
    text += f"IADD3 R0, R0, -0x1, RZ ;\nISETP.EQ.AND P1, PT, R0, {REPEATS:#x}, PT ;\n"
    text += "ISETP.NE.AND P0, PT, R0, RZ, PT ;\n@P1 CS2R.32 R8, SR_CLOCKLO ;\n@P0 BRA `(again) ;\n"
    text += "CS2R.32 R9, SR_CLOCKLO ;\nIMAD.WIDE R2, R31, 0x8, R2 ;\nSTG.E.64 desc[UR4][R2.64+0x80], R8 ;\nEXIT ;\n"
    return text


class Gpu:
    BYTES = 1 << 17

    def __init__(self) -> None:
        from cuda.bindings import driver as cu
        from race import call

        self.cu, self.call = cu, call
        call(cu.cuInit, 0)
        call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, call(cu.cuDeviceGet, 0)))
        self.buffer = call(cu.cuMemAlloc, self.BYTES)

    def run(self, cubin: bytes, threads: int) -> Any:
        """Launches one block, and gives the words of the buffer."""
        import numpy as np

        cu, call = self.cu, self.call
        kernel = call(cu.cuModuleGetFunction, call(cu.cuModuleLoadData, cubin), b"k")
        arguments = np.array([int(self.buffer), 0], np.uint64)
        pointers = np.array([arguments.ctypes.data, arguments.ctypes.data + 8], np.uint64)
        words = np.zeros(self.BYTES // 4, np.uint32)
        call(cu.cuMemcpyHtoD, self.buffer, words, self.BYTES)
        call(cu.cuLaunchKernel, kernel, 1, 1, 1, threads, 1, 1, 0, 0, pointers.ctypes.data, 0)
        call(cu.cuMemcpyDtoH, words, self.buffer, self.BYTES)
        return words

    def least_distance(self, cubin: bytes, first: str) -> int:
        tried = distances(first)
        far, *near = self.run(cubin, 32)[: len(tried) * 8 * TRIAL_BYTES].reshape(len(tried), -1)
        return 1 + max((cycles for cycles, seen in zip(tried[1:], near, strict=True) if (seen != far).any()), default=0)

    def cycles(self, cubin: bytes, threads: int) -> float:
        """For each instruction of one scheduler."""
        clocks = self.run(cubin, threads)[32 : 32 + 2 * threads].reshape(threads, 2)
        since = (clocks - clocks[0, 0]).astype("int32")
        warps = max(1, threads // 32 // SCHEDULERS)
        return float(since[:, 1].max() - since[:, 0].mean()) / (REPEATS * UNROLLED * warps)


def assemble(warpc: str, source: str) -> tuple[bytes, int]:
    """The cubin, and the longest distance that the hazard check finds too short, plus one."""
    with tempfile.TemporaryDirectory() as scratch:
        text, cubin = Path(scratch, "k.sass"), Path(scratch, "k.cubin")
        text.write_text(source)
        run = subprocess.run([warpc, "asm", text, "-o", cubin], check=False, capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(run.stderr)
        return cubin.read_bytes(), 1 + max(map(int, re.findall(r"are (\d+) cycles apart", run.stderr)), default=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpc", default="warpc", metavar="PATH")
    parser.add_argument("--assemble-only", action="store_true", help="only see that every kernel assembles")
    parser.add_argument("--only", default="", metavar="TEXT", help="the tables whose titles have this text")
    options = parser.parse_args()
    gpu = None if options.assemble_only else Gpu()
    pool = ThreadPoolExecutor()

    def assemble_all(sources: list[str]) -> list[tuple[bytes, int]]:
        return list(pool.map(lambda source: assemble(options.warpc, source), sources))

    too_short = 0
    for title, (firsts, seconds) in SWEEPS.items():
        if options.only not in title:
            continue
        print(f"\n{title} (measured/allowed)\n{'':12}" + "".join(f"{name:>10}" for name in seconds))
        for name, first in firsts.items():
            cells = []
            for cubin, allowed in assemble_all([sweep_source(first, second) for second in seconds.values()]):
                measured = gpu.least_distance(cubin, first) if gpu else 0
                too_short += allowed < measured
                cells.append(f"{measured}/{allowed}{'!' if allowed < measured else ' '}")
            print(f"{name:12}" + "".join(f"{cell:>10}" for cell in cells))

    streams = {name: [pattern] for name, pattern in STREAMS.items()}
    streams |= {f"{a} and {b} in turn": [STREAMS[a], STREAMS[b]] for a, b in MIXES}
    for title, cases, groups, threads in (
        ("Cycles from one to the next, in a chain", {name: [pattern] for name, pattern in CHAINS.items()}, 1, 32),
        ("Cycles of a scheduler for each, with eight warps", streams, 6, 1024),
    ):
        if options.only not in title:
            continue
        print(f"\n{title}")
        cubins = assemble_all([timed_source(patterns, groups) for patterns in cases.values()])
        for name, (cubin, _) in zip(cases, cubins, strict=True):
            print(f"{name:32}{gpu.cycles(cubin, threads) if gpu else 0:7.2f}", flush=True)
    print(f"\n{too_short} latencies are longer than the hazard check allows")
    return 1 if too_short else 0


if __name__ == "__main__":
    sys.exit(main())
