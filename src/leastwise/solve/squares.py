"""Splits the response's sum of squares into what a solution explains and leaves."""

import math

import numpy as np

from leastwise.solve import ldl
from leastwise.solve.double_double import add, divide, multiply
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.jit import Array, Integers, inlined

#: The most that a double-double sum errs by, as a share of its features' lengths.
SUM_ERROR = 1e-28
#: So this much of a combination's length may be left, though it is exact.
ELIMINATION_ERROR = 3e-14
#: A power with less than this share of its length to itself comes ever nearer to a
#: constant the further x lies from 0, without ever making one.
DISTINCT_POWER = 1e-4


@inlined
def explained_squares(
    gram: Array,
    degrees: Integers,
    roundings: Array,
    first: int,
    spans_constant: bool,
    work: Array,
) -> tuple[float, bool]:
    """Return the explained sum of squares, and whether it is taken about the mean.

    It is, if the features hold a constant: as an intercept, by design
    (`spans_constant`) or in these data. It is nan if the response does not vary.
    """
    last = gram.shape[2] - 1
    if first == 1 and (
        spans_constant or _add_up_to_constant(gram, degrees, roundings, work)
    ):
        high, low = add(gram[HIGH, 0, last], gram[LOW, 0, last], 0.0, 0.0)
        mean, mean_low = divide(high, low, gram[HIGH, 0, 0], gram[LOW, 0, 0])
        high, low = multiply(high, low, -mean, -mean_low)
        total, _ = add(gram[HIGH, last, last], gram[LOW, last, last], high, low)
        if total <= SUM_ERROR * gram[HIGH, last, last]:
            return math.nan, True
        return max(total - work[HIGH, last, last], 0.0), True
    explained = 0.0
    for k in range(1, last):
        if work[HIGH, k, k] > 0.0:
            explained += work[HIGH, k, last] ** 2 / work[HIGH, k, k]
    return explained, first == 0


@inlined
def _add_up_to_constant(
    gram: Array, degrees: Integers, roundings: Array, work: Array
) -> bool:
    """Whether a constant follows from the features, to within their values' rounding.

    A constant column does that, as do columns of 0 and 1, or shares of a whole.
    """
    if not ldl.overlap_with_constant(gram, work) > 0.999:
        return False
    # Regress the constant, in the place of the response.
    last, swapped = gram.shape[2] - 1, gram.copy()
    for plane in range(2):
        for k in range(last):
            swapped[plane, k, last] = gram[plane, 0, k]
        swapped[plane, last, last] = gram[plane, 0, 0]
    floor, noise, row = np.zeros(last + 1), np.zeros(last + 1), 1
    for variable in range(len(degrees)):
        for power in range(degrees[variable]):
            norm = math.sqrt(gram[HIGH, row, row])
            floor[row] = (DISTINCT_POWER if power else ldl.RESOLUTION) * norm
            noise[row] = (ELIMINATION_ERROR + roundings[variable]) * norm
            row += 1
    own, allowed = np.zeros((2, last + 1, last + 1)), 0.0
    ldl.factorise(swapped, 1, floor, own)
    for k in range(1, last):
        allowed += abs(own[HIGH, last, k]) * noise[k]
    return bool(own[HIGH, last, last] <= allowed * allowed)
