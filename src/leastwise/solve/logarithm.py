"""A natural logarithm that compiles to SIMD, within about a unit in the last place.

Without AVX-512, NumPy takes one logarithm at a time, which is most of the cost of
fitting x*log(x).
"""

from typing import Any

import numpy as np

from leastwise.solve.features import PADDING
from leastwise.solve.jit import Array, Kernel
from leastwise.solve.jit.primitives import add_up, block_rows, lanes, shifted

ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))
# The high part has few enough bits to be multiplied by an exponent exactly.
LOG_2_HIGH, LOG_2_LOW = 0.693145751953125, 1.4286068203094173e-06
SERIES = tuple(2 / k for k in range(21, 1, -2))
SMALLEST_NORMAL_BITS, INFINITY_BITS = 1 << 52, 0x7FF << 52
WORTHWHILE = 4096


@Kernel
def _logarithms(bits: Any, out: Array) -> bool:
    """Write x as 2^k (1 + f), then log(1 + f) = 2 atanh(s), with s = f / (2 + f).

    Returns whether every x was positive, finite and normal, as that needs.
    """
    # Short loops over a cached block keep more operations in flight than one long one.
    block = block_rows(512)
    z = np.empty((4, block + PADDING))
    z_bits, unusual = z.view(np.int64), 0.0
    for start in range(0, len(out), block):
        given, done = bits[start : start + block], out[start : start + block]
        for i in lanes(0, len(done)):
            exponent = (given[i] - ROOT_HALF_BITS) & -(1 << 52)
            z_bits[0, i] = given[i] - exponent
            z[1, i] = np.int32(exponent >> 32) * 2.0**-20
            outside = (given[i] < SMALLEST_NORMAL_BITS) | (given[i] >= INFINITY_BITS)
            unusual = add_up(unusual, outside * 1.0)
        for i in lanes(0, len(done)):
            z[2, i] = (z[0, i] - 1.0) / (z[0, i] + 1.0)
        for i in lanes(0, len(done)):
            square, series = z[2, i] * z[2, i], 0.0
            for j in range(0, len(SERIES), 2):
                pair = shifted(SERIES[j], square, -SERIES[j + 1])
                series = shifted(series, square * square, -pair) if j else pair
            z[3, i] = series * square
        for i in lanes(0, len(done)):
            f, k = z[0, i] - 1.0, z[1, i]
            small = shifted(z[2, i], z[3, i] - f, -k * LOG_2_LOW)
            done[i] = shifted(k, LOG_2_HIGH, -(f + small))
    return unusual == 0.0


def quick_log(values: Any) -> Any:
    """Return the logarithms, by NumPy if they are few or any is unusual."""
    if np.size(values) < WORTHWHILE:
        return np.log(values)
    bits, out = np.ascontiguousarray(values).view(np.int64), np.empty(len(values))
    bits.flags.writeable = False
    return out if _logarithms(bits, out) else np.log(values)
