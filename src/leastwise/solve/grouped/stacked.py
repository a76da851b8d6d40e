"""Frames, sums and solves many groups of rows in one call each.

Frames and Gram matrices are stacked, with the group as their first axis. Where rows
are sorted, group g has those from `bounds[g]` to `bounds[g + 1]`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    SCALE,
    combine_from,
    count_features,
    double_double_workspace,
    place_scaling,
)
from leastwise.solve.gram import add_double_double
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import block_rows
from leastwise.solve.ldl import (
    DEPENDENT,
    RAW,
    SOLVED,
    solve_into,
)


class Answers(NamedTuple):
    """What is kept of each group's solution, in the units of its scaling."""

    status: Integers
    #: In the data's units; nan for a feature that the group does without.
    coefficients: Array
    #: The variance of each coefficient, for a residual variance of 1.
    variances: Array
    rss: Array
    explained: Array
    weights: Array
    #: The double-double multiples of the features that sum to the residual.
    amounts: Array
    #: Whether, with no intercept, the features nearly add up to a constant.
    spans_constant: NDArray[np.bool_]

    @classmethod
    def empty(cls, groups: int, size: int) -> "Answers":
        """Return room for `solve_groups`."""
        return cls(
            status=np.empty(groups, np.int64),
            coefficients=np.empty((groups, size)),
            variances=np.empty((groups, size)),
            rss=np.empty(groups),
            explained=np.empty(groups),
            weights=np.empty(groups),
            amounts=np.empty((groups, 2, size)),
            spans_constant=np.zeros(groups, bool),
        )


@Kernel
def sum_groups(
    columns: Columns, bounds: Integers, degrees: Integers, centre: bool
) -> tuple[Array, Array]:
    """Return the scaling and the Gram matrix of each group of sorted rows."""
    groups, size = len(bounds) - 1, count_features(degrees)
    scalings = np.zeros((groups, 2, len(degrees) + 1))
    scalings[:, SCALE] = 1.0
    grams = np.zeros((groups, 2, size, size))
    z = double_double_workspace(size, block_rows(BLOCK))
    for group in range(groups):
        start, stop = bounds[group], bounds[group + 1]
        if stop > start:
            place_scaling(columns, start, stop, centre, scalings[group])
            add_double_double(
                columns, start, stop, degrees, scalings[group], z, grams[group]
            )
    return scalings, grams


@inlined
def _does_without(
    gram: Array, work: Array, first: int, optional: NDArray[np.bool_], found: Array
) -> bool:
    """Whether all dependent features are optional and zero; they then become nan."""
    for k in range(first, len(optional)):
        if work[HIGH, k, k] == 0.0:
            if not optional[k] or gram[HIGH, k, k] != 0.0 or work[RAW, 0, k] != 0.0:
                return False
            found[k] = math.nan
    return True


@Kernel
def solve_groups(
    grams: Array,
    scalings: Array,
    degrees: Integers,
    roundings: Array,
    first: int,
    optional: NDArray[np.bool_],
    out: Answers,
) -> None:
    """Solve each group from its double-double Gram matrix.

    A group in which an `optional` feature is zero throughout is solved without it.
    """
    size = grams.shape[2]
    last, work = size - 1, np.zeros((4, size, size))
    statuses, coefficients, variances, rss, explained, weights = out[:6]
    amounts, spans_constant = out[6:]
    for group in range(len(grams)):
        gram, found = grams[group], coefficients[group]
        work.fill(0.0)
        status = solve_into(
            gram, degrees, scalings[group], roundings, first, work, found
        )
        if status == DEPENDENT and _does_without(gram, work, first, optional, found):
            status = SOLVED
        statuses[group], rss[group] = status, work[HIGH, last, last]
        explained[group], weights[group], spanned = 0.0, gram[HIGH, 0, 0], 0.0
        for k in range(size):
            variances[group, k] = 0.0
            amounts[group, HIGH, k] = work[HIGH, last, k] if k < last else 1.0
            amounts[group, LOW, k] = work[LOW, last, k] if k < last else 0.0
            if first <= k < last and work[HIGH, k, k] > 0.0:
                inverse = 1.0 / work[HIGH, k, k]
                if k > 0:
                    explained[group] += work[HIGH, k, last] ** 2 * inverse
                overlap = 0.0
                for j in range(k + 1):
                    variances[group, j] += work[RAW, j, k] ** 2 * inverse
                    overlap += work[RAW, j, k] * gram[HIGH, 0, j]
                spanned += overlap * overlap * inverse
        spans_constant[group] = first == 1 and spanned > (1 - 1e-9) * gram[HIGH, 0, 0]


@Kernel
def group_residuals(
    columns: Columns,
    bounds: Integers,
    degrees: Integers,
    scalings: Array,
    amounts: Array,
) -> Array:
    """Return the residual of each unweighted, sorted row, in its group's scaling."""
    out = np.empty(bounds[-1])
    for group in range(len(scalings)):
        start, stop = bounds[group], bounds[group + 1]
        own = out[start:stop]
        combine_from(columns, start, degrees, scalings[group], amounts[group], own)
    return out
