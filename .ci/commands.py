#!/usr/bin/env python3
"""Runs every `sh` and `python` block of the README and the manual, or of the pages named, as a reader would type it.

Each page gets a scratch folder that looks like the top of the repository, with the files of `samples` added. To keep
this quick, cargo builds the dev profile wherever a page says `--release`. Python runs in the `venv` that the page
has made. In `sh` blocks, two comments have a meaning:

    # needs THING    the block ends before this line, unless THING is a program on the PATH; "a GPU" never is
    # fails ...      this line must fail
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PRELUDE = """
set -euo pipefail
cargo() {
    local words=()
    for word in "$@"; do [ "$word" = --release ] || words+=("$word"); done
    case "$*" in
    "test --workspace") ;; # `.ci/run` has just done that.
    install*) (cd "$ROOT" && command cargo "$@" --debug --force --root "$INSTALLED") ;;
    *--manifest-path*) command cargo "${words[@]}" ;;
    *) command cargo "$1" --manifest-path "$ROOT/Cargo.toml" "${words[@]:1}" ;;
    esac
}
"""


def script_of(block: str) -> str:
    script = PRELUDE
    for line in block.replace("\\\n", "").splitlines():
        if (needed := re.search(r"# needs ([\w+ ]+)", line)) and not shutil.which(needed[1].strip()):
            print(f"  left out, from: {' '.join(line.split())}")
            break
        script += f"if {line}\nthen exit 1; fi\n" if "# fails" in line else f"{line}\n"
    return script


def furnish(folder: Path) -> None:
    shutil.copytree(ROOT / ".ci/samples", folder, dirs_exist_ok=True)
    for entry in ROOT.iterdir():
        if entry.name != "target":
            (folder / entry.name).symlink_to(entry)
    (folder / "target").mkdir()
    for profile in ("debug", "release"):
        (folder / "target" / profile).symlink_to(ROOT / "target/debug")


def passes(page: Path, environment: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        furnish(Path(folder))
        for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
            command = ["bash", "-c", script_of(block)] if language == "sh" else ["venv/bin/python", "-c", block]
            done = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
            if done.returncode != 0:
                print(block, (done.stdout + done.stderr).decode(errors="replace")[-3000:], sep="\n")
                return False
    return True


def main() -> int:
    pages = [Path(name) for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    installed = tempfile.TemporaryDirectory()
    environment = os.environ | {
        "ROOT": str(ROOT),
        "INSTALLED": installed.name,
        "PATH": f"{installed.name}/bin:{ROOT}/target/debug:{os.environ['PATH']}",
        "INSTA_UPDATE": "no",
        "MATURIN_PEP517_ARGS": "--profile dev",
        "WARPC_CACHE": str(ROOT / "target/tmp/warpc"),
    }
    failures = 0
    for page in pages:
        start, is_ok = time.monotonic(), passes(page, environment)
        print(f"{'ok' if is_ok else 'FAILED':8}{os.path.relpath(page, ROOT)} ({time.monotonic() - start:.0f} s)", flush=True)
        failures += not is_ok
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
