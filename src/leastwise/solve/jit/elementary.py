"""Elementary functions for machine code, within a few units in the last place.

The C library's take one number at a time. These have no branch and no table, so a loop
over them compiles to SIMD.
"""

import math
from typing import Any

import numpy as np

from leastwise.solve.jit import primitives
from leastwise.solve.jit.primitives import shifted, where

# The high part has few enough bits to be multiplied by an exponent exactly.
LOG_2_HIGH, LOG_2_LOW = 0.693145751953125, 1.4286068203094173e-06
#: Adding this rounds to an integer, and leaves it in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
PI_LOW, PI_LOWEST = 1.2246467991473532e-16, -2.9947698097183397e-33
SINE_SERIES = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(21, 1, -2))
LOG_SERIES = tuple(2 / k for k in range(21, 1, -2))


def exponential(x: Any) -> Any:
    """Write x as k log 2 + r, and sum Taylor's series for r."""
    x = where(x > 710.0, 710.0, where(x < -746.0, -746.0, x))
    rounded = shifted(x, 1 / math.log(2), -ROUNDER)
    k = rounded - ROUNDER
    r = shifted(k, -LOG_2_LOW, shifted(k, LOG_2_HIGH, x))
    square, series = r * r, 0.0
    for j in range(0, len(EXP_SERIES), 2):
        pair = shifted(EXP_SERIES[j], r, -EXP_SERIES[j + 1])
        series = shifted(series, square, -pair) if j else pair
    # 2^k is applied in halves, each of which is a normal number.
    biased = (np.float64(rounded).view(np.int64) + 2046) & 4095
    half = biased >> 1
    first = np.int64(half << 52).view(np.float64)
    second = np.int64((biased - half) << 52).view(np.float64)
    return (1.0 + shifted(series, square, -r)) * first * second


def logarithm(x: Any) -> Any:
    """Write x as 2^k (1 + f), then log(1 + f) = 2 atanh(s), with s = f / (2 + f)."""
    is_tiny = x < 2.0**-1000
    bits = np.float64(where(is_tiny, x * 2.0**100, x)).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) & -(1 << 52)
    f = np.int64(bits - exponent).view(np.float64) - 1.0
    k = np.int32(exponent >> 32) * 2.0**-20 - where(is_tiny, 100.0, 0.0)
    s = f / (f + 2.0)
    square, series = s * s, 0.0
    for j in range(0, len(LOG_SERIES), 2):
        pair = shifted(LOG_SERIES[j], square, -LOG_SERIES[j + 1])
        series = shifted(series, square * square, -pair) if j else pair
    small = shifted(s, series * square - f, -k * LOG_2_LOW)
    found = where(x < np.inf, shifted(k, LOG_2_HIGH, -(f + small)), x)
    return where(x <= 0.0, where(x == 0.0, -np.inf, np.nan), found)


def sine(x: Any, half_turns: float) -> Any:
    """Return sin(x + half_turns * pi), by Taylor's series about a multiple of pi."""
    rounded = shifted(x, 1 / math.pi, -half_turns) + ROUNDER
    k = (rounded - ROUNDER) - half_turns
    r = shifted(k, -PI_LOWEST, shifted(k, PI_LOW, -shifted(k, math.pi, x)))
    square, series = r * r, 0.0
    for j in range(len(SINE_SERIES)):
        series = shifted(series, square, -SINE_SERIES[j])
    found = shifted(series * square, r, -r)
    found = where(np.float64(rounded).view(np.int64) & 1, -found, found)
    # Further out, neighbouring numbers are a good part of a turn apart.
    return where(abs(x) < 2.0**48, found, np.nan)


def hyperbolic_tangent(x: Any) -> Any:
    """Near zero, where exponentials would cancel, this is Lambert's fraction."""
    square, above, below = x * x, 17.0, 1.0
    for odd in range(15, 1, -2):
        above, below = shifted(above, odd, -square * below), above
    excess, fading = square * below, primitives.exponential(-2.0 * abs(x))
    is_small = abs(x) < 0.7
    lack = where(is_small, excess, 2.0 * fading) / where(
        is_small, above + excess, 1.0 + fading
    )
    whole = where(is_small, x, math.copysign(1.0, x))
    return shifted(whole, -lack, -whole)
