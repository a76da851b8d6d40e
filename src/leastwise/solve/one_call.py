"""Scales, sums and solves a small problem in one call, where calls are the cost."""

import math

import numpy as np

from leastwise.solve.features import HIGH, SCALE, SHIFT, count_features, place_scaling
from leastwise.solve.gram import add_plain, sum_double_double
from leastwise.solve.jit import Array, Columns, Integers, Kernel
from leastwise.solve.jit.primitives import by_entry, thinned
from leastwise.solve.precision import (
    DOUBLE_DOUBLE,
    PLAIN,
    SOLVED,
    needs_residuals,
    plain_is_worth_trying,
    solve_into,
)
from leastwise.solve.solution import Solution
from leastwise.solve.sums import Basis, Sums

SAMPLE_ROWS = 64
#: Below this many rows, calls cost more than the sums do.
ONE_CALL_ROWS = 4096


def solve_in_one_call(columns: Columns, count: int, basis: Basis) -> Solution | None:
    """Climb the first two rungs of `precision`; None if the rows need more than that.

    Integers may be passed without their low parts, as that is checked afterwards.
    """
    degrees, has_intercept, roundings, _ = basis
    final, scaling, gram, work, found = _solve_rows(
        columns, count, degrees, roundings, 0 if has_intercept else 1
    )
    if not final:
        return None
    return Solution(Sums(basis, scaling, gram, count), SOLVED, work, found)


@Kernel
def _solve_rows(
    columns: Columns, count: int, degrees: Integers, roundings: Array, first: int
) -> tuple[bool, Array, Array, Array, Array]:
    rung = PLAIN if plain_is_worth_trying(count, degrees) else DOUBLE_DOUBLE
    degrees, roundings = by_entry(degrees), by_entry(roundings)
    size, step = count_features(degrees), count // SAMPLE_ROWS | 1
    placed = np.empty((2, len(degrees) + 1))
    scaling = by_entry(placed)
    place_scaling(thinned(columns, step), 0, count // step, first == 0, scaling)
    while True:
        if rung == PLAIN:
            gram = np.zeros((2, size, size))
            add_plain(columns, 0, count, degrees, scaling, gram)
        else:
            gram = sum_double_double(columns, count, degrees, scaling)
        work, found = np.zeros((4, size, size)), np.zeros(size)
        status = solve_into(
            gram, degrees, scaling, roundings, first, rung, count, work, found
        )
        if status == SOLVED or rung == DOUBLE_DOUBLE:
            break
        rung += 1
    final = status == SOLVED and not needs_residuals(
        work[HIGH, -1, -1], gram[HIGH, -1, -1]
    )
    row = 1
    for variable in range(1, len(degrees) + 1):
        reach = abs(scaling[SHIFT, variable]) + math.sqrt(gram[HIGH, row, row])
        is_whole = roundings[variable - 1] == 0.0
        if is_whole and reach >= 2.0**52 * scaling[SCALE, variable]:
            final = False
        row += degrees[variable - 1]
    return final, placed, gram, work, found
