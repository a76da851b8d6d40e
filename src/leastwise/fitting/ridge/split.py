"""Matrix products by BLAS that keep some 5 digits more than float64.

Each factor is cut into a high and a low part. The high parts are so short that their
product is exact, however BLAS orders it (Ozaki and others, 2012).
"""

from typing import Any, NamedTuple

import numpy as np

from leastwise.solve.double_double import Pair
from leastwise.solve.jit import Array

#: The bits in a high part, and the most products of two that add up exactly.
BITS = 21
MOST_TERMS = 2 ** (53 - 2 * BITS)
#: The cells that are split at once, which stay in the cache.
SPLIT_CELLS = 2**15


class Split(NamedTuple):
    """A matrix, and its two parts."""

    whole: Array
    high: Array
    low: Array
    #: For each column, a power of two that none of its values exceeds.
    units: Array

    def transposed_times(self, right: Split) -> Pair:
        """Return the product's exact part, and the small rest."""
        high = self.high.T
        if right is self:
            half = self.low.T @ (self.high + self.whole)
            return high @ self.high, (half + half.T) / 2
        return high @ right.high, high @ right.low + self.low.T @ right.whole

    def times(self, right: Array) -> Pair:
        """The same, for this matrix as it stands."""
        units = self.units[:, None]
        scaled = split(right * units)
        short = scaled.high / units
        return self.high @ short, self.high @ (right - short) + self.low @ right


def split(matrix: Array, sizes: Any = None) -> Split:
    """Cut a matrix, whose columns' values are at most of these sizes."""
    if sizes is None:
        sizes = largest(matrix)
    units = np.ldexp(1.0, np.frexp(sizes)[1])
    rounder = units * (1.5 * 2.0 ** (52 - BITS))
    high = matrix + rounder
    high -= rounder
    return Split(matrix, high, matrix - high, units)


def largest(matrix: Array) -> Array:
    """Return the greatest size in each column."""
    return down_columns(np.maximum, np.abs(matrix))


def down_columns(extreme: np.ufunc, matrix: Array) -> Array:
    """Return each column's least or greatest value.

    NumPy takes a row at a time, so short rows are first laid end to end.
    """
    count, width = matrix.shape
    if matrix.flags.c_contiguous and 1 < (fold := 2048 // width) < count // 4:
        even = count - count % fold
        folded = extreme.reduce(matrix[:even].reshape(-1, fold * width))
        matrix = np.vstack([folded.reshape(fold, width), matrix[even:]])
    return np.asarray(extreme.reduce(matrix))
