#!/usr/bin/env python3
"""Reproduce the figures of docs/performance.md: kernel speed, compile time and scaling.

It needs a Hopper GPU, nvcc, NumPy and cuda-bindings. It also writes the chart and race.py's numbers to OUT.
"""

import argparse
import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from statistics import geometric_mean

TOOLS = Path(__file__).resolve().parent
GROUPS = {name: TOOLS.parent / "bench" / name for name in ("plain", "full", "mixed", "held_out")}
ROUTES = {"cubin": "#0b6e69", "ptx": "#e08a1e"}

Speeds = dict[str, dict[str, float]]  # by route, then by kernel


def kernels(*groups: str) -> list[Path]:
    return [source for group in groups for source in sorted(GROUPS[group].glob("*.cu"))]


def tool(name: str, *arguments: str | Path) -> bool:
    return subprocess.run([sys.executable, TOOLS / name, *arguments], check=False).returncode == 0


def race(warpc: str, out: Path) -> Speeds:
    def build(job: tuple[str, Path]) -> None:
        route, source = job
        subprocess.run([warpc, source, "-arch=sm_90", f"-{route}", "-o", out / route / f"{source.stem}.{route}"], check=False)

    for route in ROUTES:
        (out / route).mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(build, [(route, source) for route in ROUTES for source in kernels(*GROUPS)]))
    tool("race.py", *GROUPS.values(), "--json", out / "race.json", "--modules", *(f"{route}={out / route}" for route in ROUTES))
    results = json.loads((out / "race.json").read_text())["results"]
    return {route: {name: result["speed"] for name, result in results[route].items()} for route in ROUTES}


def chart(speeds: Speeds) -> str:
    """Bars on a logarithmic scale, to the right of the axis where warpc is faster. Each group has a heading."""
    rows = [name for group in GROUPS for name in (group, *(source.stem for source in kernels(group)))]
    row, height = 20, 20 * len(rows) + 60

    # The scale stretches to hold every bar. A wrong kernel has the speed 0, and no bar.
    shown = [0.9, 1.1, *(speed for route in ROUTES for speed in speeds[route].values() if speed > 0)]
    slowest, fastest = min(shown), max(shown)

    def x(speed: float) -> int:
        return round(150 + 470 * math.log(speed / slowest) / math.log(fastest / slowest))

    parts = [f'<rect width="640" height="{height}" fill="white"/>']
    for tick in (0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0):
        if slowest <= tick <= fastest:
            parts.append(f'<path d="M{x(tick)} 36V{height - 20}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
            parts.append(f'<text x="{x(tick)}" y="{height - 6}" text-anchor="middle">{tick}</text>')
    for place, (route, colour) in enumerate(ROUTES.items()):
        parts.append(f'<text x="{400 + 60 * place}" y="22" fill="{colour}" font-weight="bold">{route}</text>')
        for index, name in enumerate(rows):
            if speed := speeds[route].get(name):
                parts.append(f'<path d="M{x(1)} {45 + row * index + 8 * place}H{x(speed)}" stroke="{colour}" stroke-width="7"/>')
    for index, name in enumerate(rows):
        style = 'x="10" font-weight="bold"' if name in GROUPS else 'x="22"'
        parts.append(f'<text {style} y="{53 + row * index}">{escape(name)}</text>')
    parts.append('<text x="10" y="22" font-weight="bold">Speed relative to nvcc -O3; right is faster</text>')
    size = f'width="640" height="{height}" font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--warpc", default="warpc", metavar="PATH")
    parser.add_argument("--nvrtc", required=True, metavar="LIB", help="path of libnvrtc.so")
    options = parser.parse_args()

    speeds = race(options.warpc, options.out)
    (options.out / "speed.svg").write_text(chart(speeds))
    correct = all(speed > 0 for route in ROUTES for speed in speeds[route].values())
    for groups in [("plain",), ("plain", "full"), ("mixed",), ("held_out",)] if correct else []:
        for route in ROUTES:
            figures = [speeds[route][source.stem] for source in kernels(*groups)]
            print(f"{' + '.join(groups)}, {route}: geomean {geometric_mean(figures):.3f}, worst {min(figures):.3f}", flush=True)
    timed = tool("latency.py", GROUPS["plain"], GROUPS["full"], "--nvrtc", options.nvrtc, "--compiler", options.warpc)
    return 0 if tool("scaling.py", "--warpc", options.warpc) and timed and correct else 1


if __name__ == "__main__":
    sys.exit(main())
