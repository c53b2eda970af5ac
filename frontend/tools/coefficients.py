#!/usr/bin/env python3
"""Derives the polynomials and the table of the device maths library. Needs mpmath.

    frontend/tools/coefficients.py > frontend/include/device/warpc/math/coefficients.h

Each polynomial interpolates its function at Chebyshev nodes, with the least degree that meets its tolerance.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped,import-not-found,unused-ignore]

Real = Any
Function = Callable[[Real], Real]
mp.mp.dps = 60


@dataclass
class Fit:
    name: str
    meaning: str
    function: Function
    low: float
    high: float
    # An error in the polynomial, times this, is the relative error of the result.
    weight: Function
    # The tolerance for float and for double, as a power of two. None leaves that version out.
    bits: tuple[float | None, float | None] = (26, 56)


def odd(function: Function, leading: Real = 1) -> Function:
    """P such that function(x) = leading x + x^3 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - leading) / z


def even(function: Function) -> Function:
    """P such that function(x) = 1 + x^2 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) - 1) / z


def scaled_erfc(t: Real, centre: int) -> Real:
    x = centre * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def erfinv_ratio(w: Real) -> Real:
    """erfinv(y) / y, where w = -log(1 - y^2)."""
    with mp.workdps(100):
        y = mp.sqrt(-mp.expm1(-w))
        return mp.erfinv(y) / y


def same(x: Real) -> Real:
    return x


def unit(_: Real) -> Real:
    return 1


FITS = [
    Fit("exp", "exp(x) = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, -0.42, 0.42, same),
    Fit("log", "log(1 + x) = x + x^2 P(x)", lambda x: (mp.log1p(x) - x) / x**2, -0.334, 0.334, same, (25.5, None)),
    Fit("log2", "log2(1 + x) = x log2(e) + x^2 P(x)", lambda x: (mp.log1p(x) - x) / x**2 / mp.ln2, -0.294, 0.415, same,
        (25.5, None)),
    Fit("atanh", "2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)", lambda z: (2 * odd(mp.atanh)(z) - mp.mpf(2) / 3) / z,
        0, 0.0296, lambda z: z * z / 2, (34, 67)),
    Fit("sin", "sin(x) = x + x^3 P(x^2)", odd(mp.sin), 0, 0.64, same, (25, 55)),
    Fit("cos", "cos(x) = 1 + x^2 P(x^2)", even(mp.cos), 0, 0.64, same),
    Fit("tan", "tan(x) = x + x^3 P(x^2)", odd(mp.tan), 0, 0.64, same, (24.5, 55)),
    Fit("sinpi", "sin(pi x) = pi x + x^3 P(x^2)", odd(mp.sinpi, mp.pi), 0, 0.0625, lambda z: z / 3),
    Fit("cospi", "cos(pi x) = 1 + x^2 P(x^2)", even(mp.cospi), 0, 0.0625, same),
    Fit("asin", "asin(x) = x + x^3 P(x^2)", odd(mp.asin), 0, 0.33, same),
    Fit("atan", "atan(x) = x + x^3 P(x^2)", odd(mp.atan), 0, 1, same),
    Fit("sinh", "sinh(x) = x + x^3 P(x^2)", odd(mp.sinh), 0, 1, same, (25, 55)),
    Fit("tanh", "tanh(x) = x + x^3 P(x^2)", odd(mp.tanh), 0, 0.5625, same, (25, 55.5)),
    Fit("erf", "erf(x) = x + x P(x^2)", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1, unit, (25.5, 56)),
    Fit("erfc_exponent", "erfc(x + 1) = 2^P(x)", lambda x: mp.log(mp.erfc(x + 1), 2), 0, 3,
        lambda x: mp.erfc(x + 1), (25.5, None)),
    Fit("erfc_logarithm", "erfc(x + 1) = exp(P(x))", lambda x: mp.log(mp.erfc(x + 1)), 0, 5,
        lambda x: mp.erfc(x + 1), (None, 54.5)),
    Fit("erfcx", "(1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 4) / (x + 4))", lambda t: scaled_erfc(t, 4), -1, 1, unit,
        (25.5, 55)),
    Fit("erfinv", "erfinv(y) = y (7/8 + P(w)), with w = -log2(1 - y^2)",
        lambda w: erfinv_ratio(w * mp.ln2) - 0.875, 0, 8, unit, (26, None)),
    Fit("erfinv_middle", "erfinv(y) = y (7/8 + P(w - 3)), with w = -log(1 - y^2)", lambda x: erfinv_ratio(x + 3) - 0.875,
        -3, 3.25, unit, (None, 54)),
    Fit("erfinv_tail", "erfinv(y) = y s (1 + P(1 / s - 1/4)), with s^2 = -log(1 - y^2)",
        lambda x: erfinv_ratio((x + 0.25)**-2) * (x + 0.25) - 1, -0.153, 0.175, unit, (26, None)),
    Fit("gamma", "1 / gamma(1 + x) = 1 + x P(x)", lambda x: (mp.rgamma(1 + x) - 1) / x, -0.5, 0.5, same, (26, 55)),
    Fit("lgamma1", "lgamma(1 + x) = x P(x)", lambda x: mp.loggamma(1 + x) / x, -0.3, 0.5, unit, (26, 56)),
    Fit("lgamma2", "lgamma(2 + x) = x P(x)", lambda x: mp.loggamma(2 + x) / x, -0.5, 1, unit, (26, 56)),
    Fit("stirling", "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
        lambda z: stirling_remainder(1 / mp.sqrt(z)), 0, 1 / 64, mp.sqrt, (27, 57)),
]


def stirling_remainder(x: Real) -> Real:
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def interpolate(fit: Fit, bits: float) -> list[Real]:
    """The coefficients, from the highest power down."""
    # Neither the samples nor the nodes fall on zero or an end, where the functions may divide by zero.
    low, high = mp.mpf(fit.low) + 2**-40, mp.mpf(fit.high) - 2**-41
    samples = [low + (high - low) * (step + 0.01) / 200 for step in range(200)]
    exact = [(x, fit.function(x), fit.weight(x)) for x in samples]
    for count in range(2, 40):
        coefficients = list(mp.chebyfit(fit.function, [low, high], count))
        if all(abs((mp.polyval(coefficients, x) - y) * weight) < 2**-bits for x, y, weight in exact):
            return coefficients
    raise ValueError(f"no polynomial fits {fit.name}")


def literal(value: Real, is_single: bool) -> str:
    number = float(value)
    if is_single:
        number = struct.unpack("f", struct.pack("f", number))[0]
    digits, exponent = number.hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if is_single else ''}"


def print_polynomial(fit: Fit, bits: float, is_single: bool) -> None:
    kind = "float" if is_single else "double"
    first, *rest = (literal(coefficient, is_single) for coefficient in interpolate(fit, bits))
    print(f"__device__ __forceinline__ {kind} {fit.name}_polynomial({kind} x) {{")
    print(f"    {kind} p = {first};")
    for coefficient in rest:
        print(f"    p = madd(p, x, {coefficient});")
    print("    return p;\n}")


def main() -> None:
    print("// Written by frontend/tools/coefficients.py. Do not edit.")
    print('#include "warpc/math/basics.h"\n\nnamespace __warpc_math {')
    for fit in FITS:
        print(f"\n// {fit.meaning}, for an argument of P from {fit.low:g} to {fit.high:g}")
        for bits, is_single in zip(fit.bits, (True, False), strict=True):
            if bits is not None:
                print_polynomial(fit, bits, is_single)

    words = 20
    with mp.workprec(64 * words + 64):
        fraction = int(mp.floor(mp.ldexp(2 / mp.pi, 64 * (words - 1))))
    print("\n// The bits of 2 / pi, after one word of zeros")
    print(f"static __device__ const unsigned long long two_over_pi[{words}] = {{")
    for index in reversed(range(words)):
        print(f"    {fraction >> 64 * index & (1 << 64) - 1:#018x}ull,")
    print("};\n\n}")


if __name__ == "__main__":
    main()
