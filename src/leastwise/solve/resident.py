"""Frames, sums and solves a small problem in one call, where calls are the cost."""

import math

import numpy as np

from leastwise.solve.elimination import (
    NEARLY_PERFECT,
    NEEDS_TWOFOLD,
    SOLVED,
    plain_suffices,
    solve_into,
)
from leastwise.solve.features import HIGH, SCALE, SHIFT, count_features, place_frame
from leastwise.solve.gram import add_plain, plain_is_worth_trying, sum_twofold
from leastwise.solve.jit import Array, Columns, Integers, Kernel
from leastwise.solve.primitives import thinned

SAMPLE_ROWS = 64
#: Below this many rows, calls cost more than the sums do.
RESIDENT_ROWS = 4096


@Kernel
def solve_resident(
    columns: Columns, count: int, degrees: Integers, grains: Array, first: int
) -> tuple[bool, Array, Array, Array, Array]:
    """Return whether the answer is final, and its frame, Gram, work and coefficients.

    Integers (grain 0) are taken to have no low part, and checked afterwards.
    """
    size, step = count_features(degrees), count // SAMPLE_ROWS | 1
    frame = np.empty((2, len(degrees) + 1))
    place_frame(thinned(columns, step), 0, count // step, first == 0, frame)
    work, found, status = np.zeros((4, size, size)), np.zeros(size), NEEDS_TWOFOLD
    if plain_is_worth_trying(count, degrees):
        gram = np.zeros((2, size, size))
        add_plain(columns, 0, count, degrees, frame, gram)
        status = solve_into(gram, degrees, frame, grains, first, work, found)
        dof = count - (size - 1 - first)
        if status == SOLVED and not plain_suffices(gram, first, dof, work):
            status, work = NEEDS_TWOFOLD, np.zeros((4, size, size))
    if status == NEEDS_TWOFOLD:
        gram = sum_twofold(columns, count, degrees, frame)
        status = solve_into(gram, degrees, frame, grains, first, work, found)
    final = (
        status == SOLVED and work[HIGH, -1, -1] > NEARLY_PERFECT * gram[HIGH, -1, -1]
    )
    row = 1
    for variable in range(1, len(degrees) + 1):
        reach = abs(frame[SHIFT, variable]) + math.sqrt(gram[HIGH, row, row])
        if grains[variable - 1] == 0.0 and reach >= 2.0**52 * frame[SCALE, variable]:
            final = False
        row += degrees[variable - 1]
    return final, frame, gram, work, found
