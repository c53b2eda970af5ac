#!/usr/bin/env python3
"""Launch kernels of the corpus on a GPU, and compare warpc's results with nvcc's.

    corpus_launch.py build CORPUS_DIR OUT_DIR --warpc PATH [--nvcc PATH]    (needs no GPU)
    corpus_launch.py run OUT_DIR                                            (needs no sources)

The launches are in ../corpus_launches.toml. Their arguments are described as for race.py.
"""

import argparse
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

import corpus

SUITE = Path(__file__).resolve().parent.parent
ROUTES = ("ptx", "cubin")


def read(name: str, table: str) -> list[dict[str, Any]]:
    return list(tomllib.loads((SUITE / name).read_text())[table])


def stem_of(launch: dict[str, Any]) -> str:
    return f"{launch['package']}-{Path(launch['file']).stem}"


def build(options: argparse.Namespace) -> bool:
    packages = {package["name"]: package for package in read("corpus.toml", "package")}
    options.out.mkdir(parents=True, exist_ok=True)
    failures = 0
    for stem, launch in {stem_of(launch): launch for launch in read("corpus_launches.toml", "launch")}.items():
        package = packages[launch["package"]]
        flags = next(file["flags"] for file in package["files"] if file["path"] == launch["file"])
        jobs = [(options.warpc, route, f"{stem}.{route}") for route in ROUTES]
        if not (options.out / f"{stem}.nvcc.cubin").exists():
            jobs.append((options.nvcc, "cubin", f"{stem}.nvcc.cubin"))
        for compiler, route, name in jobs:
            command = [*compiler, "-arch=sm_90", f"-{route}", *flags, launch["file"], "-o", options.out.resolve() / name]
            failures += subprocess.run(command, cwd=corpus.folder_of(package, options.corpus), check=False).returncode != 0
    return failures == 0


def run(options: argparse.Namespace) -> bool:
    import race  # it needs the CUDA driver

    referee, launches = race.Referee(seed=1, rounds=11, timeout=20), read("corpus_launches.toml", "launch")
    correct = dict.fromkeys(ROUTES, 0)
    for launch in launches:
        args = [race.Arg(name=f"arg{index}", **arg) for index, arg in enumerate(launch["args"])]
        grid, block = ((launch[key] + [1, 1])[:3] for key in ("grid", "block"))
        kernel = race.Kernel(launch["kernel"], Path(launch["file"]), grid, block, launch.get("shared", 0), args)
        modules = {route: options.out / f"{stem_of(launch)}.{route}" for route in ROUTES}
        results = referee.race(kernel, options.out / f"{stem_of(launch)}.nvcc.cubin", modules)
        cells = [f"{route} {results[route].status} {results[route].speed:.2f} {results[route].detail}" for route in ROUTES]
        print(f"{launch['package']:18}{launch['kernel'][:44]:46}" + "  ".join(cells), flush=True)
        for route in ROUTES:
            correct[route] += results[route].status == "ok"
    print(", ".join(f"{route}: {count} of {len(launches)} agree with nvcc" for route, count in correct.items()))
    return all(count == len(launches) for count in correct.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    actions = parser.add_subparsers(required=True)
    building, running = actions.add_parser("build"), actions.add_parser("run")
    building.add_argument("corpus", type=Path)
    building.add_argument("--warpc", type=corpus.command, required=True)
    building.add_argument("--nvcc", type=corpus.command, default="nvcc")
    for subparser, action in ((building, build), (running, run)):
        subparser.add_argument("out", type=Path)
        subparser.set_defaults(action=action)
    options = parser.parse_args()
    return 0 if options.action(options) else 1


if __name__ == "__main__":
    sys.exit(main())
