"""Takes the logarithms of a column in SIMD.

Without AVX-512, NumPy takes one at a time, which is most of the cost of fitting
x*log(x).
"""

from typing import Any

import numpy as np

from leastwise.solve.jit import Array, Kernel
from leastwise.solve.jit.primitives import lanes, logarithm

WORTHWHILE = 4096


@Kernel
def _logarithms(values: Array, out: Array) -> None:
    for i in lanes(0, len(out)):
        out[i] = logarithm(values[i])


def quick_log(values: Any) -> Any:
    """Return the logarithms, by NumPy if they are few."""
    if np.size(values) < WORTHWHILE:
        return np.log(values)
    given, out = np.ascontiguousarray(values).view(), np.empty(len(values))
    given.flags.writeable = False
    _logarithms(given, out)
    return out
