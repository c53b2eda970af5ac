#!/usr/bin/env python3
"""Run single PTX operations over edge values by every route, and compare the bits.

The routes are ptxas's code and ours on the GPU, the simulator, and our machine code for each architecture on the
simulator. Each operation is tried with its operands in registers, in kernel parameters and as literals. Needs NumPy, and
unless --no-gpu is given, a Hopper GPU and ptxas.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

THREADS = 4096
SLOT = 8  # bytes for each operand; a thread has four slots, the first for its result
FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = tuple(f"{sign}{bits}" for sign in "su" for bits in (8, 16, 32, 64))
ROUNDINGS = ("rn", "rz", "rm", "rp")
# The second operand of each kernel that does not load it.
FIXED = {"f32": 0xC0490FDB, "f64": 0x400921FB54442D18, "f16": 0x4248, "bf16": 0x4049}
FIXED_INTEGER = 0xFFFFFFF700000013

Operation = tuple[str, tuple[str, ...]]  # the mnemonic, and the types of the result and the operands


def width(kind: str) -> int:
    return 32 if kind.endswith("x2") or kind == "pred" else max(16, int(kind.lstrip("bfsu")))


def integer_operations() -> Iterator[Operation]:
    for kind in (kind for kind in INTEGERS if not kind.endswith("8")):
        bits = f"b{width(kind)}"
        for name in ("add", "sub", "mul.lo", "mul.hi", "min", "max", "div", "rem"):
            yield f"{name}.{kind}", (kind,) * 3
        yield from ((f"mad.{half}.{kind}", (kind,) * 4) for half in ("lo", "hi"))
        yield f"shr.{kind}", (kind, kind, "u32")
        yield from ((f"setp.{order}.{kind}", ("pred", kind, kind)) for order in ("eq", "lt", "ge"))
        if kind[0] == "s":
            yield from ((f"{name}.{kind}", (kind, kind)) for name in ("abs", "neg"))
            yield from ((f"{name}.{bits}", (kind,) * 3) for name in ("and", "or", "xor"))
            yield f"shl.{bits}", (kind, kind, "u32")
        if width(kind) > 16:
            yield from ((f"{name}.{kind}", ("u32", kind)) for name in ("bfind", "bfind.shiftamt"))
            yield f"bfe.{kind}", (kind, kind, "u32", "u32")
            yield from ((f"{name}.{bits}", ("u32", kind)) for name in ("popc", "clz") if kind[0] == "u")
    for name in ("prmt.b32", "shf.l.wrap.b32", "shf.r.clamp.b32", "dp4a.u32.s32", "dp4a.s32.u32", "sad.s32"):
        yield name, ("u32",) * 4
    for name in ("sad.u32", "vabsdiff4.u32.u32.u32", "vabsdiff4.u32.u32.u32.add"):
        yield name, ("u32",) * 4
    yield from ((f"dp2a.{half}.{kind}.{kind}", ("u32",) * 4) for half in ("lo", "hi") for kind in ("s32", "u32"))
    for name in ("add.sat.s32", "sub.sat.s32", "mul24.lo.s32", "mul24.hi.u32", "bmsk.clamp.b32", "szext.wrap.s32"):
        yield name, ("u32",) * 3
    yield from ((f"brev.b{bits}", (f"u{bits}",) * 2) for bits in (32, 64))
    yield "mad.wide.s32", ("s64", "s32", "s32", "s64")
    yield "mad.wide.u32", ("u64", "u32", "u32", "u64")


def float_operations() -> Iterator[Operation]:
    for kind, flush in (("f32", ""), ("f32", ".ftz"), ("f64", "")):
        for rounding, (name, count) in itertools.product(ROUNDINGS, {"add": 3, "mul": 3, "fma": 4, "div": 3}.items()):
            yield f"{name}.{rounding}{flush}.{kind}", (kind,) * count
        for rounding in ROUNDINGS:
            yield from ((f"{name}.{rounding}{flush}.{kind}", (kind, kind)) for name in ("sqrt", "rcp"))
            yield f"cvt.{rounding}i{flush}.{kind}.{kind}", (kind, kind)
    for kind in (*FLOATS, "f16x2", "bf16x2"):
        yield from ((f"{name}.{kind}", (kind,) * 3) for name in ("min", "max", "sub.rn", "mul.rn"))
        yield from ((f"{name}.{kind}", (kind, kind)) for name in ("neg", "abs"))
        yield f"fma.rn.{kind}", (kind,) * 4
    yield from ((f"{name}.ftz.f16", ("f16",) * 3) for name in ("add.rn", "mul.rn", "min"))
    yield from ((f"fma.rn.{modifier}.f16", ("f16",) * 4) for modifier in ("ftz", "sat", "relu"))
    yield from ((f"copysign.{kind}", (kind,) * 3) for kind in ("f32", "f64"))
    for kind in FLOATS:
        yield from ((f"setp.{order}.{kind}", ("pred", kind, kind)) for order in ("lt", "neu", "ge", "nan"))
    for name in ("ex2", "lg2", "sin", "cos", "tanh", "rsqrt", "sqrt", "rcp"):
        yield f"{name}.approx.f32", ("f32", "f32")
    for name in ("div.approx.f32", "div.full.f32", "div.full.ftz.f32", "max.NaN.f32", "add.rn.sat.f32"):
        yield name, ("f32",) * 3


def conversions() -> Iterator[Operation]:
    for real, integer, rounding in itertools.product(FLOATS, INTEGERS, ("rn", "rz", "rp")):
        if real != "bf16" or not integer.endswith("8"):
            yield f"cvt.{rounding}i.{integer}.{real}", (integer, real)
            yield f"cvt.{rounding}.{real}.{integer}", (real, integer)
    for (narrow, wide), rounding in itertools.product(itertools.combinations(FLOATS, 2), ROUNDINGS):
        yield f"cvt.{rounding}.{narrow}.{wide}", (narrow, wide)
    yield from ((f"cvt.{rounding}.ftz.f32.f64", ("f32", "f64")) for rounding in ROUNDINGS)
    for narrow, wide in itertools.product(FLOATS[:3], FLOATS[2:]):
        yield f"cvt.{wide}.{narrow}", (wide, narrow)
    yield from ((f"cvt.sat.{kind}.{kind}", (kind, kind)) for kind in ("f16", "f32", "f64"))
    yield from ((f"cvt.{to}.{kind}", (to, kind)) for to, kind in itertools.permutations(INTEGERS, 2))
    yield from ((f"cvt.rn.{kind}.f32", (kind, "f32", "f32")) for kind in ("f16x2", "bf16x2"))


def fixed_bits(kind: str) -> int:
    return FIXED.get(kind, FIXED_INTEGER) & ((1 << width(kind)) - 1)


def source(operation: Operation) -> str:
    """A module with one kernel for each way of supplying the second operand."""
    mnemonic, kinds = operation
    text = ".version 8.0\n.target sm_90\n.address_size 64\n"
    for way in ways(operation):
        lines = [".reg .b64 at; .reg .b32 id, block; .reg .pred holds;", "ld.param.u64 at, [data];"]
        lines += ["mov.u32 id, %tid.x; mov.u32 block, %ctaid.x; mad.lo.u32 id, block, 256, id;"]
        lines += [f"cvta.to.global.u64 at, at; mad.wide.u32 at, id, {4 * SLOT}, at;"]
        for index, kind in enumerate(kinds):
            bits = f"b{width(kind)}"
            lines.append(f".reg .{bits} v{index};")
            if index == 2 and way == "parameter":
                lines.append(f"ld.param.{bits} v2, [fixed];")
            elif index == 2 and way == "literal":
                lines.append(f"mov.{bits} v2, {fixed_bits(kind):#x};")
            elif index > 0:
                lines.append(f"ld.global.{bits} v{index}, [at+{SLOT * index}];")
        operands = ", ".join(f"v{index}" for index in range(1, len(kinds)))
        if kinds[0] == "pred":
            lines.append(f"{mnemonic} holds, {operands}; selp.b32 v0, 5, 7, holds;")
        else:
            lines.append(f"{mnemonic} v0, {operands};")
        lines.append(f"st.global.b{width(kinds[0])} [at], v0; ret;")
        header = f".visible .entry {way}(.param .u64 data, .param .b{width(kinds[min(2, len(kinds) - 1)])} fixed)"
        text += header + "\n{\n" + "\n".join(lines) + "\n}\n"
    return text


def ways(operation: Operation) -> tuple[str, ...]:
    return ("loaded", "parameter", "literal") if len(operation[1]) > 2 else ("loaded",)


def edge_values(kind: str) -> list[int]:
    if kind.endswith("x2"):
        halves = edge_values(kind[:-2])
        return [low | high << 16 for low, high in zip(halves, reversed(halves), strict=True)]
    bits = width(kind)
    if kind in FLOATS:
        fraction = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}[kind]
        top = (1 << (bits - 1 - fraction)) - 1
        exponents = [0, 1, top // 2 - 1, top // 2, top // 2 + 7, min(top // 2 + 31, top - 2), top - 1, top]
        values = [exponent << fraction | low for exponent in exponents for low in (0, 1, (1 << fraction) - 1)]
        if kind == "f64":  # just below the least normal single
            values += [(0x381 << 52) - step for step in (1, 1 << 29)]
    else:
        values = [0, 1, 2, 7, 31, 32, 33, 64, 127, 128, 255, 256, 2**15 - 1, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**24 + 1]
    return [(value ^ sign) & ((1 << bits) - 1) for value in values for sign in (0, 1 << (bits - 1))]


def is_nan(kind: str, bits: int) -> bool:
    infinity = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F800000, "f64": 0x7FF << 52}.get(kind)
    return infinity is not None and bits & ((1 << (width(kind) - 1)) - 1) > infinity


def agree(kind: str, ours: int, theirs: int) -> bool:
    """The bits of a NaN are not specified."""
    if kind.endswith("x2"):
        return all(agree(kind[:-2], ours >> shift & 0xFFFF, theirs >> shift & 0xFFFF) for shift in (0, 16))
    return ours == theirs or (is_nan(kind, ours) and is_nan(kind, theirs))


def as_singles(bits: Any) -> Any:
    return bits.astype(np.uint32).view(np.float32)


def differences(operation: Operation, data: Any, ours: Any, theirs: Any, is_exact: bool) -> list[int]:
    """The threads whose results differ. Only the hardware gives its own approximations exactly."""
    mnemonic, kinds = operation
    differ = ours != theirs
    if mnemonic.startswith(("div", "rem")) and kinds[0] in INTEGERS:
        differ &= data[:, 2] << np.uint64(64 - width(kinds[0])) != 0  # the result of dividing by zero is not specified
    if mnemonic.startswith("bfe") and width(kinds[0]) == 64:
        differ &= (data[:, 2:].astype(np.uint32) < 256).all(axis=1)  # nor is that of a larger position or length
    if not is_exact and ("approx" in mnemonic or "full" in mnemonic):
        floor = 1e-4 if mnemonic.startswith(("sin", "cos", "lg2")) else 2e-38
        with np.errstate(all="ignore"):
            differ &= ~np.isclose(as_singles(ours), as_singles(theirs), rtol=2e-5, atol=floor)
            if mnemonic.startswith(("sin", "cos")):
                differ &= np.abs(as_singles(data[:, 1])) < 100
    return [row for row in np.flatnonzero(differ).tolist() if not agree(kinds[0], int(ours[row]), int(theirs[row]))]


def inputs(kinds: tuple[str, ...]) -> Any:
    rng = np.random.default_rng(1)
    data = rng.integers(0, 2**64, (THREADS, 4), np.uint64)
    for index, kind in enumerate(kinds[1:], 1):
        data[: THREADS * 3 // 4, index] = rng.choice(np.array(edge_values(kind), np.uint64), THREADS * 3 // 4)
    data[:, 0] = 0
    return data


@dataclass(frozen=True)
class Route:
    name: str
    device: str
    compiler: tuple[str, ...] = ()  # without one, the device gets the PTX


def check(operations: list[Operation], routes: list[Route], runner: Path) -> list[str]:
    """Says, for each operation that fails, how a route differs from the first."""
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {route: "" for route in routes}
        for number, operation in enumerate(operations):
            ptx, data = Path(scratch, f"{number}.ptx"), Path(scratch, f"{number}.in")
            ptx.write_text(source(operation))
            inputs(operation[1]).tofile(data)
            for route in routes:
                module = ptx.with_suffix(f".{route.name}.cubin") if route.compiler else ptx
                if route.compiler:
                    subprocess.run([*route.compiler, ptx, "-o", module], check=True)
                for way in ways(operation):
                    output = ptx.with_suffix(f".{route.name}.{way}")
                    jobs[route] += f"{module} {way} {fixed_bits(operation[1][-1]):x} {data} {output}\n"
        for route, lines in jobs.items():
            subprocess.run(runner, input=lines, text=True, check=True, env=os.environ | {"WARPC_DEVICE": route.device})

        def problems(number: int, operation: Operation) -> Iterator[str]:
            data = inputs(operation[1])
            for route, way in itertools.product(routes[1:], ways(operation)):
                files = (Path(scratch, f"{number}.{it.name}.{way}") for it in (route, routes[0]))
                ours, theirs = (np.fromfile(file, np.uint64)[::4] for file in files)
                wrong = differences(operation, data, ours, theirs, route.device == "gpu")
                if wrong:
                    operands = " ".join(f"{int(bits):x}" for bits in data[wrong[0], 1 : len(operation[1])])
                    example = f"{operands} gives {ours[wrong[0]]:x}, not {theirs[wrong[0]]:x}"
                    yield f"{operation[0]}: {len(wrong)} differ ({route.name}, {way}); {example}"

        return [problem for job in enumerate(operations) for problem in itertools.islice(problems(*job), 1)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpc", default="warpc", metavar="PATH")
    parser.add_argument("--no-gpu", action="store_true", help="compare the simulated routes with each other")
    parser.add_argument("--only", default="", metavar="TEXT", help="the operations whose names have this text")
    options = parser.parse_args()
    operations = [it for it in (*integer_operations(), *float_operations(), *conversions()) if options.only in it[0]]

    def ours(arch: int) -> tuple[str, ...]:
        return (options.warpc, "-cubin", "--verify-each", f"-arch=sm_{arch}")

    routes = [] if options.no_gpu else [Route("ptxas", "gpu", ("ptxas", "-arch=sm_90")), Route("gpu", "gpu", ours(90))]
    routes += [Route("sim", "sim"), *(Route(f"sm_{arch}", "sim", ours(arch)) for arch in (90, 89, 86, 80, 75))]
    workers = min(os.cpu_count() or 1, 8)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(workers) as pool:
        runner = Path(scratch, "runner")
        subprocess.run([options.warpc, Path(__file__).with_suffix(".cu"), "-o", runner], check=True)
        shares = pool.map(lambda first: check(operations[first::workers], routes, runner), range(workers))
        failures = sorted(itertools.chain(*shares))
    for failure in failures:
        print(failure)
    print(f"{len(operations) - len(failures)} of {len(operations)} operations agree on", *(it.name for it in routes))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
