"""Compile CUDA kernels and launch them on NumPy arrays, on a GPU or on a simulator that finds their bugs."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from os import PathLike
from typing import Any, Literal

import numpy as np

from . import _native
from ._native import Diagnostic, Error

__all__ = ["Diagnostic", "Error", "Module", "Program"]

_Size = int | Sequence[int]
_Argument = np.ndarray[Any, Any] | np.generic


def _three(size: _Size) -> list[int]:
    lengths = list(size) if isinstance(size, Sequence) else [size]
    if len(lengths) > 3 or any(length < 1 for length in lengths):
        raise ValueError(f"a grid or block has up to three positive lengths, not {size}")
    return lengths + [1] * (3 - len(lengths))


def _check(arguments: Sequence[_Argument]) -> None:
    for position, argument in enumerate(arguments, 1):
        if not isinstance(argument, np.ndarray | np.generic) or argument.dtype.hasobject:
            raise TypeError(f"argument {position} must be a NumPy array or scalar of numbers, such as np.int32(5)")
        if not argument.dtype.isnative:
            raise TypeError(f"argument {position} must be in the machine's byte order")
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    for a, b in combinations(arrays, 2):
        if (a.flags.writeable or b.flags.writeable) and np.shares_memory(a, b):
            raise ValueError("two arguments share memory, but each gets its own copy on the device")


class Module:
    """A program on a device. Its `__device__` variables keep their values between launches."""

    def __init__(self, native: _native.Module) -> None:
        self._native = native

    @property
    def device(self) -> str:
        """The GPU's name, or `warpc simulator`."""
        return self._native.device

    def launch(self, kernel: str, grid: _Size, block: _Size, *arguments: _Argument, shared_bytes: int = 0) -> None:
        """Runs a kernel to its end. Arrays go to the device in C order, and writable ones come back.

        A scalar needs its NumPy type, as in `np.int32(5)`. A fault, or a finding of the checker, raises `Error` and
        leaves the arrays as they were.
        """
        _check(arguments)
        contents = [(argument.tobytes(), isinstance(argument, np.ndarray)) for argument in arguments]
        printed, results = self._native.launch(kernel, (_three(grid), _three(block), shared_bytes), contents)
        print(printed, end="")
        for argument, result in zip(arguments, results, strict=True):
            if isinstance(argument, np.ndarray) and argument.flags.writeable:
                argument[...] = np.frombuffer(result, argument.dtype).reshape(argument.shape)


class Program:
    """Device code that has been read and checked: CUDA C++, or PTX if `name` ends in `.ptx`.

    `arch` is as in `sm_90` or `compute_80`. `headers` maps what `#include` names to its text. `templates` names the
    kernel templates to instantiate, as in `scale<float>`.
    """

    def __init__(
        self,
        text: str,
        *,
        name: str = "kernel.cu",
        arch: str | None = None,
        opt_level: Literal[0, 1, 2, 3] = 3,
        fast_math: bool = False,
        defines: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        include_dirs: Sequence[str | PathLike[str]] = (),
        templates: Sequence[str] = (),
    ) -> None:
        # C++ spells Python's True and False in lower case.
        macros = {macro: str(value).lower() if isinstance(value, bool) else value for macro, value in (defines or {}).items()}
        settings: dict[str, object] = {
            "arch": arch,
            "opt_level": opt_level,
            "fast_math": fast_math,
            "defines": [f"{macro}={value}" for macro, value in macros.items()],
            "headers": list((headers or {}).items()),
            "include_dirs": include_dirs,
            "templates": templates,
        }
        self._native = _native.Program(name, text, settings)

    @property
    def warnings(self) -> list[Diagnostic]:
        """What the front end warned of."""
        return self._native.warnings()

    def ir(self) -> str:
        """The optimised IR."""
        return self._native.ir()

    def ptx(self) -> str:
        """PTX for the NVIDIA driver."""
        return self._native.ptx()

    def sass(self) -> str:
        """Machine code, as assembly text."""
        return self._native.sass()

    def cubin(self) -> bytes:
        """Machine code, as a cubin file."""
        return self._native.cubin()

    def load(self, device: Literal["auto", "gpu", "sim"] = "auto", *, check: bool = False, seed: int | None = None) -> Module:
        """`check` reports races and bad accesses, and `seed` picks another legal schedule. Both imply the simulator."""
        return Module(self._native.load(device, check, seed))
