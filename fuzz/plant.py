#!/usr/bin/env python3
"""Plant the faults of planted.toml in a copy of the compiler, and see how soon the fuzzer finds each.

One build holds them all, each behind an environment variable, so that only one is at work in any run.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Fault = dict[str, str]


def read_faults() -> list[Fault]:
    areas = tomllib.loads((ROOT / "fuzz/planted.toml").read_text())
    return [fault | {"area": area} for area, faults in areas.items() for fault in faults]


def plant(text: str, number: int, fault: Fault) -> str:
    context, right = fault.get("follows", ""), fault["right"]
    if text.count(context + right) != 1:
        sys.exit(f"fault {number}: `{right}` occurs {text.count(context + right)} times in {fault['file']}")
    choice = f'if std::env::var_os("FAULT_{number}").is_some() {{ {fault["wrong"]} }} else {{ {right} }}'
    switch = f"std::convert::identity({choice})"  # Bare parentheses would draw warnings.
    return text.replace(context + right, context + switch)


def make_copy(folder: Path, faults: list[Fault]) -> None:
    """Write only the files that differ, so that a second build is quick."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for name in listed.split("\0")[:-1]:
        contents, copy = (ROOT / name).read_bytes(), folder / name
        for number, fault in enumerate(faults, 1):
            if fault["file"] == name:
                contents = plant(contents.decode(), number, fault).encode()
        if not copy.exists() or copy.read_bytes() != contents:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
            shutil.copymode(ROOT / name, copy)


def first_failure(command: list[str], switches: dict[str, str]) -> str | None:
    """The seed and the last complaint about it."""
    run = subprocess.run(command, env=os.environ | switches, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        return None
    seed, *routes = run.stdout.split("\nseed ")[0].splitlines()
    errors = [line.strip() for line in routes if "error:" in line]
    return f"{seed}: {errors[0][:110] if errors else 'results differ' if routes else 'no answer'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=5000, help="how many kernels a fault gets")
    parser.add_argument("--folder", type=Path, default=ROOT / "target/planted", help="where the copy goes")
    parser.add_argument("--build", default="cargo build --release -p warpc-fuzz", help="a command, run in the copy")
    parser.add_argument("--binary", default="target/release/warpc-fuzz", help="what that command makes")
    parser.add_argument("only", type=int, nargs="*", help="the numbers of the faults to try")
    args = parser.parse_args()

    faults = read_faults()
    make_copy(args.folder, faults)
    subprocess.run(args.build, shell=True, cwd=args.folder, check=True)
    command = [str(args.folder / args.binary), f"--count={args.count}", "--arch=90", "--no-host"]
    command += ["--max-failures=1", "--patience=30"]
    if failure := first_failure(command, {}):
        sys.exit(f"the fuzzer fails with no fault at work: {failure}")
    chosen, found = args.only or range(1, len(faults) + 1), 0
    for number in chosen:
        failure, fault = first_failure(command, {f"FAULT_{number}": "1"}), faults[number - 1]
        found += failure is not None
        print(f"{number:2} {fault['area']}: {fault['what']}\n     {failure or 'MISSED'}", flush=True)
    print(f"found {found} of {len(chosen)}")
    return 0 if found == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
