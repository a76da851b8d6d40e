"""A natural logarithm that compiles to SIMD, within about a unit in the last place.

Without AVX-512, NumPy takes one logarithm at a time, which is most of the cost of
fitting x*log(x).
"""

from typing import Any

import numpy as np

from leastwise.solve.jit import Array, Kernel
from leastwise.solve.primitives import lanes, shifted

ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))
# The high part has few enough bits to be multiplied by an exponent exactly.
LOG_2_HIGH, LOG_2_LOW = 0.693145751953125, 1.4286068203094173e-06
SERIES = tuple(2 / k for k in range(21, 1, -2))
SMALLEST_NORMAL = float(np.finfo(np.float64).smallest_normal)
WORTHWHILE = 4096


@Kernel
def _logarithms(bits: Any, out: Array) -> None:
    """Write x as 2^k (1 + f), then log(1 + f) = 2 atanh(s), with s = f / (2 + f)."""
    out_bits = out.view(np.int64)
    for start in range(0, len(out), WORTHWHILE):
        stop = min(start + WORTHWHILE, len(out))
        for i in lanes(start, stop):
            out_bits[i] = bits[i] - ((bits[i] - ROOT_HALF_BITS) & -(1 << 52))
        for i in lanes(start, stop):
            k = np.float64(np.int32((bits[i] - ROOT_HALF_BITS) >> 32) >> 20)
            f = out[i] - 1.0
            s = f / (2.0 + f)
            square = s * s
            series = 0.0
            for j in range(0, len(SERIES), 2):
                pair = shifted(SERIES[j], square, -SERIES[j + 1])
                series = shifted(series, square * square, -pair)
            small = shifted(s, shifted(series, square, f), -k * LOG_2_LOW)
            out[i] = k * LOG_2_HIGH + (f + small)


def quick_log(values: Any) -> Any:
    """Return the logarithms, by NumPy if they are few or any is unusual."""
    many = np.size(values) >= WORTHWHILE
    if not (many and values.min() >= SMALLEST_NORMAL and values.max() < np.inf):
        return np.log(values)
    bits, out = np.ascontiguousarray(values).view(np.int64), np.empty(len(values))
    bits.flags.writeable = False
    _logarithms(bits, out)
    return out
