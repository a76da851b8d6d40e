"""Frames, sums and solves a small problem in one call, where calls are the cost."""

import math

import numpy as np

from leastwise.solve.features import HIGH, SCALE, SHIFT, count_features, place_scaling
from leastwise.solve.gram import add_plain, plain_is_worth_trying, sum_double_double
from leastwise.solve.jit import Array, Columns, Integers, Kernel
from leastwise.solve.jit.primitives import thinned
from leastwise.solve.ldl import (
    NEARLY_PERFECT,
    NEEDS_DOUBLE_DOUBLE,
    SOLVED,
    plain_suffices,
    solve_into,
)

SAMPLE_ROWS = 64
#: Below this many rows, calls cost more than the sums do.
ONE_CALL_ROWS = 4096


@Kernel
def solve_in_one_call(
    columns: Columns, count: int, degrees: Integers, roundings: Array, first: int
) -> tuple[bool, Array, Array, Array, Array]:
    """Return whether the answer is final, and its scaling, Gram, work and coefficients.

    Integers (grain 0) are taken to have no low part, and checked afterwards.
    """
    size, step = count_features(degrees), count // SAMPLE_ROWS | 1
    scaling = np.empty((2, len(degrees) + 1))
    place_scaling(thinned(columns, step), 0, count // step, first == 0, scaling)
    work, found, status = np.zeros((4, size, size)), np.zeros(size), NEEDS_DOUBLE_DOUBLE
    if plain_is_worth_trying(count, degrees):
        gram = np.zeros((2, size, size))
        add_plain(columns, 0, count, degrees, scaling, gram)
        status = solve_into(gram, degrees, scaling, roundings, first, work, found)
        dof = count - (size - 1 - first)
        if status == SOLVED and not plain_suffices(gram, first, dof, work):
            status, work = NEEDS_DOUBLE_DOUBLE, np.zeros((4, size, size))
    if status == NEEDS_DOUBLE_DOUBLE:
        gram = sum_double_double(columns, count, degrees, scaling)
        status = solve_into(gram, degrees, scaling, roundings, first, work, found)
    final = (
        status == SOLVED and work[HIGH, -1, -1] > NEARLY_PERFECT * gram[HIGH, -1, -1]
    )
    row = 1
    for variable in range(1, len(degrees) + 1):
        reach = abs(scaling[SHIFT, variable]) + math.sqrt(gram[HIGH, row, row])
        if (
            roundings[variable - 1] == 0.0
            and reach >= 2.0**52 * scaling[SCALE, variable]
        ):
            final = False
        row += degrees[variable - 1]
    return final, scaling, gram, work, found
