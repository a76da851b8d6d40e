"""Scales, sums and solves many groups of rows in one call each.

Arrays are stacked, with the group as their first axis. Where rows are sorted, group g
has those from `bounds[g]` to `bounds[g + 1]`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    combine_from,
    count_features,
    double_double_workspace,
    place_scaling,
)
from leastwise.solve.gram import add_double_double
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import block_rows
from leastwise.solve.ldl import RAW
from leastwise.solve.precision import DEPENDENT, SOLVED, SURVEYED, solve_into
from leastwise.solve.squares import explained_squares
from leastwise.solve.sums import Sums
from leastwise.solve.threads import in_parallel, thread_count

GROUPS_PER_THREAD = 2**10
Flags = NDArray[np.bool_]


class Solutions(NamedTuple):
    """What is kept of each group's `Solution`, in the units of its scaling."""

    status: Integers
    #: In the data's units; nan for a feature that the group does without.
    coefficients: Array
    #: The variance of each unshifted coefficient, for a residual variance of 1.
    variances: Array
    rss: Array
    explained: Array
    total_weight: Array
    #: The double-double multiples of the features that sum to the residual.
    residual_coefficients: Array

    @classmethod
    def empty(cls, groups: int, size: int) -> Solutions:
        """Return room for the solutions of problems with so many features."""
        return cls(
            np.empty(groups, np.int64),
            np.empty((groups, size)),
            np.empty((groups, size)),
            np.empty(groups),
            np.empty(groups),
            np.empty(groups),
            np.empty((groups, 2, size)),
        )


def add_groups(columns: Columns, bounds: Integers, out: Sums) -> None:
    """Write the scaling and the Gram matrix of each group of sorted rows."""
    degrees, has_intercept, _, _ = out.basis
    _sum_groups(columns, bounds, degrees, has_intercept, out.scaling, out.gram)


@Kernel
def _sum_groups(
    columns: Columns,
    bounds: Integers,
    degrees: Integers,
    centre: bool,
    scalings: Array,
    grams: Array,
) -> None:
    z = double_double_workspace(count_features(degrees), block_rows(BLOCK))
    for group in range(len(grams)):
        start, stop, scaling = bounds[group], bounds[group + 1], scalings[group]
        if stop > start:
            place_scaling(columns, start, stop, centre, scaling)
            add_double_double(columns, start, stop, degrees, scaling, z, grams[group])


def solve_groups(sums: Sums, optional: Flags) -> Solutions:
    """Solve each group; one in which an `optional` feature is zero does without it."""
    count, basis = len(sums.gram), sums.basis
    solutions = Solutions.empty(count, sums.gram.shape[-1])
    about = basis.degrees, basis.roundings, basis.first, basis.spans_constant, optional

    def solve_some(start: int) -> None:
        some = slice(start, start + step)
        out = Solutions._make(array[some] for array in solutions)
        _solve_groups(sums.gram[some], sums.scaling[some], *about, out)

    step = max(-(-count // thread_count()), GROUPS_PER_THREAD)
    list(in_parallel(solve_some, range(0, count, step)))
    return solutions


@inlined
def _does_without(
    gram: Array, work: Array, first: int, optional: Flags, found: Array
) -> bool:
    """Whether all dependent features are optional and zero; they then become nan."""
    for k in range(first, len(optional)):
        if work[HIGH, k, k] == 0.0:
            if not optional[k] or gram[HIGH, k, k] != 0.0 or work[RAW, 0, k] != 0.0:
                return False
            found[k] = math.nan
    return True


@Kernel
def _solve_groups(
    grams: Array,
    scalings: Array,
    degrees: Integers,
    roundings: Array,
    first: int,
    spans_constant: bool,
    optional: Flags,
    out: Solutions,
) -> None:
    size = grams.shape[2]
    last, work = size - 1, np.zeros((4, size, size))
    statuses, coefficients, variances, rss, explained, weights, residual = out
    for group in range(len(grams)):
        gram, scaling, found = grams[group], scalings[group], coefficients[group]
        work.fill(0.0)
        status = solve_into(
            gram, degrees, scaling, roundings, first, SURVEYED, 0, work, found
        )
        if status == DEPENDENT and _does_without(gram, work, first, optional, found):
            status = SOLVED
        statuses[group], rss[group] = status, work[HIGH, last, last]
        weights[group] = gram[HIGH, 0, 0] + gram[LOW, 0, 0]
        explained[group], _ = explained_squares(
            gram, degrees, roundings, first, spans_constant, work
        )
        for k in range(size):
            variances[group, k] = 0.0
            residual[group, HIGH, k] = work[HIGH, last, k] if k < last else 1.0
            residual[group, LOW, k] = work[LOW, last, k] if k < last else 0.0
            if first <= k < last and work[HIGH, k, k] > 0.0:
                inverse = 1.0 / work[HIGH, k, k]
                for j in range(k + 1):
                    variances[group, j] += work[RAW, j, k] ** 2 * inverse


@Kernel
def group_residuals(
    columns: Columns,
    bounds: Integers,
    degrees: Integers,
    scalings: Array,
    coefficients: Array,
) -> Array:
    """Return the residual of each unweighted, sorted row, in its group's scaling."""
    out = np.empty(bounds[-1])
    for group in range(len(scalings)):
        start, stop = bounds[group], bounds[group + 1]
        own = out[start:stop]
        combine_from(columns, start, degrees, scalings[group], coefficients[group], own)
    return out
